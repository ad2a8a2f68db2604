"""How fingers close as a hand takes hold of another dancer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import hand_of, with_palms_down
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import UP, Array, cross, unit
from archive.engine.staging.holds.links import PALM_TRACK, TRACK

# How far each of a finger's three joints bends: round a hand, and flat on a shoulder or a waist.
FINGER = np.radians([[40, 55, 30], [8, 10, 5]])
THUMB = np.radians([[15, 20, 20], [0, 5, 5]])


class Grasp(NamedTuple):
    """How one bone of a finger bends in a hold."""

    side: str
    hinge: Array
    angles: Array
    """(2,): from the bind pose, round a hand and flat."""

    def turn(self, free: Array, motion: Motion) -> Array:
        """Return its turn from its parent (frames, 4), given the one that it has with no hold."""
        hold = hold_of(motion, self.side)
        flat = np.minimum(_track(motion, PALM_TRACK, self.side) / np.maximum(hold, 1e-6), 1)
        angle = self.angles[0] + flat * (self.angles[1] - self.angles[0])
        return quat.slerp(free, quat.about(self.hinge, angle), hold)


def _track(motion: Motion, name: str, side: str) -> Array:
    return motion.tracks.get(name.format(side=side), np.zeros((len(motion), 1)))[:, 0]


def hold_of(motion: Motion, side: str) -> Array:
    """Return how far a hand has taken hold in each frame, from 0 to 1."""
    return np.clip(_track(motion, TRACK, side), 0, 1)


def takes_hold(motion: Motion) -> bool:
    return motion.skeleton.is_body and any(hold_of(motion, side).any() for side in SIDES)


def with_fingers_closed(motion: Motion) -> Motion:
    """Close a skeleton's own fingers in its holds, for a character whose skin hangs on those."""
    if not takes_hold(motion):
        return motion
    skeleton, rotations = with_palms_down(motion.skeleton), np.array(motion.rotations)
    for side in SIDES:
        hand = hand_of(skeleton, side)
        hinge = unit(cross(UP, hand.along))
        for name, finger in hand.fingers.items():
            for joint, angles in zip(
                finger.joints if name != "thumb" else (), FINGER.T, strict=False
            ):
                above, own = skeleton.t_pose[[skeleton.parents[joint], joint]]
                free = quat.multiply(above, rotations[:, joint], quat.inverse(own))
                turn = Grasp(side, hinge, angles).turn(free, motion)
                rotations[:, joint] = quat.multiply(quat.inverse(above), turn, own)
    return replace(motion, rotations=rotations)
