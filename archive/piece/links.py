"""Which arms join the neighbours of a line, by where they stand and face, and for how long.

Marks are (cast, 3) and routes (cast, moments, 3): x, z and facing in radians.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.vectors import Array, Mask
from archive.engine.staging.formations import turned
from archive.engine.staging.holds.spacing import Kind, Side, Stance, spacing_for

# These are sines and cosines of the angle from a dancer's front to their neighbour.
TO_ONE_SIDE = 0.35  # nearer to straight ahead or behind, either hand will do
ACROSS = -0.6  # a hand reaches no further across the body
AHEAD = 0.75
BESIDE = 0.45
STRETCH = 0.7  # of the way from a hold's usual spacing to its greatest, as bodies may be small
SWAY_M = 0.03
BEFORE_TWISTING = 0.25  # of a section: hands part so long before a turn would take them across
OTHER: dict[Side, Side] = {"left": "right", "right": "left"}
Arm = tuple[int, Side]


class Link(NamedTuple):
    """Two arms that are joined, by their dancers' rows in the cast."""

    rows: tuple[int, int]
    sides: tuple[Side, Side]
    stance: Stance = "beside"
    """With "behind", the first lays a hand on the second, whose own arm stays free."""

    @property
    def ends(self) -> tuple[Arm, Arm]:
        return (self.rows[0], self.sides[0]), (self.rows[1], self.sides[1])

    @property
    def arms(self) -> tuple[Arm, ...]:
        return self.ends[:1] if self.stance == "behind" else self.ends


@dataclass(frozen=True)
class Line:
    by: Kind
    rows: tuple[int, ...]
    """In the order in which they stand."""
    is_ring: bool = False

    @cached_property
    def neighbours(self) -> list[tuple[int, int]]:
        is_closed = self.is_ring and len(self.rows) > 2
        return [*pairwise(self.rows + self.rows[:1] if is_closed else self.rows)]

    def links(self, marks: Array, known: Collection[Link]) -> list[Link]:
        """Return the links for these marks. Where either hand would do, a `known` one is kept."""
        stances = {pair: self._stance(marks, *pair) for pair in self.neighbours}
        links = []
        for (a, b), stance in stances.items():
            if stance == "facing":
                links += [_link(a, b, side, OTHER[side], stance) for side in OTHER]
            elif stance == "behind":
                rows = (a, b) if _towards(marks, a, b)[1] > 0 else (b, a)
                links += [Link(rows, (side, side), stance) for side in OTHER]
            else:
                onwards, back = (
                    self._side_onwards(marks, a, known),
                    self._side_onwards(marks, b, known),
                )
                links.append(_link(a, b, onwards, OTHER[back], stance))
        return links

    def _stance(self, marks: Array, a: int, b: int) -> Stance:
        """Say how two stand, as far as that changes which arms they use."""
        if self.by == "both-hands":
            return "facing"
        ahead = _towards(marks, a, b)[1], _towards(marks, b, a)[1]
        is_on_body = self.by in ("shoulders", "waist")
        if len(self.rows) == 2 and min(ahead) > AHEAD:
            takes_both = is_on_body or (self.by == "hands" and self.is_ring)
            return "facing" if takes_both else "beside"
        return "behind" if is_on_body and abs(ahead[0] - ahead[1]) > 2 * AHEAD else "beside"

    def _around(self, row: int) -> tuple[int | None, int | None]:
        """Return who comes before a dancer in the line, and who after."""
        before = next((a for a, b in self.neighbours if b == row), None)
        return before, next((b for a, b in self.neighbours if a == row), None)

    def _onwards(self, marks: Array, row: int) -> Array:
        """Return the way that the line runs through a dancer, as they see it: left, and ahead.

        The nearer neighbour counts for more, as one end of a ring may still be far from the other.
        """
        way = np.zeros_like(marks[row, ..., :2])
        for sign, other in zip((-1, 1), self._around(row), strict=True):
            if other is not None:
                squared = np.square(marks[other, ..., :2] - marks[row, ..., :2]).sum(-1)
                way = (
                    way + sign * _towards(marks, row, other) / np.maximum(squared, 1e-6)[..., None]
                )
        return _unit(way)

    def _side_onwards(self, marks: Array, row: int, known: Collection[Link]) -> Side:
        """Return the arm that is for the next in the line. The other is for the one before."""
        left, ahead = self._onwards(marks, row).round(3)
        if abs(left) > TO_ONE_SIDE:
            return "left" if left > 0 else "right"
        before, after = self._around(row)
        for link in known:
            for (own, side), (other, _) in (link.ends, link.ends[::-1]):
                if own == row and other in (before, after) and link.stance == "beside":
                    return side if other == after else OTHER[side]
        return "right" if ahead > 0 else "left"  # the right hand goes forwards

    def stands_right(self, link: Link, routes: Array) -> Mask:
        """Say at which moments two face so that these arms can join."""
        a, b = link.rows
        first, second = _towards(routes, a, b)[:, 1], _towards(routes, b, a)[:, 1]
        if link.stance == "facing":
            return np.asarray(np.minimum(first, second) > BESIDE)
        if link.stance == "behind":
            return np.asarray(first - second > 2 * BESIDE)
        aside = np.minimum(*self._to_their_sides(link, routes)).round(3)
        if self.by != "hands":
            return np.asarray(aside > BESIDE)
        ahead = round(BEFORE_TWISTING * len(aside))
        return np.array([aside[now : now + ahead + 1].min() > ACROSS for now in range(len(aside))])

    def _to_their_sides(self, link: Link, routes: Array) -> Iterator[Array]:
        for (row, side), (other, _) in (link.ends, link.ends[::-1]):
            is_onwards = other == self._around(row)[1]
            sign = 1 if (side == "left") == is_onwards else -1
            yield sign * self._onwards(routes, row)[:, 0]

    def is_near(self, link: Link, routes: Array, on_marks: bool) -> Mask:
        """Say at which moments two are within reach.

        With `on_marks`, their last distance counts as near. Only their bodies can tell if it is.
        """
        a, b = link.rows
        distances = np.linalg.norm(routes[a, :, :2] - routes[b, :, :2], axis=-1)
        _, usual, greatest = spacing_for(self.by, link.stance)
        reach = usual + STRETCH * (greatest - usual)
        if on_marks:
            reach = max(reach, distances[-1] + SWAY_M)
        return np.asarray(distances.round(3) <= reach)


def _link(a: int, b: int, of_a: Side, of_b: Side, stance: Stance) -> Link:
    """Return a link with the earlier of the cast first, so that the same arms give the same one."""
    return Link((a, b), (of_a, of_b), stance) if a < b else Link((b, a), (of_b, of_a), stance)


def _towards(marks: Array, row: int, other: int) -> Array:
    """Return the direction of another dancer as this one sees it: left, and ahead."""
    return _unit(turned(marks[other, ..., :2] - marks[row, ..., :2], -marks[row, ..., 2]))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6))
