"""A bundle as a video."""
