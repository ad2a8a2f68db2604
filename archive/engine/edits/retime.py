"""Moves moments to other times, and resamples."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from archive.engine import limits
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import lowpass
from archive.engine.kinematics.timeline import sample
from archive.engine.kinematics.vectors import Array, unit


def retime(motion: Motion, old: Array, new: Array, frame_time: float) -> tuple[Motion, Array]:
    """Move the times `old` to the times `new`, which both rise from zero.

    Also return the source's frame for each new frame.

    The warp is a monotone cubic, so speed changes smoothly and time never runs backwards.
    """
    limits.check_motion_size(new[-1] / frame_time, motion.skeleton.joint_count)
    times = np.arange(int(new[-1] / frame_time + 1e-3) + 1) * frame_time
    seconds = PchipInterpolator(new, old)(times) if len(new) > 1 else times
    frames = np.clip(seconds / motion.frame_time, 0, len(motion) - 1)
    stride = float(np.median(np.diff(frames))) if len(frames) > 1 else 1.0
    if stride > 1.25:  # what the new frames are too far apart to show would come back as wobble

        def limited(values: Array) -> Array:
            return lowpass(values, 1.0, 0.45 / stride, order=8)

        translations = {joint: limited(rows) for joint, rows in motion.translations.items()}
        rotations = unit(limited(quat.continuous(motion.rotations)))
        motion = replace(motion, rotations=rotations, translations=translations)
    return replace(sample(motion, frames), frame_time=frame_time), frames
