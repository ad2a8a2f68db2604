"""A parallel projection that orbits a point."""

import itertools
from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array

MARGIN = 1.06


@dataclass(frozen=True)
class Camera:
    azimuth: float
    """The heading from the target to the camera. At zero it looks at a figure that faces +Z."""
    elevation: float
    target: Array
    metres_high: float

    def project(self, points: Array, width: int, height: int) -> Array:
        """(..., 2): pixels from the top left of a picture of this size."""
        sin, cos = np.sin([self.azimuth, self.elevation]), np.cos([self.azimuth, self.elevation])
        right = [cos[0], 0, -sin[0]]
        down = [sin[0] * sin[1], -cos[1], cos[0] * sin[1]]
        flat = (points - self.target) @ np.array([right, down]).T
        return np.asarray(flat * (height / self.metres_high) + [width / 2, height / 2])

    @classmethod
    def fitting(cls, box: Array, azimuth: float, elevation: float, aspect: float) -> "Camera":
        """One that holds a box, (2, 3), in a picture `aspect` times as wide as it is high."""
        corners = np.array([*itertools.product(*box.T)])
        wide, high = np.ptp(cls(azimuth, elevation, box.mean(0), 1).project(corners, 1, 1), axis=0)
        return cls(azimuth, elevation, box.mean(0), MARGIN * max(high, wide / aspect))

    def on_floor(self, x: float, y: float, width: int, height: int) -> tuple[float, float]:
        """The stage's x and z under a pixel of a view from above."""
        origin, along_x, along_z = self.project(
            np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1.0]]), width, height
        )
        a, b = np.linalg.solve(
            np.column_stack([along_x - origin, along_z - origin]), [x, y] - origin
        )
        return float(a), float(b)
