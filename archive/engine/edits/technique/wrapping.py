"""An arm that wraps round a ball which lies against the body, as far as it can."""

import numpy as np

from archive.engine.edits.technique.palms import PALM_M, WRIST_M, slipped
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.skeleton import ARM
from archive.engine.kinematics.vectors import TINY, Array, dot, length, rejection, unit

# A wrap is the angle at the ball's centre from the shoulder to the palm.
LEAST_WRAP, MOST_WRAP = np.radians(35), np.radians(105)  # with less, a palm only pushes it away
LONGEST_REACH = 0.95  # of an arm's length
WRAP_S = 0.06


def _angle(side: Array | float, other: Array | float, opposite: Array | float) -> Array:
    """Return the angle between two sides of a triangle."""
    cosine = (side**2 + other**2 - opposite**2) / (2 * side * other + TINY)
    return np.asarray(np.arccos(np.clip(cosine, -1, 1)))


def widest_wrap(motion: Motion, side: str, centres: Array, radius: float) -> Array:
    """Return how far round the ball a palm gets (frames,), with all of the arm outside it."""
    upper, lower = length(
        np.diff(motion.skeleton.standing[[*motion.skeleton.limb(side, ARM)]], 1, 0)
    )
    hold = radius + WRIST_M
    away = np.maximum(length(motion.position(f"{side}-shoulder") - centres), hold)
    elbow = np.hypot(hold, lower)  # from the centre, where the forearm lies along the surface
    grazing = np.arccos(hold / away) + np.arccos(hold / elbow)
    lying = np.minimum(_angle(away, elbow, upper), grazing) + np.arctan(lower / hold)
    reaching = _angle(away, hold, LONGEST_REACH * (upper + lower))
    is_near = away**2 - hold**2 < (upper + lower) ** 2
    wrap = np.where(is_near, np.minimum(lying, reaching), reaching) + np.arctan(PALM_M / hold)
    return blur(np.minimum(wrap, MOST_WRAP), motion.frame_time, WRAP_S)


def wrapped_way(motion: Motion, side: str, centres: Array, towards: Array, wrap: Array) -> Array:
    """Return the direction (frames, 3) from the centre to a palm that goes round `towards`."""
    back = unit(motion.position(f"{side}-shoulder") - centres)
    onwards = unit(rejection(towards, back))
    return np.asarray(back * np.cos(wrap)[:, None] + onwards * np.sin(wrap)[:, None])


def within_wrap(motion: Motion, side: str, centres: Array, radius: float, way: Array) -> Array:
    """Return the direction (frames, 3) to a palm, brought back as far as its arm needs."""
    back = unit(motion.position(f"{side}-shoulder") - centres)
    beyond = np.arccos(np.clip(dot(way, back), -1, 1)) - widest_wrap(motion, side, centres, radius)
    return slipped(way, back, blur(np.maximum(beyond, 0), motion.frame_time, WRAP_S))
