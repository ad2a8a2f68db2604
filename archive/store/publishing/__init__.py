"""The public site: what may go on it, what it shows, and the folder that holds it."""
