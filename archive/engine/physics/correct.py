"""Corrects the faults that a check finds, and leaves the rest of the motion as it is."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import spans, widen
from archive.engine.kinematics.spikes import repaired
from archive.engine.kinematics.vectors import Array, length
from archive.engine.physics.check import Check
from archive.engine.physics.dofs import choose_dofs
from archive.engine.physics.faults import COLLISION_M, Fault, find_faults
from archive.engine.physics.problem import RUN_UP_S, SAMPLE_S, CorrectionOptions, Goals, Problem
from archive.engine.physics.span import solve_span
from archive.engine.physics.terms import correctable, term_types

MOST_ROUNDS = 3
WORTHWHILE = 0.5  # a span is changed only if that takes at least this share off its faults
MARGINAL, GRAVE = 1.1, 5.0  # times the tolerance
FARTHEST_M = 0.75  # moving the pelvis, or a joint from it, further than this makes another dance


@dataclass(frozen=True)
class Correction:
    after: Check
    changed: list[slice]
    faults: list[Fault]
    """Those that are left."""


def correct(before: Check, options: CorrectionOptions) -> Correction:
    """Repair a motion's spikes, and then correct its faults in rounds.

    It stops when a round changes nothing, so that correcting the result again leaves it as it is.
    """
    check = before
    changed = np.zeros(len(before.motion), bool)
    first, stop, _ = options.span.indices(len(changed))
    for _ in range(MOST_ROUNDS):  # one glitch can hide another
        if spikes := [s for s in check.spikes if first <= s.frames.start and s.frames.stop <= stop]:
            check = _checked(check, repaired(check.motion, spikes, options.keep))
        for spike in spikes:
            changed[spike.frames] = True
    faults = find_faults(check, options.limits)
    for _ in range(MOST_ROUNDS):
        done = _round(check, faults, options)
        for span in done.changed:
            changed[span] = True
        check, faults = done.after, done.faults
        if not (done.changed or options.calm):
            break
        options = replace(options, calm=0.0)
    return Correction(check, spans(changed), faults)


def _round(check: Check, faults: list[Fault], options: CorrectionOptions) -> Correction:
    motion = check.motion
    faulty, allowed = np.zeros(len(motion), bool), np.zeros(len(motion), bool)
    allowed[options.span] = True
    for fault in faults:
        if fault.kind in correctable() - {"collision"}:
            faulty[fault.frames] = True
        elif fault.kind == "too long in the air":
            allowed[fault.frames] = False
    allowed &= ~check.contacts.raised
    faulty &= allowed
    goals = Goals(faulty, _allowed_depths(check))
    # A collision is no reason to hold the frames around it to a stricter balance.
    touched = faulty | (goals.depths < check.depths).any(1) & allowed
    tried = spans(allowed & (widen(touched, motion.frames_in(RUN_UP_S)) | (options.calm > 0)))
    if not tried:
        return Correction(check, [], faults)
    dofs = choose_dofs(motion, options.keep, options.limits)
    change = np.zeros((len(motion), len(dofs)))
    for span in tried:
        pins = span.start > 0, span.stop < len(motion)
        change[span] = solve_span(Problem(check[span], dofs, goals[span], pins, options))

    while tried:  # judge the result afresh, and take back each span that did not come out better
        corrected = dofs.displaced(motion, change)
        after = _checked(check, corrected)
        left = find_faults(after, options.limits)
        worse = [
            s for s in tried if not _is_better(check, faults, after, left, s, options.calm > 0)
        ]
        if not worse:
            return Correction(after, tried, left)
        for span in worse:
            change[span] = 0
            tried.remove(span)
    return Correction(check, [], faults)


def _allowed_depths(check: Check) -> Array:
    """Return how far each pair of capsules may overlap.

    That is as far as it does now, or half the tolerance where the pair is at fault.
    """
    depths = check.depths.copy()
    for pair in depths.T:
        for deep in spans(pair > COLLISION_M / 2):
            if pair[deep].max() > COLLISION_M:
                pair[deep] = COLLISION_M / 2
    return depths


def _checked(like: Check, motion: Motion) -> Check:
    """Check a changed motion afresh, just as a later check of the stored result will."""
    return replace(like, motion=motion, contacts=find_contacts(motion))


def _from_pelvis(motion: Motion) -> Array:
    """Return the pelvis's position, and then the joints' in its frame, which no lean changes.

    The shape is (frames, joints + 1, 3).
    """
    pelvis = motion.position("pelvis")[:, None]
    undo = quat.inverse(motion.attitude("pelvis"))
    body = motion.world.positions[:, motion.skeleton.carries[motion.skeleton["pelvis"]]]
    return np.concatenate([pelvis, quat.rotate(undo[:, None], body - pelvis)], 1)


def _is_better(
    before: Check, faults: list[Fault], after: Check, left: list[Fault], span: slice, calmed: bool
) -> bool:
    def excess(found: list[Fault]) -> float:
        return sum(f.excess for f in found if f.overlaps(span) and f.kind in correctable())

    was, now = excess(faults), excess(left)
    seen = slice(span.start, span.stop, max(before.motion.frames_in(SAMPLE_S), 1))
    moved = length(_from_pelvis(after.motion[seen]) - _from_pelvis(before.motion[seen])).max()
    gains = now <= was if calmed else now < (1 - WORTHWHILE) * was
    # A grave fault is worth a small loss in some other measure, but never a new kind of fault.
    kinds = {f.kind for f in faults if f.overlaps(span)}
    kinds_left = {f.kind for f in left if f.overlaps(span) and f.size > MARGINAL * f.tolerance}
    grave = any(
        f.overlaps(span) and f.size > GRAVE * f.tolerance for f in faults if f.kind in correctable()
    )
    is_worse = not grave and any(term.is_worse(before, after, span) for term in term_types())
    return bool(gains and moved < FARTHEST_M and kinds_left <= kinds and not is_worse)
