"""A plain body for any skeleton: which bones show, on which side, and how thick."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.skeleton import SIDES, Skeleton
from archive.engine.kinematics.surface import head_centre
from archive.engine.kinematics.vectors import FORWARD, Array, Indices

# Radii, as shares of the body's height. Joints with no role take their parent's.
HEAD, NOSE = 0.056, 0.011
THICKNESS = {
    **{"pelvis": 0.056, "spine": 0.053, "chest": 0.06, "neck": 0.026, "head": 0.022},
    **{"hip": 0.046, "knee": 0.031, "foot": 0.021, "toe": 0.017, "toe-tip": 0.012},
    **{"shoulder": 0.029, "elbow": 0.021, "hand": 0.015, "fingertip": 0.011},
}
UNKNOWN_M = 0.02


@dataclass(frozen=True)
class Mannequin:
    bones: Indices
    """(bones, 2): the joint that carries each, and the one that it ends at."""
    radii: Array
    """(bones, 2) in metres."""
    styles: NDArray[Any]
    balls: tuple[tuple[int, Array, float], ...]
    """The head and the nose: the joint, the offset in that joint's frame, and the radius."""


@lru_cache(64)
def mannequin_of(skeleton: Skeleton) -> Mannequin:
    parents, pelvis = np.array(skeleton.parents), skeleton.roles.get("pelvis", 0)
    drawn = skeleton.carries[pelvis] & (np.arange(len(skeleton)) > pelvis)
    styles, radii = np.full(len(skeleton), "trunk"), np.full(len(skeleton), UNKNOWN_M)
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
        drawn &= skeleton.carries[:, list(skeleton.roles.values())].any(1)
        parts = {
            j: r.removeprefix("left-").removeprefix("right-") for r, j in skeleton.roles.items()
        }
        for joint in range(len(skeleton)):
            own = THICKNESS.get(parts.get(joint, ""))
            radii[joint] = own * skeleton.height if own else radii[parents[joint]]
            carried = [skeleton.carries[joint, skeleton[f"{side}-shoulder"]] for side in SIDES]
            if not own and sum(carried) == 1:  # a collarbone
                radii[joint] = 1.2 * THICKNESS["shoulder"] * skeleton.height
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
    return Mannequin(bones, radii[bones], styles[drawn], tuple(balls))
