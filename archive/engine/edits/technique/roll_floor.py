"""Rolls a ball along the floor, under the hand of a dancer who travels behind or beside it."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.edits.curves import along
from archive.engine.edits.path import OwnPath, find_route, usual_level
from archive.engine.edits.technique.elbows import with_clear_elbow
from archive.engine.edits.technique.hanging import arm_hanging
from archive.engine.edits.technique.holding import heaviness
from archive.engine.edits.technique.knees import with_knees
from archive.engine.edits.technique.on_body import SIGNS, leaning
from archive.engine.edits.technique.palms import Palm, way_of
from archive.engine.edits.technique.roll_timing import Timing, timing_of, worked_on
from archive.engine.edits.technique.rolling import on_floor, turned
from archive.engine.edits.technique.serving import served
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import PropTrack, track_of, with_prop
from archive.engine.kinematics.prop_turns import rolling_turns
from archive.engine.kinematics.signals import blur, ease, ease_softly, lowpass
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import TINY, UNDECIDED, UP, Array, dot, lerp, unit
from archive.engine.physics.typical import TYPICAL
from archive.errors import ArchiveError

LEAD_S, LEAST_S = 1.1, 1.0
LEAST_TRAVEL_M = 0.4
BEHIND_FROM_M = 0.35  # the radius from which a dancer reaches the ball from behind their own feet
BESIDE_AHEAD = 0.42  # of the leg's length
CLEAR_M = 0.08  # from the ball to the joints of the legs
EVEN_HZ = 0.8  # the ball does not follow the dancer's speed from step to step
APART = 0.25  # two palms are this far out from the lines to their shoulders, in radians
SLIP = np.radians(10)
REACH = 0.93  # of an arm's length
BRAKING_S = 0.6
STROKE_M, STROKE = (
    0.9,
    0.22,
)  # a palm goes over the ball and back once in this distance, by this much
BOW, CROUCH = np.radians(85), 0.08  # for a ball of no size; the crouch is of the leg's length
UPRIGHT_FROM_M = 0.9  # the radius for which neither is needed
HEAVY_BOW, HEAVY_CROUCH = np.radians(7), 0.1  # more, for a ball as heavy as the dancer
WIDEST_DRIFT = np.radians(60)  # between where the dancer faces and where they go


@dataclass(frozen=True)
class Station:
    """Where the ball is kept, from the dancer's place on their route."""

    ahead_m: float
    left_m: float
    sides: tuple[str, ...]
    """The hands that drive it."""

    def places(self, route: OwnPath, progress: Array) -> Array:
        points, headings = route.curve.at(progress)
        ahead, left = along(headings), along(headings + np.pi / 2)
        return np.asarray(points + self.ahead_m * ahead + self.left_m * left)


def route_of(motion: Motion) -> OwnPath:
    """Return the route of a dancer who travels forwards, and refuse any other."""
    refusal = ArchiveError(
        "roll-without-travel",
        "To follow the ball along the floor, the dancer must travel forwards throughout, and by at "
        "least {least_m} m. Use a travelling step, or another span.",
        least_m=LEAST_TRAVEL_M,
    )
    if np.ptp(motion.position("pelvis")[:, ::2], axis=0).max() < LEAST_TRAVEL_M:
        raise refusal
    try:
        route = find_route(motion, usual_level(motion))
    except ArchiveError as error:
        raise refusal from error
    drift = np.cos(route.curve.at(route.progress)[1] - motion.facing)
    goes_forwards = blur(drift, motion.frame_time, 0.3).min() > np.cos(WIDEST_DRIFT)
    if route.out_and_back or not goes_forwards or np.ptp(route.progress) < LEAST_TRAVEL_M:
        raise refusal
    return replace(route, progress=lowpass(route.progress, motion.frame_time, EVEN_HZ))


def station_for(motion: Motion, route: OwnPath, radius: float, side: str, leave: bool) -> Station:
    """Keep a large ball before the feet, and beside them one that is small or is to be left."""
    points, headings = route.curve.at(route.progress)
    parts = ("knee", "foot", "toe", "toe-tip")
    roles = [
        f"{s}-{part}" for s in SIDES for part in parts if f"{s}-{part}" in motion.skeleton.roles
    ]
    legs = np.stack([motion.position(role) for role in roles]) - points
    if radius > BEHIND_FROM_M - UNDECIDED and not leave:
        height = legs[..., 1] - find_contacts(motion).floor.under(points) - radius
        bulge = np.sqrt(np.maximum((radius + CLEAR_M) ** 2 - height**2, 0))
        return Station(float((dot(legs, along(headings)) + bulge).max()), 0.0, SIDES)
    widest = float((SIGNS[side] * dot(legs, along(headings + np.pi / 2))).max())
    ahead = BESIDE_AHEAD * motion.skeleton.leg_length
    return Station(ahead, SIGNS[side] * (widest + CLEAR_M + radius), (side,))


def rolling_share(motion: Motion, last: int, leave: bool) -> Array:
    """Return the ball's speed as a share of the dancer's, (frames - 1,)."""
    left_s = (last - np.arange(len(motion) - 1) - 0.5) * motion.frame_time
    return ease(left_s / BRAKING_S) if leave else np.ones(len(motion) - 1)


def rolled_along_floor(
    motion: Motion,
    prop: Prop,
    span: slice,
    side: str = "right",
    leave: bool = False,
    body_kg: float = TYPICAL.mass_kg,
    room: slice | None = None,
) -> tuple[Motion, Timing]:
    """Roll a ball that is in hand over a span, wherever the dancer goes.

    It is put down just before the span, and picked up just after, as far as `room` lets it be.
    With `leave` it lies where it stops for the rest of the motion, and the arms hang.
    """
    timing = timing_of(motion, prop, span, LEAD_S, LEAST_S, room)
    part = motion[timing.changed]
    route = route_of(part)
    station = station_for(part, route, prop.radius_m, side, leave)
    return followed(motion, prop, timing, route, station, leave, body_kg), timing


