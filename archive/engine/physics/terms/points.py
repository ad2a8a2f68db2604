"""Keep a point of one body at a point of another. Both bodies move to meet."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array
from archive.engine.physics.state import BodyState
from archive.engine.physics.terms.base import PairTerm

APART_M = 0.002  # as firm as the floor's hold on a planted foot


@dataclass(frozen=True)
class BodyPoint:
    """A point that is fixed to one joint of one body."""

    body: int
    """The body's place among the problems that are being solved."""
    joint: int
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Metres from the joint, in the joint's own frame."""

    def positions(self, motion: Motion) -> Array:
        """Return where the point is in the world, (frames, 3)."""
        positions, rotations = motion.world
        arm = quat.rotate(rotations[:, self.joint], np.array(self.offset))
        return positions[:, self.joint] + arm

    def d_positions(self, state: BodyState) -> Array:
        """Return how each DOF of its body moves the point, (samples, 3, dofs)."""
        points = self.positions(state.motion)[:, None]
        return state.d_positions(points, np.array([self.joint]))[:, 0]


@dataclass(frozen=True, eq=False)
class PointToPoint(PairTerm):
    first: BodyPoint
    second: BodyPoint
    offsets: Array
    """(frames, 3): where the second point is to be, from the first, along the world's axes."""
    weights: Array
    """(frames,): 1 where the points are held, and 0 outside that span."""

    stiff = True

    def __getitem__(self, frames: slice) -> Self:
        return replace(self, offsets=self.offsets[frames], weights=self.weights[frames])

    @property
    def bodies(self) -> tuple[int, int]:
        return self.first.body, self.second.body

    @property
    def is_active(self) -> bool:
        return bool(self.weights.any())

    def residuals(self, first: BodyState, second: BodyState) -> Array:
        between = self.second.positions(second.motion) - self.first.positions(first.motion)
        return (between - self.offsets) * self.weights[:, None] / APART_M

    def jacobian(self, first: BodyState, second: BodyState) -> Array:
        rows = np.concatenate([-self.first.d_positions(first), self.second.d_positions(second)], 2)
        return rows[:, :, None] * self.weights[:, None, None, None] / APART_M
