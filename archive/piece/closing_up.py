"""Moves the marks of dancers who hold on to each other, so that they are within reach."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.vectors import Array, wrapped
from archive.engine.staging import neighbours
from archive.engine.staging.formations import bearing, circle, turned
from archive.engine.staging.holds.spacing import Spacing, spacing_for
from archive.errors import NotFoundError
from archive.piece import reforming
from archive.piece.fields import SequenceFields
from archive.piece.joining import Joining
from archive.piece.sections import LEAST_SPACING_M, SPACING_M, Formation, Hold
from archive.piece.standing import Standing
from archive.piece.travelling import plain_joinings

START = -1


class _Placed(NamedTuple):
    """A line of a hold, where its dancers were last given places."""

    section: int
    """The section whose formation gave them those places, or `START`."""
    names: tuple[str, ...]
    is_ring: bool
    spacing: Spacing
    hold: Hold


def closed_up(
    plan: SequenceFields, index: int, who: Iterable[str] = (), spacing_m: float | None = None
) -> SequenceFields:
    """Bring the lines of some dancers to this spacing, or else to the usual one for their hold.

    That changes the shape, the marks or the starting places from which they have their places.
    """
    chosen = set(plan.chosen(who))
    joining = [*plain_joinings(plan)][index]
    own = [each for each in _lines_placed(plan, index, joining) if chosen.intersection(each.names)]
    if not own:
        raise NotFoundError("no-hold", "They have no hold in this section.")
    for placed in dict.fromkeys(own):
        if shape := _shape_of(plan, placed):
            new = shape.changed(spacing=SPACING_M, spaced=None)
            if spacing_m:
                new = shape.changed(spacing=max(spacing_m, LEAST_SPACING_M))
            formations = [
                new if f is shape else f for f in plan.sections[placed.section].formations
            ]
            plan = _with_formations(plan, placed.section, formations)
        else:
            plan = _spaced(plan, placed, _places(plan, placed), spacing_m or placed.spacing.usual)
    return plan


def kept_together(old: SequenceFields, new: SequenceFields) -> SequenceFields:
    """Return a recast or fitted piece, in which lines on their own marks have their old spacing."""
    newcomers = tuple(name for name in new.cast if name not in old.cast)
    found = (
        each
        for index, joining in enumerate(plain_joinings(old))
        for each in _lines_placed(old, index, joining)
    )
    for placed in {(each.section, frozenset(each.names)): each for each in found}.values():
        spacing = _mean_gap(_places(old, placed))
        staying = placed._replace(names=tuple(n for n in placed.names if n in new.cast))
        if len(staying.names) < 2 or spacing > placed.spacing.greatest or _shape_of(old, placed):
            continue
        places = _places(new, staying)
        if newcomers and not placed.hold.who and set(placed.names) == set(old.cast):
            if placed.hold.by == "both-hands":
                continue
            staying = staying._replace(names=staying.names + newcomers)
            for _ in newcomers:
                next_one = (
                    (places[-1] + places[0]) / 2 if placed.is_ring else 2 * places[-1] - places[-2]
                )
                places = np.vstack([places, next_one])
        if staying.names != placed.names or abs(_mean_gap(places) - spacing) > 0.01:
            new = _spaced(new, staying, places, spacing)
    return new


def _lines_placed(plan: SequenceFields, index: int, joining: Joining) -> Iterator[_Placed]:
    """Yield each line of a section as it ends, and as it starts if it travels joined."""
    for hold, line in joining.lines:
        names = tuple(plan.cast[row] for row in line.rows)
        stances = [join.link.stance for join in joining.joins if join.hold == hold]
        spacing = spacing_for(hold.by, stances[-1] if stances else "beside")
        is_ring = line.is_ring and len(names) > 2
        at_end = _Placed(_last_placing(plan, index, names), names, is_ring, spacing, hold)
        yield at_end
        if at_end.section == index and line.rows in joining.travelling_joined():
            at_start = at_end._replace(section=_last_placing(plan, index - 1, names))
            yield at_start._replace(is_ring=is_ring and neighbours.is_ring(_places(plan, at_start)))


def _last_placing(plan: SequenceFields, index: int, names: tuple[str, ...]) -> int:
    for earlier in range(index, START, -1):
        taken = (plan.formation_of(plan.sections[earlier], name) for name in names)
        if any(each and (each.shape or each.marks) for each in taken):
            return earlier
    return START


def _shape_of(plan: SequenceFields, placed: _Placed) -> Formation | None:
    """Return the shape that the whole line is in, if it is in one."""
    if placed.section == START:
        return None
    first, *others = (plan.formation_of(plan.sections[placed.section], n) for n in placed.names)
    return first if first and first.shape and all(each is first for each in others) else None


def _places(plan: SequenceFields, placed: _Placed) -> Array:
    return Standing.before(plan, placed.section + 1).places(placed.names)


def _mean_gap(places: Array) -> float:
    return float(np.linalg.norm(np.diff(places, axis=0), axis=1).mean())


def _spaced(plan: SequenceFields, placed: _Placed, places: Array, spacing: float) -> SequenceFields:
    """Put a line's dancers this far apart about their middle, in the figure that they make."""
    is_ring = placed.is_ring and len(places) > 2
    new = _as_a_ring(places, spacing) if is_ring else _as_a_line(places, spacing)
    marks = dict(zip(placed.names, reforming.points_of(new), strict=True))
    if placed.section != START:
        standing = Standing.before(plan, placed.section)
        formations = reforming.with_marks(standing, placed.section, marks)
        return _with_formations(plan, placed.section, formations)
    facings = Standing.at_the_start(plan).marks[[*map(plan.cast.index, placed.names)], 2]
    if is_ring:
        facings = _facings_in_a_ring(places, facings, new)
    degrees = dict(zip(placed.names, (np.degrees(facings).round(1) + 0.0).tolist(), strict=True))
    moved = {name: {"position": marks[name], "facing": degrees[name]} for name in placed.names}
    dancers = [dict(each) | moved.get(each.name, {}) for each in plan.dancers]
    return SequenceFields.of(plan.with_changes({"dancers": dancers}))


