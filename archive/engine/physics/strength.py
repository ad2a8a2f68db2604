"""The torques that a very strong person can produce. docs/physics.md gives each one's source."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from archive.engine.kinematics.vectors import length
from archive.engine.physics.check import Check
from archive.engine.physics.torques import joint_torques

ATHLETE_KG = 69.6
HELD_N_M = {  # the most that can be held still, at that body mass
    "foot": 215,
    "knee": 286,
    "hip": 306,
    "spine": 688,
    "chest": 688,
    "neck": 73,
    "head": 73,
    "shoulder": 91,
    "elbow": 101,
    "hand": 39,
}
BRIEFLY = 1.37  # a muscle that is being stretched, as in a landing, gives up to this much more
HELD_S = 0.5
RINGING_S = 0.2  # how long a spike shows in the filtered forces
DOUBT = 1.1  # real runners' ankles come out at up to this share of the limit


def strength(role: str) -> float:
    """Return the most torque that a joint can hold, in N·m for each kilogram of body mass."""
    return HELD_N_M[role.rpartition("-")[2]] / ATHLETE_KG


@dataclass(frozen=True)
class Peak:
    role: str
    frame: int
    torque: float
    """In N·m, as is `limit`."""
    limit: float
    """That for a torque that is held, if this one is held above it. Else that for a brief one."""

    @property
    def is_beyond_strength(self) -> bool:
        return self.torque > DOUBT * self.limit


def peaks(check: Check, frames: slice = slice(None)) -> list[Peak]:
    """Find each joint's greatest torque, over all frames or some.

    Frames near a spike, or in which the body stands on something unknown, are left out.
    """
    known = np.zeros(len(check.motion), bool)
    known[frames] = (check.judged & ~check.unsupported)[frames]
    found = []
    for spike in check.spikes:
        reach = check.motion.frames_in(RINGING_S)
        known[max(spike.frames.start - reach, 0) : spike.frames.stop + reach] = False
    if not known.any():
        return []
    for role, torques in joint_torques(check).items():
        sizes, limit = length(torques) * known, strength(role) * check.body.mass_kg
        held = ndimage.minimum_filter1d(sizes, check.motion.frames_in(HELD_S) + 1).max()
        frame = int(np.argmax(sizes))
        found.append(
            Peak(role, frame, float(sizes[frame]), limit if held > limit else limit * BRIEFLY)
        )
    return found
