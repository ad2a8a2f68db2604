"""On the ground, add no needless push or twist. This also steadies the one-sided terms."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array, Mask
from archive.engine.physics.state import State

FORCE_M_S2 = np.array([0.7, 0.35, 0.7])  # dearer upwards: balance is no reason to bounce
MOMENT_M2_S2 = 0.4


@dataclass(frozen=True)
class LittleEffort:
    grounded: Mask
    """(samples - 2,)."""

    def residuals(self, state: State) -> Array:
        now, before = state.ground, state.stage.at_rest.ground
        rows = [
            (now.force - before.force) / FORCE_M_S2,
            (now.moment - before.moment) / MOMENT_M2_S2,
        ]
        return np.concatenate(rows, 1) * self.grounded[:, None]

    def jacobian(self, state: State) -> Array:
        rows = np.concatenate(
            [state.d_force / FORCE_M_S2[:, None, None], state.d_moment / MOMENT_M2_S2], 1
        )
        return rows * self.grounded[:, None, None, None]
