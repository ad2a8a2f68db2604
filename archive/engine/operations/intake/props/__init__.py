"""A prop that was captured with the dancer."""
