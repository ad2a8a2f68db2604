"""The colours that a person wears, to tell them from someone else."""

import numpy as np
from PIL import Image

from archive.engine.kinematics.vectors import Array

TRUNK = [11, 12, 23, 24]  # shoulders, then hips
LEGS = np.array([(23, 25), (24, 26), (25, 27), (26, 28)])
ALONG = np.linspace(0.1, 0.9, 9)[:, None, None]
LEVELS = np.linspace(0, 1, 6)  # of red, green and blue


def clothes(picture: Image.Image, points: Array) -> Array:
    """Return the roots of two histograms, (2, colours), which change little as a body moves.

    One has the colours as they are. The other has them as under a grey light, for a stage whose
    lighting changes.
    """
    sides = points[TRUNK[:2]] + ALONG * (points[TRUNK[2:]] - points[TRUNK[:2]])
    trunk = sides[:, 0] + ALONG * (sides[:, 1] - sides[:, 0])
    legs = points[LEGS[:, 0]] + ALONG * (points[LEGS[:, 1]] - points[LEGS[:, 0]])
    spots = np.vstack([trunk.reshape(-1, 2), legs.reshape(-1, 2)])
    spots = spots.clip(0, np.subtract(picture.size, 1)).astype(int)
    colours = np.array([picture.getpixel((x, y)) for x, y in spots.tolist()]) / 255
    light = np.asarray(picture.resize((32, 32), Image.Resampling.NEAREST)).mean(axis=(0, 1)) / 255
    return np.sqrt([_histogram(colours), _histogram(0.4 * colours / light.clip(0.02))])


def difference(seen: Array, known: Array) -> float:
    """Return Hellinger's distance, from 0 to 1, to the nearest of (n, 2, colours) known clothes."""
    return float(np.linalg.norm(known - seen, axis=-1).min() / np.sqrt(2))


def _histogram(colours: Array) -> Array:
    """Return a histogram of colours, in which each sample is shared among the levels next to it."""
    shares = (1 - np.abs(colours.clip(0, 1).T[..., None] - LEVELS) / LEVELS[1]).clip(0)
    return np.asarray(np.einsum("nr,ng,nb->rgb", *shares).ravel() / len(colours))
