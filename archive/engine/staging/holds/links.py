"""Two arms that are joined for a time, and how the two dancers stand to each other."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease_softly
from archive.engine.kinematics.vectors import Array, heading
from archive.engine.physics.partners.touches import HOLD_TRACK
from archive.engine.staging.holds.spacing import Kind, Side, Stance

TRACK = HOLD_TRACK
"""(frames, 1): it rises from 0 to 1 as that hand takes hold."""
PALM_TRACK = "palm/{side}"
"""(frames, 1): it rises with that, where the hand lies flat on a shoulder or a waist."""
RAISE_S = 1.0  # from a low hold to a high one
TURNING_S = 0.3  # a quicker turn of the hips is part of the step, and no change of facing
FACE_TO_FACE = np.radians(22)  # in a ring of three, a neighbour is 30° from straight ahead


class Arm(NamedTuple):
    dancer: int
    side: Side

    @property
    def sign(self) -> int:
        """1 for a left arm, and -1 for a right one."""
        return 1 if self.side == "left" else -1


@dataclass(frozen=True)
class Link:
    by: Kind
    """A hold by both hands is two links by hands."""
    arms: tuple[Arm, Arm]
    one_way: bool
    """Whether only the first arm holds. Its hand lies on that side of the second dancer."""
    from_s: float
    closed_s: float
    opens_s: float
    to_s: float
    """The arms set out, have hold, start to let go, and are back in the dance."""
    high: tuple[tuple[float, float], ...] = ()
    """The seconds from and to which it is held high."""

    @property
    def dancers(self) -> tuple[int, int]:
        return self.arms[0].dancer, self.arms[1].dancer

    @property
    def holding(self) -> tuple[Arm, ...]:
        return self.arms[:1] if self.one_way else self.arms

    @property
    def is_on_body(self) -> bool:
        """Whether a hand lies on the other dancer's trunk."""
        return self.by in ("shoulders", "waist")

    def is_over(self, arm: Arm) -> bool:
        """Say if an arm lies over the other where they cross. A right one lies over a left one."""
        return arm == self.arms[0] if arm.side == self.other(arm).side else arm.side == "right"

    def other(self, arm: Arm) -> Arm:
        return self.arms[1] if arm == self.arms[0] else self.arms[0]

    def frames(self, motion: Motion) -> slice:
        return slice(max(motion.frames_in(self.from_s), 0), motion.frames_in(self.to_s) + 1)

    def grip(self, times: Array) -> Array:
        """Return how far the hold is taken at each time, from 0 to 1."""
        taking, keeping = self.phases(times)
        return ease_softly(taking) * ease_softly(keeping)

    def phases(self, times: Array) -> tuple[Array, Array]:
        """Return the share of the time for taking hold that is past, and for letting go to come."""
        taking = (times - self.from_s) / (self.closed_s - self.from_s)
        return taking, (self.to_s - times) / (self.to_s - self.opens_s)

    def raised(self, times: Array) -> Array:
        """Return how high it is held at each time, from 0 to 1."""
        share = np.zeros(len(times))
        for from_s, to_s in self.high:
            rising = ease_softly((times - from_s) / RAISE_S + 0.5)
            share = share + rising * ease_softly((to_s - times) / RAISE_S + 0.5)
        return np.minimum(share, 1)


def bearing_of(own: Motion, other: Motion, arm: Arm) -> Array:
    """Return where a dancer has the other, (frames,), without jumps.

    That is 0 straight ahead, a quarter turn on the side of this arm, and a half turn behind.
    """
    way = np.unwrap(heading(other.position("pelvis") - own.position("pelvis")))
    return arm.sign * blur(way - own.facing, own.frame_time, TURNING_S)


def stance_of(link: Link, first: Motion, second: Motion) -> Stance:
    """Say how two dancers mostly stand, given their frames of the link."""
    if link.one_way:
        return "behind"
    bearings = bearing_of(first, second, link.arms[0]), bearing_of(second, first, link.arms[1])
    ahead = np.median(np.cos(bearings))
    return "facing" if link.by != "elbows" and ahead > np.cos(FACE_TO_FACE) else "beside"
