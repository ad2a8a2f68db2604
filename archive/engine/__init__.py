"""Motion mathematics on numpy and scipy: metres, seconds, radians, Y up, right-handed."""
