"""Lays out a lineage in rows, after Sugiyama, so that no line passes behind a box.

A line that skips a row gets a lane of its own through it, and lines bend only between rows.
"""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from scipy.optimize import isotonic_regression

BOX_WIDTH, BOX_HEIGHT = 200, 58
LANE_WIDTH = 2
GAP = 16
ROW_GAP = 44
SWEEPS = 4  # more seldom undo another crossing

Pixel = tuple[float, float]
GridCell = tuple[int, int]
"""A node and a row: its box in its own row, and its lane in those below."""


class Edge(NamedTuple):
    source: int
    target: int
    points: tuple[Pixel, ...]
    """Downwards. The first two bound a bend, the next two another, and so on."""


class GraphLayout(NamedTuple):
    boxes: list[Pixel]
    """Top left corners."""
    lines: list[Edge]
    width: float
    height: float


def layout(inputs: Sequence[Sequence[int]]) -> GraphLayout:
    """Lay out a graph in rows, with each node below those that it was made from.

    `inputs` gives, for each node, the earlier ones that it was made from.
    """
    levels: list[int] = []
    for sources in inputs:
        levels.append(1 + max((levels[source] for source in sources), default=-1))
    routes = {
        (source, node): [*((source, row) for row in range(levels[source], level)), (node, level)]
        for node, level in enumerate(levels)
        for source in inputs[node]
    }
    above: dict[GridCell, set[GridCell]] = {slot: set() for slot in enumerate(levels)}
    below: dict[GridCell, set[GridCell]] = {}
    for route in routes.values():
        for upper, lower in pairwise(route):
            above.setdefault(lower, set()).add(upper)
            below.setdefault(upper, set()).add(lower)
    rows: list[list[GridCell]] = [[] for _ in range(max(levels, default=-1) + 1)]
    for slot in sorted(above):
        rows[slot[1]].append(slot)
    widths = {slot: BOX_WIDTH if levels[slot[0]] == slot[1] else LANE_WIDTH for slot in above}

    xs = dict.fromkeys(above, 0.0)
    downwards = (rows, above)
    upwards = (rows[::-1], below)
    for ordered, neighbours in [downwards, upwards] * SWEEPS + [downwards]:
        for row in ordered:
            wanted = {s: fmean(xs[n] for n in neighbours.get(s) or [s]) for s in row}
            row.sort(key=wanted.__getitem__)
            xs |= _spread(row, wanted, widths)
    left = min((xs[slot] - widths[slot] / 2 for slot in xs), default=0) - 1
    xs = {slot: round(x - left) for slot, x in xs.items()}

    def top(row: int) -> int:
        return 1 + row * (BOX_HEIGHT + ROW_GAP)

    def bend(upper: GridCell, lower: GridCell) -> tuple[Pixel, Pixel]:
        return (xs[upper], top(upper[1]) + BOX_HEIGHT), (xs[lower], top(lower[1]))

    return GraphLayout(
        [(xs[node, row] - BOX_WIDTH / 2, top(row)) for node, row in enumerate(levels)],
        [
            Edge(*ends, tuple(point for pair in pairwise(route) for point in bend(*pair)))
            for ends, route in routes.items()
        ],
        max((xs[slot] + widths[slot] / 2 for slot in xs), default=0) + 1,
        max(top(len(rows)) - ROW_GAP + 1, 0),
    )


def _spread(
    row: list[GridCell], wanted: dict[GridCell, float], widths: dict[GridCell, int]
) -> dict[GridCell, float]:
    """Return the slots' centres nearest to those wanted that keep their order and gaps."""
    tight = [0.0]
    for a, b in pairwise(row):
        tight.append(tight[-1] + (widths[a] + widths[b]) / 2 + GAP)
    slack = isotonic_regression([wanted[slot] - x for slot, x in zip(row, tight, strict=True)]).x
    return {slot: x + float(more) for slot, x, more in zip(row, tight, slack, strict=True)}
