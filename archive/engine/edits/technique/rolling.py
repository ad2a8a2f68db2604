"""How a ball rolls: without slipping, and on the floor with no hand on it ever more slowly."""

import numpy as np

from archive.engine.kinematics.ground.floor import Floor
from archive.engine.kinematics.prop_turns import rotations_after, turns_between
from archive.engine.kinematics.vectors import FLAT, UP, Array, length, lerp, unit

SLOWING_M_S2 = 0.25  # by rolling friction: a guess for a ball of hoops on boards


def on_floor(floor: Floor, points: Array, radius: float) -> Array:
    """Return the centres (..., 3) of a ball that touches the floor under these points."""
    return np.asarray(points * FLAT + (floor.under(points) + radius)[..., None] * UP)


def turned(rotations: Array, turns: Array, share: Array) -> Array:
    """Return a ball's rotations (frames, 4) when it takes other `turns` (frames - 1, 3).

    One turn (3,) serves for every frame. Where `share` (frames,) is 0 it turns as it did, from
    wherever it has got to.
    """
    if not share.any():
        return rotations
    first = max(int((share > 0).argmax()) - 1, 0)
    steps = lerp(turns_between(rotations), turns, (share[1:] + share[:-1]) / 2)
    return np.concatenate([rotations[:first], rotations_after(rotations[first], steps[first:])])


def free_roll(start: Array, velocity: Array, times: Array, floor: Floor, radius: float) -> Array:
    """Return the centres (times, 3) of a ball that is let go at time 0, and at last lies still."""
    speed = float(length(velocity * FLAT))
    rolled_s = np.clip(times, 0, speed / SLOWING_M_S2)
    metres = speed * rolled_s - SLOWING_M_S2 * rolled_s**2 / 2
    return on_floor(floor, start + np.outer(metres, unit(velocity * FLAT)), radius)


def velocity_to(start: Array, end: Array, seconds: float) -> Array:
    """Return the velocity (3,) with which a free ball rolls from `start` to `end` in this time.

    If even the slowest ball that gets there is sooner, that one's is returned.
    """
    way = (end - start) * FLAT
    metres = float(length(way))
    seconds = min(seconds, np.sqrt(2 * metres / SLOWING_M_S2))
    return np.asarray(unit(way) * (metres / max(seconds, 1e-6) + SLOWING_M_S2 * seconds / 2))
