"""Swings a ball in circles at arm's length."""

from dataclasses import dataclass, field, replace

import numpy as np

from archive.engine.edits.technique.entering import Entry, Hands, entry_for, in_one_hand
from archive.engine.edits.technique.holding import (
    cleared,
    drawn_in,
    heaviness,
    round_the_chest,
    shoulder_place,
)
from archive.engine.edits.technique.palms import (
    OUTWARDS,
    SLIP,
    WRIST_M,
    Palm,
    arm_length,
    roominess,
)
from archive.engine.edits.technique.rolling import turned
from archive.engine.edits.technique.serving import served
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, with_prop
from archive.engine.kinematics.prop_turns import turns_between
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import (
    FORWARD,
    LEFT,
    UP,
    Array,
    cross,
    lerp,
    rejection,
    unit,
)
from archive.engine.physics.typical import TYPICAL

QUICKEST_TURN_S, EASY_TURN_S = 0.8, 1.3
STRAIGHT = 0.96  # of an arm's length
TILT = np.radians(35)  # one palm is this far round from the point that is nearest to its shoulder


@dataclass(frozen=True)
class Circle:
    """In the chest's axes. It starts at `middle + start`, and goes on towards `onwards`."""

    middle: Array
    start: Array
    onwards: Array
    lean: float = 0.0
    """How far the trunk leans with the ball, in radians."""
    twist: Array = field(default_factory=lambda: np.zeros(3))
    """The trunk turns left by this many radians when the ball is this way from the middle."""

    def spokes(self, angles: Array) -> Array:
        return np.outer(np.cos(angles), self.start) + np.outer(np.sin(angles), self.onwards)


def _circle(motion: Motion, radius: float, side: str | None, is_level: bool) -> Circle:
    """Return the widest circle that the arms allow, and that passes clear of the body."""
    arm, hold = arm_length(motion, side or SIDES[0]), radius + WRIST_M
    if side is None and is_level:  # above the head, with the trunk circling under it
        wide, middle = 0.7 * arm, UP * (0.65 * arm + 0.65 * hold) + FORWARD * 0.45 * arm
        return Circle(middle, FORWARD * wide, LEFT * wide, 0.33, 0.45 * LEFT)
    if side is None:  # like a wheel that faces the dancer
        wide = arm + 0.2 * hold
        return Circle(FORWARD * (radius + 0.15), -UP * wide, LEFT * wide, 0.15, 0.5 * LEFT)
    out, far = OUTWARDS[side], STRAIGHT * arm + 0.88 * hold
    if is_level:  # above the head
        middle = shoulder_place(motion, side) + far * (0.76 * UP + 0.16 * out)
        return Circle(middle, FORWARD * 0.5 * far, -out * 0.5 * far, 0.05)
    aside = max(radius + 0.08, 0.3 * far)  # like a wheel beside the dancer
    twist = -0.3 * out[0] * FORWARD  # the shoulder goes forwards and back with its arm
    floor = 0.72 * motion.skeleton.height - radius
    wide = min(np.sqrt(far**2 - aside**2), floor)
    return Circle(shoulder_place(motion, side) + out * aside, FORWARD * wide, UP * wide, 0.0, twist)


def turns_that_fit(motion: Motion, prop: Prop, first: int, last: int, body_kg: float) -> int:
    """Return how many turns make an easy swing over a span, and at least one."""
    slower = 1 + heaviness(prop, body_kg)
    return max(int(((last - first) * motion.frame_time / slower - 1.2) / EASY_TURN_S + 1e-6), 1)


def swinging(
    motion: Motion,
    prop: Prop,
    first: int,
    last: int,
    side: str | None,
    is_level: bool,
    turns: int,
    body_kg: float = TYPICAL.mass_kg,
) -> Motion:
    """Swing a gripped ball round, in one side's hand or in both, and take it back.

    A negative number of turns goes the other way round.
    """
    sides = SIDES if side is None else (side,)
    entry = entry_for(motion, prop, first, last, sides, QUICKEST_TURN_S * abs(turns), body_kg)
    grip, within, out = entry.grip, entry.within, entry.eased(0, 1)
    radius = prop.radius_m
    gone = np.cumsum(entry.eased(0.5, 1))
    angles = 2 * np.pi * turns * gone / gone[-1]

    circle = _circle(motion, radius, side, is_level)
    spokes = circle.spokes(angles)
    places = round_the_chest(grip.places, circle.middle + spokes, out)
    lean = cross(UP, unit(spokes)) * circle.lean + np.outer(unit(spokes) @ circle.twist, UP)
    lean = grip.axes.turned(lean * out[:, None])
    centres = cleared(motion, grip.axes.to_stage(places), radius, within * (1 - out * is_level))
    centres += drawn_in(motion, prop, centres, body_kg) * out[:, None]

    if side is None:
        hands = _both_hands(entry, places, is_level)
    else:
        hands = _one_hand(entry, side, places, centres)
    ball = PropTrack(
        prop,
        np.where(within[:, None] > 0, centres, grip.ball.centres),
        grip.ball.rotations,
        hands.holders,
    )
    watch = 0.6 * out if side is None else None
    body = served(hands.motion, ball, hands.palms, within, body_kg, watch, lean=lean)
    # The ball turns with the hands that hold it.
    turns_of_hands = np.mean([turns_between(body.attitude(f"{s}-hand")) for s in sides], axis=0)
    return with_prop(body, replace(ball, rotations=turned(ball.rotations, turns_of_hands, out)))


def _one_hand(entry: Entry, side: str, places: Array, centres: Array) -> Hands:
    """Put the ball at the end of one arm.

    The arm swings from its place in a T-pose with no twist, so a full circle leaves none in it.
    """
    along = unit(places - shoulder_place(entry.motion, side))
    elbow = quat.rotate(quat.between(OUTWARDS[side], along), unit(-UP - FORWARD / 2))
    hands = in_one_hand(entry, side, centres, elbow * np.sin(TILT) - along * np.cos(TILT))
    elbow = entry.grip.axes.turned(elbow) * entry.eased(0, 1)[:, None]
    palm = replace(hands.palms[side], elbow=elbow, reach=STRAIGHT)
    return replace(hands, palms=hands.palms | {side: palm})


def _both_hands(entry: Entry, places: Array, is_level: bool) -> Hands:
    """Put a hand on each side of the ball."""
    grip, out, along = entry.grip, entry.eased(0, 1), unit(places)
    room = roominess(grip.ball.prop.radius_m)
    palms = {}
    for side in SIDES:
        way = unit(rejection(OUTWARDS[side], along)) - (0.3 if is_level else 0.8) * room * along
        way = grip.axes.turned(unit(lerp(grip.ways[side], unit(way), out)))
        # Overhead, the elbows stay wide to leave room for the head.
        elbow = grip.axes.turned(unit(OUTWARDS[side] + FORWARD / 2)) * out[:, None] * is_level
        palms[side] = Palm(entry.on[side], way, slip=SLIP * room, reach=0.93, elbow=elbow)
    return Hands(entry.motion, palms, dict(grip.ball.holders))
