"""What bears weight keeps its captured track, and nothing sinks into the floor.

A footprint may move as a whole: that is how a runner's feet get out from under a lean.
"""

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease
from archive.engine.kinematics.vectors import (
    FLAT,
    LEFT,
    TINY,
    UNDECIDED,
    UP,
    Array,
    Mask,
    cross,
    least,
    length,
)
from archive.engine.physics.check import STRIDE_SIGMA_S, Check
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import BodyState, Model
from archive.engine.physics.support import SOLE_RADIUS_M
from archive.engine.physics.terms.base import BodyTerm

SLIP_M_S = 0.005
# The solver holds a contact to the track that it had, less this share of its skid. It is tuned,
# not derived: at 0 the spline's own error adds some skate, and much more would shorten a stride.
GRIP = 0.15
# The share of the miss that the feet make up. It is tuned, not derived: at 1 some runs lean more
# than atan(v² / g r), which no runner does, as the sole's outer edge takes part of the load.
LEAN_SHARE = 0.95
HEIGHT_M, CLEAR_M = 0.002, 0.04
FOOTPRINT_STANDING_M, FOOTPRINT_TRAVELLING_M = 0.02, 0.012
ROLL_RAD = 0.18
STEP_M = np.array([0.02, 0.005, 0.02])
FULL_LOAD = 0.8  # body weights
SKATE_SLACK_M_S, SINK_SLACK_M = 0.01, 0.01  # each may grow by this much, which is its own noise


def _moved(state: BodyState) -> Array:
    return state.points - state.model.at_rest.points


def _dropped(problem: Problem) -> Array:
    """Return the moves of the points that the goals ask for, (samples, points, 3)."""
    moves = np.zeros((*problem.in_contact.shape, 3))
    if problem.goals.drops is not None:
        moves[..., 1] -= problem.goals.drops[problem.samples][:, problem.near]
    return moves


def _skid(model: Model, in_contact: Mask) -> Array:
    """Return how far each foot skids, which is as far as its stillest point.

    The shape is (samples - 1, points, 3).
    """
    steps = np.diff(model.at_rest.points, axis=0) * FLAT
    skid = np.zeros_like(steps)
    for foot in map(model.surface.of, FEET):
        if foot.any():
            down = (in_contact[1:] & in_contact[:-1])[:, foot]
            slowest = least(np.where(down, length(steps[:, foot]), np.inf))
            step = steps[:, foot][np.arange(len(steps)), slowest] * down.any(1, keepdims=True)
            skid[:, foot] = step[:, None]
    return skid


def _aside(check: Check) -> Array:
    """Return the move (frames, 3) that puts the footprints under the zero moment point again.

    That is all the lean there is to add. A capture gets it only if the point is outside its feet.
    """
    dt = check.motion.frame_time
    needed = length(check.over_a_stride(check.outside))
    needed = ease(needed / SOLE_RADIUS_M)
    if margins := check.margins:
        needed = np.maximum(needed, blur(margins.edited, dt, STRIDE_SIGMA_S))
    # An edit's pull is even in time. Near a clip's end the load that it is set against is not, as
    # the stride there is cut in flight or in stance.
    judged = np.maximum(blur(check.judged, dt, STRIDE_SIGMA_S), TINY)
    load = blur(check.load * check.judged, dt, STRIDE_SIGMA_S) / judged
    return check.leftwards * (check.sway * load * needed * LEAN_SHARE)[:, None]


class NoSlip(BodyTerm):
    stiff = True

    def __init__(self, problem: Problem) -> None:
        down, model = problem.in_contact, problem.model
        self.skid = _skid(model, down) * problem.at_fault[1:, None, None]
        self.weights: Array = (down[1:] | down[:-1])[..., None] / (
            SLIP_M_S * model.motion.frame_time
        )

    def residuals(self, state: BodyState) -> Array:
        slips = np.diff(_moved(state), axis=0) + GRIP * self.skid
        slips = slips[..., ::2] * self.weights
        return slips.reshape(len(slips), -1)

    def jacobian(self, state: BodyState) -> Array:
        level = state.d_points[:, :, ::2]
        rows = np.stack([-level[:-1], level[1:]], 3) * self.weights[..., None, None]
        return rows.reshape(len(rows), -1, *rows.shape[3:])

    @staticmethod
    def is_worse(before: Check, after: Check, span: slice) -> bool:
        """Tell whether the feet skate more.

        A touch-down that comes a frame sooner would swamp a mean, so only full load counts.
        """
        borne = before.loaded & after.loaded & (np.minimum(before.load, after.load) > FULL_LOAD)
        gained = (after.skate - before.skate)[span][borne[span]]
        return bool(gained.sum() > SKATE_SLACK_M_S * len(gained))


