"""On the ground, the zero moment point lies inside the support polygon."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import UNDECIDED, UP, Array, Mask, cross, dot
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

    def _measure(self, state: State) -> tuple[Wrench, Gap, Array]:
        ground = self.filtered.ground(state)
        zmp = ground.zero_moment_point(self.floor_height)
        gap = gap_to_support(zmp, state.points[NOW], self.bearing)
        weight = (gap.distance > self.allowed + UNDECIDED) / (OUTSIDE_M * state.stage.gravity)
        return ground, gap, weight

    def residuals(self, state: State) -> Array:
        ground, gap, weight = self._measure(state)
        load = np.maximum(ground.force[:, 1], LEAST_LOAD)
        return np.asarray(weight * load * (gap.distance - self.allowed))[:, None]

    def jacobian(self, state: State) -> Array:
        ground, gap, weight = self._measure(state)
        rows = self.rates(state, ground, gap.direction, gap.nearest, gap.distance - self.allowed)
        return np.asarray(rows * weight[:, None, None])[:, None]

    def rates(
        self, state: State, ground: Wrench, way: Array, among: Array, beyond: Array | float = 0
    ) -> Array:
        """The change of the load times the distance, along the level directions `way`, from the
        mean of the points with the weights `among`. `beyond` is that distance now."""
        above = ground.origin[:, 1] - self.floor_height
        lever = dot(way, ground.origin - ground.zero_moment_point(self.floor_height)) + beyond
        by_force = -above[:, None] * way + np.outer(lever * (ground.force[:, 1] > LEAST_LOAD), UP)
        rows = np.einsum("sa,sawd->swd", by_force, state.d_force)
        rows += np.einsum("sa,sawd->swd", cross(way, UP), state.d_moment)
        edge = np.einsum("sp,spad->sad", among, state.d_points[NOW])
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
        ground, bearing = self.balance.filtered.ground(state), self.balance.bearing
        among = bearing / np.maximum(bearing.sum(1, keepdims=True), 1)
        ways = (np.broadcast_to(axis, ground.force.shape) for axis in np.eye(3)[::2])
        rows = np.stack([self.balance.rates(state, ground, way, among) for way in ways], 1)
        weight = among.sum(1) * BRAKING / (OUTSIDE_M * state.stage.gravity)
        return np.asarray(rows * weight[:, None, None, None])
