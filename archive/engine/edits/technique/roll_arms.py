"""Rolls a ball from one hand along the arm, across the back of the shoulders, to the other."""

from functools import partial

import numpy as np

from archive.engine.edits.technique.on_body import (
    SIGNS,
    Plan,
    carried,
    head_turned,
    leaning,
    served_on_body,
    with_palms,
)
from archive.engine.edits.technique.palms import PALM_M, WRIST_M, Palm, arm_length, way_of
from archive.engine.edits.technique.roll_timing import Timing, timing_of, worked_on
from archive.engine.edits.technique.touching import capsules_named, outside, resting
from archive.engine.edits.technique.wrapping import within_wrap
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, track_of
from archive.engine.kinematics.signals import blur, ease
from archive.engine.kinematics.skeleton import SIDES, other_side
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
from archive.engine.physics.typical import TYPICAL

LEAD_S, LEAST_S = 1.1, 1.2
BOW_AT_HAND, BOW_ON_BACK, HEAD_BOW = np.radians(25), np.radians(62), np.radians(30)
LIFTED_M = 0.08  # from the shoulders down to the ball's centre, as the hands go under it
CROUCH = 0.06  # of the leg's length
STRAIGHT = 0.98  # of an arm's length
# The arm that has the ball slopes down to the shoulder, so that the ball gains speed and loses it.
RISE_WITH_BALL, RISE_WITHOUT = np.radians(12), np.radians(-8)
BEHIND_HEAD = 0.25  # how far the ball is behind the line of the shoulders, for its height over it
UNDER = ("forearm", "upper arm", "shoulders", "trunk", "head")


def rolled_along_arms(
    motion: Motion,
    prop: Prop,
    span: slice,
    side: str = "left",
    body_kg: float = TYPICAL.mass_kg,
    room: slice | None = None,
) -> tuple[Motion, Timing]:
    """Roll a ball that is in hand over a span, from the hand on this side to the other.

    The arms open just before the span and close just after, as far as `room` lets them.
    """
    timing = timing_of(motion, prop, span, LEAD_S, LEAST_S, room)

    def work(part: Motion, own: Timing) -> Motion:
        held, away = track_of(part, prop), own.away(part)
        done = own.progress(part, (own.last - own.first) * part.frame_time / 3)
        across = SIGNS[side] * (1 - 2 * done)  # from 1 at the left hand to -1 at the right
        on_back = ease(1.25 * (1 - np.abs(across)))
        bow = (BOW_AT_HAND + (BOW_ON_BACK - BOW_AT_HAND) * on_back) * away
        crouch = CROUCH * part.skeleton.leg_length * away
        posed = leaning(part, bow, np.zeros(len(part)), crouch, own.within(part))
        posed = head_turned(posed, HEAD_BOW * on_back, np.zeros(len(part)))
        plan_on = partial(_plan, part, held, own, side, across, on_back)
        return served_on_body(posed, held, own, plan_on, 0.7 * away * (1 - on_back), body_kg)

    return worked_on(motion, prop, timing, work), timing


def _plan(
    danced: Motion,
    held: PropTrack,
    timing: Timing,
    first_side: str,
    across: Array,
    on_back: Array,
    body: Motion,
) -> Plan:
    radius, dt, lead = held.prop.radius_m, body.frame_time, timing.lead(body)
    hold, within = radius + WRIST_M, timing.within(body)
    shoulders = {side: body.position(f"{side}-shoulder") for side in SIDES}
    facing = np.unwrap(heading((shoulders["left"] - shoulders["right"]) * FLAT)) - np.pi / 2
    turn = quat.yaw(facing)
    gripped = carried(danced, body, held.centres)
    # A hand slides under the ball, and only then takes it out to the side.
    under, opened = ease(lead / 0.55), ease((lead - 0.3) / 0.7)
    palms, on_palm = {}, {}
    for side in SIDES:
        has_ball = ease((SIGNS[side] * across + 1) / 1.4)
        rise = RISE_WITHOUT + (RISE_WITH_BALL - RISE_WITHOUT) * has_ball
        reach = STRAIGHT * arm_length(body, side) + PALM_M
        start = quat.rotate(quat.inverse(turn), gripped - shoulders[side])
        # The ball swings out round the shoulder, at arm's length.
        aside = heading(start) + (SIGNS[side] * np.pi / 2 - heading(start)) * opened
        out = length(start * FLAT) + (reach * np.cos(rise) - length(start * FLAT)) * opened
        height = start[:, 1] + (-LIFTED_M - start[:, 1]) * under
        height += (reach * np.sin(rise) + hold - height) * opened
        level = quat.rotate(quat.yaw(facing + aside), FORWARD) * out[:, None]
        on_palm[side] = shoulders[side] + level + np.outer(height, UP)
        gripping = (
            carried(danced, body, held.centres + way_of(danced, side, held.centres)) - gripped
        )
        is_holding = held.holders.get(f"{side}-hand", np.zeros(len(body))) > 0.01
        on = np.where(is_holding, within, timing.away(body))
        way = unit(lerp(gripping, -UP, under))
        way = unit(lerp(within_wrap(body, side, on_palm[side], radius, way), way, opened**2))
        palms[side] = Palm(on, way, on_palm[side], slip=0)

    capsules = capsules_named(with_palms(body, palms, radius), UNDER)
    lefts = ease((across + 0.2) / 0.4)
    middle = (shoulders["left"] + shoulders["right"]) / 2
    ends = {side: on_palm[side] - hold * UP for side in SIDES}
    line = lerp(middle, lerp(ends["right"], ends["left"], lefts), np.abs(across))
    ways = unit(UP - BEHIND_HEAD * on_back[:, None] * quat.rotate(turn, FORWARD))
    rolling = resting(capsules, line, ways, radius, dt)
    rolling = middle + blur(rolling - middle, dt, 0.04)
    in_hand = {side: ease((SIGNS[side] * across - 0.8) / 0.2) for side in SIDES}
    centres: Array = rolling
    for side in (first_side, other_side(first_side)):
        centres = lerp(centres, on_palm[side], in_hand[side])
    solid = capsules_named(body, ("trunk", "head", "thigh", "shank"))
    centres = lerp(centres, outside(solid, centres, radius, dt), within)
    return Plan(centres, capsules, palms, {}, in_hand)
