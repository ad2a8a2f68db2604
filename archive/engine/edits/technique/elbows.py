"""Poses an arm on a ball that is close to the body, with the elbow where it is clear of both."""

from dataclasses import replace

import numpy as np

from archive.engine.edits.technique.palms import WRIST_M, Palm, chest_of, with_palm
from archive.engine.edits.technique.swivels import cheapest, key_frames, swivelled
from archive.engine.edits.technique.touching import capsules_named
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import capsules_of, overlaps_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import ARM
from archive.engine.kinematics.timeline import mix
from archive.engine.kinematics.vectors import (
    TINY,
    Array,
    cross,
    dot,
    length,
    lerp,
    rejection,
    unit,
)

SWIVELS = np.linspace(-np.pi, np.pi, 48, endpoint=False)
# Each of these costs as much as any other.
INSIDE_M, FROM_USUAL_M = 0.006, 0.08
HAND = 0.25  # of the forearm: its capsule goes on past the wrist


def with_clear_arm(motion: Motion, side: str, palm: Palm, centres: Array, radius: float) -> Motion:
    """Put a palm on its own ball, with the arm clear of the body and of the ball at `centres`."""
    own = centres if palm.centres is None else palm.centres
    posed = with_palm(motion, side, replace(palm, on=np.ones(len(motion))), own, radius)
    posed = swivelled(posed, side, ARM, _swivel(posed, side, centres, radius))
    # A joint may come back a whole turn round, so the way in and the way out are mixed apart.
    middle = len(motion) // 2
    halves = slice(None, middle), slice(middle, None)
    mixed = np.concatenate([mix(motion[h], posed[h], palm.on[h]).rotations for h in halves])
    is_moved = (palm.on > 0)[:, None] & motion.skeleton.carries[motion.skeleton[f"{side}-shoulder"]]
    return replace(motion, rotations=np.where(is_moved[..., None], mixed, motion.rotations))


def with_clear_elbow(
    motion: Motion, side: str, centres: Array, radius: float, share: Array
) -> Motion:
    """Swivel an elbow clear of the body and of a ball, by a share for each frame."""
    return swivelled(motion, side, ARM, quat.scaled(_swivel(motion, side, centres, radius), share))


def arm_in_ball(
    shoulder: Array, elbow: Array, wrist: Array, centres: Array, radius: float
) -> Array:
    """Return how much nearer to a ball the bones of an arm are than a wrist that is on it."""
    gaps = []
    for start, stop in ((shoulder, elbow), (elbow, wrist)):
        bone = stop - start
        along = np.clip(dot(centres - start, bone) / (dot(bone, bone) + TINY), 0, 1)
        gaps.append(length(centres - lerp(start, stop, along)))
    return np.asarray(radius + WRIST_M - np.minimum(gaps[0], gaps[1]))


def _swivel(motion: Motion, side: str, centres: Array, radius: float) -> Array:
    """Return the turn (frames, 4) of a whole arm about the line from its shoulder to its wrist."""
    shoulder, elbow, wrist = (motion.position(f"{side}-{part}") for part in ARM)
    axis = unit(wrist - shoulder)
    out = rejection(elbow - shoulder, axis)
    # Swivels count from a direction that the line carries along, with no twist against the chest.
    chest = chest_of(motion)
    seen = quat.rotate(quat.inverse(chest), axis)
    along = quat.accumulated(np.vstack([quat.IDENTITY, quat.between(seen[:-1], seen[1:])]))
    zero = quat.rotate(quat.multiply(chest, along, quat.inverse(chest[0])), unit(out[0]))
    usual = np.arctan2(dot(cross(zero, out), axis), dot(zero, out))

    keys = key_frames(motion)
    turns = quat.about(axis[keys], SWIVELS[:, None] - usual[keys])
    elbows = shoulder[keys] + quat.rotate(turns, (elbow - shoulder)[keys])
    in_ball = arm_in_ball(shoulder[keys], elbows, wrist[keys], centres[keys], radius)
    costs = (length(elbows - elbow[keys]) / FROM_USUAL_M) ** 2
    costs += (np.maximum(in_ball, 0) / INSIDE_M) ** 2
    known = capsules_of(motion.skeleton)
    thickness = known.radii[known.names.index(f"{side} forearm")]
    forearms = np.stack([elbows, lerp(elbows, wrist[keys], 1 + HAND)], -2)
    for capsule in capsules_named(motion, ("trunk", "head", "thigh", "shank")):
        other = np.broadcast_to(np.stack(capsule.ends, 1)[keys], forearms.shape)
        radii = np.asarray(thickness + capsule.radius)
        depth = overlaps_of(np.stack([forearms, other], -3), radii).depth
        costs += (np.maximum(depth + INSIDE_M, 0) / INSIDE_M) ** 2

    # A straight arm's elbow hardly moves, but its twist shows.
    chosen = cheapest(motion, SWIVELS, costs, np.maximum(length(out[keys]), 0.1))
    return quat.about(axis, chosen - usual)
