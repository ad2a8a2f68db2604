"""Which way the cast faces on its way through a section, so that those in a hold can keep it."""

from collections.abc import Collection, Iterator

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging import routes
from archive.piece.courses import route_along, route_in_line
from archive.piece.joining import Joining, joining_of
from archive.piece.sections import Section
from archive.piece.standing import Staged, Standing


def routes_of(
    section: Section, standing: Standing, in_line: Collection[int], ways: Array | None = None
) -> Array:
    """Add the facings to these ways, or else to the formations' plain ones.

    The rows `in_line` keep their facing within their line, unless they are told how to travel.
    """
    found = np.repeat(standing.marks[:, None], routes.SAMPLES, 1)
    for formation, names, course in standing.courses(section):
        may_keep_facing = formation.travel in (None, "sideways")
        for member, row in enumerate(standing.rows(names)):
            route = route_in_line if may_keep_facing and row in in_line else route_along
            way = course.ways[member] if ways is None else ways[row]
            found[row] = route(formation, course, member, way, standing.marks[row, 2])
    return found


def travelling_joined(
    section: Section, standing: Standing, times: Array, before: Joining
) -> tuple[list[tuple[int, ...]], set[int]]:
    """Return the lines that travel joined, and the rows that must keep their facing for that."""
    if not section.holds:
        return [], set()

    def joined(in_line: Collection[int]) -> list[tuple[int, ...]]:
        plain = routes_of(section, standing, in_line)
        return joining_of(section, standing, plain, times, before).travelling_joined()

    as_they_go = joined(())
    taken = {row for line in as_they_go for row in line}
    others = [line for line in joined(range(len(times))) if taken.isdisjoint(line)]
    return as_they_go + others, {row for line in others for row in line}


def plain_joinings(plan: Staged) -> Iterator[Joining]:
    """Yield each section's joins as they would be if all set off at once and nobody gave way."""
    standing, joining = Standing.at_the_start(plan), Joining()
    times = np.tile([0.0, 1.0], (len(plan.cast), 1))
    for section in plan.sections:
        _, in_line = travelling_joined(section, standing, times, joining)
        joining = joining_of(
            section, standing, routes_of(section, standing, in_line), times, joining
        )
        yield joining
        standing = standing.after(section)
