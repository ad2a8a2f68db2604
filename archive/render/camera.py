"""A parallel projection that orbits a point."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.render.scene import Scene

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

    @classmethod
    def on(
        cls,
        scene: Scene,
        seconds: float,
        azimuth: float,
        elevation: float,
        aspect: float,
        room: float = 1,
    ) -> "Camera":
        """It follows one figure, and takes in a group or a view from above whole."""
        from_above = elevation > np.radians(89)
        azimuth += 0 if from_above else scene.facing
        if from_above or not scene.follows:
            whole = cls.fitting(scene.box, azimuth, elevation, aspect)
            return replace(whole, metres_high=whole.metres_high * room**0.5)
        focus = scene.focus[min(round(seconds / scene.frame_time), len(scene.focus) - 1)]
        # A narrow picture must still hold outstretched arms.
        return cls(azimuth, elevation, focus, scene.size * room * max(1, 0.9 / aspect))

    def nearness(self, points: Array) -> Array:
        sin, cos = np.sin([self.azimuth, self.elevation]), np.cos([self.azimuth, self.elevation])
        return np.asarray(points @ [sin[0] * cos[1], sin[1], cos[0] * cos[1]])
