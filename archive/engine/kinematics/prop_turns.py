"""A prop's turning from frame to frame. That can be mixed and joined, where its orientation cannot.

A ball looks right at any orientation. So an edit settles its turns, and adds them up afresh.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, track_of, with_prop
from archive.engine.kinematics.props import (
    ON_STAGE,
    UNHELD,
    has_orientation,
    is_axis_track,
    is_track_of,
    prop_rotations,
)
from archive.engine.kinematics.signals import ease, spans
from archive.engine.kinematics.vectors import FLAT, TINY, UP, Array, cross


def turns_between(rotations: Array) -> Array:
    """Return the turn from each frame to the next, as vectors on the stage, (frames - 1, 3)."""
    return quat.to_vector(quat.multiply(rotations[1:], quat.inverse(rotations[:-1])))


def rotations_after(first: Array, turns: Array) -> Array:
    """Return the rotations (frames, 4) that start at `first` and make these turns."""
    return quat.accumulated(np.vstack([first, quat.from_vector(turns)]))


def turned_afresh(track: PropTrack, turns: Array) -> PropTrack:
    """Return a prop that makes these turns (frames - 1, 3), in place of its own.

    Where it comes into the motion or leaves it, it keeps its orientation, as another dancer may
    have it on the other side. Between two such places, its holders make up the difference.
    """
    rotations = track.rotations.copy()
    held = sum(
        (own for role, own in track.holders.items() if role != ON_STAGE), np.zeros(len(rotations))
    )
    for seen in spans(track.is_present):
        own = rotations_after(track.rotations[seen.start], turns[seen.start : seen.stop - 1])
        if seen.stop < len(rotations):
            lacking = quat.multiply(quat.inverse(own[-1]), track.rotations[seen.stop - 1])
            done = np.cumsum(held[seen] + UNHELD)
            own = quat.multiply(
                own, quat.scaled(lacking, ease(done / done[-1]) if seen.start else 1.0)
            )
        rotations[seen] = own
    return replace(track, rotations=rotations)


def rolling_turns(centres: Array, radius: float) -> Array:
    """Return the turns (frames - 1, 3) of a ball that rolls on the floor without slipping."""
    return cross(UP, np.diff(centres, axis=0) * FLAT) / radius


def oriented_props(motions: Sequence[Motion]) -> list[Prop]:
    """List the props whose orientation is stored in any of these motions."""
    found = {p.name: p for m in motions[::-1] for p in m.props if has_orientation(m, p)}
    return [*found.values()]


def weighted_turns(motion: Motion, prop: Prop) -> Array:
    """Return rows (frames, 4) that mix linearly: a weight, and it times the turn to the next frame.

    The weight is 0 where the prop is absent.
    """
    track = track_of(motion, prop)
    rows = np.zeros((len(motion), 4))
    rows[:-1] = np.insert(turns_between(track.rotations), 0, 1, axis=1)
    rows[:-1] *= (track.is_present[:-1] & track.is_present[1:])[:, None]
    rows[-1] = rows[max(len(rows) - 2, 0)]
    return rows


def with_turns(motion: Motion, prop: Prop, first: Motion, rows: Array) -> Motion:
    """Let a prop make the turns in `weighted_turns` rows, from its orientation in `first`."""
    turns = rows[:-1, 1:] / np.maximum(rows[:-1, :1], TINY)
    track = track_of(motion, prop)
    rotations = np.vstack([prop_rotations(first, prop)[:1], track.rotations[1:]])
    turned = with_prop(motion, turned_afresh(replace(track, rotations=rotations), turns))

    def is_axis(name: str) -> bool:
        return is_axis_track(name) and is_track_of(name, prop)

    tracks = {name: own for name, own in motion.tracks.items() if not is_axis(name)}
    tracks |= {name: own for name, own in turned.tracks.items() if is_axis(name)}
    return replace(motion, tracks=tracks)
