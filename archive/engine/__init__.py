"""Exactly what the bits of a version depend on. An engine's digest covers this package."""
