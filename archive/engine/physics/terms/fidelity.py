"""Change the motion as little, and as smoothly, as possible."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.physics.rig import Rig
from archive.engine.physics.state import State, second_difference

# Metres for `shift`, else radians. Leaning the whole body is cheap, and reshaping it is dear.
CHANGE = {
    "shift": 0.15,
    "pelvis": 0.3,
    "spine": 0.05,
    "chest": 0.05,
    "hip": 0.12,
    "knee": 0.15,
    "foot": 0.07,
    "shoulder": 0.08,
}
SHIFT_M_S2, TURN_RAD_S2 = 3.0, 10.0


@dataclass(frozen=True)
class StayClose:
    rig: Rig

    @property
    def _weights(self) -> Array:
        return np.array([1 / CHANGE[part] for part in self.rig.parts])

    def residuals(self, state: State) -> Array:
        return state.change * self._weights

    def jacobian(self, state: State) -> Array:
        rows = np.diag(self._weights)[:, None]
        return np.broadcast_to(rows, (len(state.change), *rows.shape))


@dataclass(frozen=True)
class StaySmooth:
    rig: Rig

    @property
    def _weights(self) -> Array:
        return 1 / np.where(np.array(self.rig.parts) == "shift", SHIFT_M_S2, TURN_RAD_S2)

    def residuals(self, state: State) -> Array:
        return second_difference(state.change, state.step) * self._weights

    def jacobian(self, state: State) -> Array:
        rows = np.diag(self._weights)[:, None] * np.array([1, -2, 1])[:, None] / state.step**2
        return np.broadcast_to(rows, (len(state.change) - 2, *rows.shape))
