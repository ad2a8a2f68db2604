"""Chooses how far a limb swivels about the line between its ends, for all frames at once.

It is found by dynamic programming, so that an elbow or a knee never flips from side to side.
"""

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ik import turn_joint
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.vectors import Array, Indices, least

STEP_S, SMOOTH_S = 0.06, 0.07  # a swivel is chosen this often, and smoothed over this time
USUAL_M_S = 0.7  # an elbow or a knee that swivels at this speed costs 1


def key_frames(motion: Motion) -> Indices:
    """Return the frames at which a swivel is chosen."""
    stride = max(motion.frames_in(STEP_S), 1)
    return np.unique(np.append(np.arange(0, len(motion), stride), len(motion) - 1))


def cheapest(motion: Motion, angles: Array, costs: Array, levers: Array) -> Array:
    """Return the swivel (frames,) of least cost, without jumps of a whole turn.

    `costs` is (angles, keys). `levers` (keys,) is how far the joint is from the line.
    """
    keys = key_frames(motion)
    changes = (angles[:, None] - angles + np.pi) % (2 * np.pi) - np.pi
    speeds = levers[1:] / (np.diff(keys) * motion.frame_time * USUAL_M_S)
    total, before = costs[:, 0], []
    for cost, speed in zip(costs.T[1:], speeds, strict=True):
        ways = total + (changes * speed) ** 2
        before.append(least(ways))
        total = cost + ways.min(1)
    path = [int(least(total))]
    for came_from in before[::-1]:
        path.append(int(came_from[path[-1]]))
    chosen = np.interp(np.arange(len(motion)), keys, np.unwrap(angles[path[::-1]]))
    return blur(chosen, motion.frame_time, SMOOTH_S)


def swivelled(motion: Motion, side: str, parts: tuple[str, str, str], turn: Array) -> Motion:
    """Turn a limb by rotations (frames, 4) about the line between its ends. Its end stays."""
    upper, _, end = motion.skeleton.limb(side, parts)
    motion = turn_joint(motion, upper, turn)
    if end in motion.skeleton.end_sites:
        return motion
    return turn_joint(motion, end, quat.inverse(turn))
