"""The floor cannot pull, and it grips only in proportion to the load on it."""

import numpy as np

from archive.engine.kinematics.vectors import FLAT, UNDECIDED, UP, Array, unit
from archive.engine.physics.dynamics import FRICTION, slip
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import NOW, BodyState
from archive.engine.physics.terms.base import BodyTerm

EXCESS_M_S2 = 0.15
FORCE_NOISE_M_S2 = 0.8  # what filtering alone leaves outside the friction cone at take-off


class Friction(BodyTerm):
    corrects = ("friction",)
    one_sided = True
    dynamic = True

    def __init__(self, problem: Problem) -> None:
        check, samples = problem.check, problem.samples
        was = np.where(problem.at_fault, 0, slip(check.ground.force[samples]))
        self.allowed: Array = np.where(
            check.judged[samples], np.maximum(was, FORCE_NOISE_M_S2), np.inf
        )[NOW]
        """The sideways force beyond the friction cone that may stay, in m/s²."""

    def residuals(self, state: BodyState) -> Array:
        excess = slip(state.filtered_ground.force) - self.allowed
        return np.maximum(excess, 0)[:, None] / EXCESS_M_S2

    def jacobian(self, state: BodyState) -> Array:
        force = state.filtered_ground.force
        by_force = (unit(force * FLAT) - FRICTION * UP) * (self.residuals(state) > UNDECIDED)
        return np.asarray(np.einsum("sa,sawd->swd", by_force / EXCESS_M_S2, state.d_force))[:, None]
