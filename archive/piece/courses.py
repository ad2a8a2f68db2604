"""Where one formation takes its dancers, and by which ways, before anyone gives way to another."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from archive.engine.kinematics.vectors import Array, frozen, wrapped
from archive.engine.staging import chains, neighbours, routes
from archive.engine.staging.formations import assigned, bearing, marks_of, turned
from archive.piece.sections import Formation


@dataclass(frozen=True, eq=False)
class Course:
    """Each field has an item for each of the formation's dancers."""

    ways: Array
    """(dancers, samples, 2)"""
    centres: Array
    wheels: Array
    """In degrees. In a split formation, some go against the others."""
    partners: tuple[int, ...]
    """Empty unless they dance or face in pairs. An odd one out is their own."""
    follows: tuple[int, ...]
    """Who is next ahead. Empty unless they follow a leader, who is their own."""
    points: Array
    """(any, 2): all that they are asked to stand on or to pass."""
    figures: tuple[int, ...]
    """Which pair, half or ring of a split formation each is in."""
    is_joined: bool
    """Whether some of them have a hold."""

    @property
    def ends(self) -> Array:
        return self.ways[:, -1]


@dataclass(frozen=True, eq=False)
class _Circle:
    """Some dancers who go round one centre, which may itself move."""

    members: list[int]
    first_centre: Array
    centre: Array
    wheel: float
    marks: Array | None = None
    """Those of a shape, for them to share out."""


def course_of(
    formation: Formation,
    names: tuple[str, ...],
    places: Array,
    partners: tuple[int, ...] = (),
    is_joined: bool = False,
) -> Course:
    """Work a formation out for dancers who start on these places, perhaps as partners already."""
    return _course(
        formation.model_dump_json(), names, tuple(map(tuple, places)), partners, is_joined
    )


@lru_cache(512)
def _course(
    formation_json: str,
    names: tuple[str, ...],
    starts: tuple[tuple[float, ...], ...],
    partners: tuple[int, ...],
    is_joined: bool,
) -> Course:
    formation, places = Formation.model_validate_json(formation_json), np.array(starts)
    if formation.split != "pairs":
        partners = ()
    elif not partners:
        partners = tuple(neighbours.partners(places))
    ways: Array = np.zeros((len(names), routes.SAMPLES, 2))
    centres, wheels = np.zeros_like(places), np.zeros(len(names))
    passed = [formation.routes.get(name, formation.via) for name in names]
    figures = np.zeros(len(names), int)
    for number, circle in enumerate(_circles(formation, places, partners)):
        own = circle.members
        figures[own] = number
        centres[own], wheels[own] = circle.centre, circle.wheel
        ways[own] = _ways(formation, circle, places[own], [passed[each] for each in own])
    follows: tuple[int, ...] = ()
    if formation.leader:
        ways, follows = _after_the_leader(formation, names.index(formation.leader), ways, is_joined)
    if formation.facing == "partner" and not partners:
        partners = tuple(neighbours.partners(ways[:, -1]))
    points = np.vstack([places, ways[:, -1], *(own for own in passed if own)])
    return Course(
        frozen(ways), centres, wheels, partners, follows, points, tuple(figures.tolist()), is_joined
    )


def _shape(formation: Formation, count: int, way: int = 1) -> Array | None:
    """Return the marks of its shape about the origin. With a `way` of -1 they are mirrored."""
    if not formation.shape:
        return None
    marks = marks_of(formation.shape, count, formation.spacing, formation.rows)
    return np.asarray(turned(marks, np.radians(formation.turn)) * [way, 1])


def _circles(formation: Formation, places: Array, partners: tuple[int, ...]) -> list[_Circle]:
    if formation.split == "pairs":
        pairs = [sorted({a, b}) for a, b in enumerate(partners) if a <= b]
        return [_on_their_own(formation, places, pair) for pair in pairs]
    middle = np.zeros(2) if formation.shape else np.mean(formation.marks or places, axis=0)
    centre = np.array(formation.centre or middle)
    shape = _shape(formation, len(places))
    marks = None if shape is None else centre + shape
    whole = _Circle([*range(len(places))], centre, centre, formation.wheel, marks)
    if not formation.split or len(places) < 2:
        return [whole]
    if formation.split == "halves":
        return _halves(formation, places, centre)
    ends = np.array(formation.marks or places) if marks is None else assigned(places, marks)
    return [
        _Circle(ring, centre, centre, way * formation.wheel, None if marks is None else ends[ring])
        for way, ring in zip((1, -1), neighbours.rings(ends - centre), strict=True)
    ]


def _on_their_own(formation: Formation, places: Array, members: list[int], way: int = 1) -> _Circle:
    """Return some of the dancers as a circle round their own middle."""
    first = centre = places[members].mean(0)
    if formation.marks:
        centre = np.array(formation.marks)[members].mean(0)
    elif formation.centre:
        centre = first + formation.centre - places.mean(0)
    shape = _shape(formation, len(members), way)
    marks = None if shape is None else centre + shape
    return _Circle(members, first, centre, way * formation.wheel, marks)


