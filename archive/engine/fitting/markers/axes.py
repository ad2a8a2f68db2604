"""Finds which way is up in a take of markers, and whether it is mirrored."""

from collections.abc import Sequence

import numpy as np

from archive.engine.fitting.body import TEMPLATE, BodySite, Physique
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.conventions import AXES, USUAL_UP
from archive.engine.kinematics.vectors import UP, Array, Mask, cross, dot, unit

ON_FLOOR_M = 0.2  # the lowest marker is a little above the floor, and floors are a little off zero
LYING_M = 0.35  # the height under which most markers of a body on the floor are
UPRIGHT, MOSTLY_UPRIGHT = 0.6, 0.25  # the mean cosine between the body's length and an axis
MIRRORED = -0.3  # the volume between left, up and forwards, which is 1 at best


def with_y_up(points: Array, up: str) -> Array:
    """Turn points so that the axis `up` is Y, by the same turn as a skeleton's file gets."""
    turn = quat.about(AXES["x"], np.pi) if up == "-y" else quat.between(AXES[up], UP)
    return np.asarray(points @ quat.to_matrix(turn).round().T)


def _along(resting: Array, points: Array) -> Array:
    """Return the direction (frames, 3) in which one resting coordinate of the points grows."""
    seen = np.isfinite(points[..., 0])
    centred = (resting - (seen @ resting / np.maximum(seen.sum(1), 1))[:, None]) * seen
    return np.asarray(np.einsum("fs,fsa->fa", centred, np.nan_to_num(points)))


def _resting(sites: Sequence[BodySite]) -> tuple[Physique, Array, Mask]:
    """Return the usual body, its sites in the T-pose, and which of them are on an arm."""
    body = Physique.usual(sites)
    arms = TEMPLATE.carries[[TEMPLATE["left-shoulder"], TEMPLATE["right-shoulder"]]].any(0)
    return body, TEMPLATE.standing[body.anchors] + body.offsets, np.asarray(arms)[body.carriers]


def up_axis(sites: Sequence[BodySite], points: Array, stated: str | None) -> tuple[str, bool]:
    """Return the axis that is up, and whether that is sure. `points` are in metres.

    It is the one from the feet to the head, unless the dancer is mostly on the floor or upside
    down. Then it is the one that has the floor at zero.
    """
    _, resting, on_arm = _resting(sites)
    points = points[np.isfinite(points).any((1, 2))]
    upright = unit(_along(resting[~on_arm, 1], points[:, ~on_arm])).mean(0)
    standing = max(AXES, key=lambda axis: float(AXES[axis] @ upright))
    usual = [*dict.fromkeys(filter(None, (stated, *USUAL_UP)))]
    floors, lying = [], []
    for axis in dict.fromkeys([*usual, standing]):
        heights = points @ AXES[axis]
        if np.abs(np.percentile(np.nanmin(heights, 1), [10, 70])).max() < ON_FLOOR_M:
            floors.append(axis)
            low, high = np.nanpercentile(heights, [2, 85])
            if low > 0 and high < LYING_M:
                lying.append(axis)
    if AXES[standing] @ upright > UPRIGHT:
        if lying and standing != stated and (standing not in floors or standing not in usual):
            return lying[0], False
        if standing in usual:
            return standing, standing == stated or not lying
        if not floors or standing in floors:
            return standing, False
    if floors:
        is_sure = floors[0] == stated or AXES[floors[0]] @ upright > MOSTLY_UPRIGHT
        return floors[0], bool(is_sure and len(floors) == 1)
    return stated or standing, False


def is_mirrored(sites: Sequence[BodySite], points: Array) -> bool:
    """Tell whether the body's left is on its right, by where its pelvis, head and feet point."""
    body, resting, on_arm = _resting(sites)
    carriers = np.array(body.carriers)
    trunk = np.isin(carriers, [TEMPLATE["pelvis"], TEMPLATE["chest"]])
    left = _along(resting[trunk, 0], points[:, trunk])
    up = _along(resting[~on_arm, 1], points[:, ~on_arm])
    forwards = np.zeros_like(up)
    for role in ("pelvis", "chest", "head", "left-foot", "right-foot"):
        own = carriers == TEMPLATE[role]
        if own.any() and np.ptp(resting[own, 2]) > 0.1:
            forwards += _along(resting[own, 2], points[:, own])
    volume = dot(cross(unit(left), unit(up)), unit(forwards))
    return bool(volume.any() and np.median(volume[volume != 0]) < MIRRORED)
