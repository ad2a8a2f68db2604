"""The trunk and neck, with sockets for the limbs. Lengths are for the reference height."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.ground.surface import REFERENCE_HEIGHT_M
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FORWARD, LEFT, UP, Array, lerp
from archive.exports.figure.cage import Cage, Loop, Weights, oval
from archive.exports.figure.palette import Material
from archive.exports.figure.rig import Rig

AROUND = 12  # from the front, round by the left
MOST_SPINE_BONES = 8
SHORTEST_M = 0.02


class Socket(NamedTuple):
    loop: Loop
    bone: int
    """The one that the limb hangs from."""


def _spine(rig: Rig) -> tuple[list[int], Array]:
    """Return the bones from the hips to the chest, and a height for each.

    At that height, the bone alone moves the skin.
    """
    skeleton = rig.skeleton
    at = rig.at
    seat, chest = (
        int(
            np.flatnonzero(skeleton.carries[:, [skeleton[f"{s}-{part}"] for s in SIDES]].all(1))[-1]
        )
        for part in ("hip", "shoulder")
    )
    low, high = skeleton.midpoint("hip")[1], skeleton.midpoint("shoulder")[1]
    back = [joint for joint in skeleton.chain(chest) if not skeleton.carries[joint, seat]]
    back = [a for a, b in pairwise(back) if at[b, 1] - at[a, 1] > SHORTEST_M] + back[-1:]
    back = back[:: -(1 + len(back) // MOST_SPINE_BONES)][::-1]
    bones = [rig.on(seat, -1)]
    for joint in back:
        bones.append(rig.on(joint, bones[-1]))
    starts = np.maximum.accumulate(np.clip([low, *at[back, 1], high], low, high))
    # Whatever the rig, the hips go with the legs and the upper chest with the arms.
    middles = np.minimum((starts[:-1] + starts[1:]) / 2, low + 0.8 * (high - low))
    middles[0] = low
    return bones, middles + 1e-6 * np.arange(len(bones))


def trunk(cage: Cage, rig: Rig) -> dict[str, Socket]:
    """Add the trunk to the cage, and return its sockets for the neck and the limbs.

    Their keys are `neck`, and each side's `arm` and `leg`, such as `left-arm`.
    """
    skeleton = rig.skeleton
    scale = rig.skeleton.height / REFERENCE_HEIGHT_M
    hips, shoulders = skeleton.midpoint("hip"), skeleton.midpoint("shoulder")
    seat = max((rig.at[skeleton["left-hip"]] - hips)[0] / scale + 0.068, 0.15)
    chest = max((rig.at[skeleton["left-shoulder"]] - shoulders)[0] / scale - 0.022, 0.11)
    waist = 0.8 * min((seat + chest) / 2, 0.165)
    bones, heights = _spine(rig)
    collars = [rig.on(skeleton.parents[skeleton[f"{s}-shoulder"]], bones[-1]) for s in SIDES]

    def ring(up: float, rise: float, wide: float, front: float, back: float, collar: float) -> Loop:
        centre = lerp(hips, shoulders, up) + (UP * rise + FORWARD * (front - back) / 2) * scale
        points = oval(
            centre, FORWARD * (front + back) / 2 * scale, LEFT * wide * scale, AROUND, 0.07
        )
        spine = [float(np.interp(centre[1], heights, row)) for row in np.eye(len(bones))]
        weights: list[Weights] = []
        for aside in np.sin(np.arange(AROUND) * 2 * np.pi / AROUND):
            share = collar * aside**2
            bone = collars[int(aside < 0)]
            own = {b: weight * (1 - share) for b, weight in zip(bones, spine, strict=True)}
            weights.append(own | {bone: own.get(bone, 0) + share})
        return cage.ring(points, weights)

    # The share of the way up, a rise from there, half the width, the front, the back, the collar.
    bottom = last = ring(0, 0, seat, 0.085, 0.112, 0)
    for row, material in (
        ((0.15, 0, seat - 0.014, 0.088, 0.096, 0), Material.TROUSERS),
        ((0.19, 0, seat - 0.012, 0.096, 0.096, 0), Material.TOP),
        ((0.42, 0, waist, 0.094, 0.074, 0), Material.TOP),
        ((0.65, 0, (waist + 2 * min(chest, 0.16)) / 3, 0.114, 0.08, 0), Material.TOP),
        ((1, -0.085, min(chest - 0.002, 0.172), 0.118, 0.082, 0.25), Material.TOP),
    ):
        last = cage.bridge(last, ring(*row), material)
    armpit = last
    middle = ring(1, -0.015, chest + 0.01, 0.094, 0.078, 0.8)
    top = ring(1, 0.036, chest - 0.022, 0.056, 0.06, 0.9)
    holes = [None if k in (2, 3, 8, 9) else Material.TOP for k in range(AROUND)]
    cage.bridge(cage.bridge(armpit, middle, holes), top, holes)
    neckline = ring(1, 0.07, 0.066, 0.056, 0.054, 0.15)
    for index, ahead in zip(neckline, np.cos(np.arange(AROUND) * 2 * np.pi / AROUND), strict=True):
        cage.points[index] = cage.points[index] - UP * 0.016 * scale * max(ahead, 0)
    sockets = {"neck": Socket(cage.bridge(top, neckline, Material.TOP), bones[-1])}
    crotch = cage.ring(np.array([hips - UP * 0.07 * scale]), {bones[0]: 1})
    for side, k, collar in zip(SIDES, (3, 9), collars, strict=True):
        arm = [*armpit[k - 1 : k + 2], middle[k + 1], *top[k + 1 : k - 2 : -1], middle[k - 1]]
        sockets[f"{side}-arm"] = Socket(arm, collar)
        sockets[f"{side}-leg"] = Socket([*(bottom * 2)[k - 3 : k + 4], *crotch], bones[0])
    return sockets
