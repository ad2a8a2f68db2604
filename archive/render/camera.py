"""A parallel projection that orbits a point."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array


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
