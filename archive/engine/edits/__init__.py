"""Edits that make one motion from others, one module each."""
