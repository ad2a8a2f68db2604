"""The screen on which a piece is arranged."""
