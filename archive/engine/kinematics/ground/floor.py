"""Estimates the floor that a motion stands on. It is seldom at zero, and may tilt."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import FLAT, Array, Mask, dot, least

ON_FLOOR_M = 0.03  # soles farther than this from the plane say nothing about it
LEVEL_PRIOR_M = 0.3  # footprints must spread about this far before they can show a tilt
STEEPEST = np.tan(np.radians(6))


@dataclass(frozen=True)
class Floor:
    """The plane y = height + slope · (x, 0, z)."""

    height: float
    slope: Array

    def under(self, points: Array) -> Array:
        """Return the floor's height under each point (..., 3)."""
        return self.height + dot(points, self.slope)

    @property
    def tilt(self) -> float:
        return float(np.arctan(np.linalg.norm(self.slope)))


def fit_floor(soles: Array, resting: Mask) -> Floor:
    """Fit a plane through each frame's lowest resting point. `soles` is (frames, points, 3)."""
    heights = soles[..., 1]
    frames = np.flatnonzero(resting.any(1)) if resting.any() else np.arange(len(soles))
    lowest = soles[frames, least(np.where(resting, heights, heights + 1)[frames])]
    # A low start keeps a box or a stair from passing for the floor.
    height = float(np.percentile(lowest[:, 1], 15))
    slope = np.zeros(3)
    for reach in np.array([3, 2, 1.5, 1, 1]) * ON_FLOOR_M:
        miss = (lowest[:, 1] - Floor(height, slope).under(lowest)) / reach
        weights = np.clip(1 - miss**2, 0, 1) ** 2 + 1e-9
        weights /= weights.sum()
        centre = weights @ lowest
        across, rise = (lowest - centre) * FLAT, lowest[:, 1] - centre[1]
        spread = (across.T * weights) @ across + LEVEL_PRIOR_M**2 * np.eye(3)
        slope = np.linalg.solve(spread, (weights * rise) @ across)
        slope *= min(1, STEEPEST / max(np.linalg.norm(slope), 1e-9))
        height = float(centre[1] - slope @ centre)
    return Floor(height, slope)
