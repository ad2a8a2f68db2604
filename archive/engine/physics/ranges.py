"""How far joints are bent from the T-pose."""

from itertools import product

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.t_pose import bend_axis, hinge_in_t_pose
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES
from archive.engine.kinematics.vectors import Array, Indices, cross, dot, unit

Limb = tuple[str, str, str]


def hinge_of(motion: Motion, side: str, parts: Limb) -> Array:
    """Return the world axis (frames, 3) about which a knee or an elbow bends the natural way."""
    upper = motion.skeleton[f"{side}-{parts[0]}"]
    resting = quat.rotate(quat.inverse(motion.skeleton.t_pose[upper]), hinge_in_t_pose(side, parts))
    seen = bend_axis(motion, side, parts)
    # The motion knows the axis best, unless it has a knee backwards. Arms twist too much to tell.
    if parts != ARM and dot(seen, resting) <= 0:
        seen = np.zeros(3)
    own = unit(seen + 0.05 * resting)
    return quat.rotate(motion.world.rotations[:, upper], own)


def limb_bend(motion: Motion, side: str, parts: Limb) -> Array:
    """Return a knee's or an elbow's bend (frames,), which is negative where it is backwards."""
    a, b, c = (motion.position(f"{side}-{part}") for part in parts)
    angle = np.arctan2(dot(cross(b - a, c - b), hinge_of(motion, side, parts)), dot(b - a, c - b))
    return np.asarray((angle + np.pi / 2) % (2 * np.pi) - np.pi / 2)


def turn_from_t_pose(motion: Motion, joints: int | Indices) -> Array:
    """Return the world rotation (frames, ..., 4) by which each joint is bent from its T-pose."""
    skeleton = motion.skeleton
    own, above = (
        quat.multiply(motion.world.rotations[:, j], quat.inverse(skeleton.t_pose[j]))
        for j in (joints, np.array(skeleton.parents)[joints])
    )
    return quat.multiply(own, quat.inverse(above))


def bend(motion: Motion, joint: int) -> Array:
    """Return a knee's or an elbow's bend, or any other joint's whole turn from the T-pose."""
    for side, parts in product(SIDES, (LEG, ARM)):
        if joint == motion.skeleton[f"{side}-{parts[1]}"]:
            return limb_bend(motion, side, parts)
    return quat.angle(turn_from_t_pose(motion, joint))
