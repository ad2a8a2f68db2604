"""The colours of pictures on a light ground."""

from archive.render.scene import COLOURS

PAINT = COLOURS | {
    "paper": "#f7f4ee",
    "shadow": "#d9d3c5",
    "floor": "#d6d0c2",
    "stage": "#9a927f",
    "trunk": "#b9b2a4",
    "left": "#3f97dd",
    "right": "#ee7f4f",
    "prop": "#e5533d",
    "centre": "#c79100",
    "support": "#0e9c8b",
    "ink": "#2a2723",
}
"""The scene's styles on a light ground."""
ON_THE_FLOOR = ("floor", "stage", "path")
SUN = (-0.35, -0.3)  # how far a shadow falls along x and z, for each metre of height
COATS = ((-0.25, 1, 0), (0, 0.8, 0.1), (0.28, 0.36, 0.3))
"""The shading of a solid: each coat's light, size, and shift towards the sun."""
PROP_OPACITY = 0.4  # of each coat, so that the dancer shows through a large lantern
