"""Corrects the faults that a check finds, and leaves the rest of the motion as it is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import spans, widen
from archive.engine.kinematics.spikes import Spike, repaired
from archive.engine.kinematics.vectors import Array, Mask, length
from archive.engine.physics.check import Check
from archive.engine.physics.dofs import Dofs, choose_dofs
from archive.engine.physics.faults import COLLISION_M, PARTNER_M, Fault, allowed_depths, find_faults
from archive.engine.physics.partners.company import Company, company_of
from archive.engine.physics.partners.teams import Team, teams_for
from archive.engine.physics.partners.ties import has_slipped, is_broken
from archive.engine.physics.problem import RUN_UP_S, SAMPLE_S, CorrectionOptions, Goals, Problem
from archive.engine.physics.props.following import with_free_paths_kept
from archive.engine.physics.span import solve_numbered
from archive.engine.physics.terms import correctable, term_types

MOST_ROUNDS = 3
MOST_IN_A_TEAM = 3  # the solver's time grows with the cube of their number
WORTHWHILE = 0.5  # a span is changed only if that takes at least this share off its faults
MARGINAL, GRAVE = 1.1, 5.0  # times the tolerance
FARTHEST_M = 0.75  # moving the pelvis, or a joint from it, further than this makes another dance


@dataclass(frozen=True)
class Correction:
    after: Check
    changed: list[slice]
    faults: list[Fault]
    """Those that are left."""


@dataclass(frozen=True)
class _Judged:
    alone: Sequence[Check]
    company: Company
    faults: Sequence[list[Fault]]
    """Each dancer's."""


def correct(before: Check, options: CorrectionOptions) -> Correction:
    """Correct one dancer, who dances alone."""
    return correct_together([before], [options])[0]


def correct_together(
    before: Sequence[Check], options: Sequence[CorrectionOptions]
) -> list[Correction]:
    """Repair dancers' spikes, and then correct their faults in rounds. `before` is of each alone.

    It stops when a round changes nothing, so that correcting the result again leaves it as it is.
    """
    changed = np.zeros((len(before), len(before[0].motion)), bool)
    alone = [*map(_without_spikes, before, options, changed)]
    now = _judged(alone, options)
    singly = np.zeros_like(changed)
    for _ in range(MOST_ROUNDS):
        now, teams = _round(now, options, singly)
        for team in teams:
            changed[team.dancers, team.span] = True
        if not (teams or any(own.calm for own in options)):
            break
        options = [replace(own, calm=0.0) for own in options]
    return [*map(Correction, now.company.checks, map(spans, changed), now.faults)]


def _without_spikes(check: Check, options: CorrectionOptions, changed: Mask) -> Check:
    """Repair the spikes in the span, and mark their frames in `changed`."""
    if options.follows:
        return check
    first, stop, _ = options.span.indices(len(changed))
    for _ in range(MOST_ROUNDS):  # one glitch can hide another
        inside = (s for s in check.spikes if first <= s.frames.start and s.frames.stop <= stop)
        if spikes := [s for s in inside if not _lets_go(check.motion, s, options)]:
            check = _checked(check, repaired(check.motion, spikes, options.keep))
        for spike in spikes:
            changed[spike.frames] = True
    return check


def _lets_go(motion: Motion, spike: Spike, options: CorrectionOptions) -> bool:
    """Tell whether repairing a spike would move an anchor."""
    if not options.anchors:
        return False
    after = repaired(motion, [spike], options.keep)
    return any(has_slipped(anchor, motion, after, slice(None)) for anchor in options.anchors)


def _judged(alone: Sequence[Check], options: Sequence[CorrectionOptions]) -> _Judged:
    company = company_of(alone)
    limits = (own.limits for own in options)
    return _Judged(alone, company, [*map(find_faults, company.checks, limits)])


def _round(
    now: _Judged, options: Sequence[CorrectionOptions], singly: Mask
) -> tuple[_Judged, list[Team]]:
    """Solve every span that is at fault. Return the result, and the teams whose work was kept.

    One dancer's hopeless fault spoils a whole team's span. That is then marked in `singly`
    (dancers, frames), where each dancer tries on their own, in this round and in later ones.
    """
    now, kept, failed = _attempt(now, options, MOST_IN_A_TEAM, ~singly)
    for team in failed:
        singly[team.dancers, team.span] |= len(team.dancers) > 1
    if not singly.any():
        return now, kept
    now, also_kept, _ = _attempt(now, options, 1, singly)
    return now, kept + also_kept


