"""The colours of pictures on a light ground."""

from archive.exports.drawing.scene import COLOURS

PAINT = COLOURS | {
    "paper": "#f7f4ee",
    "shadow": "#d9d3c5",
    "floor": "#d6d0c2",
    "stage": "#9a927f",
    "left": "#3f97dd",
    "right": "#ee7f4f",
    "centre": "#c79100",
    "support": "#0e9c8b",
    "ink": "#2a2723",
}
"""By the scene's style."""
ON_THE_FLOOR = ("floor", "stage", "path")
