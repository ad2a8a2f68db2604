"""Gains by frequency band (Bruderlin and Williams, "Motion signal processing", 1995)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.footing import Footing, keep_feet
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import lowpass
from archive.engine.kinematics.vectors import Array, unit

BAND_EDGES_HZ = (0.5, 1.0, 2.0, 4.0, 8.0)
"""Each band runs from one edge to the next, and the last has no end. Slower motion is kept."""
ORDER = 4
JITTER_BANDS = 2  # the top ones, which a planted foot may lose too


def smooth(motion: Motion, gains: Sequence[float]) -> Footing:
    slow = len(gains) - JITTER_BANDS
    steadied = _filtered(motion, [1.0] * slow + [min(gain, 1) for gain in gains[slow:]])
    return keep_feet(steadied, _filtered(motion, gains), find_contacts(motion))


def _filtered(motion: Motion, gains: Sequence[float]) -> Motion:
    def levels(values: Array) -> list[Array]:
        return [*(lowpass(values, motion.frame_time, hz, ORDER) for hz in BAND_EDGES_HZ), values]

    def plain(values: Array) -> Array:
        bands = np.diff(levels(values), axis=0)
        return np.asarray(values + np.tensordot(np.subtract(gains, 1), bands, 1))

    def turning(rotations: Array) -> Array:
        steps = [unit(level) for level in levels(quat.continuous(rotations))]
        result = steps[0]
        for (coarse, fine), gain in zip(pairwise(steps), gains, strict=True):
            result = quat.multiply(
                result, quat.scaled(quat.multiply(quat.inverse(coarse), fine), gain)
            )
        return result

    # A spin is a steady rise in facing, but would be a fast wave in a quaternion's parts.
    pelvis = motion.world.rotations[:, motion.skeleton["pelvis"]]
    upright = turning(quat.multiply(quat.yaw(-motion.facing), pelvis))
    translations = {joint: plain(rows) for joint, rows in motion.translations.items()}
    joints = [turning(own) for own in motion.rotations.swapaxes(0, 1)]  # each fits in the cache
    body = replace(motion, rotations=np.stack(joints, 1), translations=translations)
    facing = quat.yaw(plain(motion.facing))
    return body.with_pelvis(plain(motion.position("pelvis")), quat.multiply(facing, upright))
