"""Who may see what, and the one way out of the archive."""
