"""What bears weight keeps its captured track, and nothing sinks into the floor.

A footprint may move as a whole: that is how a runner's feet get out from under a lean.
"""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.surface import FEET
from archive.engine.kinematics.vectors import LEFT, UNDECIDED, Array, Mask, cross
from archive.engine.physics.state import State

SLIP_M_S = 0.005
GRIP = 0.15  # the share of a skid that is taken out, so that mending never adds to it
HEIGHT_M = 0.002
FOOTPRINT_STANDING_M, FOOTPRINT_TRAVELLING_M = 0.02, 0.012
ROLL_RAD = 0.18


def _moved(state: State) -> Array:
    return state.points - state.stage.at_rest.points


@dataclass(frozen=True)
class NoSlip:
    bearing: Mask
    """(samples, points)."""
    skid: Array
    """(samples - 1, points, 3): the sliding that is already there."""

    def _weights(self, state: State) -> Array:
        return (self.bearing[1:] | self.bearing[:-1])[..., None] / (SLIP_M_S * state.step)

    def residuals(self, state: State) -> Array:
        slips = np.diff(_moved(state), axis=0) + GRIP * self.skid
        slips = slips[..., ::2] * self._weights(state)
        return slips.reshape(len(slips), -1)

    def jacobian(self, state: State) -> Array:
        level = state.d_points[:, :, ::2]
        rows = np.stack([-level[:-1], level[1:]], 3) * self._weights(state)[..., None, None]
        return rows.reshape(len(rows), -1, *rows.shape[3:])


@dataclass(frozen=True)
class KeepFootprints:
    bearing: Mask
    travelling: Array
    aside: Array
    """(samples, 3): where the footprints should move to."""

    @property
    def _weights(self) -> Array:
        level = (
            1 - self.travelling
        ) / FOOTPRINT_STANDING_M + self.travelling / FOOTPRINT_TRAVELLING_M
        axes = np.stack([level, np.full_like(level, 1 / HEIGHT_M), level], -1)
        return np.asarray(self.bearing[..., None] * axes[:, None])

    def residuals(self, state: State) -> Array:
        return ((_moved(state) - self.aside[:, None]) * self._weights).reshape(
            len(self.bearing), -1
        )

    def jacobian(self, state: State) -> Array:
        rows = state.d_points * self._weights[..., None]
        return rows.reshape(len(rows), -1, 1, rows.shape[-1])


@dataclass(frozen=True)
class AboveFloor:
    room: Array
    """(samples, points): how far each point may still come down."""

    def residuals(self, state: State) -> Array:
        return np.minimum(_moved(state)[..., 1] + self.room, 0) / HEIGHT_M

    def jacobian(self, state: State) -> Array:
        sunk = self.residuals(state) < -UNDECIDED
        return (state.d_points[:, :, 1] * sunk[..., None] / HEIGHT_M)[:, :, None]


@dataclass(frozen=True)
class FlatSoles:
    """A foot's points lie in one line, so they alone would let it roll onto its edge."""

    standing: Mask
    """(samples, 2): whether each foot bears weight."""

    def _across(self, state: State) -> Array:
        return np.stack([quat.rotate(state.motion.attitude(foot), LEFT) for foot in FEET], 1)

    def residuals(self, state: State) -> Array:
        rise = self._across(state) - self._across(state.stage.at_rest)
        return np.asarray(rise[..., 1] * self.standing / ROLL_RAD)

    def jacobian(self, state: State) -> Array:
        rig = state.stage.rig
        moves = rig.moves(np.array([rig.skeleton[foot] for foot in FEET])).T
        rise = cross(state.twists[0][:, None], self._across(state)[:, :, None])[..., 1] * moves
        return np.asarray(rise * self.standing[..., None] / ROLL_RAD)[:, :, None]
