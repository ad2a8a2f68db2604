"""The files that are attached to entries."""
