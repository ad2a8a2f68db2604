"""Motion displacement mapping: a change of pose is laid over the motion, whose detail survives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import ease
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import UNDECIDED, Array, Indices, Mask, lerp


@dataclass(frozen=True)
class ChangeKey:
    frame: int
    fade: int
    """Frames over which the change fades, if this is the first key or the last."""
    change: Array
    """A rotation (4,) in the joint's own frame, or a shift (3,) of the pelvis on the stage."""


def _curve(keys: list[ChangeKey], none: Array, count: int) -> tuple[Array, Array, Array]:
    """Return each frame's changes at the keys before and after it, and its eased share between."""
    keys = sorted(keys, key=lambda key: key.frame)
    frames = [
        keys[0].frame - keys[0].fade,
        *(key.frame for key in keys),
        keys[-1].frame + keys[-1].fade,
    ]
    changes = np.array([none, *(key.change for key in keys), none])
    place = np.interp(np.arange(count), frames, np.arange(len(frames)))
    before: Indices = np.minimum(place.astype(int), len(frames) - 2)
    return changes[before], changes[before + 1], ease(place - before)


def displace(
    motion: Motion, turns: Mapping[int, list[ChangeKey]], shifts: list[ChangeKey]
) -> tuple[Motion, Array]:
    """Lay the keys' changes over a motion.

    Also return how far inside the edit's span each frame is, from 0 to 1.
    """
    rotations = motion.rotations.copy()
    for joint, keys in turns.items():
        change = quat.slerp(*_curve(keys, quat.IDENTITY, len(motion)))
        rotations[:, joint] = quat.multiply(rotations[:, joint], change)
    edited = replace(motion, rotations=rotations)
    if shifts:
        shift = lerp(*_curve(shifts, np.zeros(3), len(motion)))
        edited = edited.with_pelvis(edited.position("pelvis") + shift)
    inside = [
        lerp(*_curve([replace(key, change=np.ones(1)) for key in keys], np.zeros(1), len(motion)))
        for keys in filter(None, [*turns.values(), shifts])
    ]
    return edited, np.max(inside, axis=0)[:, 0]


def turned_frames(before: Motion, after: Motion) -> Mask:
    """Mark the frames in which an edit has turned any joint."""
    return np.asarray((np.abs(after.rotations - before.rotations) > UNDECIDED).any((1, 2)))


def posed_sides(before: Motion, after: Motion) -> list[str]:
    """Return the sides on which an edit has turned a joint of the arm, or the collarbone."""
    skeleton = before.skeleton
    is_turned = (np.abs(after.rotations - before.rotations) > UNDECIDED).any((0, 2))
    arms = {side: skeleton.carries[:, skeleton[f"{side}-hand"]] for side in SIDES}
    trunk = arms["left"] & arms["right"]
    return [side for side, arm in arms.items() if (is_turned & arm & ~trunk).any()]
