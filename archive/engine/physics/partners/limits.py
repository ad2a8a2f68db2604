"""The most that a touch can pass from one dancer to another. docs/physics.md gives the reasons."""

from collections.abc import Sequence

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import GRAVITY
from archive.engine.kinematics.vectors import UP, Array, Indices, skew
from archive.engine.physics.check import Check
from archive.engine.physics.partners.touches import Part, Touch
from archive.engine.physics.strength import strength

FORCE = 0.75  # of a dancer's weight: along a straight arm, or between two trunks
ARM_SHARE = 0.5  # of an athlete's torque at the shoulder and the elbow
# A capture cannot show all that bears a lift, so the limits are wide there. A lift that takes more
# than an athlete's strength is warned of by its torques.
LIFT = 4.0
COUPLE_M, LIFT_COUPLE_M = 0.008, 0.15  # times a dancer's weight


def capacity(
    touch: Touch, frames: Indices, checks: Sequence[Check], touches: Sequence[Touch]
) -> Array:
    """Return matrices (frames, 6, 6) that take the unit ball to all that a touch can pass on.

    That is a force in N and a couple in N·m, on the first dancer. Where the touch can only push,
    the ball's second axis is the normal.
    """
    inside = frames - touch.frames.start
    weight = GRAVITY * np.mean([checks[dancer].body.mass_kg for dancer in touch.dancers])
    in_the_air = [~checks[dancer].contacts.in_contact[frames].any(1) for dancer in touch.dancers]
    lifts = (in_the_air[0] | in_the_air[1]) & (not touch.is_grip)
    if only_pushes(touch):
        forces = quat.to_matrix(quat.between(UP, touch.normals[inside])) * FORCE * weight
    else:
        effort = np.tile(np.eye(3) / (FORCE * weight) ** 2, (len(frames), 1, 1))
        for part in touch.parts:
            if part.can_pull:
                sharers = np.where(lifts, 1, _touches_of_the_arm(part, frames, touches))
                own = _arm_effort(part, checks[part.dancer], frames, touch.points[inside])
                effort += own * sharers[:, None, None] ** 2
        forces = np.linalg.inv(np.linalg.cholesky(effort)).swapaxes(1, 2)
    matrices = np.zeros((len(frames), 6, 6))
    matrices[:, :3, :3] = forces * np.where(lifts, LIFT, 1)[:, None, None]
    couples = weight * np.where(lifts, LIFT_COUPLE_M, COUPLE_M)
    matrices[:, 3:, 3:] = np.eye(3) * couples[:, None, None]
    return matrices


def only_pushes(touch: Touch) -> bool:
    return not any(part.can_pull for part in touch.parts)


def _arm_effort(part: Part, check: Check, frames: Indices, points: Array) -> Array:
    """Return Q (frames, 3, 3), for which fᵀQf sums the squared shares of the joints' strength."""
    effort = np.zeros((len(frames), 3, 3))
    for joint in ("shoulder", "elbow"):
        most = ARM_SHARE * strength(joint) * check.body.mass_kg
        torques = skew(points - check.motion.position(f"{part.side}-{joint}")[frames]) / most
        effort += torques.swapaxes(1, 2) @ torques
    return effort


def _touches_of_the_arm(part: Part, frames: Indices, touches: Sequence[Touch]) -> Array:
    """Count the touches (frames,) between which an arm's strength is divided."""
    count = np.zeros(len(frames))
    for touch in touches:
        if any(p.can_pull and (p.dancer, p.side) == (part.dancer, part.side) for p in touch.parts):
            count += (frames >= touch.frames.start) & (frames < touch.frames.stop)
    return count
