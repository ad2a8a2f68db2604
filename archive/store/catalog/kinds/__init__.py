"""A repository for each kind of entry."""
