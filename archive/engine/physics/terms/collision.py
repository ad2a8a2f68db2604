"""Bodies are solid, and hands that meet stay together."""

import numpy as np

from archive.engine.kinematics.capsules import Overlaps, capsules_of, overlaps_along
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import ease
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import UNDECIDED, Array, cross, least, length, lerp, unit
from archive.engine.physics.check import Check
from archive.engine.physics.detours import detours
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import BodyState, along
from archive.engine.physics.terms.base import BodyTerm

DEEPER_M = 0.002
SLACK_M, BRUSH_M = 0.01, 0.02  # what a quick limb may gain unseen, and what is only a touch
GLANCE_S = 1 / 60  # how often capsules are looked at
WITHIN_REACH_M = 0.2  # capsules that never come this near are left out
HANDS_M = 0.005
MEETING_M, PARTED_M = 0.17, 0.3  # between the wrists


def hands_meet(gaps: Array) -> Array:
    """Turn the vectors between the wrists into 1 where the hands meet, and 0 once they part."""
    return ease((PARTED_M - length(gaps)) / (PARTED_M - MEETING_M))


class NoCollision(BodyTerm):
    """Keeps the body's capsules out of each other.

    Legs pass each other between two samples, so each pair is judged at its worst frame there.
    """

    corrects = ("collision",)
    one_sided = True

    def __init__(self, problem: Problem) -> None:
        check = problem.check
        model = problem.model
        stride = problem.stride
        self.capsules = capsules = capsules_of(problem.dofs.skeleton)
        self.at_rest = capsules.axes(model.motion.world)
        near = np.flatnonzero(capsules.overlaps(model.motion.world).depth.max(0) > -WITHIN_REACH_M)
        self.pairs, allowed = capsules.pairs[near], problem.goals.depths[:, near]
        offsets = np.arange(0, stride, max(check.motion.frames_in(GLANCE_S), 1))
        starts = np.arange(len(model.motion) - 1)[:, None]
        frames, self.shares = starts * stride + offsets, offsets / stride
        self.axes, self.allowed = capsules.axes(check.motion.world)[frames], allowed[frames]
        """(samples - 1, frames between, ...), as is `ways`."""
        ways = detours(model.motion, near, allowed[problem.samples])
        self.ways = ways[starts + (self.shares > 0.5)]

    def _overlaps(self, state: BodyState) -> tuple[Overlaps, Array]:
        """Return the overlaps at each frame between samples, and how much too deep each is."""
        moves = (self.capsules.axes(state.motion.world) - self.at_rest)[:, None]
        axes = self.axes + moves[:-1] + self.shares[:, None, None, None] * np.diff(moves, axis=0)
        radii = self.capsules.radii[self.pairs].sum(1)
        found = overlaps_along(axes[:, :, self.pairs], radii, self.ways)
        return found, found.depth - self.allowed

    def residuals(self, state: BodyState) -> Array:
        beyond = self._overlaps(state)[1].max(1)
        return np.where(beyond > UNDECIDED, beyond / DEEPER_M, 0)

    def jacobian(self, state: BodyState) -> Array:
        capsules = self.capsules
        overlaps, beyond = self._overlaps(state)
        s, t = overlaps.along
        at, pair = np.nonzero(beyond.max(1) > UNDECIDED)
        between = least(-beyond[at, :, pair])
        worst = at, between, pair
        first, second = capsules.weights[self.pairs[pair].T]
        shares = lerp(first[:, 0], first[:, 1], s[worst]) - lerp(
            second[:, 0], second[:, 1], t[worst]
        )
        # Each anchor's share of the gap, as a force along the normal and its moment.
        forces = shares[..., None] * overlaps.normal[worst][:, None]
        anchors = capsules.anchors(state.motion.world)
        moves = state.model.dofs.moves(capsules.joints)
        rows = np.zeros((len(beyond), len(self.pairs), 2, state.change.shape[1]))
        for later, weight in enumerate((1 - self.shares[between], self.shares[between])):
            spin, drift = (twist[at + later] for twist in state.twists)
            moments = cross(anchors[at + later], forces)
            rates = moments.swapaxes(1, 2) @ moves * spin + forces.swapaxes(1, 2) @ moves * drift
            rows[at, pair, later] = -rates.sum(1) * weight[:, None] / DEEPER_M
        return rows

    @staticmethod
    def is_worse(before: Check, after: Check, span: slice) -> bool:
        allowed = np.maximum(before.depths[span].max(0) + SLACK_M, BRUSH_M)
        return bool((after.depths[span].max(0) > allowed).any())


def between_hands(motion: Motion) -> Array:
    return motion.position("left-hand") - motion.position("right-hand")


class HandsTogether(BodyTerm):
    def __init__(self, problem: Problem) -> None:
        self.gaps = length(between_hands(problem.model.motion))
        self.weights = hands_meet(between_hands(problem.model.motion)) / HANDS_M

    @staticmethod
    def applies(problem: Problem) -> bool:
        return not problem.goals.invented and bool(
            hands_meet(between_hands(problem.model.motion)).any()
        )

    def residuals(self, state: BodyState) -> Array:
        return ((length(between_hands(state.motion)) - self.gaps) * self.weights)[:, None]

    def jacobian(self, state: BodyState) -> Array:
        wrists = np.array([state.motion.skeleton[f"{side}-hand"] for side in SIDES])
        rates = state.d_positions(state.motion.world.positions[:, wrists], wrists)
        way = unit(between_hands(state.motion)) * self.weights[:, None]
        return along(way, rates[:, 0] - rates[:, 1])[:, None, None]