def _attempt(
    now: _Judged, options: Sequence[CorrectionOptions], most: int, within: Mask
) -> tuple[_Judged, list[Team], list[Team]]:
    """Solve the faults `within` (dancers, frames), in teams of up to `most` dancers.

    Return the result, the teams whose work is in it, and those whose work was taken back.
    """
    checks = now.company.checks
    goals, wanted, free = zip(*map(_wanted, checks, now.faults, options), strict=True)
    needy = [*(within & wanted)]
    if not np.any(needy):
        return now, [], []
    dofs = [
        choose_dofs(check.motion, own.keep, own.limits)
        for check, own in zip(checks, options, strict=True)
    ]
    changes = {}
    teams = teams_for(now.company, needy, free, most)
    for team in teams:
        span = team.span
        pins = span.start > 0, span.stop < len(checks[0].motion)
        problems = {
            k: Problem(
                checks[k][span],
                dofs[k],
                goals[k][span],
                pins,
                options[k],
                still=k not in team.dancers,
            )
            for k in sorted({*team.dancers, *(body for tie in team.ties for body in tie.bodies)})
        }
        changes[team] = solve_numbered(problems, team.ties)

    while changes:  # judge the result afresh, and take back each span that did not come out better
        after = _judged([*_displaced(now.alone, dofs, changes)], options)
        worse = [team for team in changes if not _is_better(now, after, team, options)]
        if not worse:
            return after, [*changes], [team for team in teams if team not in changes]
        for team in worse:
            del changes[team]
    return now, [], teams


def _wanted(
    check: Check, faults: list[Fault], options: CorrectionOptions
) -> tuple[Goals, Mask, Mask]:
    """Return a dancer's goals, the frames that are to be solved, and those that may change."""
    motion = check.motion
    faulty, allowed = np.zeros(len(motion), bool), np.zeros(len(motion), bool)
    in_a_prop = np.zeros_like(faulty)
    allowed[options.span] = True
    for fault in faults:
        if fault.kind == "prop in the body":
            in_a_prop[fault.frames] = True
        elif fault.kind in correctable() - {"collision", "inside a partner"}:
            faulty[fault.frames] = True
        elif fault.kind == "too long in the air":
            allowed[fault.frames] = False
    allowed &= ~check.unsupported
    if options.follows:
        nowhere = np.zeros_like(allowed)
        return Goals(nowhere, check.depths), nowhere, allowed
    faulty &= allowed
    goals = Goals(faulty, allowed_depths(check.depths, COLLISION_M), anchors=options.anchors)
    too_deep = (goals.depths < check.depths).any(1) | in_a_prop
    if check.partners:
        overlap = check.partners.overlap[:, None]
        too_deep |= (allowed_depths(overlap, PARTNER_M) < overlap)[:, 0]
    # A collision is no reason to hold the frames around it to a stricter balance.
    touched = faulty | too_deep & allowed
    needy = allowed & (widen(touched, motion.frames_in(RUN_UP_S)) | (options.calm > 0))
    return goals, needy, allowed


def _displaced(
    alone: Sequence[Check], dofs: Sequence[Dofs], changes: Mapping[Team, Mapping[int, Array]]
) -> Iterator[Check]:
    """Check each dancer alone, with the changes of their teams."""
    for dancer, check in enumerate(alone):
        teams = [team for team in changes if dancer in team.dancers]
        change = np.zeros((len(check.motion), len(dofs[dancer])))
        for team in teams:
            change[team.span] = changes[team][dancer]
        if teams:
            moved = dofs[dancer].displaced(check.motion, change)
            check = _checked(check, with_free_paths_kept(moved, check.motion))
        yield check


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
    before: _Judged, after: _Judged, team: Team, options: Sequence[CorrectionOptions]
) -> bool:
    span = team.span
    leading = [dancer for dancer in team.dancers if not options[dancer].follows]

    def faults_of(judged: _Judged, dancers: Sequence[int]) -> list[Fault]:
        return [f for dancer in dancers for f in judged.faults[dancer] if f.overlaps(span)]

    def excess(judged: _Judged) -> float:
        return sum(f.excess for f in faults_of(judged, leading) if f.kind in correctable())

    was, now = excess(before), excess(after)
    gains = now <= was if options[leading[0]].calm > 0 else now < (1 - WORTHWHILE) * was
    faults, left = faults_of(before, team.dancers), faults_of(after, team.dancers)
    # A grave fault is worth a small loss in some other measure, but never a new kind of fault.
    kinds_left = {f.kind for f in left if f.size > MARGINAL * f.tolerance}
    grave = any(f.size > GRAVE * f.tolerance for f in faults if f.kind in correctable())
    motions = [check.motion for check in after.alone]
    if not gains or not kinds_left <= {f.kind for f in faults}:
        return False
    if any(is_broken(tie, motions, span) for tie in team.ties):
        return False
    for dancer in team.dancers:
        old, new = before.company.checks[dancer], after.company.checks[dancer]
        if any(has_slipped(each, old.motion, new.motion, span) for each in options[dancer].anchors):
            return False
        seen = slice(span.start, span.stop, max(old.motion.frames_in(SAMPLE_S), 1))
        moved = length(_from_pelvis(new.motion[seen]) - _from_pelvis(old.motion[seen])).max()
        is_worse = not grave and any(term.is_worse(old, new, span) for term in term_types())
        if is_worse or not moved < FARTHEST_M:
            return False
    return True
