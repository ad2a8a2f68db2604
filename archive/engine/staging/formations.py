"""The marks of a formation's shape, and who takes which. Points are (x, z) on the stage."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from archive.engine.kinematics.vectors import Array

ARC = np.radians(140)


def line(count: int, spacing: float) -> list[tuple[float, float, float]]:
    """Each dancer's x, z and facing in degrees: abreast, facing the front."""
    return [((i - (count - 1) / 2) * spacing, 0.0, 0.0) for i in range(count)]


def circle(count: int, spacing: float, turn_deg: float | None) -> list[tuple[float, float, float]]:
    """They are turned this far from facing outwards, or with None face the front."""
    radius = spacing / 2 / np.sin(np.pi / count) if count > 1 else 0
    return [
        (
            radius * np.sin(angle),
            radius * np.cos(angle),
            0 if turn_deg is None else (np.degrees(angle) + turn_deg + 180) % 360 - 180,
        )
        for angle in np.arange(count) * 2 * np.pi / count
    ]


def turned(points: Array, angle: Array | float) -> Array:
    """About the origin, to the left as a dancer turns, which is anticlockwise from above."""
    x, z, sin, cos = points[..., 0], points[..., 1], np.sin(angle), np.cos(angle)
    return np.stack([x * cos + z * sin, z * cos - x * sin], -1)


def bearing(points: Array) -> Array:
    """The facing that looks along each."""
    return np.arctan2(points[..., 0], points[..., 1])


def marks_of(shape: str, count: int, spacing: float, rows: int) -> Array:
    """(count, 2) about the origin. A V points at the front, and an arc opens towards it."""
    abreast = np.array(line(count, spacing))[:, :2]
    if shape == "circle":
        return np.array(circle(count, spacing, None))[:, :2]
    if shape == "rings":
        return _two_rings(count, spacing)
    if shape == "arc" and count > 1:
        angles, step = np.linspace(-ARC / 2, ARC / 2, count, retstep=True)
        marks = np.stack([np.sin(angles), -np.cos(angles)], 1) * spacing / 2 / np.sin(step / 2)
    elif shape == "v":
        x = abreast[:, 0] / np.sqrt(2)
        x += np.sign(x) * spacing * (1 - np.sqrt(0.5)) / 2 * (count % 2 == 0)
        marks = np.stack([x, -np.abs(x)], 1)
    elif shape in ("rows", "diagonals"):
        sizes = [len(row) for row in np.array_split(range(count), rows if shape == "rows" else 2)]
        lines = [np.array(line(size, spacing))[:, :2] for size in sizes if size]
        # Each row stands in the gaps of the one before it, so that all are seen.
        shifts = [(k % 2 * (len(row) == sizes[0]) / 2, -k) for k, row in enumerate(lines)]
        marks = np.vstack(
            [row + spacing * np.array(s) for row, s in zip(lines, shifts, strict=True)]
        )
        marks = marks if shape == "rows" else turned(marks, np.pi / 4)
    else:
        marks = abreast
    return np.asarray(marks - (marks.min(0) + marks.max(0)) / 2)


def _two_rings(count: int, spacing: float) -> Array:
    """Return one ring inside another, with the odd dancer in the outer one."""
    if count < 3:
        return marks_of("circle", count, spacing, 1)
    inner, outer = (marks_of("circle", n, spacing, 1) for n in (count // 2, count - count // 2))
    radius = np.hypot(*inner[0]) + spacing
    return np.vstack([outer * radius / np.hypot(*outer[0]), inner])


def assigned(places: Array, marks: Array) -> Array:
    """The marks in the order of the places, by least squared distance, so that no ways cross."""
    costs = np.square(places[:, None] - marks).sum(-1).round(6)
    return np.asarray(marks[linear_sum_assignment(costs)[1]])
