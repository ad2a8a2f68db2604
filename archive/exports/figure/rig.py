"""The figure's own bones, and how a motion moves them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import SIDES, Pose, Skeleton
from archive.engine.kinematics.vectors import Array, dot
from archive.exports.figure.grasp import Grasp, hold_of

MOST_ROLL = 1.5 * np.pi  # past this a roll is a fault in the capture, and the skin unwinds
UNMOVED = 1e-4  # radians


class Share(NamedTuple):
    """A fraction of the way from one joint's turn to another's.

    Skin that is spread over several such bones keeps its thickness where a limb bends or rolls.
    """

    above: int
    rolls_to: int
    axis: Array
    bend: float
    roll: float


@dataclass(frozen=True)
class Bone:
    name: str
    parent: int
    joint: int
    """The one that turns it."""
    bind: Array
    on_joint: bool
    """Whether it is where its joint is. If not, its parent carries it."""
    share: Share | None = None
    relaxed: Array | None = None
    """A finger bone's turn from its parent, in a motion that never bends that hand's fingers."""
    grasp: Grasp | None = None


@dataclass
class Rig:
    skeleton: Skeleton
    """Its T-pose is the bind pose."""
    at: Array
    """(joints, 3) in that pose."""
    bones: list[Bone] = field(default_factory=list)
    grasps: bool = False
    """Whether each finger has its three bones, even where the skeleton has none."""

    def add(self, bone: Bone) -> int:
        self.bones.append(bone)
        return len(self.bones) - 1

    def on(self, joint: int, parent: int) -> int:
        """Return the bone that simply follows this joint, adding it if the rig has none."""
        for index, bone in enumerate(self.bones):
            if bone.joint == joint and bone.on_joint and not bone.share:
                return index
        return self.add(Bone(self.skeleton.names[joint], parent, joint, self.at[joint], True))

    def sharing(self, joint: int, parent: int, share: Share) -> int:
        name = f"{self.skeleton.names[joint]} bend {share.bend:g} roll {share.roll:g}"
        return self.add(Bone(name, parent, joint, self.at[joint], True, share))

    def pose(self, motion: Motion) -> Pose:
        def turn(joint: int) -> Array:
            undo = quat.inverse(self.skeleton.t_pose[joint])
            return quat.multiply(motion.world.rotations[:, joint], undo)

        unmoved = self._unmoved_fingers(motion)
        free: list[Array] = []
        for index, bone in enumerate(self.bones):
            if bone.share:
                joints = bone.share.above, bone.joint, bone.share.rolls_to
                free.append(_shared(bone.share, *map(turn, joints)))
            elif bone.relaxed is not None and index in unmoved:
                free.append(quat.multiply(free[bone.parent], bone.relaxed))
            elif bone.grasp and bone.relaxed is None:  # the skeleton has no joint for it
                free.append(free[bone.parent])
            else:
                free.append(turn(bone.joint))
        places: list[Array] = []
        turns = [*free]
        for index, bone in enumerate(self.bones):
            if bone.grasp:
                bend = quat.multiply(quat.inverse(free[bone.parent]), free[index])
                turns[index] = quat.multiply(turns[bone.parent], bone.grasp.turn(bend, motion))
            if bone.on_joint:
                places.append(motion.world.positions[:, bone.joint])
            else:
                offset = bone.bind - self.bones[bone.parent].bind
                places.append(places[bone.parent] + quat.rotate(turns[bone.parent], offset))
        return Pose(np.stack(places, 1), np.stack(turns, 1))

    def _unmoved_fingers(self, motion: Motion) -> set[int]:
        """Return the finger bones of each hand whose fingers leave the rest pose only to hold."""
        found = set()
        fingers = [(n, b.joint) for n, b in enumerate(self.bones) if b.relaxed is not None]
        for side in SIDES if fingers else ():
            below = self.skeleton.carries[self.skeleton[f"{side}-hand"]]
            own = {index: joint for index, joint in fingers if below[joint]}
            rotations = motion.rotations[:, [*own.values()]][hold_of(motion, side) == 0]
            if (quat.angle(rotations) < UNMOVED).all():
                found |= set(own)
        return found


def _shared(share: Share, above: Array, own: Array, end: Array) -> Array:
    bend = quat.between(quat.rotate(above, share.axis), quat.rotate(own, share.axis))
    rest = quat.multiply(quat.inverse(quat.multiply(bend, above)), end)
    # A wrist that rolls past half a turn must not flip the forearm the other way round.
    roll = np.unwrap(2 * np.arctan2(dot(rest[:, :3], share.axis), rest[:, 3]))
    roll -= 2 * np.pi * np.round(np.median(roll) / (2 * np.pi))
    roll = np.where(np.abs(roll) > MOST_ROLL, (roll + np.pi) % (2 * np.pi) - np.pi, roll)
    rolled = quat.about(share.axis, share.roll * roll)
    return quat.multiply(quat.scaled(bend, share.bend), above, rolled)
