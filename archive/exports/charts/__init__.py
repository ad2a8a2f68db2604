"""Still pictures of a motion: its key poses, and its physics."""
