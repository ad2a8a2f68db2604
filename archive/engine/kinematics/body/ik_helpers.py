"""Game rigs have IK helpers: joints apart from a limb that mark where its hand or foot is."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import SIDES, Skeleton
from archive.engine.kinematics.vectors import UNDECIDED, Array, least, length, unit

MARKED = {"hand": "shoulder", "foot": "hip", "toe": "hip", "elbow": "shoulder", "knee": "hip"}
"""The parts that a helper may mark, each with the top of its limb."""
PART_NAMES = {
    "toe": r"toe|ball|つま先",
    "foot": r"foot|ankle|leg|足",
    "hand": r"hand|wrist|arm|手|腕",
}
SIDE_NAMES = {"left": r"left|\bl\b|左", "right": r"right|\br\b|右"}
IK_NAME = re.compile(r"(?<![a-z])ik(?![a-z])")
NO_END = re.compile(r"pole|root|parent|親|knee|elbow|shin|calf|thigh|upper|lower|fore|\bup\b")
STEADY_M, STEADY_RAD = 0.02, np.radians(5)  # how far a baked helper may stray from what it marks
ON_JOINT_M = 0.02
WITHIN_M = 0.5  # a knee's pole target, or the middle of a weapon
TRAVEL_M = 0.1  # a joint that goes this far, and keeps step with a limb, does so by no chance
FRAMES_LOOKED_AT = 100


@dataclass(frozen=True)
class HelperTie:
    """How a helper is fixed to the joint that it marks, in that joint's frame."""

    joint: int
    offset: Array
    turn: Array | None
    """None for a helper that marks a place and does not turn with it."""
    slack_m: float = 0.0
    slack_rad: float = 0.0
    """How far it strayed as captured. So much is left alone, and unedited frames do not change."""


def _words(name: str) -> str:
    """Split a name into words: `ik foot l` for `rig:ik_foot_l` and for `IKFootL`."""
    name = unicodedata.normalize("NFKC", name).rpartition(":")[2]
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()


def _named_role(name: str) -> str | None:
    """Return the hand, foot or toe that a helper's name says it marks, or None."""
    words = _words(name)
    sides = [side for side, pattern in SIDE_NAMES.items() if re.search(pattern, words)]
    parts = [part for part, pattern in PART_NAMES.items() if re.search(pattern, words)]
    if IK_NAME.search(words) and not NO_END.search(words) and len(sides) == 1 and parts:
        return f"{sides[0]}-{parts[0]}"
    return None


def _markable(skeleton: Skeleton, helper: int) -> list[int]:
    """List the joints that a helper may mark: those of any limb that does not carry it anyway."""
    return [
        skeleton[f"{side}-{part}"]
        for part, top in MARKED.items()
        for side in SIDES
        if f"{side}-{part}" in skeleton.roles
        and not skeleton.carries[skeleton[f"{side}-{top}"], helper]
    ]


def _candidates(motion: Motion) -> list[int]:
    """List the joints that are no part of the body, and are free to go their own way."""
    skeleton = motion.skeleton
    if not skeleton.is_body:
        return []
    on_body = skeleton.carries[skeleton["pelvis"]]
    on_hand = skeleton.carries[skeleton["left-hand"]] | skeleton.carries[skeleton["right-hand"]]
    return [
        joint
        for joint in np.flatnonzero(~skeleton.trunk_and_limbs).tolist()
        if joint not in skeleton.end_sites
        and (
            not on_body[joint]
            or (joint in motion.translations and not on_hand[joint])
            or _named_role(skeleton.names[joint])
        )
    ]


def _seen_from(motion: Motion, joints: list[int], helper: int) -> Array:
    """Return the helper's place in the frame of each of the joints, (frames, joints, 3)."""
    at, turns = motion.world
    return quat.rotate(quat.inverse(turns[:, joints]), at[:, [helper]] - at[:, joints])


