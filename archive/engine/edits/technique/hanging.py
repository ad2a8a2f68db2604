"""An arm that has let go of the ball, and has no dance of its own to go back to."""

from dataclasses import replace

import numpy as np

from archive.engine.edits.technique.palms import OUTWARDS
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.t_pose import hinge_in_t_pose
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import ARM, other_side
from archive.engine.kinematics.vectors import FORWARD, LEFT, UP, Array, cross, dot

LOWERED, BENT = np.radians(72), np.radians(25)  # from the T-pose
SWING = 0.5  # radians, for ankles that are a leg's length apart


def arm_hanging(motion: Motion, side: str, share: Array, bow: Array | float = 0.0) -> Motion:
    """Let an arm hang and swing against its leg, by a share for each frame.

    It hangs forwards and outwards from a trunk that has this `bow`, to clear the knees.
    """
    skeleton = motion.skeleton
    upper, middle, end = skeleton.limb(side, ARM)
    stride = motion.position(f"{other_side(side)}-foot") - motion.position(f"{side}-foot")
    ahead = dot(stride, quat.rotate(quat.yaw(motion.facing), FORWARD)) / skeleton.leg_length
    lowered = quat.about(cross(UP, OUTWARDS[side]), LOWERED - bow / 2)
    turns = {
        upper: quat.multiply(quat.about(-LEFT, SWING * ahead + bow / 2), lowered),
        middle: quat.about(hinge_in_t_pose(side, ARM), BENT),
    }
    straight = skeleton.local(skeleton.t_pose[None])[0]
    rotations = motion.rotations.copy()
    for joint in skeleton.chain(end):
        if joint >= upper and joint not in skeleton.end_sites:
            rest = skeleton.t_pose[joint]
            turn = turns.get(joint, quat.IDENTITY)
            hanging = quat.multiply(straight[joint], quat.inverse(rest), turn, rest)
            rotations[:, joint] = quat.slerp(rotations[:, joint], hanging, share)
    return replace(motion, rotations=rotations)
