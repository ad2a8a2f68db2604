"""Mends a prop that floats, slips, jumps, or is in the floor or its dancer.

The ball's path is put right first, and the hands that are on it follow. What only the body can
mend, such as a leg in a partner's prop, is left to the solver.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from archive.engine.edits.carry import carry
from archive.engine.edits.props.free import Path, slowing
from archive.engine.edits.props.handover import changes_holder, handed_over_afresh, roles_at
from archive.engine.edits.props.notes import observed, wrists_on
from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.ground.contacts import gravity_of
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, track_of, with_prop
from archive.engine.kinematics.signals import blur, ease, spans, widen
from archive.engine.kinematics.spikes import find_spikes
from archive.engine.kinematics.vectors import UNDECIDED, Mask, least, length
from archive.engine.physics.faults import PROP_M, Fault, faults_of_props
from archive.engine.physics.props.following import (
    MAKE_WAY_S,
    WAYS,
    clear_along,
    misses_of,
    out_of_the_body,
    with_hands_on,
)
from archive.engine.physics.props.laws import is_jump, speeding_up, usual_steps
from archive.engine.physics.props.touching import HANDS, HELD, Bearing, bearing_of, carried_share

LONGEST_THROW_S = 2.0  # it rises 5 m; a ball that hangs for longer was not thrown
SPREAD_S = 0.12
LET_GO_M = 0.03
WORTHWHILE = 0.5  # a mend is kept if it takes at least this share off its fault
MOST_ROUNDS = 3  # one fault can hide another


def with_props_mended(
    motion: Motion, others: Sequence[Motion], is_allowed: Callable[[Motion], bool]
) -> Motion:
    """Mend what faults of a dancer's props can be. `is_allowed` may turn a result down."""

    def faults_of(made: Motion) -> list[tuple[Prop, Fault]]:
        return [each for each in faults_of_props([made, *others], [0])[0] if each[0] in made.props]

    def excess(found: list[tuple[Prop, Fault]]) -> float:
        return sum(fault.excess for _, fault in found if fault.size > fault.tolerance)

    faults, tried = faults_of(motion), set[tuple[Prop, str, int]]()
    for _ in range(MOST_ROUNDS * len(faults)):
        untried = [(p, f) for p, f in faults if (p, f.kind, f.frames.start) not in tried]
        if not untried:
            break
        prop, fault = min(untried, key=lambda each: [*MENDS].index(each[1].kind))
        tried.add((prop, fault.kind, fault.frames.start))
        for made in MENDS[fault.kind](_Case(motion, prop, fault.frames, others)):
            if made and is_allowed(made):
                left = faults_of(made)
                same = [each for each in left if each[1].kind == fault.kind]
                was = [each for each in faults if each[1].kind == fault.kind]
                gains = excess(same) < excess(was) - WORTHWHILE * fault.excess
                if gains and len(left) <= len(faults):
                    motion, faults = made, left
                    break
    return motion


@dataclass(frozen=True)
class _Case:
    """One fault, with what its mends share."""

    motion: Motion
    prop: Prop
    frames: slice
    others: Sequence[Motion]

    @cached_property
    def track(self) -> PropTrack:
        return track_of(self.motion, self.prop)

    @cached_property
    def bearing(self) -> Bearing:
        return bearing_of(self.track, [self.motion, *self.others])

    @cached_property
    def flying(self) -> Mask:
        return np.asarray(observed(self.motion, self.track).flying > 0)

    def runs(self, mask: Mask) -> list[slice]:
        """Return the runs of a mask that the fault touches."""
        first, stop = self.frames.start, self.frames.stop
        return [run for run in spans(mask) if run.start < stop and first < run.stop]

    def path(self) -> Path:
        is_held = (
            self.bearing.borne & ~self.flying & (~self.bearing.on_floor | self.bearing.carried)
        )
        return Path.of(self.track, self.motion.frame_time, is_held)

    def flown(self, path: Path) -> PropTrack:
        """Return the ball on a new path, which it flies and rolls along where it did before."""
        moved = np.nan_to_num(length(path.centres - self.track.centres)) > UNDECIDED
        for air in spans(self.flying):
            if moved[path.with_ends(air)].any():
                path.fly(air, gravity_of(self.motion))
        for floor in spans(self.bearing.on_floor & ~self.bearing.carried):
            if moved[floor].any():
                path.roll(floor)
        return path.finished()

    def along(self, path: Path) -> Motion | None:
        """Return the dance with the ball on a new path, or None if a hand cannot stay on it."""
        track = self.flown(path)
        wrists = wrists_on(self.motion, self.track, observed(self.motion, self.track))
        body = with_hands_on(self.motion, track.centres, wrists)
        misses = misses_of(body, track.centres, wrists).values()
        return (
            None
            if max(length(miss).max() for miss in misses) > LET_GO_M
            else with_prop(body, track)
        )

    def regripped(self) -> Iterator[Motion]:
        """Yield the dance with the ball put properly on what is said to hold it, if anything is.

        That is for the fault's own frames, and else for as long as that holder has it.
        """
        middle = (self.frames.start + self.frames.stop) // 2
        if roles := roles_at(self.track, middle):
            holder = "both-hands" if roles >= set(HANDS) else min(roles)
            has_it = np.all([self.track.holders[role] > HELD / 2 for role in roles], axis=0)
            whole = next(run for run in spans(has_it) if run.stop > middle)
            for span in (self.frames, whole):
                yield carry(self.motion, self.prop, holder, span, None, grip="hand" in holder)

    def handed_over(self) -> Iterator[Motion | None]:
        """Yield the dance with a proper handover, where the fault is in a change of holder."""
        for run in self.runs(changes_holder(self.track)):
            yield handed_over_afresh(self.motion, self.prop, run)


