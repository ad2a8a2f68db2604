"""In the air nothing but gravity acts: free fall, and constant angular momentum."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array, Mask, cross, skew
from archive.engine.physics.state import NOW, State

FORCE_M_S2 = 0.07
MOMENT_M2_S2 = 0.015


@dataclass(frozen=True)
class FreeFall:
    airborne: Mask
    """(samples - 2,)."""

    def residuals(self, state: State) -> Array:
        return state.ground.force * self.airborne[:, None] / FORCE_M_S2

    def jacobian(self, state: State) -> Array:
        return state.d_force * self.airborne[:, None, None, None] / FORCE_M_S2


@dataclass(frozen=True)
class ConstantMomentum:
    airborne: Mask

    def residuals(self, state: State) -> Array:
        ground = state.ground
        moment = ground.moment + cross(ground.origin - state.cloud.centre[NOW], ground.force)
        return moment * self.airborne[:, None] / MOMENT_M2_S2

    def jacobian(self, state: State) -> Array:
        ground = state.ground
        lever = skew(ground.origin - state.cloud.centre[NOW])
        rows = state.d_moment + np.einsum("sab,sbwd->sawd", lever, state.d_force)
        rows[:, :, 1] += skew(ground.force) @ state.d_centre[NOW]
        return np.asarray(rows * self.airborne[:, None, None, None] / MOMENT_M2_S2)
