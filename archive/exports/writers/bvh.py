"""Writes a motion as BVH: a zero root OFFSET, plain decimals and continuous angles."""

import warnings
from io import BytesIO
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from archive.engine.kinematics.blocks import BLOCK_FRAMES
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array

RotationOrder = Literal["ZXY", "ZYX", "XZY"]
ORDERS: tuple[RotationOrder, ...] = ("ZXY", "ZYX", "XZY")  # one for each middle axis
NEAR_GIMBAL_LOCK = np.sin(np.radians(75))


def write_bvh(motion: Motion, unit_m: float = 0.01) -> bytes:
    skeleton = motion.skeleton
    lines = ["HIERARCHY"]
    columns = []
    inside: list[int] = []

    def close_down_to(parent: int) -> None:
        while inside and inside[-1] != parent:
            inside.pop()
            lines.append("\t" * len(inside) + "}")

    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        close_down_to(parent)
        pad = "\t" * len(inside)
        is_end = joint in skeleton.end_sites
        offset = skeleton.offsets[joint] / unit_m if joint else np.zeros(3)
        lines += [
            pad + ("End Site" if is_end else f"{'JOINT' if joint else 'ROOT'} {name}"),
            pad + "{",
            f"{pad}\tOFFSET " + " ".join(f"{value:z.6f}" for value in offset),
        ]
        inside.append(joint)
        if is_end:
            continue
        channels = []
        if joint == 0 or joint in motion.translations:
            channels += [f"{axis}position" for axis in "XYZ"]
            columns.append(motion.translation(joint) / unit_m)
        order = _steadiest_order(motion.rotations[:, joint])
        channels += [f"{axis}rotation" for axis in order]
        columns.append(_continuous_angles(motion.rotations[:, joint], order))
        lines.append(f"{pad}\tCHANNELS {len(channels)} {' '.join(channels)}")
    close_down_to(-1)
    frame_time = np.format_float_positional(motion.frame_time, precision=10, trim="0")
    lines += ["MOTION", f"Frames: {len(motion)}", f"Frame Time: {frame_time}\n"]

    file = BytesIO()
    row = b" ".join([b"%.6f"] * 3 * len(columns)) + b"\n"
    file.write("\n".join(lines).encode())
    for first in range(0, len(motion), BLOCK_FRAMES):
        numbers = np.hstack([rows[first : first + BLOCK_FRAMES] for rows in columns]).round(6)
        file.writelines(row % tuple(each.tolist()) for each in numbers + 0.0)  # -0.0 becomes 0.0
    return file.getvalue()


def _steadiest_order(rotations: Array) -> RotationOrder:
    """Choose the customary order of Euler angles, unless they would whirl near gimbal lock."""
    x, y, z, w = rotations.T
    sines = [2 * np.abs(half).max() for half in (y * z + w * x, w * y - x * z, w * z - x * y)]
    return ORDERS[0 if sines[0] < NEAR_GIMBAL_LOCK else int(np.argmin(sines))]


def _continuous_angles(rotations: Array, order: RotationOrder) -> Array:
    """Convert rotations to Euler angles (frames, 3) in degrees, with no jumps.

    A rotation has two sets of angles, and each frame takes the one nearer to the frame before.
    """
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # at gimbal lock
        angles = Rotation.from_quat(rotations.copy()).as_euler(order, degrees=True)
    others = angles * [1, -1, 1] + 180

    def step(to: Array) -> Array:
        turns = (to[1:] - angles[:-1]) / 360
        return np.asarray(np.abs(turns - np.rint(turns)) @ np.ones(3))

    swapped = np.cumsum(np.append(False, step(others) < step(angles))) % 2 == 1
    chosen = np.where(swapped[:, None], others, angles)
    chosen[1:] -= 360 * np.rint(np.diff(chosen, axis=0) / 360).cumsum(0)  # np.unwrap is slow
    return chosen
