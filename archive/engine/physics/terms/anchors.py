"""Points of a body stay where they are, as a partner who is not being solved holds on to them."""

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import BodyState
from archive.engine.physics.terms.base import BodyTerm
from archive.engine.physics.terms.points import APART_M, BodyPoint


class KeepAnchors(BodyTerm):
    stiff = True

    def __init__(self, problem: Problem) -> None:
        anchors = problem.goals.anchors
        self.points = [BodyPoint(0, anchor.joint, anchor.offset) for anchor in anchors]
        self.places = [point.positions(problem.model.motion) for point in self.points]
        weights = np.stack([anchor.weights[problem.samples] for anchor in anchors], 1)
        self.weights: Array = np.repeat(weights, 3, axis=1) / APART_M

    @staticmethod
    def applies(problem: Problem) -> bool:
        return bool(problem.goals.anchors)

    def residuals(self, state: BodyState) -> Array:
        now = [point.positions(state.motion) for point in self.points]
        return (np.hstack(now) - np.hstack(self.places)) * self.weights

    def jacobian(self, state: BodyState) -> Array:
        rows = np.concatenate([point.d_positions(state) for point in self.points], 1)
        return np.asarray(rows * self.weights[..., None])[:, :, None]
