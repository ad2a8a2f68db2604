"""On the ground, the zero moment point lies inside the support polygon."""

import numpy as np

from archive.engine.kinematics.signals import widen
from archive.engine.kinematics.vectors import UNDECIDED, UP, Array, Mask, cross, dot, length
from archive.engine.physics.check import Check
from archive.engine.physics.dynamics import LEAST_LOAD, Wrench
from archive.engine.physics.problem import WALKING_M_S, Problem
from archive.engine.physics.state import NOW, BodyState, along
from archive.engine.physics.support import Gap, gap_to_support
from archive.engine.physics.terms.base import BodyTerm

# Each pair is for a capture, which is changed as little as will do, and for an edit.
OUTSIDE_M, EDITED_OUTSIDE_M = 0.012, 0.008
# Under half the sole's radius, so that no span is left on the brink.
WELL_INSIDE_M, EDITED_WELL_INSIDE_M = 0.02, 0.005
DAMPING = 0.5  # of the weight that a miss has
LIGHT_LOAD = 0.1  # body weights; less than a check counts, as a correction shifts load about
SLACK_M = 0.002  # the mean miss may grow by this much, which is its own noise


class Balance(BodyTerm):
    """Keeps the zero moment point in the support polygon.

    Its miss is multiplied by the vertical force, which keeps it finite at take-off.

    Every array covers the inner samples.
    """

    corrects = ("balance",)
    dynamic = True

    def __init__(self, problem: Problem) -> None:
        check = problem.check
        contacts = problem.check.contacts
        samples = problem.samples
        was_off = gap_to_support(
            check.zmp[samples], contacts.points[samples], contacts.in_contact[samples]
        ).distance
        edited = check.margins.edited[samples] if check.margins else np.zeros(len(was_off), bool)
        self.scale: Array = np.where(edited, EDITED_OUTSIDE_M, OUTSIDE_M)[NOW] * check.gravity
        inside = np.where(edited, EDITED_WELL_INSIDE_M, WELL_INSIDE_M)
        self.allowed: Array = np.maximum(np.where(problem.at_fault, 0, was_off), inside)[NOW]
        """How far from the hull of the contact points the zero moment point may be."""
        # A clip's ends are not judged, but a dancer who stands there would sag without this term.
        judged = check.judged | (contacts.travel_speed < WALKING_M_S / 4)
        # A sample answers for the frames around it, or touch-downs would slip between samples.
        around = widen(contacts.in_contact, problem.stride // 2)[samples][:, problem.near]
        down = np.where(problem.in_contact.any(1, keepdims=True), problem.in_contact, around)
        self.in_contact: Mask = (down & (judged & (check.load > LIGHT_LOAD))[samples, None])[NOW]
        self.floor_height = check.floor_height[samples][NOW]

    def _measure(self, state: BodyState) -> tuple[Wrench, Gap, Array]:
        ground = state.filtered_ground
        zmp = ground.zero_moment_point(self.floor_height)
        gap = gap_to_support(zmp, state.points[NOW], self.in_contact)
        weight = (gap.distance > self.allowed + UNDECIDED) / self.scale
        return ground, gap, weight

    def residuals(self, state: BodyState) -> Array:
        ground, gap, weight = self._measure(state)
        load = np.maximum(ground.force[:, 1], LEAST_LOAD)
        return np.asarray(weight * load * (gap.distance - self.allowed))[:, None]

    def jacobian(self, state: BodyState) -> Array:
        ground, gap, weight = self._measure(state)
        rows = self._rates(state, ground, gap.direction, gap.nearest, gap.distance - self.allowed)
        return np.asarray(rows * weight[:, None, None])[:, None]

    def _rates(
        self, state: BodyState, ground: Wrench, way: Array, among: Array, beyond: Array | float = 0
    ) -> Array:
        """Return the derivative of the load times the zero moment point's distance.

        The distance is along the level directions `way`, from the mean of the points with the
        weights `among`. `beyond` is that distance now.
        """
        above = ground.origin[:, 1] - self.floor_height
        lever = dot(way, ground.origin - ground.zero_moment_point(self.floor_height)) + beyond
        by_force = -above[:, None] * way + np.outer(lever * (ground.force[:, 1] > LEAST_LOAD), UP)
        rows = along(by_force, state.d_force) + along(cross(way, UP), state.d_moment)
        edge = along(among, state.d_points[NOW])
        load = np.maximum(ground.force[:, 1:2], LEAST_LOAD)
        rows[:, 1] -= load * along(way, edge)
        return np.asarray(rows)

    @staticmethod
    def is_worse(before: Check, after: Check, span: slice) -> bool:
        was, now = (c.mean_under_load(length(c.outside), span) for c in (before, after))
        return now > was + SLACK_M


class ZmpDamping(Balance):
    """Damps each step's move of the zero moment point. Its residuals are zero, so it adds no cost.

    `Balance` has no gradient inside the polygon, so a full step could overshoot to the far side.
    """

    def residuals(self, state: BodyState) -> Array:
        return np.zeros((len(self.in_contact), 2))

    def jacobian(self, state: BodyState) -> Array:
        ground = state.filtered_ground
        among = self.in_contact / np.maximum(self.in_contact.sum(1, keepdims=True), 1)
        ways = (np.broadcast_to(axis, ground.force.shape) for axis in np.eye(3)[::2])
        rows = np.stack([self._rates(state, ground, way, among) for way in ways], 1)
        weight = among.sum(1) * DAMPING / self.scale
        return np.asarray(rows * weight[:, None, None, None])