def _mend_jump(case: _Case) -> Iterator[Motion | None]:
    """Spread a jump over the frames around it, and take a twist out."""
    if any(case.runs(_marked(case, spike.frames)) for spike in find_spikes(case.motion)):
        return  # it jumps with its holder, whose spike is repaired
    path, dt = case.path(), case.motion.frame_time
    for seen in case.runs(case.track.is_present):
        frames = np.arange(seen.start + 1, seen.stop)
        ours = (frames >= case.frames.start) & (frames < case.frames.stop)
        turns = path.turns[seen.start : seen.stop - 1]
        twists = ours & is_jump(turns * case.prop.radius_m, dt)
        turns[twists] = usual_steps(turns)[twists]
        steps = np.diff(path.centres[seen], axis=0)
        jumps = (steps - usual_steps(steps)) * (ours & is_jump(steps, dt))[:, None]
        spread = np.cumsum(blur(jumps, dt, SPREAD_S) - jumps, axis=0)
        path.centres[frames] += spread - np.outer(ease(np.linspace(0, 1, len(spread))), spread[-1])
    yield from case.handed_over()
    yield with_prop(case.motion, case.flown(path))  # the hands did not jump, and so they stay


def _marked(case: _Case, frames: slice) -> Mask:
    mask = np.zeros(len(case.motion), bool)
    mask[frames] = True
    return mask


def _mend_float(case: _Case) -> Iterator[Motion | None]:
    """Let a ball be handed over, held, thrown or laid down: the first that fits what is said."""
    yield from case.handed_over()
    if carried_share(case.track)[case.frames].mean() > HELD:
        yield from case.regripped()
    dt = case.motion.frame_time
    unheld = case.track.is_present & ~case.bearing.on_floor & ~case.bearing.carried
    for mask in (unheld, case.bearing.in_air):
        path = case.path()
        for air in case.runs(mask):
            is_thrown = path.with_ends(air) == slice(air.start - 1, air.stop + 1)
            if is_thrown and (air.stop - air.start) * dt < LONGEST_THROW_S:
                path.fly(air, gravity_of(case.motion))
        yield case.along(path)
    yield carry(case.motion, case.prop, "floor", case.frames, case.track.centres[case.frames.start])
    yield carry(case.motion, case.prop, "both-hands", case.frames, None, grip=True)


def _mend_slip(case: _Case) -> Iterator[Motion | None]:
    """Let a ball roll, and only slow down while no one touches it."""
    yield from case.handed_over()
    path, bearing, dt = case.path(), case.bearing, case.motion.frame_time
    gain = speeding_up(case.track, bearing, dt, gravity_of(case.motion))
    for alone in case.runs(bearing.on_floor & ~bearing.touched):
        if (gain.values > gain.tolerances)[alone].any() and alone.stop - alone.start > 1:
            steps = slowing(np.diff(path.centres[alone], axis=0), dt)
            path.centres[alone][1:] = path.centres[alone.start] + np.cumsum(steps, axis=0)
    for floor in case.runs(bearing.on_floor & ~bearing.carried):
        path.roll(floor)
    yield case.along(path)


def _mend_sunk(case: _Case) -> Iterator[Motion | None]:
    path, depths = case.path(), np.zeros(len(case.motion))
    for low in case.runs(case.bearing.height < 0):
        depths[low] = -case.bearing.height[low]
    path.lift(depths)
    yield case.along(path)


def _mend_inside(case: _Case) -> Iterator[Motion | None]:
    """Move a held ball out of the body, or lay one that is never moved out of the dancer's way."""
    yield from case.handed_over()
    path, radius = case.path(), case.prop.radius_m
    ours = widen(_marked(case, case.frames), case.motion.frames_in(MAKE_WAY_S)) & path.is_held
    if (ours & case.bearing.carried)[case.frames].any():
        allowed = np.zeros(len(ours))
        path.centres = out_of_the_body(case.motion, path.centres, radius, allowed, ours)
        yield case.along(path)
        yield from case.regripped()
    elif carried_share(case.track).max() == 0 and np.ptp(case.track.centres, axis=0).max() < PROP_M:
        spheres, radii = capsules_of(case.motion.skeleton).spheres(case.motion.world)
        spheres, ways = spheres - path.centres[:, None], WAYS[WAYS[:, 1] == 0]
        needs = [clear_along(spheres, radii + radius, way[None]).max() for way in ways]
        best = int(least(np.array(needs)))
        centres = path.centres + ways[best] * needs[best]
        yield with_prop(case.motion, replace(case.track, centres=centres))


MENDS: dict[str, Callable[[_Case], Iterator[Motion | None]]] = {
    "prop jumps": _mend_jump,
    "prop in the floor": _mend_sunk,
    "prop floats": _mend_float,
    "prop slips": _mend_slip,
    "prop in the body": _mend_inside,
}
"""In the order in which they are tried. Each yields its mends, the mildest first."""
