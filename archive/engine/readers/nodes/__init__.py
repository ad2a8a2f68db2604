"""Scenes of animated nodes, as glTF and FBX have them."""
