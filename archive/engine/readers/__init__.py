"""From the bytes of a capture, a marker file or a sketch to a motion."""
