"""Notes what each prop does before an edit, in tracks that the edit carries along with the rest.

`prop-touch/NAME/HAND` is like a holder's track, for a hand that is on the ball, whether or not it
bears any weight. `was/NAME/FIELD` has one of the `Notes`, and `was/faulty` marks the frames in
which the dancer had some prop's fault. None of them is ever stored.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from archive.engine.edits.props.handover import changes_holder
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import ball_depth
from archive.engine.kinematics.ground.contacts import gravity_of
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, track_of
from archive.engine.kinematics.prop_turns import turns_between
from archive.engine.kinematics.props import holders, track_name
from archive.engine.kinematics.signals import blur, rate, spans, widen
from archive.engine.kinematics.vectors import Array, Mask, length
from archive.engine.physics.faults import faults_of_props
from archive.engine.physics.props.laws import off_free_fall
from archive.engine.physics.props.touching import (
    HELD,
    IN_HAND_M,
    bearing_of,
    carried_share,
    gaps_to,
)

TOUCH, WAS = "prop-touch", "was"
FAULTY = f"{WAS}/faulty"
RESTING_M_S, RESTING_S = 0.03, 0.03
LEAVING_S = 0.2  # a ball may be in free fall for this long before it is clear of the hands
ON_ARC_M, SCATTERS = 0.001, 3.0
WHOLLY = 0.99


class Notes(NamedTuple):
    """What a prop was doing, (frames,). The first five are 1 or 0, and between that in a mix."""

    flying: Array
    on_floor: Array
    """With its weight on the floor."""
    pushed: Array
    """It moved on the floor, with someone touching it."""
    resting: Array
    changing: Array
    """It went from one holder to another."""
    depth: Array
    """In the body."""
    sunk: Array
    """In the floor."""
    speed: Array
    acceleration: Array
    spin: Array
    """These three are sizes, which stay the same if the whole dance is only moved or mirrored."""


def has_notes(motion: Motion) -> bool:
    return any(name.startswith(f"{WAS}/") for name in motion.tracks)


def without_notes(motion: Motion) -> Motion:
    ours = f"{TOUCH}/", f"{WAS}/"
    return replace(
        motion, tracks={n: r for n, r in motion.tracks.items() if not n.startswith(ours)}
    )


def with_notes(cast: Sequence[Motion]) -> list[Motion]:
    """Note what the props do in the motions of dancers who share a stage, or of one alone."""
    if not any(motion.props for motion in cast):
        return [*cast]
    found = []
    for motion, faults in zip(cast, faults_of_props(cast, range(len(cast))), strict=True):
        faulty = np.zeros(len(motion), bool)
        for _, fault in faults:
            faulty[fault.frames] = True
        tracks = {**motion.tracks, **_notes_on(motion), FAULTY: 1.0 * widen(faulty, 2)[:, None]}
        found.append(replace(motion, tracks=tracks))
    return found


def was_faulty(motion: Motion, frames: slice) -> bool:
    return FAULTY in motion.tracks and bool(motion.tracks[FAULTY][frames].any())


def _notes_on(motion: Motion) -> dict[str, Array]:
    tracks = {}
    for prop in motion.props:
        track = track_of(motion, prop)
        notes = observed(motion, track)
        for field, values in notes._asdict().items():
            tracks[track_name(prop, field, WAS)] = values[:, None]
        for hand, places in wrists_on(motion, track, notes).items():
            offsets = quat.rotate(quat.inverse(motion.attitude(hand)), -places)
            rows = np.insert(offsets, 0, 1, axis=1) * ~np.isnan(offsets[:, :1])
            tracks[track_name(prop, hand, TOUCH)] = np.nan_to_num(rows)
    return tracks


def with_notes_renewed(motion: Motion, frames: Mask) -> Motion:
    """Take the notes afresh in some frames, where a prop's way was planned anew."""
    tracks = dict(motion.tracks)
    for name, rows in _notes_on(motion).items():
        tracks[name] = np.where(frames[:, None], rows, tracks.get(name, 0))
    return replace(motion, tracks=tracks)


def noted(motion: Motion, prop: Prop) -> Notes:
    none = np.zeros((len(motion), 1))
    return Notes._make(
        motion.tracks.get(track_name(prop, f, WAS), none)[:, 0] for f in Notes._fields
    )


def noted_wrists(motion: Motion, prop: Prop) -> dict[str, Array]:
    """Return what `wrists_on` gave before the edit, turned as the hands now are."""
    return {
        hand: np.where(
            weights[:, None] > WHOLLY, -quat.rotate(motion.attitude(hand), offsets), np.nan
        )
        for hand, (weights, offsets) in holders(motion, prop, TOUCH).items()
    }


def wrists_on(motion: Motion, track: PropTrack, notes: Notes) -> dict[str, Array]:
    """Return each wrist's place from the ball's centre (frames, 3), or NaN where it is off it."""
    found = {}
    for hand, gaps in gaps_to(motion, track.centres, track.prop.radius_m).hands.items():
        bears = track.holders.get(hand, np.zeros(len(motion))) > 0
        is_on = (gaps < IN_HAND_M) & (notes.flying == 0) & (bears | (notes.resting == 0))
        found[hand] = np.where(is_on[:, None], motion.position(hand) - track.centres, np.nan)
    return found


def rates_of(track: PropTrack, frame_time: float) -> tuple[Array, Array, Array]:
    """Return a ball's speed, acceleration and spin (frames,), which are 0 where it is absent."""
    velocity = rate(track.centres, frame_time)
    spin = np.append(0, length(turns_between(track.rotations))) / frame_time
    speed, acceleration = (np.nan_to_num(length(x)) for x in (velocity, rate(velocity, frame_time)))
    return speed, acceleration, spin * track.is_present


def observed(motion: Motion, track: PropTrack) -> Notes:
    dt = motion.frame_time
    bearing = bearing_of(track, [motion])
    is_free = track.is_present & (carried_share(track) < HELD)
    on_floor = is_free & bearing.on_floor
    resting = on_floor & (length(blur(rate(track.centres, dt), dt, RESTING_S)) < RESTING_M_S)
    return Notes(
        1.0 * _flights(motion, track.centres, is_free & ~on_floor, ~bearing.on_floor),
        1.0 * on_floor,
        1.0 * (on_floor & bearing.touched & ~resting),
        1.0 * resting,
        1.0 * widen(changes_holder(track), 1),
        ball_depth(motion, track.centres, track.prop.radius_m),
        np.fmax(-bearing.height, 0),
        *rates_of(track, dt),
    )


def _flights(motion: Motion, centres: Array, is_free: Mask, is_aloft: Mask) -> Mask:
    """Mark the true flights, each for as long as the ball follows its arc."""
    flying = np.zeros(len(motion), bool)
    more = motion.frames_in(LEAVING_S)
    for air in spans(is_free):
        size, tolerance = off_free_fall(centres[air], motion.frame_time, gravity_of(motion))
        if size > tolerance or air.stop - air.start < 4:
            continue
        frames = np.arange(max(air.start - more, 0), min(air.stop + more, len(motion)))
        own = (frames >= air.start) & (frames < air.stop)
        powers = np.vander((frames - air.start) * motion.frame_time, 3)
        misses = length(powers @ np.linalg.lstsq(powers[own], centres[air])[0] - centres[frames])
        on_arc = own | (misses < ON_ARC_M + SCATTERS * misses[own].mean()) & is_aloft[frames]
        run = next(run for run in spans(on_arc) if own[run].any())
        flying[frames[run][1:-1]] = True  # at its ends the ball is still in hand
        flying[air] = True
    return flying
