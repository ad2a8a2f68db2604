"""Things that a dancer carries.

A prop has a track for each of its holders, named `prop/NAME/ROLE` or `prop/NAME/stage`. A row is a
weight, then that weight times an offset: in the body part's T-pose axes, or on the stage. Weights
that add up to less than one mean that the prop is absent, as it is after a seam to a clip without.

`prop-x/NAME/HOLDER` and `prop-y/NAME/HOLDER` have a zero, and then the weight times one of its
own axes, as that holder sees it. Together they are its orientation.
"""

from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import STAGE, Motion, Prop
from archive.engine.kinematics.signals import spans
from archive.engine.kinematics.vectors import (
    FLAT,
    LEFT,
    TINY,
    UNDECIDED,
    UP,
    Array,
    cross,
    length,
    unit,
)

ON_STAGE = STAGE.removeprefix("/")
UNHELD = 1e-6
AXES = {"prop-x": LEFT, "prop-y": UP}


def track_name(prop: Prop, holder: str, kind: str = "prop") -> str:
    return f"{kind}/{prop.name}/{holder}"


def is_track_of(name: str, prop: Prop) -> bool:
    return name.startswith(tuple(track_name(prop, "", kind) for kind in ("prop", *AXES)))


def has_orientation(motion: Motion, prop: Prop) -> bool:
    return any(name.startswith(track_name(prop, "", "prop-x")) for name in motion.tracks)


def is_prop_track(name: str) -> bool:
    """Tell whether a track holds a point or an axis of some prop, as a holder sees it."""
    return name.startswith(("prop/", "prop-"))


def is_axis_track(name: str) -> bool:
    return name.partition("/")[0] in AXES


def reflected_track(name: str, rows: Array) -> Array:
    """Return a prop's track with left and right swapped. Its own left axis swaps over too."""
    return np.asarray(rows * ([1, 1, -1, -1] if name.startswith("prop-x/") else [1, -1, 1, 1]))


def turned_track(rows: Array, turn: Array) -> Array:
    """Return a prop's track as it is seen from axes that differ by a turn (frames, 4)."""
    return np.hstack([rows[:, :1], quat.rotate(turn, rows[:, 1:])])


def holders(motion: Motion, prop: Prop, kind: str = "prop") -> dict[str, tuple[Array, Array]]:
    """Return the weights (frames,) and offsets (frames, 3) of each holder of a prop.

    A holder is a role, or `stage`.
    """
    found = {}
    prefix = track_name(prop, "", kind)
    for name, rows in motion.tracks.items():
        if name.startswith(prefix) and len(held := np.flatnonzero(rows[:, 0] > UNHELD)):
            offsets = rows[held, 1:] / rows[held, :1]
            everywhere = [np.interp(np.arange(len(rows)), held, column) for column in offsets.T]
            found[name.removeprefix(prefix)] = (rows[:, 0], np.stack(everywhere, 1))
    return found


def held_at(motion: Motion, holder: str, offsets: Array) -> Array:
    """Return where one holder has the prop's centre, (frames, 3)."""
    if holder == ON_STAGE:
        return offsets
    return motion.position(holder) + quat.rotate(motion.attitude(holder), offsets)


def prop_positions(motion: Motion, prop: Prop) -> Array:
    """Return the prop's centre (frames, 3), with NaN where the prop is absent."""
    total, weight = np.zeros((len(motion), 3)), np.zeros(len(motion))
    for holder, (weights, offsets) in holders(motion, prop).items():
        total += weights[:, None] * held_at(motion, holder, offsets)
        weight += weights
    return total / np.where(weight > 0.5 + UNDECIDED, weight, np.nan)[:, None]


def prop_rotations(motion: Motion, prop: Prop) -> Array:
    """Return the prop's rotations (frames, 4).

    One that has none stored turns with what holds it, and rolls without slipping on the floor.
    """
    if has_orientation(motion, prop):
        return _stored_rotations(motion, prop)
    steps = np.zeros((len(motion), 3))
    for holder, (weights, offsets) in holders(motion, prop).items():
        if holder == ON_STAGE:
            turns = cross(UP, np.diff(offsets, axis=0) * FLAT) / prop.radius_m
        else:
            held = motion.attitude(holder)
            turns = quat.to_vector(quat.multiply(held[1:], quat.inverse(held[:-1])))
        steps[1:] += np.minimum(weights[1:], weights[:-1])[:, None] * turns
    return quat.accumulated(quat.from_vector(steps))


def _stored_rotations(motion: Motion, prop: Prop) -> Array:
    axes = []
    for kind, axis in AXES.items():
        total, prefix = np.tile(TINY * axis, (len(motion), 1)), track_name(prop, "", kind)
        for name, rows in motion.tracks.items():
            if name.startswith(prefix):
                holder, seen = name.removeprefix(prefix), rows[:, 1:]
                total += seen if holder == ON_STAGE else quat.rotate(motion.attitude(holder), seen)
        axes.append(unit(total))
    return quat.continuous(quat.from_axes(*axes))


def kept_at_rest(original: Motion, moved: Motion) -> Motion:
    """Keep a resting prop where it was put down, after each frame was moved differently."""
    tracks = dict(moved.tracks)
    for prop in original.props:
        if resting := holders(original, prop).get(ON_STAGE):
            weights, points = resting
            frames = np.arange(len(original))
            still = np.append(True, length(np.diff(points, axis=0)) < UNHELD)
            for rest in spans((weights > UNHELD) & still):
                picked_up = rest.start == 0 and rest.stop < len(original)
                frames[rest] = rest.stop - 1 if picked_up else rest.start
            shares = weights / np.maximum(weights[frames], UNHELD)
            for name in (track_name(prop, ON_STAGE, kind) for kind in ("prop", *AXES)):
                if name in tracks:
                    tracks[name] = tracks[name][frames] * shares[:, None]
    return replace(moved, tracks=tracks)
