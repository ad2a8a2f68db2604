"""Arrays as short text. `script/unpack.js` undoes each step."""

import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

ABSENT = 2**30
"""The level that stands for NaN."""


def packed(values: ArrayLike, step: float = 1, differences: int = 1) -> dict[str, Any]:
    """Round values (rows, ...) to whole steps, and compress them for the page's script.

    Smooth columns pack best after two `differences`.
    """
    table = np.asarray(values, float)
    table = table.reshape(len(table), -1)
    levels = np.where(np.isfinite(table), np.rint(table / step), ABSENT).astype(np.int32)
    for _ in range(differences):
        levels = np.diff(levels, axis=0, prepend=np.int32(0))
    zigzag = np.ascontiguousarray(((levels << 1) ^ (levels >> 31)).T, "<i4")
    planes = zigzag.view(np.uint8).reshape(-1, 4).T  # the high bytes are nearly all zero
    return {
        "rows": len(table),
        "step": step,
        "differences": differences,
        "packed": b64encode(zlib.compress(planes.tobytes())).decode(),
    }


def track(
    values: ArrayLike, frame_time: float, stride: int, step: float, differences: int = 2
) -> dict[str, Any]:
    """Pack every `stride`th frame of values (frames, ...), and the last, with their timing."""
    frames = np.asarray(values)
    last = len(frames) - 1
    kept = frames[np.arange(0, last + stride, stride).clip(max=last)]
    times = {"frameTime": frame_time * stride, "duration": frame_time * last}
    return packed(kept, step, differences) | times
