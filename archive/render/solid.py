"""How the page shades its capsules."""

from archive.render.paint import ON_THE_FLOOR, PAINT

__all__ = ["COATS", "ON_THE_FLOOR", "PAINT", "PROP_OPACITY", "SUN"]

SUN = (-0.35, -0.3)  # how far a shadow falls along x and z, for each metre of height
COATS = ((-0.25, 1, 0), (0, 0.8, 0.1), (0.28, 0.36, 0.3))
"""The shading of a solid: each coat's light, size, and shift towards the sun."""
PROP_OPACITY = 0.4  # of each coat, so that the dancer shows through a large lantern
