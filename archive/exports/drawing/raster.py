"""Triangles as the pixels that they cover, all at once."""

from collections.abc import Iterator

import numpy as np

from archive.engine.kinematics.vectors import Array, Indices

BLOCK = 60_000  # pixels at a time, so that the arrays stay in the processor's cache


def _counted(counts: Indices) -> tuple[Indices, Indices]:
    """Lay runs of these lengths end to end, and return each item's run and its place in it."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - np.repeat(np.cumsum(counts) - counts, counts)


def facing(x: Array, y: Array, triangles: Indices) -> Indices:
    """Return the indices of the triangles that run anticlockwise on a picture whose y is down.

    A triangle with a NaN is left out.
    """
    a, b, c = triangles.T
    xa, ya = x[a], y[a]
    return np.flatnonzero((x[b] - xa) * (y[c] - ya) - (x[c] - xa) * (y[b] - ya) < -1e-9)


def fragments(
    x: Array, y: Array, values: list[Array], triangles: Indices, size: tuple[int, int]
) -> Iterator[tuple[Indices, list[Array]]]:
    """Rasterise triangles, yielding blocks of flat pixel indices and the values at those pixels.

    A pixel belongs to a triangle if its centre is inside.

    `x`, `y` and each of `values` are by vertex, and the triangles are those that `facing` keeps. A
    centre on a shared edge goes to one triangle.
    """
    width, height = size
    rows = np.ceil(np.nan_to_num(y) - 0.5).clip(0, height).astype(np.intp)
    a, b, c = triangles.T
    a, b, c = triangles[(rows[a] != rows[b]) | (rows[a] != rows[c])].T
    for _ in range(2):  # from top to bottom
        swap = y[a] > y[b]
        a, b = np.where(swap, b, a), np.where(swap, a, b)
        swap = y[b] > y[c]
        b, c = np.where(swap, c, b), np.where(swap, b, c)
    xa, ya, xb, yb = x[a], y[a], x[b], y[b]
    bx, by, cx, cy = xb - xa, yb - ya, x[c] - xa, y[c] - ya
    area = bx * cy - cx * by
    slopes = []
    for value in values:
        va = value[a]
        vb, vc = value[b] - va, value[c] - va
        slopes.append((va, (vb * cy - vc * by) / area, (vc * bx - vb * cx) / area))

    owner, row = _counted(rows[c] - rows[a])
    row += rows[a][owner]
    left = xa[owner]
    down = row + 0.5 - ya[owner]
    past = down - by[owner]
    upper, lower = bx / np.maximum(by, 1e-12), (cx - bx) / np.maximum(cy - by, 1e-12)
    long = left + down * (cx / cy)[owner]
    short = xb[owner] + past * np.where(past < 0, upper[owner], lower[owner])
    first, last = (
        np.ceil(edge(long, short) - 0.5).clip(0, width).astype(np.intp)
        for edge in (np.minimum, np.maximum)
    )
    counts = last - first
    along = first + 0.5 - left
    starts = row * width + first
    lines = []
    for at, by_x, by_y in slopes:
        step = by_x[owner]
        lines.append((at[owner] + along * step + down * by_y[owner], step))
    cuts = np.searchsorted(np.cumsum(counts), np.arange(BLOCK, counts.sum(), BLOCK))
    for begin, end in zip([0, *cuts], [*cuts, len(counts)], strict=True):
        span, place = _counted(counts[begin:end])
        span += begin
        yield starts[span] + place, [at[span] + place * step[span] for at, step in lines]
