"""Swings a ball in circles at arm's length."""

from dataclasses import dataclass, field, replace

import numpy as np

from archive.engine.edits.technique.holding import (
    Grip,
    cleared,
    drawn_in,
    entry_s,
    grip_at,
    heaviness,
    round_the_chest,
    shoulder_place,
    spun,
    with_shares,
)
from archive.engine.edits.technique.one_hand import handed_over
from archive.engine.edits.technique.palms import OUTWARDS, WRIST_M, Palm, arm_length
from archive.engine.edits.technique.serving import eased_span, served
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, with_prop
from archive.engine.kinematics.prop_turns import turns_between
from archive.engine.kinematics.signals import ease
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
    aside = max(radius + 0.06, 0.3 * far)  # like a wheel beside the dancer
    twist = -0.3 * out[0] * FORWARD  # the shoulder goes forwards and back with its arm
    floor = 0.72 * motion.skeleton.height - radius
    wide = min(np.sqrt(far**2 - aside**2), floor)
    return Circle(shoulder_place(motion, side) + out * aside, FORWARD * wide, UP * wide, 0.0, twist)


def turns_that_fit(motion: Motion, prop: Prop, first: int, last: int, body_kg: float) -> int:
    """Return how many turns make an easy swing over a span, and at least one."""
    slower = 1 + heaviness(prop, body_kg)
    return max(int(((last - first) * motion.frame_time / slower - 1.2) / EASY_TURN_S + 1e-6), 1)


def _progress(motion: Motion, first: int, last: int, ramp_s: float) -> Array:
    """Return shares (frames,) that go from 0 to 1, steadily but for a ramp at each end."""
    done = np.cumsum(eased_span(motion, first, last, ramp_s, ramp_s))
    return done / done[-1]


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
    grip = grip_at(motion, prop, first, last)
    heavy, radius, dt = heaviness(prop, body_kg), prop.radius_m, motion.frame_time
    into_s = entry_s(motion, first, last, heavy, QUICKEST_TURN_S * abs(turns))
    out = eased_span(motion, first, last, into_s, into_s)
    within = eased_span(motion, first, last, into_s / 3, into_s / 3)
    late = motion.frames_in(into_s / 2)
    angles = 2 * np.pi * turns * _progress(motion, first + late, last - late, into_s)

    circle = _circle(motion, radius, side, is_level)
    spokes = circle.spokes(angles)
    places = round_the_chest(grip.places, circle.middle + spokes, out)
    lean = cross(UP, unit(spokes)) * circle.lean + np.outer(unit(spokes) @ circle.twist, UP)
    lean = grip.axes.turned(lean * out[:, None])
    centres = cleared(motion, grip.axes.to_stage(places), radius, within * (1 - out))
    centres += drawn_in(motion, prop, centres, body_kg) * out[:, None]

    if side is None:
        palms, shares = _both_palms(motion, grip, places, out, is_level)
    else:
        way, elbow = _one_palm(motion, side, places)
        palms, shares = handed_over(motion, grip, side, centres, way, first, last, into_s)
        palms[side] = replace(
            palms[side], elbow=grip.axes.turned(elbow) * out[:, None], reach=STRAIGHT
        )
    # The ball turns with the hand that holds it.
    ball = PropTrack(
        prop,
        np.where(within[:, None] > 0, centres, grip.ball.centres),
        grip.ball.rotations,
        with_shares(grip.ball, shares, within),
    )
    watch = 0.6 * out if side is None else None
    body = served(motion, ball, palms, within, body_kg, watch, lean=lean)
    hands = [body.attitude(f"{each}-hand") for each in ([side] if side else SIDES)]
    turns_of_hands = np.mean([turns_between(hand) for hand in hands], axis=0)
    spin = np.vstack([np.zeros(3), turns_of_hands]) / dt
    return with_prop(body, replace(ball, rotations=spun(ball.rotations, spin, within, dt)))


def _one_palm(motion: Motion, side: str, places: Array) -> tuple[Array, Array]:
    """Return the ways (frames, 3) from the ball to the palm, and those in which the elbow points.

    The arm swings from its place in a T-pose with no twist, so a full circle leaves none in it.
    """
    along = unit(places - shoulder_place(motion, side))
    elbow = quat.rotate(quat.between(OUTWARDS[side], along), unit(-UP - FORWARD / 2))
    return elbow * np.sin(TILT) - along * np.cos(TILT), elbow


def _both_palms(
    motion: Motion, grip: Grip, places: Array, out: Array, is_level: bool
) -> tuple[dict[str, Palm], dict[str, Array]]:
    """Return the palms, and their shares of the weight, with a hand on each side of the ball."""
    along, palms = unit(places), {}
    joined = np.minimum(2 * out, 1)
    for side in SIDES:
        way = unit(unit(rejection(OUTWARDS[side], along)) - (0.3 if is_level else 0.8) * along)
        if side in grip.ways:
            way = unit(lerp(grip.ways[side], way, out))
        on = np.ones(len(motion)) if side in grip.ways else ease(joined)
        # Overhead, the elbows stay wide to leave room for the head.
        elbow = grip.axes.turned(unit(OUTWARDS[side] + FORWARD / 2)) * out[:, None] * is_level
        palms[side] = Palm(on, grip.axes.turned(way), reach=0.93, elbow=elbow)
    whole = sum(palm.on**4 for palm in palms.values())
    return palms, {side: palm.on**4 / whole for side, palm in palms.items()}
