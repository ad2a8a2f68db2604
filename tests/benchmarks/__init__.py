"""Run by hand, with `make bench`. Nothing here is a test."""
