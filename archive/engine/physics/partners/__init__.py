"""Dancers who touch: where they do, what passes between them, and their physics together."""
