"""Hands stay on a prop while they hold it, and a prop stays out of the body."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import ball_depth, capsules_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.prop_tracks import PropTrack, props_on_stage, track_of
from archive.engine.kinematics.props import ON_STAGE
from archive.engine.kinematics.signals import ease, widen
from archive.engine.kinematics.vectors import UNDECIDED, Array, Indices, length, unit
from archive.engine.physics.check import Check
from archive.engine.physics.faults import PROP_M, allowed_depths
from archive.engine.physics.problem import Problem
from archive.engine.physics.props.following import RELEASE_S
from archive.engine.physics.props.touching import HANDS, HELD, IN_HAND_M, carried_share, gaps_to
from archive.engine.physics.state import BodyState, along
from archive.engine.physics.terms.base import BodyTerm

GRIP_M, DEEPER_M = 0.002, 0.002
RESTING = 0.2  # how firmly a ball stays on a part that is no hand, as a share of a grip
LET_GO_M = 0.02


@dataclass(frozen=True)
class HeldBall:
    """A ball at the solver's samples, which goes with the joints that bear it."""

    radius: float
    centres: Array
    """(samples, 3), before the displacement."""
    present: Array
    """(samples,): 1 or 0."""
    joints: Indices
    offsets: Array
    """(samples, joints, 3): the centre in each joint's frame."""
    shares: Array
    """(samples, joints): how much each joint moves the ball. For the rest it stays where it was."""
    grips: Array
    """(samples, joints): how firmly each joint is on the ball."""

    def held_at(self, motion: Motion) -> Array:
        """Return where each joint has the centre, (samples, joints, 3)."""
        at, turns = (part[:, self.joints] for part in motion.world)
        return at + quat.rotate(turns, self.offsets)

    def centre(self, motion: Motion) -> Array:
        return self.centres + along(self.shares, self.held_at(motion) - self.centres[:, None])

    def d_held_at(self, state: BodyState) -> Array:
        return state.d_positions(self.held_at(state.motion), self.joints)


def _held_ball(problem: Problem, track: PropTrack) -> HeldBall:
    motion, samples, radius = problem.check.motion, problem.samples, track.prop.radius_m
    roles = sorted({*HANDS, *track.holders} - {ON_STAGE})
    joints = np.array([motion.skeleton[role] for role in roles])
    shares = np.stack([track.holders.get(role, np.zeros(len(motion))) for role in roles], 1)
    grips = ease(shares / (HELD / 2)) * [1 if role in HANDS else RESTING for role in roles]
    is_free = ~track.is_present | (carried_share(track) < HELD)
    if track.holders:  # a hand may also guide a ball whose weight it does not bear
        for hand, gaps in gaps_to(motion, track.centres, radius).hands.items():
            own = grips[:, roles.index(hand)]
            np.maximum(own, ease(2 - 2 * gaps / IN_HAND_M), out=own)
    shares = shares * ~widen(is_free, motion.frames_in(RELEASE_S))[:, None]
    centres, present = np.nan_to_num(track.centres[samples]), 1.0 * track.is_present[samples]
    at, turns = (part[samples][:, joints] for part in motion.world)
    offsets = quat.rotate(quat.inverse(turns), centres[:, None] - at)
    grips = grips[samples] * present[:, None]
    return HeldBall(radius, centres, present, joints, offsets, shares[samples], grips)


class KeepGrip(BodyTerm):
    """Keeps all that is on a ball agreed on where it is. Arms that hold nothing are free."""

    stiff = True

    def __init__(self, problem: Problem) -> None:
        motion = problem.check.motion
        self.balls = [_held_ball(problem, track_of(motion, prop)) for prop in motion.props]

    @staticmethod
    def applies(problem: Problem) -> bool:
        return bool(problem.check.motion.props)

    def residuals(self, state: BodyState) -> Array:
        rows = []
        for ball in self.balls:
            misses = ball.held_at(state.motion) - ball.centre(state.motion)[:, None]
            rows.append((misses * ball.grips[..., None]).reshape(len(misses), -1))
        return np.hstack(rows) / GRIP_M

    def jacobian(self, state: BodyState) -> Array:
        rows = []
        for ball in self.balls:
            rates = ball.d_held_at(state)
            rates = (rates - along(ball.shares, rates)[:, None]) * ball.grips[..., None, None]
            rows.append(rates.reshape(len(rates), -1, 1, rates.shape[-1]))
        return np.concatenate(rows, 1) / GRIP_M

    @staticmethod
    def is_worse(before: Check, after: Check, span: slice) -> bool:
        for prop in before.motion.props:
            old, new = (track_of(check.motion[span], prop) for check in (before, after))
            for hand in old.holders.keys() & set(HANDS):
                was = length(before.motion.position(hand)[span] - old.centres)
                now = length(after.motion.position(hand)[span] - new.centres)
                if (np.abs(now - was)[old.holders[hand] > HELD / 2] > LET_GO_M).any():
                    return True
        return False


class PropOutside(BodyTerm):
    """Keeps every prop on the stage out of the trunk, the head and the legs."""

    corrects = ("prop in the body",)
    one_sided = True

    def __init__(self, problem: Problem) -> None:
        motion, others = problem.check.motion, problem.check.others
        tracks = [track_of(motion, prop) for prop in motion.props]
        tracks += props_on_stage(others) if others else []
        self.balls = [_held_ball(problem, track) for track in tracks]
        self.capsules = capsules_of(problem.dofs.skeleton)
        self.allowed = []
        for track, ball in zip(tracks, self.balls, strict=True):
            allowed = np.maximum(self._depths(ball, problem.model.motion)[0], 0)
            if problem.goals.dynamics and not problem.goals.invented:  # it is a correction
                # The deepest frame may lie between two samples.
                depths = ball_depth(motion, track.centres, ball.radius)[:, None]
                at_fault = widen(allowed_depths(depths, PROP_M) < depths, problem.stride)
                most = np.where(at_fault[problem.samples], PROP_M / 3, np.inf)
                allowed = np.minimum(allowed, most)
            self.allowed.append(allowed)

    @staticmethod
    def applies(problem: Problem) -> bool:
        return any(motion.props for motion in (problem.check.motion, *problem.check.others))

    def _depths(self, ball: HeldBall, motion: Motion) -> tuple[Array, Array]:
        """Return how far a ball is in each of the body's spheres, and the way out of each."""
        spheres, radii = self.capsules.spheres(motion.world)
        gaps = ball.centre(motion)[:, None] - spheres
        return (radii + ball.radius - length(gaps)) * ball.present[:, None], unit(gaps)

    def residuals(self, state: BodyState) -> Array:
        depths = [self._depths(ball, state.motion)[0] for ball in self.balls]
        beyond = np.hstack(depths) - np.hstack(self.allowed)
        return np.where(beyond > UNDECIDED, beyond / DEEPER_M, 0)

    def jacobian(self, state: BodyState) -> Array:
        capsules = self.capsules
        anchors = state.d_positions(capsules.anchors(state.motion.world), capsules.joints)
        rows = []
        for ball, allowed in zip(self.balls, self.allowed, strict=True):
            depths, ways = self._depths(ball, state.motion)
            at, sphere = np.nonzero(depths - allowed > UNDECIDED)
            own = np.zeros((*depths.shape, 1, anchors.shape[-1]))
            if len(at):
                centre = along(ball.shares, ball.d_held_at(state))[at]
                closing = along(capsules.sphere_weights[sphere], anchors[at]) - centre
                own[at, sphere, 0] = along(ways[at, sphere], closing) / DEEPER_M
            rows.append(own)
        return np.concatenate(rows, 1)
