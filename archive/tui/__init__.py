"""The terminal UI: show, and call the store off the UI thread."""
