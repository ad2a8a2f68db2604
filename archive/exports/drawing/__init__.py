"""A motion as a scene, and a scene as braille or as a picture."""