def _turn_from(motion: Motion, joint: int, helper: int) -> Array:
    turns = motion.world.rotations
    return quat.multiply(quat.inverse(turns[:, joint]), turns[:, helper])


def find_helpers(motion: Motion) -> dict[int, HelperTie]:
    """Find the joints, whatever their names, that keep step with a limb not their own."""
    skeleton = motion.skeleton
    links = {}
    glimpse = motion[:: max(1, len(motion) // FRAMES_LOOKED_AT)]
    for helper in _candidates(motion):
        joints = _markable(skeleton, helper)
        places = _seen_from(glimpse, joints, helper)
        distances = length(places.mean(0))
        travels = length(np.ptp(glimpse.translation(helper), axis=0)) > TRAVEL_M
        named = skeleton.roles.get(_named_role(skeleton.names[helper]) or "")
        # In a still take everything keeps step, so it must also be on the joint or named for it.
        limits = np.where(travels | np.equal(joints, named or -1), WITHIN_M, ON_JOINT_M)
        fits = (length(places - places.mean(0)).max(0) < STEADY_M) & (distances < limits)
        if not fits.any():
            continue
        joint = joints[int(least(np.where(fits, distances, np.inf)))]
        joint = named if named in joints and fits[joints.index(named)] else joint
        offsets = _seen_from(motion, [joint], helper)[:, 0]
        turns = _turn_from(motion, joint, helper)
        offset, turn = offsets.mean(0), quat.mean(turns)
        strays = float(quat.angle(quat.multiply(quat.inverse(turn), turns)).max())
        slack = float(length(offsets - offset).max())
        links[helper] = HelperTie(
            joint, offset, turn if strays < STEADY_RAD else None, slack, strays
        )
    return links


def resting_helpers(skeleton: Skeleton) -> dict[int, HelperTie]:
    """Find the helpers of a skeleton that has no motion to tell them by.

    They are the joints that rest on a hand or foot, or are named for one.
    """
    resting = Motion(skeleton, 1.0, quat.identity(1, len(skeleton)), {})
    # An imported helper rests where it usually is, which says nothing of its offset.
    links = {
        helper: link
        for helper, link in find_helpers(resting).items()
        if length(link.offset) < ON_JOINT_M
    }
    for helper in _candidates(resting):
        joint = skeleton.roles.get(_named_role(skeleton.names[helper]) or "")
        if joint is not None and joint in _markable(skeleton, helper):
            turn = _turn_from(resting, joint, helper)[0]
            links.setdefault(helper, HelperTie(joint, np.zeros(3), turn))
    return links


def with_helpers_following(motion: Motion, links: Mapping[int, HelperTie]) -> Motion:
    """Put each helper back on what it marks. If all are there, the same motion is returned."""
    for helper, link in sorted(links.items()):  # one helper may carry the next
        at, turns = motion.world
        parent = motion.skeleton.parents[helper]
        undo = quat.inverse(turns[:, parent])
        miss = _seen_from(motion, [link.joint], helper)[:, 0] - link.offset
        excess = np.maximum(length(miss) - link.slack_m, 0)
        if excess.max() > UNDECIDED:
            back = quat.rotate(turns[:, link.joint], unit(miss) * excess[:, None])
            moved = {helper: quat.rotate(undo, at[:, helper] - back - at[:, parent])}
            motion = replace(motion, translations={**motion.translations, **moved})
        if link.turn is None:
            continue
        wanted = quat.multiply(turns[:, link.joint], link.turn)
        astray = quat.to_vector(quat.multiply(quat.inverse(wanted), turns[:, helper]))
        if length(astray).max() > link.slack_rad + UNDECIDED:
            kept = unit(astray) * np.minimum(length(astray), link.slack_rad)[:, None]
            rotations = motion.rotations.copy()
            rotations[:, helper] = quat.multiply(undo, wanted, quat.from_vector(kept))
            motion = replace(motion, rotations=rotations)
    return motion
