"""Keeps dancers at their distances when they get other bodies."""

from collections.abc import Sequence

import numpy as np

from archive.engine.edits.partners.relation import with_partners_resized
from archive.engine.edits.path import carried_along, middle_of
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import lowpass
from archive.engine.kinematics.skeleton import ARM, SIDES, Skeleton
from archive.engine.kinematics.vectors import FLAT, Array, length

OWN_STEP_HZ = 1.0  # what is quicker is a dancer's own step and sway, which go with their own size


def _arm_span(skeleton: Skeleton) -> float:
    arms = skeleton.standing[[list(skeleton.limb(side, ARM)) for side in SIDES]]
    return float(length(np.diff(arms, axis=1)).sum() + length(arms[0, 0] - arms[1, 0]))


def regrouped(before: Sequence[Motion], resized: Sequence[Motion]) -> list[Motion]:
    """Place dancers who were each retargeted alone as one group again.

    The group's travel grows with the mean of their legs, and their distances with that of their
    arms, by which they hold each other.
    """
    bodies = [(old.skeleton, new.skeleton) for old, new in zip(before, resized, strict=True)]
    travel = np.mean([new.leg_length / old.leg_length for old, new in bodies])
    spread = np.mean([_arm_span(new) / _arm_span(old) for old, new in bodies])
    growths = [new.height / old.height for old, new in bodies]
    middle = middle_of(before).position("pelvis")
    new_middle = middle[0] + travel * (middle - middle[0])
    placed = []
    for old, new in zip(before, resized, strict=True):
        wanted = new_middle + spread * (_hips(old) - middle)
        shifts = lowpass((wanted - _hips(new)) * FLAT, new.frame_time, OWN_STEP_HZ)
        moved = carried_along(new, quat.identity(len(new)), shifts).motion
        placed.append(with_partners_resized(moved, growths))
    return placed


def _hips(motion: Motion) -> Array:
    return (motion.position("left-hip") + motion.position("right-hip")) / 2
