"""Bytes to motion and back, one module a format."""
