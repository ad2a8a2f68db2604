"""Closes the gap that a dancer leaves in a piece."""

from typing import Any

import numpy as np

from archive.engine.staging import neighbours
from archive.piece.reforming import Point, points_of
from archive.piece.sections import Formation
from archive.piece.standing import Staged, Standing


def closing_the_gap(plan: Staged, leaving: str) -> dict[str, Any]:
    """Return a piece's dancers and sections, ready for one of the dancers to leave.

    A ring of marks closes up, and the next in a file leads it. Shapes need no change.
    """
    sections = []
    for index, section in enumerate(plan.sections):
        formations = tuple(_without(plan, index, each, leaving) for each in section.formations)
        sections.append(section.model_copy(update={"formations": formations}))
    starts = _closed(tuple(dancer.position for dancer in plan.dancers), plan.cast.index(leaving))
    dancers = tuple(
        dancer.model_copy(update={"position": start})
        for dancer, start in zip(plan.dancers, starts, strict=True)
    )
    return {"dancers": dancers, "sections": tuple(sections)}


def _without(plan: Staged, index: int, formation: Formation, leaving: str) -> Formation:
    names = plan.members(formation.who)
    if leaving not in names or len(names) == 1:
        return formation
    if formation.marks:
        formation = formation.changed(marks=_closed(formation.marks, names.index(leaving)))
    if formation.leader == leaving:
        places = Standing.before(plan, index).places(names)
        second = neighbours.chain_from(places, names.index(leaving))[1]
        formation = formation.changed(leader=names[second])
    return formation


def _closed(marks: tuple[Point, ...], leaving: int) -> tuple[Point, ...]:
    """Return the marks with the others closed up, if they are a ring."""
    places, staying = np.array(marks), [row for row in range(len(marks)) if row != leaving]
    closed = places.copy()
    closed[staying] = neighbours.closed_up(places, staying)
    return marks if np.array_equal(closed, places) else tuple(points_of(closed))
