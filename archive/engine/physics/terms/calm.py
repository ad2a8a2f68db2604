"""The thesis's third stage: less pitch and roll momentum on the ground, as people move."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import TINY, UNDECIDED, Array, cross, length
from archive.engine.physics.state import State

EARLY, LATE = slice(None, -1), slice(1, None)
ADDED_M2_S, CALMED_M2_S = 0.04, 0.004
DEEPEST_CUT = 0.6  # what is asked for at full calm; staying close to the dance keeps some back


def tumble(state: State) -> Array:
    """(samples - 1, 2): the momentum about X and Z between samples, about the centre of mass."""
    cloud = state.cloud
    arms = cloud.centres - cloud.centre[:, None]
    swept = cross(arms[EARLY], arms[LATE]) + cross(cloud.spokes[EARLY], cloud.spokes[LATE]).sum(2)
    return np.asarray(np.einsum("sm,sma->sa", _shares(state), swept)[:, ::2])


def _shares(state: State) -> Array:
    """Only where a prop's share is steady does it count; the arms then sum to zero."""
    shares = state.cloud.shares
    return (
        shares[EARLY] * np.isclose(shares[EARLY], shares[LATE]).all(1, keepdims=True) / state.step
    )


def _d_tumble(state: State) -> Array:
    cloud, shares = state.cloud, _shares(state)
    arms = cloud.centres - cloud.centre[:, None]
    early = -state.d_swept(shares, arms[LATE], cloud.spokes[LATE], EARLY)
    late = state.d_swept(shares, arms[EARLY], cloud.spokes[EARLY], LATE)
    return np.stack([early, late], 2)[:, ::2]


@dataclass(frozen=True)
class AddNoTumble:
    weights: Array
    """(samples - 1,): 1 on the ground, and 0 in the air, in spins and around flips."""

    def _excess(self, state: State) -> Array:
        return np.maximum(length(tumble(state)) - length(tumble(state.stage.at_rest)), 0)

    def residuals(self, state: State) -> Array:
        return (self._excess(state) * self.weights / ADDED_M2_S)[:, None]

    def jacobian(self, state: State) -> Array:
        now = tumble(state)
        weight = (
            (self._excess(state) > UNDECIDED) * self.weights / ADDED_M2_S / (length(now) + TINY)
        )
        return np.asarray(np.einsum("sa,sawd->swd", now * weight[:, None], _d_tumble(state)))[
            :, None
        ]


@dataclass(frozen=True)
class Calm:
    weights: Array
    calm: float

    def residuals(self, state: State) -> Array:
        wanted = tumble(state.stage.at_rest) * (1 - DEEPEST_CUT * self.calm)
        return (tumble(state) - wanted) * self.weights[:, None] / CALMED_M2_S

    def jacobian(self, state: State) -> Array:
        return _d_tumble(state) * self.weights[:, None, None, None] / CALMED_M2_S
