"""Joints stay within their ranges, and no knee bends backwards."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import UNDECIDED, Array, Indices, dot, length, unit
from archive.engine.physics.ranges import turn_from_t_pose
from archive.engine.physics.state import State

BEYOND_RAD = 0.004


@dataclass(frozen=True)
class KneeRange:
    """A knee has one freedom, so its range is a pair of bounds (samples, knees) on that."""

    columns: Indices
    least: Array
    most: Array

    def residuals(self, state: State) -> Array:
        change = state.change[:, self.columns]
        return np.asarray((change - np.clip(change, self.least, self.most)) / BEYOND_RAD)

    def jacobian(self, state: State) -> Array:
        rows = np.eye(state.change.shape[1])[self.columns] / BEYOND_RAD
        return np.asarray((np.abs(self.residuals(state)) > UNDECIDED)[..., None] * rows)[:, :, None]


@dataclass(frozen=True)
class BallRange:
    joints: Indices
    most: Array
    """(samples, joints): the largest turn from the T-pose."""

    def _turns(self, state: State) -> Array:
        return quat.to_vector(np.stack([turn_from_t_pose(state.motion, j) for j in self.joints], 1))

    def residuals(self, state: State) -> Array:
        return np.maximum(length(self._turns(state)) - self.most, 0) / BEYOND_RAD

    def jacobian(self, state: State) -> Array:
        turns = self._turns(state)
        axes = unit(turns) * (length(turns) > self.most + UNDECIDED)[..., None] / BEYOND_RAD
        own = self.joints[:, None] == state.stage.rig.joints
        return np.asarray(dot(axes[:, :, None], state.twists[0][:, None]) * own)[:, :, None]
