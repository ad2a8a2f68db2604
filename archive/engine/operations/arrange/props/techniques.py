"""Dances a part's technique within its counts."""

import math

import numpy as np

from archive.engine.edits.technique.holding import grip_at, heaviness
from archive.engine.edits.technique.roll_arms import rolled_along_arms
from archive.engine.edits.technique.roll_round import rolled_round
from archive.engine.edits.technique.spinning import spinning
from archive.engine.edits.technique.swinging import swinging, turns_that_fit
from archive.engine.edits.technique.throwing import toss_flight, tossed
from archive.engine.kinematics.ground.contacts import GRAVITY
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.operations.options.handling import USUAL_SIDE, TechniqueOptions
from archive.engine.physics.typical import TYPICAL
from archive.errors import ArchiveError

BODY_KG = TYPICAL.mass_kg
USUAL_HEIGHT_M, LOWEST_M, HIGHEST_M = 0.8, 0.2, 1.6
TURNS_A_SECOND = 2.0  # of a spin
LEAST_S = {"roll": 1.7, "along": 3.6, "spin": 2.0, "swing": 1.2}  # out of the grip and back
TURN_S = {"roll": 1.5, "along": 0.0, "spin": 0.0, "swing": 0.8}
EASY = 1.35  # of the least time


def _stroke_s(prop: Prop) -> float:
    """Return how long the wind-up of a toss takes, and its catch."""
    return 0.6 + 0.6 * heaviness(prop, BODY_KG)


def _wind_up_s(prop: Prop, count_s: float | None) -> float:
    """Return the time until a toss leaves the hands, which is on a count."""
    if count_s is None:
        return _stroke_s(prop)
    return count_s * math.ceil(round(_stroke_s(prop) / count_s - 0.1, 3))


def usual_s(options: TechniqueOptions, prop: Prop, count_s: float | None) -> tuple[float, float]:
    """Return the least time that a technique takes, and an easy one."""
    if options.do == "toss":
        flight_s = math.sqrt(8 * (options.height or USUAL_HEIGHT_M) / GRAVITY)
        least_s = _wind_up_s(prop, count_s) + flight_s + _stroke_s(prop)
        return least_s, least_s + 0.4
    kind = "along" if options.along else options.do
    turns = _whole(options.turns or (2 if kind == "swing" else 1))
    least_s = LEAST_S[kind] * (1 + 0.6 * heaviness(prop, BODY_KG)) + TURN_S[kind] * turns
    spin_s = (options.turns or 3) / TURNS_A_SECOND if kind == "spin" else 0
    return least_s, EASY * least_s + spin_s


def _whole(turns: float) -> int:
    return max(round(turns), 1)


def with_technique(
    motion: Motion,
    prop: Prop,
    options: TechniqueOptions,
    first: int,
    last: int,
    count_s: float | None,
) -> Motion:
    """Take a gripped ball through a technique, from one frame to another."""
    if options.do == "toss":
        return _toss(motion, prop, options, first, last, count_s)
    span, turns = slice(first, last + 1), _whole(options.turns or 1)
    if options.along:
        return rolled_along_arms(motion, prop, span, options.side or USUAL_SIDE, room=span)[0]
    if options.do == "roll":
        ring, side = options.round or "waist", options.side or USUAL_SIDE
        return rolled_round(motion, prop, span, ring, side, turns, room=span)[0]
    sides = [*grip_at(motion, prop, first, last).ways]
    side = options.side or (USUAL_SIDE if USUAL_SIDE in sides else sides[0])
    if options.do == "spin":
        spin_s = max((last - first) * motion.frame_time - LEAST_S["spin"] / 2, motion.frame_time)
        rate = options.turns / spin_s if options.turns else TURNS_A_SECOND
        return spinning(motion, prop, first, last, side, rate)
    turns = turns if options.turns else turns_that_fit(motion, prop, first, last, BODY_KG)
    return swinging(motion, prop, first, last, side, False, turns)


def _toss(
    motion: Motion,
    prop: Prop,
    options: TechniqueOptions,
    first: int,
    last: int,
    count_s: float | None,
) -> Motion:
    """With no height, it flies for as long as the counts leave between wind-up and catch."""
    wind_up_s = _wind_up_s(prop, count_s)
    spare_s = (last - first) * motion.frame_time - wind_up_s - _stroke_s(prop)
    fitting_m = GRAVITY * max(spare_s - 0.3, 0) ** 2 / 8
    height = options.height or float(np.clip(fitting_m, LOWEST_M, HIGHEST_M))
    flight_s = math.sqrt(8 * height / GRAVITY)
    if flight_s > spare_s + 0.1:
        raise ArchiveError("no-time-for-catch", "There is no time for the catch.")
    release, rate = first + motion.frames_in(wind_up_s), (options.turns or 0) / flight_s
    return tossed(motion, prop, toss_flight(motion, prop, release, height, rate, BODY_KG))
