"""Keep the centre of mass on its path. Left free, the solver straightens turns and never leans."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.physics.state import State

TRAVELLING_M, STANDING_M = 0.012, 0.1


@dataclass(frozen=True)
class KeepPath:
    travelling: Array
    """(samples,): 0 on the spot, where the feet mark the place, and 1 on the move."""

    @property
    def _weights(self) -> Array:
        return np.asarray(self.travelling / TRAVELLING_M + 1 / STANDING_M)[:, None]

    def residuals(self, state: State) -> Array:
        return (state.cloud.centre - state.stage.at_rest.cloud.centre)[:, ::2] * self._weights

    def jacobian(self, state: State) -> Array:
        return state.d_centre[:, ::2, None] * self._weights[..., None, None]
