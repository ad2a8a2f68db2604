"""In the air only gravity and outer forces act: free fall, and constant angular momentum."""

import numpy as np

from archive.engine.kinematics.signals import widen
from archive.engine.kinematics.vectors import Array, Mask, cross, skew
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import AFTER, BEFORE, NOW, BodyState
from archive.engine.physics.terms.base import BodyTerm

FORCE_M_S2 = 0.07
MOMENT_M2_S2 = 0.015


def _airborne(problem: Problem) -> Mask:
    """Mark the inner samples that are in the air, with both neighbours in it or nearly so."""
    nearly = widen(problem.check.contacts.flight, problem.stride // 2)[problem.samples]
    return problem.flight[NOW] & nearly[BEFORE] & nearly[AFTER]


class FreeFall(BodyTerm):
    corrects = ("free fall",)
    stiff = True
    dynamic = True

    def __init__(self, problem: Problem) -> None:
        self.airborne = _airborne(problem)
        self.from_outside = problem.check.from_outside.force[problem.samples][NOW]

    @staticmethod
    def applies(problem: Problem) -> bool:
        return bool(_airborne(problem).any())

    def residuals(self, state: BodyState) -> Array:
        return (state.ground.force - self.from_outside) * self.airborne[:, None] / FORCE_M_S2

    def jacobian(self, state: BodyState) -> Array:
        return state.d_force * self.airborne[:, None, None, None] / FORCE_M_S2


class ConstantMomentum(BodyTerm):
    corrects = ("angular momentum",)
    stiff = True
    dynamic = True

    def __init__(self, problem: Problem) -> None:
        self.airborne = _airborne(problem)
        self.from_outside = problem.check.from_outside.moment[problem.samples][NOW]

    @staticmethod
    def applies(problem: Problem) -> bool:
        return bool(_airborne(problem).any())

    def residuals(self, state: BodyState) -> Array:
        ground = state.ground
        moment = ground.moment + cross(ground.origin - state.links.centre[NOW], ground.force)
        return (moment - self.from_outside) * self.airborne[:, None] / MOMENT_M2_S2

    def jacobian(self, state: BodyState) -> Array:
        ground = state.ground
        lever = skew(ground.origin - state.links.centre[NOW])
        rows = state.d_moment + np.einsum("sab,sbwd->sawd", lever, state.d_force)
        rows[:, :, 1] += skew(ground.force) @ state.d_centre[NOW]
        return np.asarray(rows * self.airborne[:, None, None, None] / MOMENT_M2_S2)
