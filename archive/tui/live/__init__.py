"""The terminal UI's side of the live view."""
