"""Carries the joints that are not the body, such as braids and sleeves, to another skeleton."""

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import with_fingers
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.kinematics.vectors import Array


def shared_joints(source: Skeleton, skeleton: Skeleton) -> dict[int, int]:
    """Map each joint with no role to the source's joint of the same name on the same body part."""
    theirs = {label: joint for joint, label in _labels(source).items()}
    return {joint: theirs[label] for joint, label in _labels(skeleton).items() if label in theirs}


def _labels(skeleton: Skeleton) -> dict[int, tuple[str, str]]:
    roles = {joint: role for role, joint in sorted(with_fingers(skeleton).roles.items())}
    part = dict[int, str]()
    labels = {}
    for joint in np.flatnonzero(skeleton.carries[skeleton["pelvis"]]).tolist():
        part[joint] = roles[joint] if joint in roles else part[skeleton.parents[joint]]
        if joint not in roles and joint not in skeleton.end_sites:
            labels[joint] = part[joint], skeleton.names[joint].rpartition(":")[2].casefold()
    return labels


def shifts_of(
    motion: Motion, skeleton: Skeleton, pairs: dict[int, int], scale: float
) -> dict[int, Array]:
    """Return the translations of the paired joints that slide, such as a sword that is drawn.

    Bones of the trunk and limbs are left out.
    """
    source = motion.skeleton
    shifts = {}
    for joint, theirs in pairs.items():
        if theirs in motion.translations and not skeleton.trunk_and_limbs[joint]:
            axes = quat.multiply(
                quat.inverse(skeleton.t_pose[skeleton.parents[joint]]),
                source.t_pose[source.parents[theirs]],
            )
            slide = quat.rotate(axes, motion.translations[theirs] - source.offsets[theirs])
            shifts[joint] = skeleton.offsets[joint] + scale * slide
    return shifts
