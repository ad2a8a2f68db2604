"""Names that may mean one entry, and names that must not be shown."""
