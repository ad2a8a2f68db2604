"""The floor cannot pull, and it grips only in proportion to the load on it."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import FLAT, UNDECIDED, UP, Array, unit
from archive.engine.physics.dynamics import FRICTION, slip
from archive.engine.physics.state import State
from archive.engine.physics.terms.balance import Filtered

EXCESS_M_S2 = 0.15


@dataclass(frozen=True)
class Friction:
    filtered: Filtered
    allowed: Array
    """(samples - 2,): the sideways force beyond the friction cone that may stay, in m/s²."""

    def residuals(self, state: State) -> Array:
        excess = slip(self.filtered.ground(state).force) - self.allowed
        return np.maximum(excess, 0)[:, None] / EXCESS_M_S2

    def jacobian(self, state: State) -> Array:
        force = self.filtered.ground(state).force
        by_force = (unit(force * FLAT) - FRICTION * UP) * (self.residuals(state) > UNDECIDED)
        return np.asarray(np.einsum("sa,sawd->swd", by_force / EXCESS_M_S2, state.d_force))[:, None]
