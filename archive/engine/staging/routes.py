"""Plans the ways of a whole cast from mark to mark, before any body moves.

A route is (SAMPLES, 3): x, z and facing at even shares of a dancer's time.
"""

import numpy as np
from scipy.interpolate import CubicSpline

from archive.engine.kinematics.signals import ease
from archive.engine.kinematics.vectors import Array, wrapped
from archive.engine.staging.formations import bearing, turned

SAMPLES = 41
PHASES = np.linspace(0, 1, SAMPLES)
APART_M = 1.1  # between routes, as bodies sway about them and arms reach out
ON_THE_SPOT_M, SIDEWAYS_M = 0.05, 1.2
GATHER = 0.2  # the share of the time that speed takes to rise, and to fall
HALF_TURN = 0.3  # the share of the time that a half turn takes


def progress(phases: Array) -> Array:
    """From rest to rest, with an even speed between."""
    fine = np.linspace(0, 1, 201)
    speed = ease(fine / GATHER) * ease((1 - fine) / GATHER)
    way = np.append(0, np.cumsum(speed[1:] + speed[:-1]))
    return np.asarray(np.interp(phases, fine, way / way[-1]))


def through(points: Array) -> Array:
    """(SAMPLES, 2): a smooth way through points (count, 2)."""
    points = points[np.append(True, np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-3)]
    if len(points) < 2:
        return np.tile(points[0], (SAMPLES, 1))
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    return np.asarray(CubicSpline(along / along[-1], points, bc_type="natural")(progress(PHASES)))


def wheeling(start: Array, end: Array, centre: Array, angle: float) -> Array:
    """(SAMPLES, 2): round the centre by about this angle, on a spiral if the radius changes."""
    a, b, share = start - centre, end - centre, progress(PHASES)
    if np.hypot(*a) < ON_THE_SPOT_M:
        return through(np.array([start, end]))
    angle += wrapped(bearing(b) - bearing(a) - angle)
    radius = np.hypot(*a) + (np.hypot(*b) - np.hypot(*a)) * share
    return np.asarray(centre + turned(a / np.hypot(*a), angle * share) * radius[:, None])


def with_facing(
    way: Array, first: float, last: float | None, travel: str | None, spin: float = 0
) -> Array:
    """A route along a way (SAMPLES, 2). With no `last` facing, the dancer stays as they arrive.

    A dancer who stays on the spot turns by about `spin`.
    """
    steps = np.gradient(way, axis=0)
    metres = float(np.linalg.norm(np.diff(way, axis=0), axis=1).sum())
    if metres < ON_THE_SPOT_M or travel == "sideways" or (not travel and metres < SIDEWAYS_M):
        spin = spin if metres < ON_THE_SPOT_M else 0
        turn = spin if last is None else spin + wrapped(last - first - spin)
        return np.column_stack([way, first + turn * progress(PHASES)])
    # The way's direction is taken over some steps, so that a detour does not shake the body.
    near = np.exp(-(((PHASES[:, None] - PHASES) / 0.1) ** 2))
    along = np.unwrap(bearing(near @ steps)) + np.pi * (travel == "backwards")
    before, after = wrapped(first - along[0]), 0 if last is None else wrapped(last - along[-1])
    times = [np.clip(HALF_TURN * abs(turn) / np.pi + 0.08, 0.1, 0.45) for turn in (before, after)]
    facing = (
        along + before * (1 - ease(PHASES / times[0])) + after * (1 - ease((1 - PHASES) / times[1]))
    )
    return np.column_stack([way, facing])
