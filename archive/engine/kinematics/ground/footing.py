"""Keeps planted feet planted when an edit has moved the body over them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import Contacts
from archive.engine.kinematics.ik import longest_reach, reach
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease, envelope, spans
from archive.engine.kinematics.skeleton import LEG, SIDES, Pose
from archive.engine.kinematics.vectors import FLAT, TINY, UP, Array, Mask, dot, length

RELEASE_S = 0.4  # how long a lifted foot takes to follow the edit again
CROUCH_S = 0.25  # how long before a stretched step the pelvis starts to sink
DEEPEST_CROUCH = 0.12  # of the leg's length; a deeper one would be another movement
POP_S = 0.035
UNNOTICED_M = 0.0005
FOLLOW_S, LEASH_M = 1.0, 0.04  # over this time, a held foot strays no further than this


def track(motion: Motion, role: str) -> Pose:
    """Return one joint's positions (frames, 3) and rotations (frames, 4) in the world."""
    joint = motion.skeleton[role]
    return Pose(motion.world.positions[:, joint], motion.world.rotations[:, joint])


def carried(pose: Pose, turn: Array, shift: Array) -> Pose:
    """Turn a track about the origin, and then shift it."""
    return Pose(quat.rotate(turn, pose.positions) + shift, quat.multiply(turn, pose.rotations))


def cut(pose: Pose, frames: slice) -> Pose:
    return Pose(pose.positions[frames], pose.rotations[frames])


def held(
    free: Pose, planted: Mask, frame_time: float, stance_track: Callable[[slice, slice], Pose]
) -> Pose:
    """Return a track that follows `stance_track` while planted, and eases to `free` between.

    `stance_track(stance, frames)` gives the foot over some frames around one stance.
    """
    count = len(planted)
    release = max(2, round(RELEASE_S / frame_time))
    shift, turn = np.zeros((count, 3)), np.zeros((count, 3))
    stances = spans(planted)
    for index, stance in enumerate(stances):
        landing = stance.start - stances[index - 1].stop + 1 if index else release
        leaving = stances[index + 1].start - stance.stop + 1 if stances[index + 1 :] else release
        landing, leaving = min(landing, release), min(leaving, release)
        frames = slice(max(stance.start - landing + 1, 0), min(stance.stop + leaving - 1, count))
        at = np.arange(frames.start, frames.stop, dtype=float)
        weight = ease(1 - (stance.start - at) / landing) * ease(
            1 - (at - stance.stop + 1) / leaving
        )
        wanted = stance_track(stance, frames)
        now = cut(free, frames)
        change = quat.to_vector(quat.multiply(wanted.rotations, quat.inverse(now.rotations)))
        shift[frames] += weight[:, None] * (wanted.positions - now.positions)
        turn[frames] += weight[:, None] * change
    return Pose(free.positions + shift, quat.multiply(quat.from_vector(turn), free.rotations))


@dataclass(frozen=True)
class Footing:
    motion: Motion
    crouch_m: float
    """The most that the pelvis had to sink."""
    missed_m: float
    """The farthest that a foot stayed from its place."""


def stand(motion: Motion, feet: Mapping[str, Pose], may_crouch: Array | float = 1.0) -> Footing:
    """Put each side's foot on its track. Where a leg is too short, the pelvis sinks smoothly.

    `may_crouch`, from 0 to 1 for all frames or for each, is the share of that sinking allowed.
    """
    if not feet:
        return Footing(motion, 0.0, 0.0)
    crouch: Array = np.zeros(len(motion))
    for side, foot in feet.items():
        leg = motion.position(f"{side}-hip") - foot.positions
        spare = longest_reach(motion, side, LEG) ** 2 - dot(leg * FLAT, leg * FLAT)
        crouch = np.maximum(crouch, leg[:, 1] - np.sqrt(np.maximum(spare, 0)) - UNNOTICED_M)
    crouch = np.minimum(crouch, DEEPEST_CROUCH * motion.skeleton.leg_length)
    crouch = envelope(crouch, motion.frame_time, CROUCH_S) * may_crouch
    if crouch.any():
        motion = motion.with_pelvis(motion.position("pelvis") - crouch[:, None] * UP)
    # One leg does not move the other, so both are solved from the same pass over the skeleton.
    rotations = np.array(motion.rotations)
    for side, foot in feet.items():
        leg_joints = list(motion.skeleton.limb(side, LEG))
        rotations[:, leg_joints] = reach(motion, side, LEG, *foot).rotations[:, leg_joints]
    motion = replace(motion, rotations=rotations)
    misses = [
        length(motion.along_chain(motion.skeleton[f"{side}-foot"]).positions - foot.positions).max()
        for side, foot in feet.items()
    ]
    return Footing(motion, float(crouch.max()), float(max(misses)))


def without_knee_pops(stood: Motion, before: Motion, share: Array) -> Motion:
    """Smooth what `stand` did to the legs, by a share for each frame.

    A nearly straight knee swings far for a small move of the foot, so the foot hardly notices.
    """
    legs = [joint for side in SIDES for joint in stood.skeleton.limb(side, LEG)]
    own = before.rotations[:, legs]
    rotations = np.array(stood.rotations)
    change = quat.to_vector(quat.multiply(quat.inverse(own), rotations[:, legs]))
    change += share[:, None, None] * (blur(change, stood.frame_time, POP_S) - change)
    rotations[:, legs] = quat.multiply(own, quat.from_vector(change))
    return replace(stood, rotations=rotations)


def keep_feet(
    original: Motion,
    edited: Motion,
    contacts: Contacts,
    sides: Sequence[str] = SIDES,
    within: Array | float = 1.0,
) -> Footing:
    """Put planted feet back on the tracks that they had. `within` is the edit's own weight."""

    def as_it_was(foot: Pose, stance: slice, frames: slice) -> Pose:
        return cut(foot, frames)

    feet = {}
    for side in sides:
        role = f"{side}-foot"
        before, after = track(original, role), track(edited, role)
        if any(np.abs(a - b).max() > TINY for a, b in zip(before, after, strict=True)):
            stays = partial(as_it_was, before)
            feet[side] = held(after, contacts.standing_on(role), edited.frame_time, stays)
    return stand(edited, feet, may_crouch=within)


def gripping(
    motion: Motion, side: str, points: Array, down: Mask, weights: Array, steps: Array
) -> Pose:
    """Return a foot's track on which the points that touch the floor move as they should.

    `points` (frames, 3, 3) are where the foot's three points are now. While the foot is `down`,
    those with `weights` (frames - 1, 3) take `steps` (frames - 1, 3, 3) over the floor.
    """
    foot = track(motion, f"{side}-foot")
    dt = motion.frame_time
    shares = weights / np.maximum(weights.sum(1, keepdims=True), TINY)
    slips = np.einsum("fp,fpa->fa", shares, (steps - np.diff(points, axis=0)) * FLAT)

    def steadied(stance: slice, frames: slice) -> Pose:
        drift = np.cumsum(np.vstack([np.zeros(3), slips[stance.start : stance.stop - 1]]), axis=0)
        drift -= drift.mean(0)
        # A foot that is down for long must still go with the body, however slowly.
        slow = blur(drift, dt, FOLLOW_S)
        drift -= slow * (1 - LEASH_M / np.maximum(length(slow), LEASH_M))[:, None]
        inside = np.clip(np.arange(frames.start, frames.stop) - stance.start, 0, len(drift) - 1)
        return Pose(foot.positions[frames] + drift[inside], foot.rotations[frames])

    return held(foot, down, dt, steadied)
