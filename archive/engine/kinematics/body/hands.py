"""A hand: its fingers' roles, and the lie of its palm."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.fingers import Finger, find_fingers
from archive.engine.kinematics.skeleton import FINGERS, SIDES, Skeleton
from archive.engine.kinematics.vectors import (
    FORWARD,
    LEFT,
    Array,
    cross,
    dot,
    length,
    rejection,
    unit,
)
from archive.errors import ArchiveError

THUMB_DROP = np.radians(45)  # a resting thumb may lie this far out of the palm's plane


@dataclass(frozen=True)
class Hand:
    palm: int
    """The joint that turns the palm: the wrist, or one beyond it on a rig with two."""
    fingers: Mapping[str, Finger]
    """Those that the rig has, in the order of `FINGERS`. A lone finger stands for all four."""
    along: Array
    """(3,): from the wrist to the knuckles in the T-pose."""
    thumbward: Array
    """(3,): across the palm. With no fingers to tell by, it is forward, and the palm is down."""


def hand_of(skeleton: Skeleton, side: str) -> Hand:
    """Describe a hand by its finger roles.

    A version that was stored with none has its fingers found anew.
    """
    at = skeleton.standing
    outward = LEFT if side == "left" else -LEFT
    palm, fingers = find_fingers(skeleton, side)
    if named := _named(skeleton, side):
        found = {finger.joints: finger for finger in fingers.values()}
        chains = {name: tuple(joints.values()) for name, joints in named.items()}
        fingers = {
            name: found.get(joints) or Finger(joints, _next_joint(skeleton, joints[-1]))
            for name, joints in chains.items()
        }
        if any(palm in joints for joints in chains.values()):
            palm = skeleton[f"{side}-hand"]

    knuckles = at[[finger.joints[0] for name, finger in fingers.items() if name != "thumb"]]
    along = outward
    if len(knuckles) and length(reach := knuckles.mean(0) - at[palm]) > 0.01 * skeleton.height:
        along = unit(reach)
    thumb = fingers.get("thumb")
    thumbward = quat.rotate(quat.between(outward, along), FORWARD)
    if len(knuckles) > 1 and length(span := rejection(knuckles[0] - knuckles[-1], along)) > 1e-3:
        thumbward = unit(span)
    elif thumb and length(aside := rejection(at[thumb.end] - at[palm], along)) > 1e-3:
        roll = np.arctan2(dot(cross(thumbward, aside), along), dot(thumbward, aside))
        excess = roll - np.clip(roll, -THUMB_DROP, THUMB_DROP)
        thumbward = quat.rotate(quat.about(along, excess), thumbward)
    return Hand(palm, fingers, along, thumbward)


def with_fingers(skeleton: Skeleton) -> Skeleton:
    """Return the skeleton with a role for each finger joint.

    The finger roles that it already has are kept, and each of them names a whole finger.
    """
    if not skeleton.is_body:
        return skeleton
    roles = skeleton.body_roles
    for side in SIDES:
        found = {name: finger.joints for name, finger in find_fingers(skeleton, side)[1].items()}
        chains = {
            name: _whole_finger(skeleton, side, name, joints, [*found.values()])
            for name, joints in _named(skeleton, side).items()
        }
        taken = [joint for joints in chains.values() for joint in joints]
        if twice := [joint for joint in taken if taken.count(joint) > 1]:
            raise ArchiveError(
                "joint-in-two-fingers",
                "{name} cannot be part of two fingers.",
                name=skeleton.names[twice[0]],
            )
        others = {name: joints for name, joints in found.items() if not set(joints) & set(taken)}
        vacant = [name for name in found if name not in others and name not in chains]
        for name, joints in others.items():
            if name not in chains:
                chains[name] = joints
            elif vacant:  # two fingers were taken for each other
                chains[vacant.pop(0)] = joints
        for name in filter(chains.__contains__, FINGERS):
            roles |= {f"{side}-{name}-{k}": joint for k, joint in enumerate(chains[name], 1)}
    return replace(skeleton, roles=roles)


def _named(skeleton: Skeleton, side: str) -> dict[str, dict[int, int]]:
    """Return, for each finger that has roles, its joints by their numbers."""
    roles = skeleton.roles
    named: dict[str, dict[int, int]] = {}
    for name in FINGERS:
        for number in (1, 2, 3):
            role = f"{side}-{name}-{number}"
            if role in roles:
                named.setdefault(name, {})[number] = roles[role]
    return named


def _next_joint(skeleton: Skeleton, joint: int) -> int | None:
    """Return the child that carries the most joints, or None."""
    children = [child for child, parent in enumerate(skeleton.parents) if parent == joint]
    return max(children, key=lambda child: skeleton.carries[child].sum(), default=None)


def _whole_finger(
    skeleton: Skeleton, side: str, name: str, named: dict[int, int], found: list[tuple[int, ...]]
) -> tuple[int, ...]:
    """Return all the joints of a finger of which some are named.

    It is a finger that was found, if one has these joints in these places, or else their own chain.
    """
    for whole in found:
        if named.items() <= dict(enumerate(whole, 1)).items():
            return whole
    joints = dict(named)
    for k in (2, 1):
        if k + 1 in joints:
            joints.setdefault(k, skeleton.parents[joints[k + 1]])
    for k in (2, 3):
        beyond = _next_joint(skeleton, joints[k - 1]) if k - 1 in joints else None
        if beyond is not None and beyond not in skeleton.end_sites:
            joints.setdefault(k, beyond)
    whole = tuple(joints[k] for k in sorted(joints))
    links = pairwise((skeleton[f"{side}-hand"], *whole))
    if set(whole) & skeleton.end_sites or not all(
        a < b and skeleton.carries[a, b] for a, b in links
    ):
        role = f"{side}-{name}-{min(named)}"
        raise ArchiveError(
            "not-a-finger-joint",
            "{name} cannot be the {role}. A finger's joints hang from its hand, one from another, "
            "and an End Site is not one of them.",
            name=skeleton.names[skeleton[role]],
            role=role,
        )
    return whole


def with_palms_down(skeleton: Skeleton) -> Skeleton:
    """Return the skeleton with a T-pose in which each hand lies flat, in line with its forearm."""
    for side, outward in zip(SIDES, (LEFT, -LEFT), strict=True):
        wrist = skeleton[f"{side}-hand"]
        palm = hand_of(skeleton, side).palm
        if length(reach := skeleton.standing[palm] - skeleton.standing[wrist]) > 0.01:
            skeleton = _turned(skeleton, wrist, quat.between(reach, outward))
        found = hand_of(skeleton, side)
        left = found.along * outward[0]
        lie = quat.from_axes(left, cross(found.thumbward, left))
        skeleton = _turned(skeleton, wrist if length(reach) <= 0.01 else palm, quat.inverse(lie))
    return skeleton


def _turned(skeleton: Skeleton, joint: int, by: Array) -> Skeleton:
    turned = quat.multiply(by, skeleton.t_pose)
    return replace(
        skeleton, t_pose=np.where(skeleton.carries[joint, :, None], turned, skeleton.t_pose)
    )
