"""Throws and catches: each by itself, for two dancers, and both together as a toss."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.edits.technique.flight import Flight, flight_between
from archive.engine.edits.technique.giving import give_of
from archive.engine.edits.technique.holding import Grip, cleared, grip_at, with_shares
from archive.engine.edits.technique.palms import SLIP, Palm, roominess
from archive.engine.edits.technique.rolling import turned
from archive.engine.edits.technique.serving import served
from archive.engine.edits.technique.stance import in_stance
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
RECOVER_S = 0.8  # what is left of a catch's give fades out over this time


@dataclass(frozen=True)
class _Plan:
    """What `served` takes."""

    ball: PropTrack
    hands: Array
    """The centres of the ball that the hands hold, or would hold."""
    palms: dict[str, Palm]
    within: Array
    watch: Array
    crouch: Array
    lean: Array | None = None

    def danced(self, motion: Motion, body_kg: float) -> Motion:
        slip = SLIP * roominess(self.ball.prop.radius_m)
        palms = {
            side: replace(palm, centres=self.hands, slip=slip) for side, palm in self.palms.items()
        }
        return served(
            motion, self.ball, palms, self.within, body_kg, self.watch, self.crouch, self.lean
        )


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
    motion = _emptied(motion, empty_handed, throw)
    body = _half(ball, throw, flight).danced(motion, body_kg)
    return _absent(body, ball, np.arange(len(motion)) >= flight.arrival)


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
    motion = _emptied(motion, empty_handed, catch)
    plan = _with_give(motion, _half(ball, catch, flight), catch, flight, body_kg)
    body = plan.danced(motion, body_kg)
    return _absent(body, plan.ball, np.arange(len(motion)) < flight.arrival)


def _absent(motion: Motion, ball: PropTrack, is_away: Mask) -> Motion:
    centres = np.where(is_away[:, None], np.nan, ball.centres)
    return with_prop(motion, replace(ball, centres=centres))


def _emptied(motion: Motion, empty_handed: Motion | None, half: Stroke) -> Motion:
    """Change over to the empty-handed arms, while the stroke hides it."""
    if empty_handed is None:
        return motion
    share = ease_softly(0.5 + half.since / half.follow_s / 2)
    return replace(motion, rotations=mix(motion, empty_handed, share).rotations)


def _half(ball: PropTrack, half: Stroke, flight: Flight) -> _Plan:
    """Plan a throw or a catch alone. The head follows the whole flight."""
    on = ease_softly(1 - (half.since - half.follow_s) / RETURN_S)
    beyond = (half.since - max(flight.duration, half.follow_s)) / RETURN_S
    palms = {side: Palm(on, way) for side, way in half.ways.items()}
    within = half.within * ease_softly(2 - beyond)
    return _Plan(
        ball, half.centres, palms, within, half.watch * ease_softly(1 - beyond), half.crouch
    )


def _with_give(motion: Motion, plan: _Plan, catch: Stroke, flight: Flight, body_kg: float) -> _Plan:
    """Add what the ball's momentum does to the catcher. It is over when the stroke is."""
    after_s, radius = -catch.since, plan.ball.prop.radius_m
    lasts_s = after_s[plan.within > 0].max()
    fade_s = min(RECOVER_S, lasts_s - catch.drive_s)
    share = ease_softly((lasts_s - after_s) / fade_s) * (after_s >= 0)
    planned = plan.danced(motion, body_kg)
    give = give_of(planned, plan.ball, flight, catch.drive_s, share, body_kg)
    sunk = in_stance(planned, np.hstack([give.hips * UP, give.lean]))
    may_yield = share * ease_softly(after_s / catch.drive_s)
    moved = cleared(sunk, plan.hands + give.ball, radius, may_yield) - plan.hands
    ball = replace(plan.ball, centres=plan.ball.centres + moved)
    crouch = plan.crouch - give.hips[:, 1]
    return replace(plan, ball=ball, hands=plan.hands + moved, crouch=crouch, lean=give.lean)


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
        side: Palm(np.ones(len(motion)), unit(lerp(way, catch.ways[side], later)))
        for side, way in throw.ways.items()
    }
    plan = _Plan(ball, hands, palms, within, throw.watch * catch.watch, throw.crouch + catch.crouch)
    return _with_give(motion, plan, catch, flight, body_kg).danced(motion, body_kg)


def _flying(
    grip: Grip, flight: Flight, in_air: Mask, within: Array, held: Array, spinning: Array
) -> PropTrack:
    """Return the ball: on its flight, else in the hands during a stroke, and else as it was."""
    ball = grip.ball
    centres = np.where(within[:, None] > 0, held, ball.centres)
    centres = np.where(in_air[:, None], flight.centres(np.arange(len(held))), centres)
    rotations = turned(ball.rotations, flight.spin * flight.frame_time, spinning)
    return PropTrack(ball.prop, centres, rotations, with_shares(ball, {}, in_air.astype(float)))
