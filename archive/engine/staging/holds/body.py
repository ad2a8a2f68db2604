"""A dancer's trunk and arms, as another dancer finds them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.surface import REFERENCE_HEIGHT_M
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import ease
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import TINY, Array, cross, dot, length, lerp, rejection, unit
from archive.engine.staging.holds.links import Arm
from archive.engine.staging.holds.spacing import arm_joints

PALM_M = 0.065  # from the wrist to the middle of the palm, at the reference height
EASY, LONGEST = 0.96, 0.997  # of its length: an arm slows from the first, and stops at the second
# With the hand before the chest, the elbow points down, back and a little out. These are out, up
# and forward. From there it is carried along to wherever the hand goes.
HAND_AHEAD, ELBOW_THEN = (0.25, -0.5, 0.8), (0.3, -0.8, -0.5)
ELBOW_BEHIND = (1.0, 0.15, -0.15)  # it would rise to the shoulder, if it went on pointing back


class ArmPose(NamedTuple):
    """Where an arm should be. Each is (frames, 3), in the world."""

    wrist: Array
    pole: Array
    """The way that the elbow points."""
    fingers: Array
    palm: Array
    """The way that the palm faces."""


@dataclass(frozen=True, eq=False)
class Body:
    motion: Motion

    @property
    def scale(self) -> float:
        return self.motion.skeleton.height / REFERENCE_HEIGHT_M

    @property
    def palm_m(self) -> float:
        return PALM_M * self.scale

    def middle(self, part: str) -> Array:
        left, right = (self.motion.position(f"{side}-{part}") for side in SIDES)
        return (left + right) / 2

    def across(self, part: str) -> Array:
        """Return the way from the middle of the hips or the shoulders to the left one."""
        return self.motion.position(f"left-{part}") - self.middle(part)

    @cached_property
    def up(self) -> Array:
        return unit(self.middle("shoulder") - self.middle("hip"))

    @cached_property
    def left(self) -> Array:
        return unit(rejection(self.across("shoulder"), self.up))

    @cached_property
    def forward(self) -> Array:
        return cross(self.left, self.up)

    def way(self, arm: Arm, parts: tuple[float, float, float]) -> Array:
        """Return a vector that is given as out on the arm's side, up, and forward of the chest."""
        out, up, forward = parts
        return np.asarray(arm.sign * out * self.left + up * self.up + forward * self.forward)

    def shoulder(self, arm: Arm) -> Array:
        return self.motion.position(f"{arm.side}-shoulder")

    def bones(self, arm: Arm) -> tuple[float, float]:
        """Return the lengths of the upper arm and the forearm."""
        skeleton = self.motion.skeleton
        at = skeleton.standing[list(arm_joints(skeleton, arm.side))]
        upper, lower = length(np.diff(at, axis=0)).tolist()
        return upper, lower

    def cuff_m(self, arm: Arm) -> float:
        """Return the length between the wrists of a rig that has two in an arm, or else 0."""
        skeleton = self.motion.skeleton
        at = skeleton.standing
        return float(
            length(at[arm_joints(skeleton, arm.side)[2]] - at[skeleton[f"{arm.side}-hand"]])
        )

    def reach_m(self, arm: Arm) -> float:
        """Return the length from the shoulder to the middle of the palm."""
        return sum(self.bones(arm)) + self.palm_m

    def falling_pole(self, arm: Arm, hand: Array) -> Array:
        """Return the way that the elbow falls, with a free hand at these places."""
        swing = quat.between(self.way(arm, HAND_AHEAD), hand - self.shoulder(arm))
        return unit(quat.rotate(swing, self.way(arm, ELBOW_THEN)))

    def natural_pole(self, arm: Arm, hand: Array) -> Array:
        """Return the way that the elbow points, with the hand held at these places."""
        turned_out = self.way(arm, ELBOW_BEHIND)
        return unit(lerp(self.falling_pole(arm, hand), turned_out, self.behind(arm, hand)))

    def behind(self, arm: Arm, hand: Array) -> Array:
        """Return how far an arm reaches backwards to these places, from 0 to 1."""
        return ease(-dot(unit(hand - self.shoulder(arm)), self.forward) / 0.5)

    def forearm_to(self, arm: Arm, palm: Array, pole: Array) -> Array:
        """Return the forearm's direction, with a straight wrist and the palm at these places."""
        upper, lower = self.bones(arm)
        shoulder = self.shoulder(arm)
        palm = within_reach(shoulder, palm, self.reach_m(arm))
        return unit(palm - elbow_between(shoulder, palm, pole, upper, lower + self.palm_m))


def within_reach(shoulder: Array, target: Array, arm_m: float) -> Array:
    """Return the target, or the nearest place to it. An arm that came straight would snap."""
    distance, slack = length(target - shoulder), (LONGEST - EASY) * arm_m
    beyond = np.maximum(distance - EASY * arm_m, 0)
    reached = distance - beyond + slack * np.tanh(beyond / slack)
    return np.asarray(shoulder + unit(target - shoulder) * reached[:, None])


def elbow_between(
    shoulder: Array, wrist: Array, pole: Array, upper: Array | float, lower: Array | float
) -> Array:
    """Return the elbow's places, on the side of the pole, for bones of these lengths."""
    axis, distance = unit(wrist - shoulder), np.maximum(length(wrist - shoulder), TINY)
    along = np.clip((distance**2 + upper**2 - lower**2) / (2 * distance), -upper, upper)
    aside = np.sqrt(upper**2 - along**2)
    return np.asarray(
        shoulder + axis * along[:, None] + unit(rejection(pole, axis)) * aside[:, None]
    )


def limited(vectors: Array, most: float) -> Array:
    """Return the vectors, shortened smoothly so that none is longer than `most`."""
    return np.asarray(vectors / np.sqrt(1 + dot(vectors, vectors) / most**2)[..., None])
