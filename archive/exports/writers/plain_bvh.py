"""A motion in the plainest form of BVH, on which all players agree.

They disagree on whether a position channel replaces OFFSET or adds to it, so only the root has
any, and its OFFSET is zero. Some cut a name at a space, or cannot bind one with a colon.
"""

import re
import unicodedata
from itertools import product

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ik import reach
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES, Skeleton
from archive.engine.kinematics.vectors import length
from archive.messages import Message, Phrase, listed, sentences

SIMPLE_NAME = re.compile(r"[A-Za-z0-9_.-]+")
NOTICED_M = 0.01


def plain(motion: Motion) -> tuple[Motion, list[Message]]:
    """Convert a motion to the BVH that any player reads, and return warnings of what was lost.

    The root is the pelvis, bones are fixed, and with no rotation the body stands in a T-pose.
    """
    skeleton = motion.skeleton
    root = skeleton["pelvis"] if skeleton.is_body else 0
    kept = np.flatnonzero(skeleton.carries[root]).tolist()
    place = {joint: number for number, joint in enumerate(kept)}
    bones = np.array([np.median(motion.translation(joint), axis=0) for joint in kept])
    offsets = quat.rotate(skeleton.t_pose[[skeleton.parents[joint] for joint in kept]], bones)
    offsets[0] = 0
    simple = Skeleton(
        _simple_names(skeleton, kept),
        tuple(place.get(skeleton.parents[joint], -1) for joint in kept),
        offsets,
        frozenset(place[joint] for joint in skeleton.end_sites if joint in place),
        {role: place[joint] for role, joint in skeleton.roles.items() if joint in place},
    )
    at, turns = motion.world
    rotations = simple.local(quat.multiply(turns[:, kept], quat.inverse(skeleton.t_pose[kept])))
    made = Motion(simple, motion.frame_time, rotations, {0: at[:, root]})
    for side, parts in product(SIDES, (LEG, ARM)) if skeleton.is_body else ():
        end = f"{side}-{parts[-1]}"
        if length(made.position(end) - motion.position(end)).max() > NOTICED_M / 10:
            made = reach(made, side, parts, motion.position(end))

    lost = []
    moved = length(made.world.positions - at[:, kept]).max(0)
    if moved.max() > NOTICED_M:
        lost.append(
            Message(
                "bones-cannot-stretch",
                "A plain file's bones cannot stretch, so {name} is up to {moved:.0f} cm from "
                "its place.",
                name=skeleton.names[kept[moved.argmax()]],
                moved=100 * moved.max(),
            )
        )
    own = set(range(len(skeleton))) - skeleton.end_sites - {*kept, *skeleton.chain(root)}
    if own:
        names = listed(skeleton.names[joint] for joint in sorted(own))
        lost.append(
            Message(
                "joints-left-out",
                "These joints do not hang from the pelvis, and were left out: {names}.",
                names=names,
            )
        )
    return made, lost


def why_not_plain(motion: Motion) -> list[Message]:
    """Return a warning of what some players would get wrong in this motion's ordinary file."""
    skeleton = motion.skeleton
    causes = []
    names = (name for joint, name in enumerate(skeleton.names) if joint not in skeleton.end_sites)
    if odd := next((name for name in names if not SIMPLE_NAME.fullmatch(name)), None):
        causes.append(
            Phrase("Some players cannot bind a joint with a name such as '{odd}'.", odd=odd)
        )
    if any(joint and skeleton.offsets[joint].any() for joint in motion.translations):
        causes.append(
            Phrase("Some players misplace joints below the root that have position channels.")
        )
    if not causes:
        return []
    advice = Phrase("If it plays wrongly, export it with `plain`.")
    return [Message("not-plain", sentences(*causes, advice))]


def _simple_names(skeleton: Skeleton, joints: list[int]) -> tuple[str, ...]:
    """Return distinct ASCII names for these joints, without any namespace.

    A name in another script gives way to that of the joint's role.
    """
    roles = {joint: role.title().replace("-", "") for role, joint in skeleton.roles.items()}
    names = []
    taken = set[str]()
    for joint in joints:
        own = unicodedata.normalize("NFKD", re.split("[:|]", skeleton.names[joint])[-1])
        name = "_".join(re.findall("[A-Za-z0-9_]+", re.sub("[\u0300-\u036f]", "", own)))
        if not re.search("[A-Za-z]", name) or re.search(r"[^\W\x00-\x7f]", own):
            name = roles.get(joint, f"Joint{joint}")
        name = name if name[0].isalpha() else f"Joint{name}"
        while name.casefold() in taken:
            name += f"_{joint}"
        taken.add(name.casefold())
        names.append(name)
    return tuple(names)
