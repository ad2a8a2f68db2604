"""Throws and catches: each by itself, for two dancers, and both together as a toss."""

from dataclasses import replace

import numpy as np

from archive.engine.edits.technique.flight import Flight, flight_between
from archive.engine.edits.technique.holding import Grip, grip_at, spun, with_shares
from archive.engine.edits.technique.palms import Palm
from archive.engine.edits.technique.serving import served
from archive.engine.edits.technique.strokes import (
    Stroke,
    no_time_to_catch,
    stroke,
    throwing_points,
)
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import gravity_of
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, with_prop
from archive.engine.kinematics.signals import ease_softly
from archive.engine.kinematics.timeline import mix
from archive.engine.kinematics.vectors import FLAT, LEFT, UNDECIDED, UP, Array, Mask, lerp, unit
from archive.engine.physics.typical import TYPICAL

SHORTEST_CATCH_S = 0.5
RETURN_S = 0.6  # from the end of the follow-through until the arms are back in the dance


def throwing_point(
    motion: Motion, prop: Prop, frame: int, body_kg: float = TYPICAL.mass_kg
) -> Array:
    """Return where a dancer who grips a ball at this frame would let go of it, or meet it."""
    return np.array(throwing_points(motion, grip_at(motion, prop, frame, frame), body_kg)[frame])


def thrown(
    motion: Motion,
    prop: Prop,
    flight: Flight,
    body_kg: float = TYPICAL.mass_kg,
    empty_handed: Motion | None = None,
) -> Motion:
    """Wind up, and let a gripped ball go on a flight. From its arrival on, it is absent.

    The arms follow through, and then go back to those of `empty_handed`, or of the motion.
    """
    grip = grip_at(motion, prop, flight.release, flight.release)
    throw = stroke(motion, grip, flight, False, body_kg)
    ball = _flying(grip, flight, throw.since > 0, throw.within, throw.centres, throw.spinning)
    is_gone = np.arange(len(motion)) >= flight.arrival
    ball = replace(ball, centres=np.where(is_gone[:, None], np.nan, ball.centres))
    return _half_served(motion, empty_handed, ball, throw, flight, body_kg)


def caught(
    motion: Motion,
    prop: Prop,
    flight: Flight,
    rotation: Array,
    body_kg: float = TYPICAL.mass_kg,
    empty_handed: Motion | None = None,
) -> Motion:
    """Meet a ball, give with it, and go on in the grip that the motion has from its arrival on.

    Until then it is absent, and the arms come from those of `empty_handed`, or of the motion.
    `rotation` (4,) is the ball's at the release.
    """
    grip = grip_at(motion, prop, flight.arrival, flight.arrival)
    catch = stroke(motion, grip, flight, True, body_kg)
    ball = _flying(grip, flight, catch.since > 0, catch.within, catch.centres, catch.spinning)
    arriving = quat.multiply(quat.from_vector(flight.spin * flight.duration), rotation)
    offset = quat.multiply(quat.inverse(ball.rotations[flight.arrival]), arriving)
    ball = replace(ball, rotations=quat.multiply(ball.rotations, offset))
    body = _half_served(motion, empty_handed, ball, catch, flight, body_kg)
    is_away = np.arange(len(motion)) < flight.arrival
    return with_prop(body, replace(ball, centres=np.where(is_away[:, None], np.nan, ball.centres)))


def _half_served(
    motion: Motion,
    empty_handed: Motion | None,
    ball: PropTrack,
    half: Stroke,
    flight: Flight,
    body_kg: float,
) -> Motion:
    if empty_handed is not None:  # the arms change over while the hands are on the ball
        rotations = mix(motion, empty_handed, ease_softly(0.5 + half.since / half.follow_s / 2))
        motion = replace(motion, rotations=rotations.rotations)
    on = ease_softly(1 - (half.since - half.follow_s) / RETURN_S)
    watch = half.watch * ease_softly(1 - (half.since - flight.duration + 0.2) / RETURN_S)
    within = half.within * ease_softly(1 - (half.since - flight.duration - RETURN_S) / RETURN_S)
    palms = {side: Palm(on, way, half.centres) for side, way in half.ways.items()}
    return served(motion, ball, palms, within, body_kg, watch, half.crouch)


def toss_flight(
    motion: Motion, prop: Prop, release: int, height: float, turns_a_second: float, body_kg: float
) -> Flight:
    """Return the flight that rises by a height, and comes down where the dancer will be."""
    grip = grip_at(motion, prop, release, release)
    dt, gravity = motion.frame_time, gravity_of(motion)
    points = throwing_points(motion, grip, body_kg)
    rising = np.sqrt(2 * gravity * height)
    since = (np.arange(len(motion)) - release) * dt
    heights = points[release, 1] + rising * since - gravity * since**2 / 2
    is_down = (since > 1.3 * rising / gravity) & (heights < points[:, 1] + UNDECIDED)
    is_down[grip.frames.stop - 1 :] = False
    if not is_down.any():
        raise no_time_to_catch(grip, release * dt + 2 * rising / gravity, SHORTEST_CATCH_S, dt)
    arrival = int(is_down.argmax())
    end = points[arrival] * FLAT + UP * heights[arrival]
    spin = -2 * np.pi * turns_a_second * grip.axes.turned(LEFT)[release]
    return flight_between(motion, release, points[release], arrival, end, spin)


def tossed(motion: Motion, prop: Prop, flight: Flight, body_kg: float = TYPICAL.mass_kg) -> Motion:
    """Throw a gripped ball up on a flight, wait for it, and catch it."""
    grip = grip_at(motion, prop, flight.release, flight.arrival)
    throw, catch = (stroke(motion, grip, flight, half, body_kg) for half in (False, True))
    waiting_s = max(flight.duration - throw.follow_s - catch.follow_s, flight.duration / 3)
    later = ease_softly(0.5 + (throw.since - flight.duration / 2) / waiting_s)
    hands = lerp(throw.centres, catch.centres, later)
    within = throw.within * catch.within
    in_air = (throw.since > 0) & (catch.since > 0)
    ball = _flying(grip, flight, in_air, within, hands, throw.spinning * catch.spinning)
    palms = {
        side: Palm(np.ones(len(motion)), unit(lerp(way, catch.ways[side], later)), hands)
        for side, way in throw.ways.items()
    }
    watch, crouch = throw.watch * catch.watch, throw.crouch + catch.crouch
    return served(motion, ball, palms, within, body_kg, watch, crouch)


def _flying(
    grip: Grip, flight: Flight, in_air: Mask, within: Array, held: Array, spinning: Array
) -> PropTrack:
    """Return the ball: on its flight, else in the hands during a stroke, and else as it was."""
    ball = grip.ball
    centres = np.where(within[:, None] > 0, held, ball.centres)
    centres = np.where(in_air[:, None], flight.centres(np.arange(len(held))), centres)
    rotations = spun(ball.rotations, flight.spin, spinning, flight.frame_time)
    return PropTrack(ball.prop, centres, rotations, with_shares(ball, {}, in_air.astype(float)))