def _halves(formation: Formation, places: Array, centre: Array) -> list[_Circle]:
    """Return the left half and its mirror image. Their shapes stand side by side."""
    found = []
    for way, half in zip((1, -1), neighbours.halves(places), strict=True):
        circle = _on_their_own(formation, places, half, way)
        if (shape := _shape(formation, len(half), way)) is not None:
            reach = (
                np.hypot(*shape.T).max() if formation.shape == "circle" else np.ptp(shape[:, 0]) / 2
            )
            own = centre + np.array([way * (reach + formation.spacing / 2), 0])
            circle = replace(circle, centre=own, marks=own + shape)
        found.append(circle)
    return found


def _ways(
    formation: Formation,
    circle: _Circle,
    places: Array,
    passed: list[tuple[tuple[float, float], ...]],
) -> Array:
    wheel, share = np.radians(circle.wheel), routes.progress(routes.PHASES)[:, None]
    woven = chains.weaving(places, formation.weave) if formation.weave else places[:, None]
    ends: Array = circle.centre + turned(woven[:, -1] - circle.first_centre, wheel)
    if formation.marks:
        ends = np.array(formation.marks)[circle.members]
    elif circle.marks is not None:
        ends = assigned(ends, circle.marks)
    if formation.weave:
        return np.asarray(woven + share * (ends - woven[:, -1])[:, None])
    if not wheel:
        stops = zip(places, passed, ends, strict=True)
        return np.array([routes.through(np.array([a, *via, b])) for a, via, b in stops])
    shift = circle.centre - circle.first_centre
    ways = [
        routes.wheeling(start, end - shift, circle.first_centre, wheel)
        for start, end in zip(places, ends, strict=True)
    ]
    return np.asarray(ways + share * shift)


def _after_the_leader(
    formation: Formation, leader: int, ways: Array, is_joined: bool
) -> tuple[Array, tuple[int, ...]]:
    """Return the ways of a file in place of these straight ones, and who is ahead of each."""
    places, ends = ways[:, 0], ways[:, -1]
    via = np.reshape(formation.via, (-1, 2))
    onwards = (via[0] if len(via) else ends.mean(0)) - places[leader]
    order = neighbours.chain_from(places, leader, -onwards)
    marks = ends[order] if formation.marks else None
    if formation.shape:
        *_, before, last = np.vstack([places[leader], places[order[::-1]], via])
        marks = chains.threaded(ends, last, last - before)
    ranks = np.argsort(order)
    follows = tuple(order[max(rank - 1, 0)] for rank in ranks)
    return chains.following(places[order], via, marks, is_joined)[ranks], follows


def route_along(
    formation: Formation, course: Course, member: int, way: Array, facing: float
) -> Array:
    """Add the facing to one dancer's way. One who is left to wheel alone turns on the spot."""
    last = _last_facing(formation, course, member, facing)
    if course.follows and course.is_joined:
        ahead = course.follows[member]
        behind = (each for each, other in enumerate(course.follows) if other == member != each)
        around = course.ways[ahead], course.ways[next(behind, member)]
        return np.column_stack(
            [way, chains.facing_in_file(*around, facing, last, formation.travel)]
        )
    is_alone = len(course.ways) == 1 or course.partners[member : member + 1] == (member,)
    spin = np.radians(course.wheels[member]) if is_alone else 0
    return routes.with_facing(way, facing, last, formation.travel, spin)


def route_in_line(
    formation: Formation, course: Course, member: int, way: Array, facing: float
) -> Array:
    """Add the facing to the way of one who keeps their place in a line, and turns as it wheels."""
    if formation.leader:
        return route_along(
            formation.model_copy(update={"travel": "sideways"}), course, member, way, facing
        )
    last, wheel = _last_facing(formation, course, member, facing), np.radians(course.wheels[member])
    turn = wheel if last is None else wheel + wrapped(last - facing - wheel)
    return np.column_stack([way, facing + turn * routes.progress(routes.PHASES)])


def _last_facing(formation: Formation, course: Course, member: int, before: float) -> float | None:
    if not isinstance(formation.facing, str):
        return float(np.radians(formation.facing))
    if formation.facing == "kept":
        return before
    if formation.facing == "onwards":
        return None
    faced = course.centres[member]
    if formation.facing == "partner":
        partner = course.partners[member]
        faced = course.ends.mean(0) if partner == member else course.ends[partner]
    outwards = course.ends[member] - faced
    if np.hypot(*outwards) < routes.ON_THE_SPOT_M:  # who stands in the centre faces the front
        return 0.0
    return float(bearing(outwards if formation.facing == "outwards" else -outwards))
