"""Whether one motion is like another, or is a copy of it."""
