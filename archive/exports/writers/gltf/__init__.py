"""Dancers as binary glTF, in our figure or in a user's own character."""
