"""Dancers who hold on to each other: how far apart they can stand, and how their arms go."""
