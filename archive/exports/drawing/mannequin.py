"""A stick figure for any skeleton: which bones show, and on which side."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.surface import head_centre
from archive.engine.kinematics.skeleton import SIDES, Skeleton
from archive.engine.kinematics.vectors import FORWARD, Array, Indices

# Radii, as shares of the body's height.
HEAD, NOSE = 0.056, 0.011


@dataclass(frozen=True)
class Mannequin:
    bones: Indices
    """(bones, 2): the joint that carries each, and the one that it ends at."""
    styles: NDArray[Any]
    balls: tuple[tuple[int, Array, float], ...]
    """The head and the nose: the joint, the offset in that joint's frame, and the radius."""


@lru_cache(64)
def mannequin_of(skeleton: Skeleton) -> Mannequin:
    parents = np.array(skeleton.parents)
    pelvis = skeleton.roles.get("pelvis", 0)
    drawn = skeleton.carries[pelvis] & (np.arange(len(skeleton)) > pelvis)
    styles = np.full(len(skeleton), "trunk")
    balls = []
    if skeleton.is_body:
        for side in SIDES:
            roots = [skeleton[f"{side}-hip"], skeleton[f"{side}-shoulder"]]
            styles[skeleton.carries[roots].any(0) & ~np.isin(np.arange(len(skeleton)), roots)] = (
                side
            )
        # Beyond the head and the hands, files hold eyes, fingers and helpers of any size.
        for end, tip in [("head", ""), *((f"{s}-hand", f"{s}-fingertip") for s in SIDES)]:
            if end in skeleton.roles:
                kept = skeleton.carries[:, skeleton.roles.get(tip, skeleton[end])]
                drawn &= kept | ~skeleton.carries[skeleton[end]]
        drawn &= skeleton.trunk_and_limbs
        joint, centre = head_centre(skeleton)
        offset = quat.rotate(
            quat.inverse(skeleton.t_pose[joint]), centre - skeleton.standing[joint]
        )
        ahead = quat.rotate(quat.inverse(skeleton.t_pose[joint]), FORWARD * HEAD * skeleton.height)
        balls += [
            (joint, offset, HEAD * skeleton.height),
            (joint, offset + ahead, NOSE * skeleton.height),
        ]
    bones = np.stack([parents[drawn], np.flatnonzero(drawn)], 1)
    return Mannequin(bones, styles[drawn], tuple(balls))
