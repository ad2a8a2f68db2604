"""Cameras: a parallel projection that orbits a point, and a pinhole with perspective."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics.vectors import Array, heading, unit
from archive.exports.drawing.scene import Scene

MARGIN = 1.06


@dataclass(frozen=True)
class Camera:
    azimuth: float
    """The heading from the target to the camera. At zero it looks at a figure that faces +Z."""
    elevation: float
    target: Array
    metres_high: float

    @property
    def axes(self) -> Array:
        """(3, 3): the picture's right, its up, and the way to the camera."""
        sin, cos = np.sin([self.azimuth, self.elevation]), np.cos([self.azimuth, self.elevation])
        right, toward = [cos[0], 0, -sin[0]], [sin[0] * cos[1], sin[1], cos[0] * cos[1]]
        return np.array([right, [-sin[0] * sin[1], cos[1], -cos[0] * sin[1]], toward])

    def matrix(self, width: int, height: int) -> Array:
        """Return a (4, 4) matrix from (x, y, z, 1) to (pixels right, pixels down, nearness, 1)."""
        rows = self.axes * [[1], [-1], [1]] * (height / self.metres_high)
        shift = [width / 2, height / 2, 0] - rows @ self.target
        return np.vstack([np.column_stack([rows, shift]), [0, 0, 0, 1]])

    def project(self, points: Array, width: int, height: int) -> Array:
        """Project points to pixels (..., 2) from the top left of a picture of this size."""
        flat = (points - self.target) @ (self.axes[:2] * [[1], [-1]]).T
        return np.asarray(flat * (height / self.metres_high) + [width / 2, height / 2])

    @classmethod
    def fitting(cls, box: Array, azimuth: float, elevation: float, aspect: float) -> "Camera":
        """Return a camera that takes in a box (2, 3). `aspect` is the picture's width to height."""
        corners = np.array([*itertools.product(*box.T)])
        wide, high = np.ptp(cls(azimuth, elevation, box.mean(0), 1).project(corners, 1, 1), axis=0)
        return cls(azimuth, elevation, box.mean(0), MARGIN * max(high, wide / aspect))

    def on_floor(self, x: float, y: float, width: int, height: int) -> tuple[float, float]:
        """Return the stage's x and z under a pixel of a view from above."""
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
        """Aim a camera at a scene.

        It follows a single figure, but takes in the whole scene for a group or a view from above.
        """
        from_above = elevation > np.radians(89)
        azimuth += 0 if from_above else scene.facing
        if from_above or not scene.follows:
            whole = cls.fitting(scene.box, azimuth, elevation, aspect)
            return replace(whole, metres_high=whole.metres_high * room**0.5)
        focus = scene.focus[min(round(seconds / scene.frame_time), len(scene.focus) - 1)]
        # A narrow picture must still hold outstretched arms.
        high = scene.size * room * max(1, 0.9 / aspect)
        depth = scene.width * abs(float(np.sin(elevation)))
        return cls(azimuth, elevation, focus, max(high + depth / 2, scene.width / aspect, depth))


@dataclass(frozen=True)
class Pinhole:
    position: Array
    axes: Array
    """(3, 3): the picture's right, its up, and the way back out of the lens."""
    focal: float
    """The focal length, in heights of the picture."""
    principal_point: tuple[float, float] = (0.5, 0.5)
    """Where the lens's axis meets the picture, as shares of its width and height."""

    @classmethod
    def looking(cls, position: Array, target: Array, field_of_view: float) -> "Pinhole":
        """Return a camera at `position` that looks at `target`, with its horizon level.

        The field of view is from top to bottom, in radians.
        """
        back = unit(position - target)
        level = Camera(float(heading(back)), float(np.arcsin(back[1])), target, 1)
        return cls(position, level.axes, float(0.5 / np.tan(field_of_view / 2)))

    def matrix(self, width: int, height: int) -> Array:
        """Return the (4, 4) projection matrix for a picture of this size.

        It takes (x, y, z, 1) to depth times (pixels right, pixels down, 1 / depth, 1).
        """
        f = self.focal * height
        x, y = np.multiply(self.principal_point, (width, height))
        lens = [[f, 0, -x, 0], [0, -f, -y, 0], [0, 0, 0, 1], [0, 0, -1, 0]]
        view = np.column_stack([self.axes, -self.axes @ self.position])
        return np.asarray(lens @ np.vstack([view, [0, 0, 0, 1]]))

    def project(self, points: Array, width: int, height: int) -> Array:
        """Project points to pixels (..., 2) from the top left, or NaN if behind the camera."""
        matrix = self.matrix(width, height)
        rows = points @ matrix[:, :3].T + matrix[:, 3]
        return np.asarray(rows[..., :2] / np.where(rows[..., 3:] > 0, rows[..., 3:], np.nan))
