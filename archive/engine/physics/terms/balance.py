"""On the ground, the zero moment point lies inside the support polygon."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import UP, Array, Mask, cross, dot
from archive.engine.physics.dynamics import LEAST_LOAD, Wrench
from archive.engine.physics.state import NOW, State
from archive.engine.physics.support import Gap, gap_to_support

OUTSIDE_M = 0.012
BRAKING = 0.5  # of the weight that a miss has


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
        beyond = gap.distance - self.allowed
        rows = self._rates(state, ground, zmp, gap, gap.direction, beyond)
        return np.asarray(rows * weight[:, None, None])[:, None]

    def _rates(
        self, state: State, ground: Wrench, zmp: Array, gap: Gap, way: Array, beyond: Array | float
    ) -> Array:
        """How the load times the distance changes, measured along the level directions `way`."""
        above = ground.origin[:, 1] - self.floor_height
        lever = dot(way, ground.origin - zmp) + beyond
        by_force = -above[:, None] * way + np.outer(lever * (ground.force[:, 1] > LEAST_LOAD), UP)
        rows = np.einsum("sa,sawd->swd", by_force, state.d_force)
        rows += np.einsum("sa,sawd->swd", cross(way, UP), state.d_moment)
        edge = np.einsum("sp,spad->sad", gap.nearest, state.d_points[NOW])
        load = np.maximum(ground.force[:, 1:2], LEAST_LOAD)
        rows[:, 1] -= load * np.einsum("sa,sad->sd", way, edge)
        return np.asarray(rows)


@dataclass(frozen=True)
class Brake:
    """No wish, and so no residual: it only makes the solver move the zero moment point gently.

    Inside the polygon `Balance` is silent, so a step would throw the point out on the other side.
    """

    balance: Balance

    def residuals(self, state: State) -> Array:
        return np.zeros((len(self.balance.bearing), 2))

    def jacobian(self, state: State) -> Array:
        ground, zmp, gap, _ = self.balance._measure(state)
        ways = (np.broadcast_to(axis, zmp.shape) for axis in np.eye(3)[::2])
        rows = np.stack([self.balance._rates(state, ground, zmp, gap, way, 0) for way in ways], 1)
        weight = BRAKING * self.balance.bearing.any(1) / (OUTSIDE_M * state.stage.gravity)
        return np.asarray(rows * weight[:, None, None, None])
