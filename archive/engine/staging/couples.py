"""Sets an ensemble down among its dancers' marks, and takes it along with them."""

from collections.abc import Sequence

import numpy as np

from archive.engine.edits import curves
from archive.engine.edits.ground import shared_floor
from archive.engine.edits.path import carried_along, find_route, lay_on, middle_of, usual_level
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import ease, interpolate
from archive.engine.kinematics.vectors import FLAT, UP, Array, length

TRAVELLING_M_S = 0.3  # an ensemble that gains ground this fast has a travelling step
CARRIED_M_S = 0.35  # what steps on the spot can add to their travel, and still look themselves
STRIDE_CHANGE = 0.35
ON_THE_SPOT_M = 0.3
WAYPOINTS = 9


class WayMisfitError(Exception):
    """The way is too long or too short for an ensemble's steps."""

    def __init__(self, times: float) -> None:
        self.times = times
        """The factor by which the time would have to change."""


def _as_complex(points: Array) -> Array:
    """Return places (..., 2) about their middle, as z + ix, so that angles turn to the left."""
    centred = points - points.mean(-2, keepdims=True)
    return np.asarray(centred[..., 1] + 1j * centred[..., 0])


def turn_onto(places: Array, marks: Array) -> Array:
    """Return the turn that lays places (dancers, 2) best on marks (..., dancers, 2)."""
    return np.asarray(np.angle((_as_complex(marks) * _as_complex(places).conj()).sum(-1)))


def first_places(cast: Sequence[Motion]) -> Array:
    return np.array([motion.position("pelvis")[0, ::2] for motion in cast])


def on_routes(cast: Sequence[Motion], routes: Array) -> list[Motion]:
    """Lay an ensemble on its dancers' routes (dancers, samples, 2), over a floor at height zero.

    It starts round the middle of their marks, with each dancer on the side of their own. A step on
    the spot stays round that middle as it moves. A travelling step follows the middle's way, or
    goes where it leads if the marks stay.
    """
    middles = np.insert(routes.mean(0), 1, 0, axis=1)
    start = middle_of(cast).position("pelvis")[0] * FLAT
    turn = quat.yaw(turn_onto(first_places(cast), routes[:, 0]))
    shift = middles[0] - quat.rotate(turn, start) - UP * shared_floor(cast).under(start)
    cast = [motion.moved(turn, shift) for motion in cast]
    middle = middle_of(cast)
    gained = (middle.position("pelvis")[-1] - middle.position("pelvis")[0]) * FLAT
    way_m = float(length(np.diff(middles, axis=0)).sum())
    if length(gained) <= max(TRAVELLING_M_S * middle.duration, ON_THE_SPOT_M):
        return _carried(cast, routes, middles, gained)
    return cast if way_m < ON_THE_SPOT_M else _along(cast, middles)


def _carried(cast: Sequence[Motion], routes: Array, middles: Array, drift: Array) -> list[Motion]:
    """Carry a step on the spot along a way, and take its own drift out."""
    shares = np.linspace(0, 1, len(cast[0]))
    samples = (shares + ease(shares)) / 2 * (len(middles) - 1)
    turns = np.unwrap(turn_onto(routes[:, 0], routes.swapaxes(0, 1)))
    longest_m = float(length(np.diff(routes, axis=1)).sum(1).max())
    if longest_m > CARRIED_M_S * cast[0].duration:
        raise WayMisfitError(longest_m / CARRIED_M_S / cast[0].duration)
    if max(longest_m, float(length(drift))) < 1e-3:
        return [*cast]
    turned = quat.yaw(interpolate(turns, samples))
    own = middles[0] + shares[:, None] * drift
    shifts = interpolate(middles, samples) - quat.rotate(turned, own)
    return [carried_along(motion, turned, shifts).motion for motion in cast]


def _along(cast: Sequence[Motion], middles: Array) -> list[Motion]:
    middle = middle_of(cast)
    route = find_route(middle, usual_level(middle))
    curve = curves.through(interpolate(middles, np.linspace(0, len(middles) - 1, WAYPOINTS)))
    if abs(curve.length / route.curve.length - 1) > STRIDE_CHANGE:
        raise WayMisfitError(curve.length / route.curve.length)
    return [lay_on(motion, route, curve).motion for motion in cast]
