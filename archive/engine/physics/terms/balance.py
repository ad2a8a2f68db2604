"""On the ground, the zero moment point lies inside the support polygon."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import UP, Array, Mask, cross, dot
from archive.engine.physics.dynamics import LEAST_LOAD, Wrench
from archive.engine.physics.state import NOW, State
from archive.engine.physics.support import Gap, gap_to_support

OUTSIDE_M = 0.012


@dataclass(frozen=True)
class Filtered:
    """What turns the solver's coarse, unfiltered force and moment into those that a check finds."""

    force: Array
    moment: Array

    def ground(self, state: State) -> Wrench:
        raw = state.ground
        return Wrench(raw.origin, raw.force + self.force, raw.moment + self.moment)


@dataclass(frozen=True)
class Balance:
    """Multiplied through by the vertical force, which keeps it finite at take-off.

    Every array covers the inner samples.
    """

    filtered: Filtered
    bearing: Mask
    floor_height: Array
    allowed: Array
    """How far from the hull of the bearing points the zero moment point may be."""

    def _measure(self, state: State) -> tuple[Wrench, Array, Gap, Array]:
        ground = self.filtered.ground(state)
        zmp = ground.zero_moment_point(self.floor_height)
        gap = gap_to_support(zmp, state.points[NOW], self.bearing)
        weight = (gap.distance > self.allowed) / (OUTSIDE_M * state.stage.gravity)
        return ground, zmp, gap, weight

    def residuals(self, state: State) -> Array:
        ground, _, gap, weight = self._measure(state)
        load = np.maximum(ground.force[:, 1], LEAST_LOAD)
        return np.asarray(weight * load * (gap.distance - self.allowed))[:, None]

    def jacobian(self, state: State) -> Array:
        ground, zmp, gap, weight = self._measure(state)
        outwards, above = gap.direction, ground.origin[:, 1] - self.floor_height
        lever = dot(outwards, ground.origin - zmp) + gap.distance - self.allowed
        by_force = -above[:, None] * outwards + np.outer(
            lever * (ground.force[:, 1] > LEAST_LOAD), UP
        )
        rows = np.einsum("sa,sawd->swd", by_force, state.d_force)
        rows += np.einsum("sa,sawd->swd", cross(outwards, UP), state.d_moment)
        edge = np.einsum("sp,spad->sad", gap.nearest, state.d_points[NOW])
        load = np.maximum(ground.force[:, 1:2], LEAST_LOAD)
        rows[:, 1] -= load * np.einsum("sa,sad->sd", outwards, edge)
        return np.asarray(rows * weight[:, None, None])[:, None]
