"""A piece's plan, its blocking and its cues. Nothing here knows the database."""
