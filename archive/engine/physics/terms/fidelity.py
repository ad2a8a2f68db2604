"""Change the motion as little, and as smoothly, as possible."""

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import BodyState, second_difference
from archive.engine.physics.terms.base import BodyTerm

# Metres for `shift`, else radians. Larger scales cost less, so the body leans before it bends.
CHANGE = {
    "shift": 0.15,
    "pelvis": 0.3,
    "spine": 0.05,
    "chest": 0.05,
    "hip": 0.12,
    "knee": 0.15,
    "foot": 0.07,
    "shoulder": 0.05,
    "elbow": 0.05,
    "other": 0.1,
}
SHIFT_M_S2, TURN_RAD_S2 = 3.0, 10.0
END_M_S = 0.003
INVENTED = 2.0  # a transition's first guess is no record, and may change this much more
IN_THE_AIR = 0.1  # of those scales, or limbs would swing round to cancel angular momentum


class StayClose(BodyTerm):
    diagonal = True

    def __init__(self, problem: Problem) -> None:
        # In a running step the legs must be free to move aside.
        leaping = problem.leaping[problem.samples]
        parts = problem.dofs.parts
        scale = np.where(np.outer(leaping, ~np.isin(parts, ("shift", "pelvis"))), IN_THE_AIR, 1)
        scale = scale * (INVENTED if problem.goals.invented else 1)
        self.weights: Array = 1 / (scale * [CHANGE[part] for part in parts])

    def residuals(self, state: BodyState) -> Array:
        return state.change * self.weights

    def jacobian(self, state: BodyState) -> Array:
        return self.weights[:, None, None]


class StaySmooth(BodyTerm):
    diagonal = True

    def __init__(self, problem: Problem) -> None:
        self.weights = 1 / np.where(
            np.array(problem.dofs.parts) == "shift", SHIFT_M_S2, TURN_RAD_S2
        )

    def residuals(self, state: BodyState) -> Array:
        return second_difference(state.change, state.step) * self.weights

    def jacobian(self, state: BodyState) -> Array:
        rows = np.outer([1, -2, 1], self.weights) / state.step**2
        return np.broadcast_to(rows, (len(state.change) - 2, 1, *rows.shape))


class SteadyEnds(BodyTerm):
    """Holds the centre of mass steady at an end that is not pinned.

    Left free, the solver topples the body just as the clip ends, where no fall is ever seen.
    """

    dynamic = True

    def __init__(self, problem: Problem) -> None:
        ends = np.zeros(len(problem.flight) - 1)
        pin_start, pin_end = problem.pins
        ends[:3] = 0 if pin_start else 1
        ends[-3:] = 0 if pin_end else 1
        self.weights: Array = ends * ((1 - problem.travelling) * ~problem.flight)[1:]

    @staticmethod
    def applies(problem: Problem) -> bool:
        return not all(problem.pins)

    def residuals(self, state: BodyState) -> Array:
        drift = np.diff(state.links.centre - state.model.at_rest.links.centre, axis=0)
        return np.asarray(drift * self.weights[:, None] / (END_M_S * state.step))

    def jacobian(self, state: BodyState) -> Array:
        rows = np.stack([-state.d_centre[:-1], state.d_centre[1:]], 2)
        return rows * self.weights[:, None, None, None] / (END_M_S * state.step)
