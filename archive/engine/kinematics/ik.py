"""Two-bone inverse kinematics for arms and legs. Bone lengths never change."""

from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.t_pose import bend_axis, hinge_in_t_pose
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import TINY, Array, cross, dot, length, rejection, unit

HINGE_PULL = 0.3  # the sine of the bend below which the usual hinge outweighs the present one
SOFT_REACH = 0.01  # the last share of a limb's length is approached, never hit: that would pop
STRAIGHT_GIVE = 0.004  # the share of its length by which a straight limb may miss
HYPEREXTENSION_FADE = 0.3  # radians of added bend over which an overstretched joint comes right


def turn_joint(motion: Motion, joint: int, turn: Array) -> Motion:
    """Turn a joint, and all that it carries, by world rotations (frames, 4)."""
    world = motion.world.rotations[:, joint]
    rotations = motion.rotations.copy()
    rotations[:, joint] = quat.multiply(rotations[:, joint], quat.inverse(world), turn, world)
    return replace(motion, rotations=rotations)


def longest_reach(motion: Motion, side: str, parts: tuple[str, str, str]) -> Array:
    """Return how far a limb reaches with no strain, (frames,).

    That is never less than it reaches now.
    """
    a, b, c = (motion.world.positions[:, j] for j in motion.skeleton.limb(side, parts))
    return np.maximum((length(b - a) + length(c - b)) * (1 - SOFT_REACH), length(c - a))


def reach(
    motion: Motion,
    side: str,
    parts: tuple[str, str, str],
    target: Array,
    rotation: Array | None = None,
) -> Motion:
    """Bring a limb's end to `target` (frames, 3), or as near as it gets, bending as before.

    The hand or foot takes the world `rotation` (frames, 4), or else keeps the one that it has.
    Frames whose target is where the limb already is do not change.
    """
    upper, middle, end = motion.skeleton.limb(side, parts)
    at, turns = motion.world
    first, second = at[:, middle] - at[:, upper], at[:, end] - at[:, middle]
    wanted = target - at[:, upper]

    easy = longest_reach(motion, side, parts)
    slack = np.maximum(length(first) + length(second) - easy, TINY)
    beyond = np.maximum(length(wanted) - easy, 0)
    distance = np.minimum(length(wanted), easy) + slack * np.tanh(beyond / slack)
    # A straight limb's bend grows as the root of its shortening, which would start with a kink.
    now, bent = length(first + second), length(cross(unit(first), unit(second)))
    give = STRAIGHT_GIVE * easy * np.exp(-((bent / HINGE_PULL) ** 2)) + TINY
    distance -= (
        give * np.tanh((distance - now) / give) * np.exp(-np.abs(distance - now) / (8 * give))
    )

    resting = quat.rotate(quat.inverse(motion.skeleton.t_pose[upper]), hinge_in_t_pose(side, parts))
    usual = quat.rotate(turns[:, upper], unit(bend_axis(motion, side, parts) + 0.05 * resting))
    hinge = unit(
        cross(unit(first), unit(second)) + HINGE_PULL * unit(rejection(usual, unit(first)))
    )
    bend = quat.about(hinge, _added_bend(first, second, hinge, distance))
    swing = quat.between(first + quat.rotate(bend, second), wanted)

    rotations = motion.rotations.copy()
    carried = quat.multiply(swing, bend, turns[:, end])
    final = turns[:, end] if rotation is None else rotation
    for joint, before, after in (
        (upper, turns[:, upper], quat.multiply(swing, turns[:, upper])),
        (middle, turns[:, middle], quat.multiply(bend, turns[:, middle])),
        (end, carried, final),
    ):
        if joint not in motion.skeleton.end_sites:
            rotations[:, joint] = quat.multiply(rotations[:, joint], quat.inverse(before), after)
    return replace(motion, rotations=unit(rotations))


def _added_bend(first: Array, second: Array, hinge: Array, distance: Array) -> Array:
    """Return the second bone's turn about the hinge that puts the ends `distance` apart."""
    a, b = rejection(first, hinge), rejection(second, hinge)
    now = np.arctan2(dot(cross(a, b), hinge), dot(a, b))
    along = dot(first + second, hinge)
    cosine = (distance**2 - along**2 - dot(a, a) - dot(b, b)) / (2 * length(a) * length(b) + TINY)
    then = np.arccos(np.clip(cosine, -1, 1))
    # A joint captured slightly overstretched (now < 0) must bend the natural way, but not jump.
    fade = np.exp(-(((then - np.abs(now)) / HYPEREXTENSION_FADE) ** 2))
    return np.asarray(then - now - (np.abs(now) - now) * fade)
