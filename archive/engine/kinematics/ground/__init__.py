"""The floor, and where a body touches it."""
