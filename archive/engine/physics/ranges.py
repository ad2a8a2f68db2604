"""How far joints are bent from the T-pose."""

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import LEG, SIDES
from archive.engine.kinematics.t_pose import bend_axis
from archive.engine.kinematics.vectors import LEFT, Array, cross, dot, unit


def knee_hinge(motion: Motion, side: str) -> Array:
    """(frames, 3): the world axis about which a knee bends the natural way."""
    hip = motion.skeleton[f"{side}-hip"]
    resting = quat.rotate(quat.inverse(motion.skeleton.t_pose[hip]), LEFT)
    seen = bend_axis(motion, side, LEG)
    # The motion knows the axis best, unless it is the motion that has the knee backwards.
    own = unit(seen * (dot(seen, resting) > 0) + 0.05 * resting)
    return quat.rotate(motion.world.rotations[:, hip], own)


def knee_bend(motion: Motion, side: str) -> Array:
    """(frames,): negative where the knee is bent backwards."""
    hip, knee, ankle = (motion.position(f"{side}-{part}") for part in LEG)
    thigh, shank = knee - hip, ankle - knee
    angle = np.arctan2(dot(cross(thigh, shank), knee_hinge(motion, side)), dot(thigh, shank))
    return np.asarray((angle + np.pi / 2) % (2 * np.pi) - np.pi / 2)


def turn_from_t_pose(motion: Motion, joint: int) -> Array:
    """(frames, 4): the world rotation that takes a joint from its T-pose to where it is."""
    skeleton = motion.skeleton
    own, above = (
        quat.multiply(motion.world.rotations[:, j], quat.inverse(skeleton.t_pose[j]))
        for j in (joint, skeleton.parents[joint])
    )
    return quat.multiply(own, quat.inverse(above))


def bend(motion: Motion, joint: int) -> Array:
    """(frames,): a knee's bend, or any other joint's whole turn from the T-pose."""
    knees = {motion.skeleton[f"{side}-knee"]: side for side in SIDES}
    return (
        knee_bend(motion, knees[joint])
        if joint in knees
        else quat.angle(turn_from_t_pose(motion, joint))
    )
