"""The command line: parse, call the store, show."""
