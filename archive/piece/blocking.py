"""Where everyone is in each section, worked out from the plan alone. It loads no motion."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from archive.engine.kinematics.vectors import Array, frozen
from archive.engine.staging import routes
from archive.engine.staging.clearance import Cleared, Room, cleared
from archive.piece import reforming
from archive.piece.courses import Course
from archive.piece.custody import custody_of
from archive.piece.joining import Joining, joining_of
from archive.piece.layout import Lying, Reached
from archive.piece.obstacles import Obstacle, props_on_the_floor
from archive.piece.pulse import tempos_of
from archive.piece.sections import Formation, Section
from archive.piece.sequence import Sequence
from archive.piece.standing import Standing
from archive.piece.travelling import routes_of, travelling_joined
from archive.piece.turns import counts_of, travel_shares

EDGE_M = 0.3  # from a route to the edge of the stage, so that the feet stay on it
OFF_A_WHEEL_M = 1.25  # enough to pass one who stands on the circle, which stays a circle
PAST_A_PROP_M = 0.45  # from a route to the prop's surface
OFF_A_LINE_M = 0.05  # one who went further round anything would tear their line
LYING_M = 0.5  # how much more room a dancer takes on the floor than on their feet


@dataclass(frozen=True)
class Blocking:
    """One section. Arrays have a row for each dancer, and angles are in radians."""

    routes: Array
    """(dancers, samples, 3): x, z and facing, from the last marks to this section's."""
    counts: Array
    """(dancers, 2): after how many of its counts each starts, and for how many they dance."""
    start: Standing
    courses: Mapping[str, tuple[Course, int]]
    """By dancer: the course of their formation, and their place in it."""
    obstacles: tuple[Obstacle, ...]
    blocked: tuple[tuple[str, str | Obstacle], ...]
    """Each dancer who finds no way round, with the dancer or the prop that is in it."""
    joining: Joining

    @property
    def marks(self) -> Array:
        return self.routes[:, -1]

    @property
    def metres(self) -> Array:
        return np.asarray(np.linalg.norm(np.diff(self.routes[..., :2], axis=1), axis=-1).sum(1))

    @property
    def travels(self) -> tuple[bool, ...]:
        """Whether each has to move or turn."""
        return tuple(np.ptp(self.routes, axis=1).max(1) > routes.ON_THE_SPOT_M)


def blocking_of(
    sequence: Sequence, reached: Reached | None = None, lying: Lying | None = None
) -> list[Blocking]:
    """Plan each section in turn. Without `reached`, steps are taken to end where they start."""
    return [*_in_turn(sequence, reached or {}, lying or {})]


def blocking_at(
    sequence: Sequence, index: int, reached: Reached | None = None, lying: Lying | None = None
) -> Blocking:
    """Plan one section, and spend no time on the routes of later ones."""
    return next(islice(_in_turn(sequence, reached or {}, lying or {}), index, None))


def _in_turn(sequence: Sequence, reached: Reached, lying: Lying) -> Iterator[Blocking]:
    standing, tempos = Standing.at_the_start(sequence), tempos_of(sequence)
    custody, joining = custody_of(sequence, reached), Joining()
    for index, section in enumerate(sequence.sections):
        props, on_floor = props_on_the_floor(custody, index), lying.get(index, ())
        blocking = _blocking(sequence, section, standing, tempos[index], props, on_floor, joining)
        yield blocking
        ends, joining = blocking.marks, blocking.joining
        marks = np.column_stack([ends[:, :2], (ends[:, 2] + np.pi) % (2 * np.pi) - np.pi])
        standing = replace(standing.after(section), marks=marks).as_reached(reached.get(index, ()))


def _blocking(
    sequence: Sequence,
    section: Section,
    standing: Standing,
    tempo: float | None,
    props: list[Obstacle],
    lying: tuple[str, ...],
    before: Joining,
) -> Blocking:
    cast, counts = sequence.cast, counts_of(sequence, section, standing)
    taken = [*standing.courses(section)]
    found = np.repeat(standing.marks[:, None], routes.SAMPLES, 1)
    blocked: list[tuple[str, str | Obstacle]] = []
    travel = travel_shares(sequence, section, tempo, counts)
    if taken:
        lines, in_line = travelling_joined(section, standing, travel, before)
        places = np.vstack([standing.marks[:, :2], *([prop.x, prop.z] for prop in props)])
        ways = np.repeat(places[:, None], routes.SAMPLES, 1)
        rooms = [Room(LYING_M if name in lying else 0) for name in cast]
        rooms += [Room(prop.radius_m + PAST_A_PROP_M - routes.APART_M) for prop in props]
        for formation, names, course in taken:
            ways[standing.rows(names)] = course.ways
            limits = _limits(sequence.stage, formation, course)
            for row in standing.rows(names):
                rooms[row] = limits._replace(bulk_m=rooms[row].bulk_m)
        for number, line in enumerate(lines, 1):
            for row in line:
                rooms[row] = rooms[row]._replace(detour_m=OFF_A_LINE_M, line=number)
        times = np.tile([0.0, 1.0], (len(places), 1))
        times[: len(cast)] = travel
        for row, prop in enumerate(props, len(cast)):
            if prop.rolls_to:
                ways[row] = np.linspace(places[row], prop.rolls_to, routes.SAMPLES)
                times[row], rooms[row] = prop.shares, rooms[row]._replace(is_rolling=True)
        clear = _cleared(ways.tobytes(), times.tobytes(), tuple(rooms))
        found = routes_of(section, standing, in_line, clear.ways)
        on_stage: list[str | Obstacle] = [*cast, *props]
        blocked = [(cast[row], on_stage[other]) for row, other in clear.blocked]
    courses = {
        name: (course, member) for _, names, course in taken for member, name in enumerate(names)
    }
    found = frozen(found.round(4) + 0.0)
    joining = joining_of(section, standing, found, travel, before)
    return Blocking(found, counts, standing, courses, tuple(props), tuple(blocked), joining)


def _limits(stage: tuple[float, float], formation: Formation, course: Course) -> Room:
    """Keep a formation's routes on the stage, unless its own points lie beyond that."""
    corner = np.array(stage) / 2 - EDGE_M
    low, high = np.minimum(-corner, course.points.min(0)), np.maximum(corner, course.points.max(0))
    room = Room(low=tuple(low), high=tuple(high))
    return room._replace(detour_m=OFF_A_WHEEL_M) if formation.wheel else room


@lru_cache(256)
def _cleared(ways: bytes, times: bytes, rooms: tuple[Room, ...]) -> Cleared:
    """Clear the ways. The arrays come as bytes, so that they can be the key of a cache."""
    plain = np.frombuffer(ways).reshape(-1, routes.SAMPLES, 2)
    return cleared(plain, np.frombuffer(times).reshape(-1, 2), rooms)


def with_marks_moved(
    sequence: Sequence,
    index: int,
    who: tuple[str, ...],
    x: float,
    z: float,
    reached: Reached | None = None,
) -> Sequence:
    """Move the marks at a section's end, or with -1 the first ones. A whole shape stays one."""
    chosen = sequence.members(who)
    if index < 0:
        places = np.array([dancer.position for dancer in sequence.dancers], float)
        places[[*map(sequence.cast.index, chosen)]] += x, z
        starts = zip(sequence.dancers, reforming.points_of(places), strict=True)
        return sequence.changed(dancers=[dict(d) | {"position": start} for d, start in starts])
    sequence.section(index)
    standing = blocking_at(sequence, index, reached).start
    return sequence.with_section(index, formations=reforming.moved(standing, index, chosen, (x, z)))
