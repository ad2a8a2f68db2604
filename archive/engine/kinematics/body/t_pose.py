"""Finds a skeleton's T-pose, the common ground between bodies whose files rest differently."""

from itertools import pairwise

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES, Pose, Skeleton
from archive.engine.kinematics.vectors import (
    FLAT,
    FORWARD,
    LEFT,
    UP,
    Array,
    cross,
    dot,
    length,
    rejection,
    unit,
)

CLEAR_BEND = 0.1  # the mean sine of a joint's bend, from which its hinge can be read
UNEVEN = np.radians(10)  # a real pair of feet differs in slope by under half of this
FOOT = ("foot", "toe", "toe-tip")


def hinge_in_t_pose(side: str, parts: tuple[str, str, str]) -> Array:
    """Return the axis about which a knee or an elbow bends."""
    if parts == LEG:
        return LEFT
    return -UP if side == "left" else UP


def find_t_pose(motion: Motion) -> Array:
    """Return the world rotations (joints, 4) that stand the body upright, facing +Z, arms out.

    It starts from the rest pose if that is a human one. Some exporters lay every bone along
    one axis; then it starts from the motion's average pose, and reads the rest from how the
    joints bend and the feet stand.
    """
    skeleton = motion.skeleton
    resting = skeleton.pose(quat.identity(1, len(skeleton)), {})
    is_human = _is_human(skeleton, resting.positions[0])
    start = resting if is_human else skeleton.pose(quat.mean(motion.rotations)[None], {})
    at = start.positions[0]
    turns = start.rotations[0].copy()
    across, up = _trunk_axes(skeleton, at)
    # A rest pose stands along one of the file's axes, even if its back leans a little.
    nearest = np.eye(3)[np.abs(up).argmax()] * np.sign(up[np.abs(up).argmax()])
    up = nearest if is_human and dot(up, nearest) > 0.95 else up
    turns = quat.multiply(quat.inverse(quat.from_axes(across, up)), turns)

    def turn(joint: int, by: Array) -> None:
        below = skeleton.carries[joint]
        turns[below] = quat.multiply(by, turns[below])

    def bone(joint: int, child: int) -> Array:
        own = _seen_from(start, joint, start.positions[:, child] - start.positions[:, joint])
        return quat.rotate(turns[joint], own)

    def aim(joint: int, child: int, direction: Array) -> None:
        turn(joint, quat.between(bone(joint, child), direction))

    if not is_human:  # an average pose leans and twists a little, and the T-pose must not
        top = skeleton.roles.get("head", skeleton.roles.get("chest", skeleton["pelvis"]))
        for joint, child in pairwise(j for j in skeleton.chain(top) if j > skeleton["pelvis"]):
            aim(joint, child, bone(joint, child) * [0, 1, 1])
        left, right = (skeleton[f"{side}-shoulder"] for side in SIDES)
        if (chest := skeleton.roles.get("chest")) is not None:
            across = (bone(chest, left) - bone(chest, right)) * FLAT
            turn(chest, quat.between(across, LEFT))
        a, b = skeleton.parents[left], skeleton.parents[right]
        if a != b:
            even = unit(bone(a, left)) + unit(bone(b, right)) * [-1, 1, 1]
            aim(a, left, even)
            aim(b, right, even * [-1, 1, 1])
    for side, outward in zip(SIDES, (LEFT, -LEFT), strict=True):
        for parts, direction in ((LEG, -UP), (ARM, outward)):
            upper, middle, end = skeleton.limb(side, parts)
            aim(upper, middle, direction)
            aim(middle, end, direction)
            hinge = rejection(quat.rotate(turns[upper], bend_axis(motion, side, parts)), direction)
            if not is_human and length(hinge) > CLEAR_BEND:
                wanted = hinge_in_t_pose(side, parts)
                twist = np.arctan2(dot(cross(hinge, wanted), direction), dot(hinge, wanted))
                turn(upper, quat.about(direction, twist))
        if not is_human:
            if f"{side}-fingertip" in skeleton.roles:
                aim(skeleton[f"{side}-hand"], skeleton[f"{side}-fingertip"], outward)
            foot = skeleton[f"{side}-foot"]
            turn(foot, _flatten_foot(motion, side, turns[foot]))
    fronts = {side: _front_of_foot(skeleton, side) for side in SIDES}
    ends = {side: (skeleton[f"{side}-foot"], toe) for side, toe in fronts.items() if toe}
    if is_human and len(ends) == 2 and np.ptp([_pitch(bone(*e)) for e in ends.values()]) > UNEVEN:
        # One foot rests tilted: the one that is further from how it stands. It copies the other.
        def tilt(side: str) -> float:
            flat = _flatten_foot(motion, side, turns[ends[side][0]])
            return abs(_pitch(quat.rotate(flat, bone(*ends[side]))) - _pitch(bone(*ends[side])))

        sound, tilted = sorted(SIDES, key=tilt)
        for near, far in pairwise(
            p for p in FOOT if all(f"{s}-{p}" in skeleton.roles for s in SIDES)
        ):
            model, own = ([skeleton[f"{s}-{p}"] for p in (near, far)] for s in (sound, tilted))
            aim(own[0], own[1], bone(*model) * [-1, 1, 1])
    return turns


