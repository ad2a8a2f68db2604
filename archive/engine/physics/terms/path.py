"""Keep the centre of mass on its path. Left free, the solver straightens turns and never leans."""

from archive.engine.kinematics.vectors import Array
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import BodyState
from archive.engine.physics.terms.base import BodyTerm

TRAVELLING_M, STANDING_M = 0.012, 0.1


class KeepPath(BodyTerm):
    dynamic = True

    def __init__(self, problem: Problem) -> None:
        self.weights: Array = (problem.travelling / TRAVELLING_M + 1 / STANDING_M)[:, None]

    def residuals(self, state: BodyState) -> Array:
        return (state.links.centre - state.model.at_rest.links.centre)[:, ::2] * self.weights

    def jacobian(self, state: BodyState) -> Array:
        return state.d_centre[:, ::2, None] * self.weights[..., None, None]
