"""Gives a dancer a prop, and says what holds it over a span."""

from dataclasses import replace

import numpy as np

from archive.engine.edits.grip import gripped
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import without_prop
from archive.engine.kinematics.props import ON_STAGE, prop_positions, track_name
from archive.engine.kinematics.signals import ease
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.timeline import mix
from archive.engine.kinematics.vectors import FLAT, FORWARD, UP, Array, dot, length, unit

HANDOVER_S = 0.4  # just outside the span
ROLLING_M_S = 1.0
BODY_DEPTH_M, HEAD_TOP_M = 0.12, 0.19


def carry(
    motion: Motion, prop: Prop, holder: str, span: slice, offset: Array | None, grip: bool = False
) -> Motion:
    """Let a holder carry a prop over a span. `holder` is a role, `both-hands` or `floor`.

    A new prop rests on the floor outside the span.

    `offset` is from the holder to the prop's centre, in the holder's T-pose axes: the chest's for
    both hands, and the stage's for the floor. With `grip`, the arms are moved to hold it.
    """
    known = next((other for other in motion.props if other.name == prop.name), None)
    if holder == "both-hands":
        roles = [f"{side}-hand" for side in SIDES]
    elif holder == "floor":
        roles = [ON_STAGE]
    else:
        roles = [holder]
    frames = np.arange(len(motion))

    def held(before_s: float = HANDOVER_S, after_s: float = HANDOVER_S) -> Array:
        before, after = (max(1, motion.frames_in(s)) for s in (before_s, after_s))
        return ease(1 - (span.start - frames) / before) * ease(1 - (frames - span.stop + 1) / after)

    inside = held()
    if grip:
        holding = gripped(motion, prop.radius_m, tuple(role.partition("-")[0] for role in roles))
        motion = mix(motion, holding.motion, inside)
        centre = holding.centres
    else:
        centre = _centre(motion, prop, holder, span, offset, known)
    if holder == "floor" and known:  # it takes as long to get there as a ball does to roll
        ends = [max(span.start - 1, 0), min(span.stop, len(motion) - 1)]
        ways = np.nan_to_num(length((prop_positions(motion, known) - centre)[ends] * FLAT))
        inside = held(*np.maximum(ways / ROLLING_M_S, HANDOVER_S))

    def rows(weights: Array, offsets: Array) -> Array:
        return weights[:, None] * np.insert(offsets, 0, 1, axis=1)

    tracks = dict(motion.tracks)
    if known is None:
        ends = centre[np.where(frames < span.start, span.start, span.stop - 1)]
        tracks[track_name(prop, ON_STAGE)] = rows(
            np.ones(len(motion)), _on_floor(motion, prop, ends)
        )
    for name in [name for name in tracks if name.startswith(track_name(prop, ""))]:
        tracks[name] = tracks[name] * (1 - inside)[:, None]
    for role in roles:
        offsets = centre
        if role != ON_STAGE:
            offsets = quat.rotate(
                quat.inverse(motion.attitude(role)), centre - motion.position(role)
            )
        name = track_name(prop, role)
        tracks[name] = tracks.get(name, 0) + rows(inside / len(roles), offsets)
    props = (*without_prop(motion, prop).props, prop)
    return replace(motion, tracks={n: r for n, r in tracks.items() if r.any()}, props=props)


def _on_floor(motion: Motion, prop: Prop, points: Array) -> Array:
    return points * FLAT + np.outer(find_contacts(motion).floor.under(points) + prop.radius_m, UP)


def _centre(
    motion: Motion, prop: Prop, holder: str, span: slice, offset: Array | None, known: Prop | None
) -> Array:
    """Return the prop's centre, (frames, 3). With no offset, it just touches what holds it."""
    if holder == "floor":
        place = prop_positions(motion, known)[span.start] if known else np.full(3, np.nan)
        if np.isnan(place).any():
            ahead = quat.rotate(quat.yaw(motion.facing[span.start]), FORWARD)
            place = motion.position("pelvis")[span.start] + ahead * (
                prop.radius_m + 3 * BODY_DEPTH_M
            )
        return _on_floor(
            motion, prop, np.tile(place if offset is None else offset, (len(motion), 1))
        )
    if holder == "both-hands":
        left, right = (motion.position(f"{side}-hand") for side in SIDES)
        chest = motion.attitude("chest" if "chest" in motion.skeleton.roles else "pelvis")
        if offset is None:  # as far forwards as lets the ball's surface reach both hands
            depth = np.sqrt(np.maximum(prop.radius_m**2 - dot(left - right, left - right) / 4, 0))
            offset = np.outer(depth, FORWARD)
        return (left + right) / 2 + quat.rotate(chest, offset)
    if offset is None and holder.endswith("-hand"):
        forearm = motion.position(holder) - motion.position(holder.replace("hand", "elbow"))
        return motion.position(holder) + unit(forearm) * prop.radius_m
    if offset is None:
        on_top = UP * (prop.radius_m + HEAD_TOP_M)
        offset = on_top if holder == "head" else -FORWARD * (prop.radius_m + BODY_DEPTH_M)
    return motion.position(holder) + quat.rotate(motion.attitude(holder), offset)
