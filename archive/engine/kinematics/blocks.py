"""Works through a long take some frames at a time, so that only the result is as long as it."""

from collections.abc import Callable

import numpy as np

from archive.engine.kinematics.vectors import Array

BLOCK_FRAMES = 4096  # temporaries of a few megabytes, and still little time in Python


def in_blocks(count: int, rows_of: Callable[[slice], Array], margin: int = 0) -> Array:
    """Return `rows_of(slice(0, count))`, worked out block by block.

    No row may depend on a frame that is over `margin` away.
    """
    if count <= BLOCK_FRAMES + margin:
        return rows_of(slice(0, count))
    for first in range(0, count, BLOCK_FRAMES):
        start = max(first - margin, 0)
        rows = rows_of(slice(start, first + BLOCK_FRAMES + margin))[first - start :][:BLOCK_FRAMES]
        if not first:  # in the same order in memory, on which the rounding of later sums depends
            whole = np.empty_like(rows, shape=(count, *rows.shape[1:]))
        whole[first : first + BLOCK_FRAMES] = rows
    return whole
