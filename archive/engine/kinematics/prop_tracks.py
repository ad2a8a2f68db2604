"""A prop as a rigid body on the stage: read from a motion's tracks, and written back to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.props import (
    AXES,
    ON_STAGE,
    holders,
    is_track_of,
    prop_positions,
    prop_rotations,
    track_name,
)
from archive.engine.kinematics.vectors import Array, Mask


@dataclass(frozen=True)
class PropTrack:
    prop: Prop
    centres: Array
    """(frames, 3), with NaN where the prop is absent."""
    rotations: Array
    """(frames, 4)."""
    holders: Mapping[str, Array]
    """(frames,) by role: the share of its weight that each part of the body bears. What is left is
    that of `stage`, where the prop flies, or rolls or lies on the floor."""

    @property
    def is_present(self) -> Mask:
        return np.asarray(~np.isnan(self.centres[:, 0]))


def track_of(motion: Motion, prop: Prop) -> PropTrack:
    weights = {holder: own for holder, (own, _) in holders(motion, prop).items()}
    return PropTrack(prop, prop_positions(motion, prop), prop_rotations(motion, prop), weights)


def without_prop(motion: Motion, prop: Prop) -> Motion:
    tracks = {name: rows for name, rows in motion.tracks.items() if not is_track_of(name, prop)}
    props = tuple(other for other in motion.props if other.name != prop.name)
    return replace(motion, tracks=tracks, props=props)


def with_prop(motion: Motion, track: PropTrack) -> Motion:
    """Store a prop's pose in a motion, as each holder sees it, so that later edits carry it along.

    Pose the body first. The prop replaces any of its name.
    """
    prop, present = track.prop, track.is_present
    shares = {role: own * present for role, own in track.holders.items() if role != ON_STAGE}
    shares[ON_STAGE] = np.maximum(present - sum(shares.values()), 0)
    centres = np.nan_to_num(track.centres)
    tracks = dict(without_prop(motion, prop).tracks)
    for holder, weights in shares.items():
        if not weights.any():
            continue
        is_stage = holder == ON_STAGE
        undo = quat.IDENTITY if is_stage else quat.inverse(motion.attitude(holder))
        offsets = quat.rotate(undo, centres if is_stage else centres - motion.position(holder))
        tracks[track_name(prop, holder)] = weights[:, None] * np.insert(offsets, 0, 1, axis=1)
        for kind, axis in AXES.items():
            seen = quat.rotate(quat.multiply(undo, track.rotations), axis)
            tracks[track_name(prop, holder, kind)] = weights[:, None] * np.insert(
                seen, 0, 0, axis=1
            )
    known = [prop if other.name == prop.name else other for other in motion.props]
    return replace(motion, tracks=tracks, props=tuple(dict.fromkeys([*known, prop])))


def props_on_stage(cast: Sequence[Motion]) -> list[PropTrack]:
    """Return the props of dancers who share a clock, each once and with no holders.

    A prop that goes from dancer to dancer is in one motion at a time. Where several have a prop of
    one name in the same frame, each has their own.
    """
    return [track for track, _owners in props_and_owners(cast)]


def props_and_owners(cast: Sequence[Motion]) -> list[tuple[PropTrack, tuple[int, ...]]]:
    """Return the props on the stage, each with the places in the cast of all who ever have it.

    They have the frames of the longest motion.
    """
    times = max(cast, key=lambda motion: motion.duration).times
    found: list[tuple[PropTrack, tuple[int, ...]]] = []
    for dancer, motion in enumerate(cast):
        # Who has finished stays.
        frames = np.minimum(np.rint(times / motion.frame_time).astype(int), len(motion) - 1)
        for prop in motion.props:
            own = track_of(motion, prop)
            own = PropTrack(prop, own.centres[frames], own.rotations[frames], {})
            for place, (other, owners) in enumerate(found):
                if other.prop == prop and not (other.is_present & own.is_present).any():
                    here = own.is_present[:, None]
                    centres = np.where(here, own.centres, other.centres)
                    rotations = np.where(here, own.rotations, other.rotations)
                    found[place] = PropTrack(prop, centres, rotations, {}), (*owners, dancer)
                    break
            else:
                found.append((own, (dancer,)))
    return found
