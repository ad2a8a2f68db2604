"""On the ground, add no needless push or twist. This also steadies the one-sided terms."""

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import NOW, BodyState
from archive.engine.physics.terms.base import BodyTerm

FORCE_M_S2 = np.array([0.7, 0.35, 0.7])  # upwards costs more, or the body would bounce
MOMENT_M2_S2 = 0.4


class LittleEffort(BodyTerm):
    dynamic = True

    def __init__(self, problem: Problem) -> None:
        self.grounded = ~problem.flight[NOW]

    @staticmethod
    def applies(problem: Problem) -> bool:
        return not problem.goals.invented

    def residuals(self, state: BodyState) -> Array:
        now, before = state.ground, state.model.at_rest.ground
        rows = [
            (now.force - before.force) / FORCE_M_S2,
            (now.moment - before.moment) / MOMENT_M2_S2,
        ]
        return np.concatenate(rows, 1) * self.grounded[:, None]

    def jacobian(self, state: BodyState) -> Array:
        rows = np.concatenate(
            [state.d_force / FORCE_M_S2[:, None, None], state.d_moment / MOMENT_M2_S2], 1
        )
        return rows * self.grounded[:, None, None, None]
