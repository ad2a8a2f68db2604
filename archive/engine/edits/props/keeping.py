"""After an edit, makes each prop do again what the notes say that it did.

What the edit left alone, or only moved as a whole, stays as it is. So a captured flight keeps its
own small errors.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from archive.engine.edits.pose import turned_frames
from archive.engine.edits.props.free import STOOP_S, THROW_S, Path, slowing
from archive.engine.edits.props.handover import changes_holder, handed_over_afresh
from archive.engine.edits.props.notes import (
    Notes,
    noted,
    noted_wrists,
    rates_of,
    was_faulty,
    with_notes_renewed,
    without_notes,
)
from archive.engine.kinematics.ground.contacts import gravity_of
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import track_of, with_prop
from archive.engine.kinematics.props import ON_STAGE, held_at, holders, prop_positions
from archive.engine.kinematics.signals import blur, envelope, spans, widen, with_gaps_faded
from archive.engine.kinematics.vectors import FLAT, TINY, UNDECIDED, Array, Mask, length, unit
from archive.engine.physics.faults import Fault, faults_of_props
from archive.engine.physics.props.following import (
    MAKE_WAY_S,
    UNSEEN_M,
    misses_of,
    out_of_the_body,
    with_hands_on,
)
from archive.engine.physics.props.laws import GAIN_M_S, SPEED_S, usual_steps
from archive.engine.physics.props.touching import HELD, above_floor

SAME_RATES = (0.005, 0.2, 0.02)  # speed in m/s, acceleration in m/s², and spin in rad/s
PARTLY = 0.01
WITHIN_REACH_M = 0.3  # the hands make up this much, where a ball lies off its old place
KINK_M = 0.004
SHORT_M = 0.005


@dataclass(frozen=True)
class KeptProps:
    motion: Motion
    changed: Mask
    """The frames in which the arms were moved."""
    misses: dict[tuple[Prop, str], Array]
    """By prop and hand: how far that is from its place on the ball, (frames,)."""
    faults: list[tuple[Prop, Fault]]
    """Those that the source did not have."""


def keep_props(edited: Sequence[Motion], leading: Sequence[Collection[str]]) -> list[KeptProps]:
    """Restore the props of edited motions that share a stage, and take their notes out.

    `leading` has the hands that the user has posed, by dancer. A ball goes with such a hand, and
    the other follows.
    """
    cast, misses = [], []
    for motion, hands in zip(edited, leading, strict=True):
        own: dict[tuple[Prop, str], Array] = {}
        for prop in motion.props:
            motion, by_hand = _kept(_with_handovers(motion, prop), prop, hands)
            own |= {(prop, hand): length(miss) for hand, miss in by_hand.items()}
        cast.append(motion)
        misses.append(own)
    faults = faults_of_props(cast, range(len(cast)))
    return [
        KeptProps(
            without_notes(motion),
            turned_frames(before, motion),
            own,
            [(prop, fault) for prop, fault in found if not was_faulty(before, fault.frames)],
        )
        for before, motion, own, found in zip(edited, cast, misses, faults, strict=True)
    ]


def _with_handovers(motion: Motion, prop: Prop) -> Motion:
    """Hand a prop over properly at each seam between clips that hold it in different ways."""
    notes = noted(motion, prop)
    for span in spans(changes_holder(track_of(motion, prop))):
        ends = [span.start, span.stop - 1]
        is_a_seam = notes.changing[span].max() < PARTLY and notes.flying[ends].max() < PARTLY
        if is_a_seam and (made := handed_over_afresh(motion, prop, span)):
            moved = length(prop_positions(made, prop) - prop_positions(motion, prop)) > UNDECIDED
            motion = with_notes_renewed(made, widen(moved | turned_frames(motion, made), 2))
    return motion


def _kept(motion: Motion, prop: Prop, leading: Collection[str]) -> tuple[Motion, dict[str, Array]]:
    track, notes, wrists = track_of(motion, prop), noted(motion, prop), noted_wrists(motion, prop)
    flying = track.is_present & (notes.flying > PARTLY)
    on_floor = track.is_present & (notes.on_floor > HELD) & ~flying
    alone = on_floor & (notes.pushed < HELD)
    path = Path.of(track, motion.frame_time, track.is_present & ~flying & ~alone)
    is_carried = path.is_held & ~on_floor

    _follow(path, motion, leading)
    path.centres = out_of_the_body(motion, path.centres, prop.radius_m, notes.depth, is_carried)
    sunk = -above_floor([motion], path.centres, prop.radius_m) - notes.sunk
    path.lift(np.fmax(sunk - KINK_M, 0) * is_carried)
    if not leading:
        _bring_within_reach(path, motion, wrists, is_carried)
    rates = rates_of(path.finished(), motion.frame_time)
    old = notes.speed, notes.acceleration, notes.spin
    changed = np.asarray((np.abs(np.subtract(rates, old)).T > SAME_RATES).any(1))
    for floor in spans(on_floor):
        if changed[path.with_ends(floor)].any():
            _set_down(path, motion, floor)
            for own in spans(alone[floor]):
                _leave_alone(path, slice(floor.start + own.start, floor.start + own.stop), notes)
            path.roll(path.with_ends(floor))
    for air in spans(flying):
        if changed[path.with_ends(air)].any():
            path.fly(air, gravity_of(motion))
    _untwist(path, changed)

    body = with_hands_on(motion, path.centres, wrists)
    misses = misses_of(body, path.centres, wrists)
    moved = np.nan_to_num(length(path.centres - track.centres)).max() > UNSEEN_M
    if body is motion and not moved and not (changed & (flying | on_floor)).any():
        return motion, misses
    return with_prop(body, path.finished()), misses


def _follow(path: Path, motion: Motion, leading: Collection[str]) -> None:
    """Put the ball where a posed hand has it, and not half way to where the other hand does."""
    held = holders(motion, path.track.prop)
    if len(leading) == 1 and (hand := next(iter(leading))) in held:
        weights, offsets = held[hand]
        say = np.minimum(weights / HELD, 1)[:, None]
        path.centres += say * np.nan_to_num(held_at(motion, hand, offsets) - path.centres)


def _bring_within_reach(
    path: Path, motion: Motion, wrists: dict[str, Array], is_carried: Mask
) -> None:
    """Move a carried ball towards hands that fall short of it."""
    body = with_hands_on(motion, path.centres, wrists)
    short = sum(misses_of(body, path.centres, wrists).values(), np.zeros_like(path.centres))
    short *= is_carried[:, None] / max(len(wrists), 1)
    if length(short).max() > SHORT_M:
        way = unit(blur(short, motion.frame_time, MAKE_WAY_S))
        path.centres += way * envelope(length(short), motion.frame_time, MAKE_WAY_S)[:, None]


def _set_down(path: Path, motion: Motion, floor: slice) -> None:
    """Put a ball where the stage has it while the floor bears any of it, and lead it there."""
    weights, places = holders(motion, path.track.prop)[ON_STAGE]
    is_down = np.zeros(len(motion), bool)
    is_down[floor] = True
    is_down |= widen(is_down, motion.frames_in(THROW_S)) & (weights > PARTLY) & path.is_held
    # Where the body would have it, if it bore it alone.
    borne = np.maximum(1 - weights, PARTLY)[:, None]
    shifts = np.nan_to_num(places - path.centres) / borne * (weights < 1 - PARTLY)[:, None]
    faded = with_gaps_faded(shifts, is_down, motion.frames_in(STOOP_S))
    path.centres = np.where(is_down[:, None], places, path.centres + faded * path.is_held[:, None])


def _leave_alone(path: Path, floor: slice, notes: Notes) -> None:
    """Let a ball that no one touches lie where it lay, and only slow down where it rolled."""
    whole = path.with_ends(floor)
    first, last = whole.start, whole.stop - 1
    comes, goes = first < floor.start, last >= floor.stop
    if first == last:
        return
    steps = np.diff(path.centres[whole], axis=0)
    usual = usual_steps(steps)
    steps = np.where(length(steps - usual)[:, None] > KINK_M, usual, steps)
    resting = notes.resting[whole] > HELD
    steps[resting[1:] | resting[:-1]] = 0
    miss = (path.centres[last] - path.centres[first] - steps.sum(0)) * FLAT
    if comes and goes and length(miss) > WITHIN_REACH_M:  # it must roll to where it is picked up
        steps += np.outer(np.arange(len(steps), 0, -1) / sum(range(len(steps) + 1)), miss)
    elif comes and goes and length(steps).sum() > WITHIN_REACH_M:
        steps += np.outer(length(steps) / (length(steps).sum() + TINY), miss)
    speeds = blur(length(steps), path.frame_time, SPEED_S) / path.frame_time
    if (speeds - np.minimum.accumulate(speeds)).max() > GAIN_M_S / 2:
        steps = slowing(steps, path.frame_time)
    way = np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])
    # It lies where it is put down, or else where it is picked up.
    anchor = -1 if goes and not comes else 0
    way += (path.centres[whole][anchor] - way[anchor]) * FLAT
    inner = slice(floor.start - first, floor.stop - first)
    way[:, 1] += np.median(path.centres[floor, 1] - way[inner, 1])
    for edge, side, is_there in ((first, -1, comes), (last, 1, goes)):
        if is_there and path.is_held[edge]:
            path.move_held(edge, side, way[edge - first])
    path.centres[floor] = way[inner]


def _untwist(path: Path, changed: Mask) -> None:
    """Take out the sudden turns where one holder hands over to another that now disagrees."""
    if len(path.turns):
        usual = usual_steps(path.turns)
        is_sudden = length(path.turns - usual) * path.track.prop.radius_m > KINK_M
        is_sudden &= widen(changed & ~path.is_held, 1)[1:]
        path.turns[is_sudden] = usual[is_sudden]