class KeepFootprints(BodyTerm):
    def __init__(self, problem: Problem) -> None:
        travelling = problem.travelling
        self.wanted = _dropped(problem)
        if problem.goals.dynamics and not problem.goals.invented:
            self.wanted += (_aside(problem.check)[problem.samples] * travelling[:, None])[:, None]
        level = (1 - travelling) / FOOTPRINT_STANDING_M + travelling / FOOTPRINT_TRAVELLING_M
        axes = np.stack([level, np.full_like(level, 1 / HEIGHT_M), level], -1)
        self.weights: Array = problem.in_contact[..., None] * axes[:, None]

    def residuals(self, state: BodyState) -> Array:
        return ((_moved(state) - self.wanted) * self.weights).reshape(len(self.wanted), -1)

    def jacobian(self, state: BodyState) -> Array:
        rows = state.d_points * self.weights[..., None]
        return rows.reshape(len(rows), -1, 1, rows.shape[-1])


class KeepSteps(BodyTerm):
    """Where the footsteps are planned already, a foot in the air keeps near its planned track."""

    def __init__(self, problem: Problem) -> None:
        self.feet = problem.model.surface.of(*FEET)
        self.wanted = _dropped(problem)

    @staticmethod
    def applies(problem: Problem) -> bool:
        return problem.goals.invented or not problem.goals.dynamics

    def residuals(self, state: BodyState) -> Array:
        return np.asarray((_moved(state) - self.wanted)[:, self.feet] / STEP_M).reshape(
            len(state.change), -1
        )

    def jacobian(self, state: BodyState) -> Array:
        rows: Array = state.d_points[:, self.feet] / STEP_M[:, None]
        return rows.reshape(len(rows), -1, 1, rows.shape[-1])


class AboveFloor(BodyTerm):
    """Keeps every point above the floor.

    It is judged at every frame between two samples, as a touch-down is quicker than they are.
    """

    one_sided = True

    def __init__(self, problem: Problem) -> None:
        contacts = problem.check.contacts
        count = len(problem.flight) - 1
        # A foot that swings stays clear, or it would skim the floor once the body leans.
        swinging = ~contacts.in_contact & contacts.surface.of(*FEET) & problem.goals.dynamics
        heights = (contacts.heights - CLEAR_M * swinging)[:, problem.near]
        # The last two samples also answer for the frames after them.
        between = np.arange(max(len(heights) - (count - 1) * problem.stride, problem.stride + 1))
        frames = np.arange(count)[:, None] * problem.stride + between
        self.shares = between / problem.stride
        self.frames = np.minimum(frames, len(heights) - 1)
        room = np.maximum(heights[self.frames], 0)
        room[:-1, problem.stride + 1 :] = np.inf
        self.room: Array = room.swapaxes(1, 2)
        """(samples - 1, points, frames between): how far each point may still come down."""
        self.lowest = (
            contacts.points[..., 1][:, problem.near][self.frames].swapaxes(1, 2) - self.room
        )

    def _heights(self, state: BodyState) -> Array:
        rise = _moved(state)[..., 1:2]
        return np.asarray(self.room + rise[:-1] + (rise[1:] - rise[:-1]) * self.shares)

    def calibrate(self, state: BodyState, motion: Motion) -> None:
        rise = _moved(state)[..., 1:2]
        reached = state.model.surface.positions(motion.world)[self.frames, :, 1].swapaxes(1, 2)
        self.room = reached - self.lowest - rise[:-1] - (rise[1:] - rise[:-1]) * self.shares

    def residuals(self, state: BodyState) -> Array:
        return np.asarray(np.minimum(self._heights(state).min(2), 0) / HEIGHT_M)

    def jacobian(self, state: BodyState) -> Array:
        share, rise = self.shares[least(self._heights(state))][..., None], state.d_points[:, :, 1]
        weight = (self.residuals(state) < -UNDECIDED)[..., None] / HEIGHT_M
        return np.stack([rise[:-1] * (weight * (1 - share)), rise[1:] * (weight * share)], 2)

    @staticmethod
    def is_worse(before: Check, after: Check, span: slice) -> bool:
        """Tell whether the body sinks deeper into the floor that it had before.

        Sinking that a fresh check calls a fault is refused in any case.
        """
        now = (after.contacts.points[..., 1] - before.contacts.levels)[span].min()
        return bool(now < min(before.contacts.heights[span].min(), 0) - SINK_SLACK_M)


class FlatSoles(BodyTerm):
    """Keeps a standing foot from rolling onto its edge, as its points, in one line, would allow."""

    def __init__(self, problem: Problem) -> None:
        feet = map(problem.model.surface.of, FEET)
        self.standing = np.stack([problem.in_contact[:, foot].any(1) for foot in feet], 1)

    def _across(self, state: BodyState) -> Array:
        return np.stack([quat.rotate(state.motion.attitude(foot), LEFT) for foot in FEET], 1)

    def residuals(self, state: BodyState) -> Array:
        rise = self._across(state) - self._across(state.model.at_rest)
        return np.asarray(rise[..., 1] * self.standing / ROLL_RAD)

    def jacobian(self, state: BodyState) -> Array:
        dofs = state.model.dofs
        moves = dofs.moves(np.array([dofs.skeleton[foot] for foot in FEET]))
        rise = cross(self._across(state), UP) @ state.twists[0] * moves
        return np.asarray(rise * self.standing[..., None] / ROLL_RAD)[:, :, None]
