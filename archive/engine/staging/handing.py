"""One dancer hands a ball to another. Taking it is the same as giving it, backwards."""

from dataclasses import replace

import numpy as np

from archive.engine.edits.technique.holding import chest_axes
from archive.engine.edits.technique.palms import OUTWARDS, Palm, way_of
from archive.engine.edits.technique.rolling import turned
from archive.engine.edits.technique.serving import served
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import track_of, with_prop
from archive.engine.kinematics.signals import blur, ease_softly
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import (
    FLAT,
    FORWARD,
    UP,
    Array,
    heading,
    length,
    lerp,
    unit,
)
from archive.engine.staging.carrying import before_the_body, nearest_known

BOTH_S = 0.15  # both have their hands on it for this long before the count, and after
EMPTY_S = 0.9  # for empty hands to come out of the dance, or to go back
BELOW_SHOULDERS_M, AHEAD_M = 0.17, 0.22
CHEST_M = 0.2  # from between the shoulders to the nearest that the ball comes
SLIP = np.radians(15)  # palms that went further could not bear it, so the trunk leans instead
STEADY_S = 0.25


def meeting_points(giver: Motion, taker: Motion, radius: float) -> Array:
    """Return where a ball is best held by both, (frames, 3).

    That is halfway between dancers who face each other, and in front of two who are side by side.
    """
    first, second = (chest_axes(each).origin for each in (giver, taker))
    ahead = np.mean([quat.rotate(quat.yaw(each.facing), FORWARD) for each in (giver, taker)], 0)
    half = length((second - first) * FLAT) / 2
    room = np.sqrt(np.maximum((radius + CHEST_M) ** 2 - half**2, 0))
    middle = (first + second) / 2 + ahead * (AHEAD_M + room)[:, None] - UP * BELOW_SHOULDERS_M
    middle[:, 1] = np.maximum(middle[:, 1], radius + BELOW_SHOULDERS_M)
    return blur(middle, giver.frame_time, STEADY_S)


def handed(
    motion: Motion, prop: Prop, frame: int, meeting: Array, held_s: float, gives: bool
) -> Motion:
    """Hold out a gripped ball, to be at `meeting` (frames, 3) around this frame, or take it there.

    It takes `held_s` between the grip and that frame. On the other side of the frame it is absent.
    """
    since = (motion.times - motion.times[frame]) * (1 if gives else -1)
    held = track_of(motion, prop)
    in_hand = nearest_known(held.centres)
    out = ease_softly((since + held_s) / (held_s - BOTH_S))
    centres = lerp(in_hand, meeting, out)
    ahead = unit((meeting - motion.position("pelvis")) * FLAT)
    back = ease_softly((since - BOTH_S) / (EMPTY_S - BOTH_S))
    imagined = lerp(centres, before_the_body(motion, ahead, prop.radius_m), back)
    within = ease_softly((since + held_s) / (held_s / 3)) * ease_softly(3 - 3 * since / EMPTY_S)
    on = ease_softly((EMPTY_S - since) / (EMPTY_S - 2 * BOTH_S))
    palms = {}
    for side in SIDES:
        outwards = quat.rotate(quat.yaw(heading(ahead)), OUTWARDS[side])
        # The giver's hands are under the taker's, so that the four have room.
        way = unit(0.75 * outwards - 0.6 * ahead + UP * (-0.4 if gives else 0.15))
        if f"{side}-hand" in held.holders and held.holders[f"{side}-hand"][frame] > 0.1:
            palms[side] = Palm(
                on, unit(lerp(way_of(motion, side, in_hand), way, out)), imagined, SLIP
            )
        else:
            palms[side] = Palm(on * out, way, imagined, SLIP)
    rotations = turned(held.rotations, np.zeros(3), out)
    ball = replace(held, centres=np.where(since[:, None] < BOTH_S, centres, np.nan))
    body = served(motion, ball, palms, within)
    centres = np.where(since[:, None] <= 0, centres, np.nan)
    return with_prop(body, replace(held, centres=centres, rotations=rotations))
