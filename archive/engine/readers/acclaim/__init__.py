"""Acclaim's formats: an ASF file holds a skeleton, and an AMC file one motion of it."""
