"""Brings a dancer to rest in a natural stance, where a step would stop in mid-stride."""

from dataclasses import replace

import numpy as np

from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.transition import transition
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.footing import stand
from archive.engine.kinematics.ground.surface import FEET, body_surface
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, rate
from archive.engine.kinematics.skeleton import SIDES, Pose, Skeleton
from archive.engine.kinematics.timeline import join, sample
from archive.engine.kinematics.vectors import FORWARD, UP, Array, dot, length

STILL_M_S = 0.06  # the joints' mean speed in a pose that is being held
BRISK_M_S = 0.5
STRIDE_M = 0.25  # one foot further before the other is a stride, and no stance
SETTLE_S = 0.6  # on each side
TOES_OUT, HEELS_BACK_M = float(np.radians(7)), 0.03
SOFT_KNEES = 0.995  # of the standing height of the hips
Stance = tuple[tuple[float, float, float], tuple[float, float, float]]
"""Left, then right: the ankle's x and z from a pelvis that faces +Z, and the foot's heading."""


def liveliness(motion: Motion) -> Array:
    """(frames,): the mean speed of the body's joints."""
    body = motion.world.positions[:, [*motion.skeleton.body_roles.values()]]
    return blur(length(rate(body, motion.frame_time)).mean(1), motion.frame_time, 0.1)


def unrest(motion: Motion) -> Array:
    """(frames,): how ill each frame suits a start or a stop. Under 1, a dancer could stay so."""
    contacts, speed = find_contacts(motion), liveliness(motion)
    lifted = sum(blur(~contacts.standing_on(foot), motion.frame_time, 0.04) for foot in FEET)
    apart = motion.position(FEET[0]) - motion.position(FEET[1])
    stride = np.abs(dot(apart, quat.rotate(quat.yaw(motion.facing), FORWARD))) / STRIDE_M
    moving = 3 * lifted + np.minimum(stride, 1.2) + 0.3 * np.minimum(speed / BRISK_M_S, 1)
    return np.asarray(np.minimum(moving, 0.5 + speed / STILL_M_S / 2))


def natural_stance(skeleton: Skeleton) -> Stance:
    hips = [skeleton.standing[skeleton[f"{side}-hip"]] for side in SIDES]
    aside = float(length(hips[0] - hips[1])) / 2
    return (aside, -HEELS_BACK_M, TOES_OUT), (-aside, -HEELS_BACK_M, -TOES_OUT)


def stance(motion: Motion, frames: int) -> Motion:
    """Standing still on both feet, with the motion's mean carriage."""
    skeleton, pelvis = motion.skeleton, motion.skeleton["pelvis"]
    first = motion[:1]
    own = quat.multiply(quat.yaw(-motion.facing), motion.world.rotations[:, pelvis])
    rotations = np.array([quat.mean(motion.rotations[:, joint]) for joint in range(len(skeleton))])
    for toe in (skeleton.roles.get(f"{side}-toe") for side in SIDES):
        if toe is not None:
            rotations[toe] = skeleton.local(skeleton.t_pose[None])[0, toe]
    standing, surface = skeleton.standing, body_surface(skeleton)
    legs = standing[pelvis, 1] - standing[skeleton[FEET[0]], 1]
    ankle = surface.radii[surface.of(FEET[0])][0]
    body = replace(first, rotations=rotations[None], tracks={}, props=())
    body = body.with_pelvis((UP * (SOFT_KNEES * legs + ankle))[None], quat.mean(own)[None])
    placed = {
        side: Pose(
            np.array([[x, ankle, z]]),
            quat.multiply(quat.yaw(turn), skeleton.t_pose[[skeleton[foot]]]),
        )
        for side, foot, (x, z, turn) in zip(SIDES, FEET, natural_stance(skeleton), strict=True)
    }
    still = join([stand(body, placed).motion] * 2)
    return sample(still, np.zeros(frames))


def settled_after(motion: Motion, stop: int, carriage: Motion) -> Motion:
    """The motion stands still from frame `stop` on. There it now steps into a stance."""
    reach = min(motion.frames_in(SETTLE_S), stop, (len(motion) - 1 - stop) // 2 * 2)
    if reach < 2:
        return motion
    still = stance(carriage, len(motion) - stop + reach)
    made = transition(motion, still, Seam(stop, reach, reach))
    rest = still[2 * reach :].moved(made.turn, made.shift)
    return join([motion[: stop - reach], made.made.motion, rest])


def settled_before(motion: Motion, start: int, carriage: Motion) -> Motion:
    """Likewise, it now steps out of a stance at frame `start`."""
    return settled_after(motion[::-1], len(motion) - 1 - start, carriage)[::-1]
