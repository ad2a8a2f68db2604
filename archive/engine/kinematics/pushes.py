"""The record of forces from outside that acted on a dancer, so that physics can allow for them.

A track `push/ROLE` has a zero, and then the force per kilogram of dancer, in the T-pose axes of the
part that is pushed.
"""

from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array

PUSH = "push/"


def pushes_on(motion: Motion) -> dict[str, Array]:
    """Return the force per kilogram (frames, 3) on each role's joint, in the stage's axes."""
    roles = {name.removeprefix(PUSH) for name in motion.tracks if name.startswith(PUSH)}
    return {
        role: quat.rotate(motion.attitude(role), motion.tracks[PUSH + role][:, 1:])
        for role in sorted(roles & motion.skeleton.roles.keys())
    }


def with_push(motion: Motion, joint: int, first: int, force: Array) -> Motion:
    """Record a force from a frame on. It is put at the nearest joint that has a role."""
    skeleton = motion.skeleton
    roles = {own: role for role, own in skeleton.body_roles.items()}
    role = next((roles[j] for j in reversed(skeleton.chain(joint)) if j in roles), "pelvis")
    rows = np.array(motion.tracks.get(PUSH + role, np.zeros((len(motion), 4))))
    frames = slice(first, first + len(force))
    into_part = quat.inverse(motion[frames].attitude(role))
    rows[frames, 1:] += quat.rotate(into_part, force[: len(into_part)])
    return replace(motion, tracks={**motion.tracks, PUSH + role: rows})
