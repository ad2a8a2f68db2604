"""Describes how a body moves, whatever its skeleton, place and facing, and finds its like."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, blur_reach, interpolate, rate
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES
from archive.engine.kinematics.vectors import FLAT, Array, cross, heading, unit

Features = NDArray[np.int8]
"""(samples, WIDTH): the directions of eight limb bones and the trunk, travel, and turning."""

STEP_S, WIDTH, SCALE = 1 / 6, 31, 100
SIGMA_S = 0.08  # enough that it matters little where between two samples a passage starts
TRAVEL, TURN = 0.25, 0.15  # the weights of a leg's length, and a radian, a second
SEAM_WITHIN_S = 1.5  # as far as a splice searches
BLOCK = 16_384  # samples at a time, to stay in the processor's cache


def features_of(motion: Motion, late_s: float = 0.0) -> Features:
    dt = motion.frame_time
    rows = motion.per_frame(feature_rows, margin=blur_reach(dt, SIGMA_S) + 1)
    frames = np.arange(min(late_s, motion.duration), motion.duration + 1e-9, STEP_S) / dt
    return np.clip(interpolate(rows, frames) * SCALE, -127, 127).round().astype(np.int8)


def feature_rows(motion: Motion) -> Array:
    """Return the features of every frame, (frames, WIDTH), before they are scaled and rounded."""
    dt = motion.frame_time
    hips, shoulders = (
        [motion.position(f"{side}-{part}") for side in SIDES] for part in ("hip", "shoulder")
    )
    across, trunk = hips[0] - hips[1], shoulders[0] + shoulders[1] - hips[0] - hips[1]
    facing = np.unwrap(heading(cross(across * FLAT, np.array([0.0, 1, 0]))))
    bones = [
        motion.position(f"{side}-{far}") - motion.position(f"{side}-{near}")
        for side in SIDES
        for limb in (LEG, ARM)
        for near, far in pairwise(limb)
    ]
    travel = rate((hips[0] + hips[1]) / 2, dt) * TRAVEL / motion.skeleton.leg_length
    vectors = np.stack([*map(unit, (*bones, trunk)), travel], 1)
    own = quat.rotate(quat.yaw(-facing)[:, None], vectors).reshape(len(motion), -1)
    return blur(np.column_stack([own, rate(facing, dt) * TURN]), dt, SIGMA_S)


def nearest(passage: Motion, clips: Sequence[bytes]) -> list[tuple[float, float]]:
    """Return, for each clip, the distance to its most alike passage and when that starts.

    The distance is about the mean angle between bones. It is infinite for a clip too short.
    """
    shifts = (0.0, STEP_S / 2)
    queries = [features_of(passage, shift) for shift in shifts]
    size = min(map(len, queries))
    wanted = np.concatenate([query[:size] for query in queries]).astype(np.float32)
    rows = np.frombuffer(b"".join([*clips, bytes(size * WIDTH)]), np.int8).reshape(-1, WIDTH)
    costs = np.empty((len(shifts), len(rows) - size), np.float32)
    own = np.square(wanted).reshape(len(shifts), -1).sum(1, keepdims=True)
    for start in range(0, costs.shape[1], BLOCK):
        block = rows[start : start + BLOCK + size].astype(np.float32)
        count = len(block) - size
        products = (wanted @ block.T).reshape(len(shifts), size, -1)
        squares = np.append(0, np.cumsum(np.einsum("sw,sw->s", block, block), dtype=float))
        shared = sum(products[:, step, step : step + count] for step in range(size))
        window = squares[size : size + count] - squares[:count]
        costs[:, start : start + count] = own + window - 2 * shared
    found = []
    start = 0
    least = costs.min(0)
    for clip in clips:
        if (places := len(clip) // WIDTH - size + 1) > 0:
            at = int(least[start : start + places].argmin())
            distance = (max(float(least[start + at]), 0) / size / 9) ** 0.5 / SCALE
            found.append((distance, max(at * STEP_S - shifts[costs[:, start + at].argmin()], 0)))
        else:
            found.append((np.inf, 0.0))
        start += len(clip) // WIDTH
    return found


def seam_distances(firsts: Sequence[bytes], seconds: Sequence[bytes]) -> Array:
    """Return how near each first clip's end comes to each second clip's start, in degrees.

    The shape is (firsts, seconds).
    """
    count = round(SEAM_WITHIN_S / STEP_S)

    def ends(clips: Sequence[bytes], last: bool) -> NDArray[np.float32]:
        found = np.zeros((len(clips), count, WIDTH), np.float32)
        for index, clip in enumerate(clips):
            rows = np.frombuffer(clip, np.int8).reshape(-1, WIDTH)
            half = rows[len(rows) // 2 :][-count:] if last else rows[: (len(rows) + 1) // 2][:count]
            found[index] = np.resize(half, (count, WIDTH))
        return found.reshape(-1, WIDTH)

    a, b = ends(firsts, True), ends(seconds, False)
    squares = np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T
    least = squares.reshape(len(firsts), count, len(seconds), count).min((1, 3))
    return np.asarray(np.degrees(np.sqrt(np.maximum(least, 0) / 9) / SCALE), float)
