"""Puts the dancers of a hold in the order in which they stand beside each other.

Marks are (dancers, 3): x, z and facing in radians. A line is a list of their rows.
"""

from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging import neighbours
from archive.engine.staging.formations import turned

ABREAST = 0.55  # the least sine of the angle from a dancer's front to one who stands beside them
REACH_AHEAD_M = 0.35  # where the hands of two who face each other meet


def length_of(places: Array, line: Sequence[int]) -> float:
    return float(sum(np.hypot(*(places[a] - places[b])) for a, b in pairwise(line)))


def pairs(marks: Array) -> list[list[int]]:
    """Pair those whose hands are nearest, in front of them. An odd one out is in no pair."""
    ahead = marks[:, :2] + turned(np.array([0, REACH_AHEAD_M]), marks[:, 2])
    return [[a, b] for a, b in enumerate(neighbours.partners(ahead)) if a < b]


def apart(figures: Sequence[Hashable | None]) -> list[list[int]]:
    """Divide dancers by the figures that they stand in, if each has company in a known one."""
    together: dict[Hashable, list[int]] = {}
    for row, figure in enumerate(figures):
        together.setdefault(figure, []).append(row)
    if None in together or min(map(len, together.values())) < 2:
        return [[*range(len(figures))]]
    return [*together.values()]


def rings(marks: Array) -> list[list[int]]:
    """Return one ring, or two if one stands inside the other."""
    places = marks[:, :2]
    both = neighbours.rings(places - places.mean(0))
    is_double = all(len(ring) > 2 and neighbours.is_ring(places[ring]) for ring in both)
    radii = np.hypot(*(places - places.mean(0)).T)
    if is_double and radii[both[0]].min() - radii[both[1]].max() > neighbours.RINGS_APART_M:
        return [[ring[k] for k in neighbours.round_the_ring(places[ring])] for ring in both]
    return [neighbours.round_the_ring(places)]


def open_lines(marks: Array) -> list[list[int]]:
    """Return a line for each row of dancers abreast, or else one line through them all."""
    places = marks[:, :2]
    if len(places) >= neighbours.SMALLEST_RING and neighbours.is_ring(places):
        return [_opened(places, neighbours.round_the_ring(places))]
    rows = _rows(marks)
    if min(map(len, rows)) < 2:
        rows = [[*range(len(places))]]
    return [[row[k] for k in _shortest(places[row])] for row in rows]


def _opened(places: Array, ring: list[int]) -> list[int]:
    """Open a ring at its widest gap. An even one opens at the front."""
    gaps = np.hypot(*(places[ring] - np.roll(places[ring], 1, axis=0)).T)
    first = int(np.argmax(gaps > gaps.max() - neighbours.TIE_M))
    return ring[first:] + ring[:first]


def _shortest(places: Array) -> list[int]:
    chains = (neighbours.chain_from(places, first) for first in range(len(places)))
    return min(chains, key=lambda chain: round(length_of(places, chain), 2))


def _rows(marks: Array) -> list[list[int]]:
    """Divide dancers into rows, in which each two are the nearest at each other's side."""
    offsets = marks[None, :, :2] - marks[:, None, :2]
    distances = np.maximum(np.linalg.norm(offsets, axis=-1), 1e-6)
    leftwards = turned(offsets, -marks[:, 2:])[..., 0] / distances
    is_nearest = np.zeros(distances.shape, bool)
    for side in (1, -1):
        on_side = np.where(side * leftwards > ABREAST, distances, np.inf).round(3)
        is_nearest |= np.isfinite(on_side) & (on_side == on_side.min(1, keepdims=True))
    return connected(len(marks), np.argwhere(is_nearest & is_nearest.T).tolist())


def connected(count: int, links: Sequence[Sequence[int]]) -> list[list[int]]:
    """Divide rows into the sets that these links join."""
    labels = [*range(count)]
    for a, b in links:
        labels = [labels[a] if label == labels[b] else label for label in labels]
    return [
        [row for row in range(count) if labels[row] == label] for label in dict.fromkeys(labels)
    ]
