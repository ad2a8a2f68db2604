"""Change the motion as little, and as smoothly, as possible."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array, Mask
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
    "shoulder": 0.05,
    "other": 0.1,
}
SHIFT_M_S2, TURN_RAD_S2 = 3.0, 10.0
END_M_S = 0.003
IN_THE_AIR = 0.1  # left looser, the limbs would circle to soak up angular momentum


@dataclass(frozen=True)
class StayClose:
    rig: Rig
    flight: Mask
    """(samples,)."""

    @property
    def _weights(self) -> Array:
        is_limb = ~np.isin(self.rig.parts, ("shift", "pelvis"))
        scale = np.where(np.outer(self.flight, is_limb), IN_THE_AIR, 1)
        return np.asarray(1 / (scale * [CHANGE[part] for part in self.rig.parts]))

    def residuals(self, state: State) -> Array:
        return state.change * self._weights

    def jacobian(self, state: State) -> Array:
        return np.asarray(self._weights[..., None] * np.eye(len(self.rig)))[:, :, None]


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


@dataclass(frozen=True)
class SteadyEnds:
    """Left free, the solver topples the body just as the clip ends, where no fall is ever seen."""

    weights: Array
    """(samples - 1,): 1 at an end of the clip where the dancer is on the spot."""

    def residuals(self, state: State) -> Array:
        drift = np.diff(state.cloud.centre - state.stage.at_rest.cloud.centre, axis=0)
        return np.asarray(drift * self.weights[:, None] / (END_M_S * state.step))

    def jacobian(self, state: State) -> Array:
        rows = np.stack([-state.d_centre[:-1], state.d_centre[1:]], 2)
        return rows * self.weights[:, None, None, None] / (END_M_S * state.step)