def _pitch(bone: Array) -> float:
    return float(np.arctan2(bone[1], length(bone * FLAT)))


def bend_axis(motion: Motion, side: str, parts: tuple[str, str, str]) -> Array:
    """Return a limb's mean axis of bend (3,), in its upper joint's frame.

    Its length is the sine of the bend.
    """
    upper, middle, end = motion.skeleton.limb(side, parts)
    at = motion.world.positions
    bend = cross(unit(at[:, middle] - at[:, upper]), unit(at[:, end] - at[:, middle]))
    return _seen_from(motion.world, upper, bend)


def _seen_from(pose: Pose, joint: int, vectors: Array) -> Array:
    """Return the mean of world vectors (frames, 3), in a joint's own frame."""
    return np.asarray(quat.rotate(quat.inverse(pose.rotations[:, joint]), vectors).mean(0))


def _trunk_axes(skeleton: Skeleton, at: Array) -> tuple[Array, Array]:
    hips, shoulders = (at[[skeleton[f"{s}-{part}"] for s in SIDES]] for part in ("hip", "shoulder"))
    across = unit(hips[0] - hips[1])
    return across, unit(rejection(shoulders.mean(0) - hips.mean(0), across))


def _is_human(skeleton: Skeleton, at: Array) -> bool:
    """Tell whether legs hang below the trunk, shoulders lie along the hips and toes point ahead."""
    across, up = _trunk_axes(skeleton, at)
    tests = [(at[skeleton["left-shoulder"]] - at[skeleton["right-shoulder"]], across, 0.8)]
    for side in SIDES:
        hip, knee, ankle = at[list(skeleton.limb(side, LEG))]
        tests += [(hip - knee, up, 0.8), (knee - ankle, up, 0.8)]
        if (toe := _front_of_foot(skeleton, side)) is not None:
            tests.append((at[toe] - ankle, cross(across, up), 0.4))
    return all(dot(unit(bone), axis) > least for bone, axis, least in tests)


def _front_of_foot(skeleton: Skeleton, side: str) -> int | None:
    return skeleton.roles.get(f"{side}-toe", skeleton.roles.get(f"{side}-toe-tip"))


def _flatten_foot(motion: Motion, side: str, rotation: Array) -> Array:
    """Return the turn that sets a foot as it is when its ankle is lowest, pointing ahead."""
    foot = motion.skeleton[f"{side}-foot"]
    toe = _front_of_foot(motion.skeleton, side)
    if toe is None:
        return quat.IDENTITY
    at = motion.world.positions
    low = at[:, foot, 1] <= np.percentile(at[:, foot, 1], 25)
    ahead = (at[low, toe] - at[low, foot]) * FLAT
    flat = quat.multiply(quat.between(ahead, FORWARD), motion.world.rotations[low, foot])
    return quat.multiply(quat.mean(flat), quat.inverse(rotation))
