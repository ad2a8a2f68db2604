"""The thesis's third stage: less pitch and roll momentum on the ground, as people move."""

import numpy as np

from archive.engine.kinematics.signals import blur, envelope, rate, widen
from archive.engine.kinematics.vectors import FLAT, TINY, UNDECIDED, Array, length
from archive.engine.physics.problem import Problem
from archive.engine.physics.state import BodyState
from archive.engine.physics.terms.base import BodyTerm

EARLY, LATE = slice(None, -1), slice(1, None)
ADDED_M2_S, CALMED_M2_S = 0.04, 0.004
SPIN_RAD_S, FLIP_M2_S = np.pi, 0.3  # turning that is meant, and must not be calmed
TAKE_OFF_S = 0.4
DEEPEST_CUT = 0.6  # the share of the momentum that a `calm` of 1 asks to take out


def pitch_roll(state: BodyState) -> Array:
    """Return the pitch and roll momentum between samples, (samples - 1, 2).

    It is the angular momentum along X and Z, about the centre of mass.
    """
    return state.links.swept[:, ::2] * _steady(state) / state.step


def _steady(state: BodyState) -> Array:
    """Return 0 during a prop's handover, when the links' masses change, and else 1.

    The shape is (samples - 1, 1).
    """
    shares = state.links.shares
    return np.asarray(np.isclose(shares[EARLY], shares[LATE]).all(1, keepdims=True), float)


def _d_pitch_roll(state: BodyState) -> Array:
    links = state.links
    shares = state.links.shares[EARLY] * _steady(state) / state.step
    arms = links.centres - links.centre[:, None]
    early = -state.d_swept(shares, arms[LATE], links.spokes[LATE], EARLY)
    late = state.d_swept(shares, arms[EARLY], links.spokes[EARLY], LATE)
    return np.stack([early, late], 2)[:, ::2]


def _calmable(problem: Problem) -> Array:
    """Return weights (samples - 1,): 1 on the ground, 0 in flight, spins, flips and take-offs."""
    check = problem.check
    motion = problem.check.motion
    dt = problem.check.motion.frame_time
    spinning = np.abs(blur(rate(motion.facing, dt), dt, 0.1)) > SPIN_RAD_S
    flipping = length(check.momentum * FLAT) > FLIP_M2_S
    spared = widen(spinning | flipping, motion.frames_in(TAKE_OFF_S))
    free = (1 - envelope(spared.astype(float), dt, TAKE_OFF_S / 2)) * ~check.contacts.flight
    return free[problem.samples][1:]


class PitchRollBound(BodyTerm):
    """Keeps a correction from adding pitch or roll momentum."""

    one_sided, dynamic = True, True

    def __init__(self, problem: Problem) -> None:
        self.weights = _calmable(problem)

    @staticmethod
    def applies(problem: Problem) -> bool:
        return not problem.options.calm

    def _excess(self, state: BodyState) -> Array:
        return np.maximum(length(pitch_roll(state)) - length(pitch_roll(state.model.at_rest)), 0)

    def residuals(self, state: BodyState) -> Array:
        return (self._excess(state) * self.weights / ADDED_M2_S)[:, None]

    def jacobian(self, state: BodyState) -> Array:
        now = pitch_roll(state)
        weight = (
            (self._excess(state) > UNDECIDED) * self.weights / ADDED_M2_S / (length(now) + TINY)
        )
        rows = np.einsum("sa,sawd->swd", now * weight[:, None], _d_pitch_roll(state))
        return np.asarray(rows)[:, None]


class Calm(BodyTerm):
    dynamic = True

    def __init__(self, problem: Problem) -> None:
        self.weights = _calmable(problem)
        self.calm = problem.options.calm

    @staticmethod
    def applies(problem: Problem) -> bool:
        return problem.options.calm > 0

    def residuals(self, state: BodyState) -> Array:
        wanted = pitch_roll(state.model.at_rest) * (1 - DEEPEST_CUT * self.calm)
        return (pitch_roll(state) - wanted) * self.weights[:, None] / CALMED_M2_S

    def jacobian(self, state: BodyState) -> Array:
        return _d_pitch_roll(state) * self.weights[:, None, None, None] / CALMED_M2_S
