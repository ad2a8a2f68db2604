"""A rig as the search for its body sees it: a few poses, its names and its skin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hierarchy import radius, reparented, straying, true_parents
from archive.engine.kinematics.body.names import read_names
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import TINY, Array, Indices, length

FRAMES_LOOKED_AT = 48
STILL = 0.002  # of the rig's radius: no more than the rounding of a file
TURNS_RAD = 0.02  # a joint that turns less than this is not animated
WORST_MISFIT = 6.0  # so that no one measure rules out a body that all the others speak for


def misfit(value: ArrayLike, usual: float, spread: float) -> Array:
    """Return the cost of a measure: about minus the log of how likely it is, with long tails."""
    away = (np.asarray(value) - usual) / spread
    return np.asarray(np.minimum(2 * np.log1p(away**2 / 4), WORST_MISFIT))


def ratio_misfit(a: ArrayLike, b: ArrayLike, usual: float, spread: float) -> Array:
    """Return the `misfit` of the proportion a / b. `spread` is that of its logarithm."""
    return misfit(np.log(np.maximum(a, TINY) / np.maximum(b, TINY)), np.log(usual), spread)


class JointTree:
    """A rig in a few poses.

    Loose joints hang here from what they move with, so the joints' order is not the file's.
    """

    def __init__(self, motion: Motion, skin_weights: Array | None = None) -> None:
        first = int(len(motion) > 3)  # frame 0 may be a calibration pose
        frames = np.unique(np.linspace(first, len(motion) - 1, FRAMES_LOOKED_AT).astype(int))
        moving = {joint: rows[frames] for joint, rows in motion.translations.items()}
        few = replace(motion, rotations=motion.rotations[frames], translations=moving, tracks={})
        self.as_filed = few
        self.moved = true_parents(few)
        self.motion = reparented(few, self.moved)
        self.skeleton = skeleton = self.motion.skeleton
        self.carries = skeleton.carries
        self.names = read_names(skeleton.names)
        at, self.turns = self.motion.world
        self.at = at - np.median(at, axis=1, keepdims=True)
        self.rest = skeleton.pose(quat.identity(1, len(skeleton)), {}).positions
        self.radius = radius(at)
        self.bones = self.apart(np.arange(len(skeleton)), np.maximum(skeleton.parents, 0))
        self.path = self.bones @ self.carries
        """(joints,): how far each joint is from the root, along the bones."""
        self.depth = self.carries.sum(0)
        self.children = np.bincount(skeleton.parents[1:], minlength=len(skeleton))
        local = self.motion.rotations
        self.turning = quat.angle(quat.multiply(quat.inverse(local[:1]), local)).max(0) > TURNS_RAD
        self.is_end = np.isin(np.arange(len(skeleton)), list(skeleton.end_sites))
        self.skinned = None
        """(joints,): whether any skin follows each joint, if the file has a skin."""
        if skin_weights is not None and skin_weights.any():
            weights = dict(zip(motion.skeleton.names, skin_weights, strict=True))
            self.skinned = np.array([weights[name] > 0 for name in skeleton.names])

    def apart(self, a: ArrayLike, b: ArrayLike) -> Array:
        """Return the median distance between joints, over the poses."""
        between = self.at[:, np.asarray(a)] - self.at[:, np.asarray(b)]
        return np.asarray(np.median(length(between), axis=0))

    def seen_from(self, joints: Indices, vectors: Array) -> Array:
        """Turn world vectors (frames, n, 3) each into its joint's own frame."""
        return quat.rotate(quat.inverse(self.turns[:, joints]), vectors)

    def strays(self, joint: int, holder: int) -> float:
        """Return how far a joint moves in another's frame."""
        between = self.at[:, [joint]] - self.at[:, [holder]]
        return float(straying(self.seen_from(np.array([holder]), between))[0])

    def branch(self, joint: int, other: int) -> int:
        """Return the highest joint that carries one joint and not the other."""
        return int(np.argmax(self.carries[:, joint] & ~self.carries[:, other]))

    def fork(self, joints: Sequence[int]) -> int:
        """Return the lowest joint that carries all these joints."""
        return int(np.flatnonzero(self.carries[:, joints].all(1))[-1])

    def fits(self, part: str) -> Array:
        """Score how well each joint's name fits a part, from -1 to 1."""
        return np.array([name.fit(part) for name in self.names])