def _with_formations(
    plan: SequenceFields, index: int, formations: list[Formation]
) -> SequenceFields:
    sections = [*plan.sections]
    sections[index] = sections[index].model_copy(update={"formations": tuple(formations)})
    return SequenceFields.of(plan.with_changes({"sections": sections}))


def _as_a_line(places: Array, spacing: float) -> Array:
    headings = bearing(np.diff(places, axis=0))
    new = np.vstack([np.zeros(2), np.cumsum(turned(np.array([0, spacing]), headings), axis=0)])
    return np.asarray(new - new.mean(0) + places.mean(0))


def _as_a_ring(places: Array, spacing: float) -> Array:
    """Return an even ring in the same order, turned so that the dancers move least."""
    offsets, ring = places - places.mean(0), np.array(circle(len(places), spacing, None))[:, :2]
    tries = []
    for marks in (ring, ring * [-1, 1]):
        turns = np.hypot(*offsets.T) * np.exp(1j * (bearing(offsets) - bearing(marks)))
        tries.append(turned(marks, float(np.angle(turns.sum()))))
    nearest = min(tries, key=lambda marks: round(float(np.square(marks - offsets).sum()), 6))
    return np.asarray(places.mean(0) + nearest)


def _facings_in_a_ring(places: Array, facings: Array, new: Array) -> Array:
    """Turn all to the centre as most of them were. Those who were in no ring face the centre."""
    from_outwards = np.exp(1j * (facings - bearing(places - places.mean(0)))).mean()
    shared = np.round(np.angle(from_outwards) / (np.pi / 2)) * np.pi / 2
    is_shared = abs(from_outwards) > 0.5 and neighbours.is_ring(places)
    turns = bearing(new - new.mean(0)) + (shared if is_shared else np.pi)
    return np.array([*map(wrapped, turns)])
