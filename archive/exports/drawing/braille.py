"""Draws a scene in braille characters, two dots wide and four high each."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from archive.engine.kinematics.vectors import Array, Indices, length
from archive.exports.drawing.camera import Camera
from archive.exports.drawing.scene import COLOURS, Ball, Shape

BLANK = 0x2800
DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint8)
STYLES = list(COLOURS)
FLOOR_DOT_GAP = 3.0  # a dotted grid stays behind the figure
CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 25)).view(float).reshape(-1, 2)

Row = list[tuple[str, str]]
"""Runs of characters, each with its style. Blank runs have the style ""."""


def draw(
    shapes: Iterable[Shape], seconds: float, camera: Camera, columns: int, rows: int
) -> list[Row]:
    size = np.array([2 * columns, 4 * rows])
    by_style: dict[str, list[Array]] = {}
    for shape in shapes:
        by_style.setdefault(shape.style, []).append(_outline(shape, seconds, camera, *size))
    bits = np.zeros((rows, columns), np.uint8)
    layers = np.full((rows, columns), -1)
    for style in sorted(by_style, key=STYLES.index):
        gap = FLOOR_DOT_GAP if style == "floor" else 0.9
        x, y = _dots(np.concatenate(by_style[style]), size, gap)
        cells = (y // 4, x // 2)
        # A cell has one colour, so the floor's dots give way instead of taking the figure's.
        bits[cells] *= layers[cells] > STYLES.index("floor")
        np.bitwise_or.at(bits, cells, DOT_BITS[y % 4, x % 2])
        layers[cells] = STYLES.index(style)
    text = (
        np.where(bits, BLANK + bits.astype("<u4"), ord(" "))
        .astype("<u4")
        .tobytes()
        .decode("utf-32-le")
    )
    return [
        _runs(text[i * columns : (i + 1) * columns], row) for i, row in enumerate(layers.tolist())
    ]


def _outline(shape: Shape, seconds: float, camera: Camera, width: int, height: int) -> Array:
    """Project a shape to line segments (lines, 2, 2), measured in braille dots."""
    flat = camera.project(shape.at(seconds), width, height)
    if not isinstance(shape, Ball):
        return flat
    ring = flat + CIRCLE * shape.radius * height / camera.metres_high
    return np.stack([ring[:-1], ring[1:]], 1)


def _dots(lines: Array, size: Array, gap: float) -> tuple[Indices, Indices]:
    """Return the x and y of the dots along line segments.

    The segments are first clipped to the picture, as they may be far longer than it.
    """
    lines = lines[np.isfinite(lines).all((1, 2))]
    start, along = lines[:, 0], lines[:, 1] - lines[:, 0]
    steps = np.maximum(length(along) / gap, 1)
    safe = np.where(np.abs(along) < 1e-9, 1e-9, along)
    edges = np.sort(np.stack([-start / safe, (size - start) / safe]), axis=0)
    first = np.ceil(np.clip(edges[0].max(1), 0, 2) * steps)
    counts = np.maximum(np.floor(np.clip(edges[1].min(1), -1, 1) * steps) - first + 1, 0).astype(
        int
    )
    line = np.repeat(np.arange(len(lines)), counts)
    index = first[line] + np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    dots = np.clip(start[line] + along[line] * (index / steps[line])[:, None], 0, size - 1).astype(
        int
    )
    return dots[:, 0], dots[:, 1]


def _runs(text: str, layers: list[int]) -> Row:
    runs = []
    start = 0
    for layer, cells in groupby(layers):
        stop = start + len(list(cells))
        runs.append((text[start:stop], STYLES[layer] if layer >= 0 else ""))
        start = stop
    return runs
