"""Joints that hang from one joint in the file and move with another, as IK feet do."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.names import read_names
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.kinematics.vectors import Array, least, length

LOOSE = 0.02  # of the rig's radius: a joint that strays this far from its parent is not on a bone
STILLER = 0.2  # a joint moves with another if it strays from it this much less than from its parent


def radius(at: Array) -> float:
    """Return how far a rig's joints (frames, joints, 3) reach from its middle.

    The farthest fifth are left out.
    """
    return float(np.percentile(length(at - np.median(at, axis=1, keepdims=True)), 80))


def straying(points: Array) -> Array:
    """Return how far points (frames, ..., 3) are from their mean place, on average."""
    return np.asarray(length(points - points.mean(0)).mean(0))


def true_parents(motion: Motion) -> dict[str, str]:
    """Map each loose joint to the joint that it really moves with, both by name."""
    skeleton, (at, turns) = motion.skeleton, motion.world
    reach = LOOSE * radius(at)
    hosts = {}
    for joint, rows in motion.translations.items():
        if joint and joint not in skeleton.end_sites and (own := straying(rows)) > reach:
            seen = quat.rotate(quat.inverse(turns), at[:, joint, None] - at)
            apart = length(seen).mean(0)
            strays = straying(seen)
            still = (strays < np.minimum(STILLER * own, reach)) & ~skeleton.carries[joint]
            still[list(skeleton.end_sites)] = False
            # The nearest is its parent. One in the same place is more likely its double.
            hosts[joint] = np.where(still, np.where(apart > reach, apart, 1e6 * reach), np.inf)

    held = np.isfinite(np.reshape([*hosts.values()], (-1, len(skeleton))))
    guests = (skeleton.carries.astype(float) @ held.T > 0).sum(1)
    carries = skeleton.carries.copy()
    found = {}

    def hang(joint: int, host: int) -> None:
        below = carries[joint].copy()
        carries[np.ix_(~below, below)] = carries[~below, host, None]
        found[skeleton.names[joint]] = skeleton.names[host]

    for joint, host in _named_apart(skeleton).items():
        if not carries[joint, host]:
            hang(joint, host)
            hosts.pop(joint, None)
    for joint in sorted(hosts, key=lambda j: (guests[j], -j)):  # the trunk comes last, and stays
        apart = np.where(carries[joint], np.inf, hosts[joint])
        if np.isfinite(apart).any():
            hang(joint, int(least(apart / reach)))
    return found


def _named_apart(skeleton: Skeleton) -> dict[int, int]:
    """Map each foot or hand that is not under its knee or elbow to that joint.

    It goes by names, which tell it even where nothing moves.
    """
    names = read_names(skeleton.names)
    found = {}
    for side in (1, -1):
        for pair in (("knee", "foot"), ("elbow", "hand")):
            middles, ends = (
                [j for j, name in enumerate(names) if name.side == side and name.fit(part) > 0]
                for part in pair
            )
            ends = [joint for joint in ends if names[joint].fit(pair[1]) == 1]
            if middles and ends and not skeleton.carries[np.ix_(middles, ends)].any():
                found[ends[0]] = max(middles, key=lambda j: (names[j].fit(pair[0]), j))
    return found


def reparented(motion: Motion, parents: Mapping[str, str]) -> Motion:
    """Hang some joints under others, and keep the motion in the world.

    The joints' order changes.
    """
    if not parents:
        return motion
    skeleton, (at, turns) = motion.skeleton, motion.world
    rest = skeleton.pose(quat.identity(1, len(skeleton)), {}).positions[0]
    above = list(skeleton.parents)
    offsets = skeleton.offsets.copy()
    rotations = motion.rotations.copy()
    translations = dict(motion.translations)
    for name, parent_name in parents.items():
        joint, parent = skeleton.names.index(name), skeleton.names.index(parent_name)
        undo = quat.inverse(turns[:, parent])
        above[joint], offsets[joint] = parent, rest[joint] - rest[parent]
        rotations[:, joint] = quat.multiply(undo, turns[:, joint])
        translations[joint] = quat.rotate(undo, at[:, joint] - at[:, parent])
    hosts = {skeleton.names.index(name) for name in parents.values()}
    children: dict[int, list[int]] = {}
    for joint, parent in enumerate(above):
        if not (parent in hosts and joint in skeleton.end_sites):  # its chain now goes on
            children.setdefault(parent, []).append(joint)
    order, waiting = [], [0]
    while waiting:
        order.append(waiting.pop())
        waiting += children.get(order[-1], [])[::-1]
    new = {joint: place for place, joint in enumerate(order)}
    tree = Skeleton(
        tuple(skeleton.names[joint] for joint in order),
        tuple(new.get(above[joint], -1) for joint in order),
        offsets[order],
        frozenset(new[joint] for joint in skeleton.end_sites if joint in new),
    )
    moving = {new[joint]: rows for joint, rows in translations.items() if joint in new}
    return replace(motion, skeleton=tree, rotations=rotations[:, order], translations=moving)