def followed(
    motion: Motion,
    prop: Prop,
    timing: Timing,
    route: OwnPath,
    station: Station,
    leave: bool,
    body_kg: float,
) -> Motion:
    """Roll a ball at its station on a route, which covers the frames that `timing` changes."""

    def work(part: Motion, own: Timing) -> Motion:
        progress = np.pad(route.progress, (own.leaves, len(part) - 1 - own.returns), "edge")
        return _rolled(part, prop, own, replace(route, progress=progress), station, leave, body_kg)

    made = worked_on(motion, prop, timing, work)
    if not leave:
        return made
    ball, frames = track_of(made, prop), np.arange(len(motion))
    held = track_of(motion, prop).holders
    for side in SIDES:
        if held.get(f"{side}-hand", np.zeros(len(motion)))[timing.last :].any():
            made = arm_hanging(made, side, 1.0 * (frames > timing.returns))
    until = np.minimum(frames, timing.last)
    holders = {role: own * (frames < timing.last) for role, own in ball.holders.items()}
    return with_prop(made, PropTrack(prop, ball.centres[until], ball.rotations[until], holders))


def _rolled(
    motion: Motion,
    prop: Prop,
    timing: Timing,
    route: OwnPath,
    station: Station,
    leave: bool,
    body_kg: float,
) -> Motion:
    held, radius, weight = track_of(motion, prop), prop.radius_m, heaviness(prop, body_kg)
    low, within = timing.away(motion), timing.within(motion)
    since_s = (np.arange(len(motion)) - timing.last) * motion.frame_time
    is_left = leave & (since_s >= 0)
    lead, down = (
        np.where(is_left, 1, own) for own in (timing.lead(motion), timing.rolling(motion))
    )
    steps = np.diff(route.progress) * rolling_share(motion, timing.last, leave)
    progress = route.progress[0] + np.append(0, np.cumsum(steps))
    rolling = on_floor(find_contacts(motion).floor, station.places(route, progress), radius)
    # It goes out from the legs sooner than it goes down.
    centres = lerp(held.centres, rolling, ease(lead / 0.85))
    centres[:, 1] = lerp(held.centres, rolling, ease_softly(lead))[:, 1]

    size = max(1 - radius / UPRIGHT_FROM_M, 0)
    strokes = np.sin(2 * np.pi * (progress - progress[0]) / STROKE_M)
    # A heavy ball is heaved on by the back, with each stroke.
    bow = (BOW * size + HEAVY_BOW * weight * (1 + strokes * down)) * low
    crouch = (CROUCH * size + HEAVY_CROUCH * weight) * motion.skeleton.leg_length * low
    bowed = leaning(motion, bow, np.zeros(len(motion)), crouch, within)
    ways = _driving(bowed, centres, route.curve.at(progress)[1], station, strokes, weight)

    handed = ease((lead - 0.25) / 0.15)  # to the hands that drive it
    body, palms, grips = motion, {}, {}
    for side in SIDES:
        share = held.holders.get(f"{side}-hand", np.zeros(len(motion)))
        is_holding = share[timing.first] > 0.01
        way = way_of(motion, side, held.centres)
        if side in station.sides:
            on = within if is_holding else ease(lead / 0.35)
            on = on * (1 - leave * ease_softly(since_s / (LEAD_S / 2)))
            way = unit(lerp(way, ways[side], ease((lead - 0.3) / 0.6)))
            grips[side] = share + handed * (1 - share)
        else:
            on = within * is_holding * (1 - ease((lead - 0.3) / 0.4))
            grips[side] = share * (1 - handed)
        if is_holding:
            body = arm_hanging(body, side, ease((lead - 0.2) / 0.35), bow)
        palms[side] = Palm(on, way, slip=SLIP, reach=REACH)
    borne = (1 - down) / np.maximum(grips["left"] + grips["right"], TINY)
    holders = {f"{side}-hand": own * borne for side, own in grips.items()}
    rotations = turned(held.rotations, rolling_turns(centres, radius), down)
    ball = PropTrack(prop, centres, rotations, holders)

    lean = along(motion.facing + np.pi / 2) * bow[:, None]
    body = with_knees(served(body, ball, palms, within, body_kg, 0.3 * low, crouch, lean), low)
    for side in SIDES:
        body = with_clear_elbow(body, side, centres, radius, low)
    return with_prop(body, ball)


def _driving(
    body: Motion, centres: Array, headings: Array, station: Station, strokes: Array, weight: float
) -> dict[str, Array]:
    """Return the direction (frames, 3) from the ball's centre to each palm that drives it."""
    ahead, left = along(headings), along(headings + np.pi / 2)
    backs = {side: unit(body.position(f"{side}-shoulder") - centres) for side in station.sides}
    if len(backs) == 1:  # the palm is ahead of the line to its shoulder, with its fingers forwards
        onwards = (2 + strokes)[:, None] * STROKE * ahead
        return {side: unit(back + onwards) for side, back in backs.items()}
    # Two hands take turns at a light ball, and push a heavy one together.
    ways = {}
    for side, in_step in zip(SIDES, (1, 2 * weight - 1), strict=True):
        rise = 0.15 + in_step * STROKE * strokes / 2
        ways[side] = unit(backs[side] + SIGNS[side] * APART * left + np.outer(rise, UP))
    return ways
