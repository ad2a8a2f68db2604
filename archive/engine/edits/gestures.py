"""Carries a hand's gesture to another rig. Each finger bone points as the source's does."""

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.fingers import Finger
from archive.engine.kinematics.body.hands import Hand, hand_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import FINGERS, SIDES, Skeleton
from archive.engine.kinematics.vectors import Array, dot, length, unit

UNMOVED = np.radians(1)  # fingers that stay this near their rest pose were not captured
TIP_ASIDE = np.radians(60)  # a tip that rests further from its finger's line is an exporter's guess
LAST_BONE = 0.8  # of the one before it, where the file does not say


def gestures_in(motion: Motion, side: str) -> list[str]:
    """Return the fingers of one hand that ever leave the file's rest pose."""
    return [
        name
        for name, finger in hand_of(motion.skeleton, side).fingers.items()
        if quat.angle(motion.rotations[:, list(finger.joints)]).max() > UNMOVED
    ]


def lost_gestures(motion: Motion, skeleton: Skeleton) -> dict[str, list[str]]:
    """Return, by side, the fingers that move and have no counterpart on the skeleton."""
    lost = {}
    for side in SIDES:
        theirs, ours = (hand_of(body, side) for body in (motion.skeleton, skeleton))
        taken = {_leader(name, ours, theirs) for name in ours.fingers}
        lost[side] = [name for name in gestures_in(motion, side) if name not in taken]
    return {side: names for side, names in lost.items() if names}


def hand_attitudes(
    motion: Motion, attitudes: Array, source: Skeleton, skeleton: Skeleton, side: str
) -> dict[int, Array]:
    """Return the attitudes (frames, 4) of the palm's and the fingers' joints on `skeleton`.

    Both skeletons have their palms down.

    `attitudes` (frames, joints, 4) say how the motion's joints are turned from `source`'s T-pose.
    """
    theirs, ours = hand_of(source, side), hand_of(skeleton, side)
    given = {ours.palm: attitudes[:, theirs.palm]}
    if not gestures_in(motion, side):
        return given
    for name, finger in ours.fingers.items():
        if (led_by := _leader(name, ours, theirs)) is None:
            continue
        leader = theirs.fingers[led_by]
        bones, their_bones = _bones(skeleton, ours, finger), _bones(source, theirs, leader)
        if led_by != name and name != _lone(ours):  # it bends with a neighbour, in its own line
            their_bones = quat.rotate(quat.between(their_bones.sum(0), bones.sum(0)), their_bones)
        elif finger.metacarpal is not None and leader.metacarpal is not None:
            given[finger.metacarpal] = attitudes[:, leader.metacarpal]
        turns = attitudes[:, list(leader.joints)]
        posed = quat.rotate(turns, their_bones)
        for k, joint in enumerate(finger.joints):
            # A finger's last joint stands for all that the other has from there on.
            first = min(k, len(leader.joints) - 1)
            span = slice(first, None if joint == finger.joints[-1] else first + 1)
            aligned = quat.multiply(turns[:, first], quat.between(bones[k], their_bones[first]))
            given[joint] = quat.multiply(
                quat.between(posed[:, first], posed[:, span].sum(1)), aligned
            )
    return given


def _lone(hand: Hand) -> str | None:
    """Return the name of a mitten's one finger, which stands for all four, or None."""
    names = [name for name in hand.fingers if name != "thumb"]
    return names[0] if len(names) == 1 else None


def _leader(name: str, ours: Hand, theirs: Hand) -> str | None:
    """Return the source's finger that one of ours follows: the same one, or else the nearest."""
    place = FINGERS.index("middle" if name == _lone(ours) else name)
    alike = [each for each in theirs.fingers if (each == "thumb") == (name == "thumb")]
    return min(alike, key=lambda each: abs(FINGERS.index(each) - place), default=None)


def _bones(skeleton: Skeleton, hand: Hand, finger: Finger) -> Array:
    """Return the bone that each of a finger's joints turns, in the T-pose, (joints, 3)."""
    at = skeleton.standing
    bones = np.diff(at[[hand.palm, *finger.joints, finger.end]], axis=0)
    before, last = bones[-2:]
    is_sound = len(finger.joints) == 1 or (
        dot(unit(before), unit(last)) > np.cos(TIP_ASIDE) and length(last) < 2 * length(before)
    )
    if finger.tip is None or not is_sound:
        bones[-1] = LAST_BONE * before
    return bones[1:]
