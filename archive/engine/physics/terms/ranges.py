"""Joints stay within their ranges, and no knee bends backwards."""

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import UNDECIDED, Array, length, unit
from archive.engine.physics.problem import Problem
from archive.engine.physics.ranges import bend, turn_from_t_pose
from archive.engine.physics.state import BodyState
from archive.engine.physics.terms.base import BodyTerm

BEYOND_RAD = 0.004
USUAL_RANGES_DEG = {"knee": 155, "elbow": 150, "hip": 130, "foot": 65, "spine": 50, "chest": 50}
OVERSTRETCHED = np.radians(5)  # how far back a knee may stay, where it was captured so


def _limited(problem: Problem, hinges: bool) -> list[tuple[int, str]]:
    """List the knees and elbows, or else the other joints with a range, each with its part."""
    joints = dict(zip(problem.dofs.joints.tolist(), problem.dofs.parts, strict=True)).items()
    ranged = [(j, p) for j, p in joints if p in USUAL_RANGES_DEG or j in problem.options.limits]
    return [(joint, part) for joint, part in ranged if (part in ("knee", "elbow")) == hinges]


def _bends(problem: Problem, joints: list[tuple[int, str]]) -> tuple[Array, Array]:
    """Return the joints' bends now and at most, each (samples, joints).

    A joint may stay past its usual range, but not past its limit.
    """
    now = np.stack([bend(problem.model.motion, joint) for joint, _ in joints], 1)
    usual = np.radians([USUAL_RANGES_DEG.get(part, 180) for _, part in joints])
    limits = [problem.options.limits.get(joint, np.inf) for joint, _ in joints]
    return now, np.minimum(np.maximum(now, usual), limits)


class HingeRange(BodyTerm):
    """Keeps knees and elbows in range. Each has one DOF, so its range is a pair of bounds."""

    corrects = ("joint range",)
    one_sided = True

    def __init__(self, problem: Problem) -> None:
        hinges = _limited(problem, hinges=True)
        now, most = _bends(problem, hinges)
        self.columns = np.array([problem.dofs.joints.tolist().index(joint) for joint, _ in hinges])
        self.least, self.most = np.clip(now, -OVERSTRETCHED, 0) - now, most - now

    @staticmethod
    def applies(problem: Problem) -> bool:
        return bool(_limited(problem, hinges=True))

    def residuals(self, state: BodyState) -> Array:
        change = state.change[:, self.columns]
        return np.asarray((change - np.clip(change, self.least, self.most)) / BEYOND_RAD)

    def jacobian(self, state: BodyState) -> Array:
        rows = np.eye(state.change.shape[1])[self.columns] / BEYOND_RAD
        return np.asarray((np.abs(self.residuals(state)) > UNDECIDED)[..., None] * rows)[:, :, None]


class BallRange(BodyTerm):
    corrects = ("joint range",)
    one_sided = True

    def __init__(self, problem: Problem) -> None:
        balls = _limited(problem, hinges=False)
        _, self.most = _bends(problem, balls)
        self.joints = np.array([joint for joint, _ in balls])

    @staticmethod
    def applies(problem: Problem) -> bool:
        return bool(_limited(problem, hinges=False))

    def _turns(self, state: BodyState) -> Array:
        return quat.to_vector(turn_from_t_pose(state.motion, self.joints))

    def residuals(self, state: BodyState) -> Array:
        return np.maximum(length(self._turns(state)) - self.most, 0) / BEYOND_RAD

    def jacobian(self, state: BodyState) -> Array:
        turns = self._turns(state)
        axes = unit(turns) * (length(turns) > self.most + UNDECIDED)[..., None] / BEYOND_RAD
        own = self.joints[:, None] == state.model.dofs.joints
        return np.asarray(axes @ state.twists[0] * own)[:, :, None]
