"""Turns the head to watch a ball."""

import numpy as np

from archive.engine.edits.technique.palms import chest_of
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ik import turn_joint
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.vectors import LEFT, Array, length

MOST_ASIDE, MOST_UP = np.radians(55), np.radians(45)  # from the chest; the eyes do the rest
HEAD_S = 0.09  # the head is slower than the eyes


def watching(motion: Motion, points: Array, share: Array) -> Motion:
    """Turn the neck and head towards points (frames, 3), by a share for each frame."""
    roles = [role for role in ("neck", "head") if role in motion.skeleton.roles]
    joints = [motion.skeleton[role] for role in roles]
    joints = [joint for joint in joints if joint not in motion.skeleton.end_sites]
    if not joints or not share.any():
        return motion
    chest = chest_of(motion)
    seen = quat.rotate(quat.inverse(chest), points - motion.position(roles[-1]))
    x, y, z = (seen / length(seen)[:, None]).T
    # What is overhead or behind has no clear side, so the head comes back to the middle.
    aside = MOST_ASIDE * np.tanh(np.arctan2(x, np.hypot(z, 0.4)) / MOST_ASIDE)
    up = MOST_UP * np.tanh(np.arcsin(np.clip(y, -1, 1)) / MOST_UP)
    aside, up = (blur(angle, motion.frame_time, HEAD_S) for angle in (aside, up))
    wanted = quat.multiply(chest, quat.yaw(aside), quat.about(-LEFT, up))
    turn = quat.multiply(wanted, quat.inverse(motion.attitude(roles[-1])))
    for joint in joints:
        # A neck that also carries the arms would take them off the ball, so pose those afterwards.
        motion = turn_joint(motion, joint, quat.scaled(turn, share / len(joints)))
    return motion
