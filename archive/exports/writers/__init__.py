"""A bundle or a motion as a file for another program."""
