"""Rolls a ball along a drawn path on the floor, and lays the dancer's steps where they follow."""

import math
from dataclasses import dataclass

import numpy as np

from archive.engine.edits.curves import Curve, along
from archive.engine.edits.path import OwnPath, carried_along, filled, usual_level
from archive.engine.edits.technique.roll_floor import (
    BRAKING_S,
    LEAD_S,
    LEAST_S,
    Station,
    followed,
    rolling_share,
    route_of,
    station_for,
)
from archive.engine.edits.technique.roll_timing import Timing, timing_of
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.footing import Footing
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.timeline import Stretch
from archive.engine.kinematics.vectors import UNDECIDED, UP, dot, least, length
from archive.engine.physics.typical import TYPICAL
from archive.errors import ArchiveError

STRIDE_CHANGE = 0.2
TIGHTEST_M = 0.3  # the radius of the dancer's own way
SPARE_S = 0.5  # of a step that is repeated, after the dancer has stood up


@dataclass(frozen=True)
class RolledPath:
    motion: Motion
    timing: Timing
    footing: Footing
    """How well the steps fitted their new way."""
    stride: float
    """As a share of what it was."""
    time_map: list[Stretch] | None
    """Only if the step was repeated."""


def rolled_on_path(
    motion: Motion,
    prop: Prop,
    path: Curve,
    first: int,
    last: int | None,
    side: str,
    leave: bool,
    body_kg: float = TYPICAL.mass_kg,
) -> RolledPath:
    """Put a ball down at a path's start at frame `first`, and roll it to the end.

    With a `last` frame the stride changes to fit. With none it takes as long as it takes, and a
    step that ends too soon is repeated. The dance before and after is moved as a whole.
    """
    lead, time_map = motion.frames_in(LEAD_S), None
    first = max(first, lead)
    leaves = min(first, len(motion) - 1) - lead if len(motion) > lead else 0
    known = motion[leaves : None if last is None else last + lead + 1]
    route = route_of(known)
    station = station_for(known, route, prop.radius_m, side, leave)
    way = _following(path, station)
    if last is None:
        speed = np.ptp(route.progress) / known.duration
        needed = way.length + speed * (2 * LEAD_S + BRAKING_S + SPARE_S)
        if np.ptp(route.progress) < needed - speed * SPARE_S:
            before = route_of(motion).progress
            metres = float(before[leaves] + needed)
            (motion,), _, time_map = filled([motion], usual_level(motion), metres)
            route = route_of(motion[leaves:])
        gone = route.progress - route.progress[lead]
        last = (
            leaves + int(least(np.abs(gone - way.length))) + leave * motion.frames_in(BRAKING_S / 2)
        )
        if (last - first) * motion.frame_time < LEAST_S - UNDECIDED:
            raise ArchiveError(
                "roll-path-short",
                "The path is too short to roll along at this step's speed. Make it at least "
                "{least_m:.1f} m long.",
                least_m=math.ceil(speed * LEAST_S * 11) / 10,
            )
    timing = timing_of(motion, prop, slice(first, last + 1), LEAD_S, LEAST_S, None)
    route = route_of(motion[timing.changed])
    laid, stride = _on_way(motion, timing, route, way, leave)
    footing = _moved(motion, timing, route, laid)
    made = followed(footing.motion, prop, timing, laid, station, leave, body_kg)
    return RolledPath(made, timing, footing, stride, time_map)


def _following(path: Curve, station: Station) -> Curve:
    """Return the way of a dancer who keeps the ball at its station, as a cart follows its pole."""
    headings = [float(path.headings[0])]
    for step in np.diff(path.points, axis=0):
        sideways = dot(step, along(np.array(headings[-1] + np.pi / 2)))
        headings.append(headings[-1] + float(sideways) / station.ahead_m)
    ahead, left = along(np.array(headings)), along(np.array(headings) + np.pi / 2)
    points = path.points - station.ahead_m * ahead - station.left_m * left
    steps = np.diff(points, axis=0)
    if (dot(steps, ahead[1:]) < TIGHTEST_M * np.abs(np.diff(headings))).any():
        raise ArchiveError(
            "roll-path-tight",
            "The path turns too sharply for the dancer to follow the ball. Draw it rounder, or try "
            "the other `side`.",
        )
    travelled = np.append(0, np.cumsum(length(steps)))
    even = np.linspace(0, travelled[-1], len(points))
    evened = np.stack([np.interp(even, travelled, column) for column in points.T], 1)
    return Curve(evened, np.interp(even, travelled, headings), float(travelled[-1]))


def _on_way(
    motion: Motion, timing: Timing, route: OwnPath, way: Curve, leave: bool
) -> tuple[OwnPath, float]:
    """Return the dancer's progress on the new way, and the share by which the stride is scaled."""
    part, own = motion[timing.changed], timing.shifted(-timing.leaves)
    steps = np.diff(route.progress)
    rolled = (steps * rolling_share(part, own.last, leave))[own.first : own.last].sum()
    stride = way.length / max(float(rolled), 1e-3)
    if abs(stride - 1) > STRIDE_CHANGE:
        raise ArchiveError(
            "roll-changes-stride",
            "To follow the ball the dancer must go {path_m:.2f} m, and in this span they go "
            "{travel_m:.2f} m. Leave `to` out, and the roll takes as long as its path.",
            path_m=way.length,
            travel_m=rolled,
        )
    progress = np.append(0, np.cumsum(steps * (1 + (stride - 1) * own.away(part)[1:])))
    return OwnPath(way, progress - progress[own.first], out_and_back=False), stride


def _moved(motion: Motion, timing: Timing, old: OwnPath, new: OwnPath) -> Footing:
    """Move each frame from its place on one route to that on the other."""
    old_points, old_headings = old.curve.at(old.progress)
    new_points, new_headings = new.curve.at(new.progress)
    turns = quat.yaw(new_headings - old_headings)
    shifts = new_points - quat.rotate(turns, old_points)
    nearest = np.clip(np.arange(len(motion)) - timing.leaves, 0, len(turns) - 1)
    # A tilted floor laid along a curve would be no plane, so it is made level on the way.
    ground = find_contacts(motion).floor.under(motion.position("pelvis"))
    return carried_along(motion, turns[nearest], shifts[nearest] + np.outer(ground[0] - ground, UP))
