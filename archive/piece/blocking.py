"""Where everyone is in each section, worked out from the plan alone. It loads no motion."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from archive.engine.kinematics.vectors import Array, frozen
from archive.engine.operations.arrange.clock import Clock
from archive.engine.staging import routes
from archive.engine.staging.clearance import Cleared, Room, cleared
from archive.piece import reforming
from archive.piece.courses import Course
from archive.piece.joining import Joining, joining_of
from archive.piece.layout import Lying, Reached
from archive.piece.obstacles import Obstacle, props_on_the_floor
from archive.piece.partnering import groups_in
from archive.piece.pulse import tempos_of
from archive.piece.sections import Formation, Section, Step
from archive.piece.sequence import Sequence
from archive.piece.standing import Standing
from archive.piece.travelling import routes_of, travelling_joined

# Dancers who pass the same points set off this many counts apart, within this share of a section.
QUEUE_COUNTS, QUEUE = 2.0, 0.45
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
    props, joining = _props(sequence, reached), Joining()
    for index, section in enumerate(sequence.sections):
        on_floor = lying.get(index, ())
        blocking = _blocking(
            sequence, section, standing, tempos[index], props[index], on_floor, joining
        )
        yield blocking
        ends, joining = blocking.marks, blocking.joining
        marks = np.column_stack([ends[:, :2], (ends[:, 2] + np.pi) % (2 * np.pi) - np.pi])
        standing = _as_reached(replace(standing.after(section), marks=marks), reached, index)


def _as_reached(standing: Standing, reached: Reached, index: int) -> Standing:
    is_known = len(reached.get(index, ())) == len(standing.marks)
    return replace(standing, marks=np.array(reached[index])) if is_known else standing


def _props(sequence: Sequence, reached: Reached) -> list[list[Obstacle]]:
    parts = (part for section in sequence.sections for part in section.parts)
    if not any(each.prop for part in parts for each in (part, *part.steps)):
        return [[] for _ in sequence.sections]
    standings = [Standing.at_the_start(sequence)]
    for index, section in enumerate(sequence.sections):
        standings.append(_as_reached(standings[-1].after(section), reached, index))
    return props_on_the_floor(sequence, [standing.marks for standing in standings])


def _blocking(
    sequence: Sequence,
    section: Section,
    standing: Standing,
    tempo: float | None,
    props: list[Obstacle],
    lying: tuple[str, ...],
    before: Joining,
) -> Blocking:
    cast, counts = sequence.cast, _counts(sequence, section, standing)
    taken = [*standing.courses(section)]
    found = np.repeat(standing.marks[:, None], routes.SAMPLES, 1)
    blocked: list[tuple[str, str | Obstacle]] = []
    travel = np.cumsum(_shares(sequence, section, tempo, counts), axis=1)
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


def turns_of(sequence: Sequence, section: Section, dancer: str) -> tuple[tuple[str, ...], float]:
    """Return all who start one after another with a dancer, and the counts from each to the next.

    That is their canon, or else the queue of those who pass the same points.
    """
    part, formation = sequence.parts_in(section)[dancer], sequence.formation_of(section, dancer)
    order = sequence.canon_order(section, part)
    if part.canon or not (formation and formation.via) or formation.leader:
        return order, part.canon
    taking = sequence.members(formation.who)
    parts = sequence.parts_in(section)
    named = dict.fromkeys(name for each in section.parts for name in sequence.members(each.who))
    queue = tuple(n for n in named if n in taking and n in parts and not parts[n].canon)
    most = min(QUEUE * (section.counts or 0) / max(len(queue) - 1, 1), QUEUE_COUNTS)
    return queue, math.floor(most) or most  # whole counts keep everyone's feet on the beat


def _counts(sequence: Sequence, section: Section, standing: Standing) -> Array:
    whole = section.counts or 0
    counts = np.tile([0, whole], (len(sequence.dancers), 1)).astype(float)
    for name, part in sequence.parts_in(section).items():
        order, lag = turns_of(sequence, section, name)
        voices: list[tuple[str, ...]] = [(each,) for each in order]
        if part.ensemble:  # those who dance it together are one voice
            groups = groups_in(standing, section, part)
            voices = [*dict.fromkeys(next((g for g in groups if n in g), (n,)) for n in order)]
        turn = next(place for place, voice in enumerate(voices) if name in voice)
        counts[sequence.cast.index(name)] = turn * lag, whole - lag * (len(voices) - 1)
    return counts


def _shares(sequence: Sequence, section: Section, tempo: float | None, counts: Array) -> Array:
    """Return the shares of a section before each dancer sets off, and for which they travel."""
    if not section.counts:
        return np.tile([0.0, 1.0], (len(counts), 1))
    travel = counts.copy()
    for name, part in sequence.parts_in(section).items():
        if len(part.steps) > 1 and sequence.formation_of(
            section, name
        ):  # it is the last step that travels
            place = sequence.cast.index(name)
            *_, (after, lasts) = counts_on_marks(part.steps, counts[place, 1], tempo)
            travel[place] = counts[place, 0] + after, max(lasts, 0)
    return np.asarray(travel / section.counts)


def counts_on_marks(
    steps: tuple[Step, ...], counts: float, tempo: float | None
) -> list[tuple[float, float]]:
    """Return after how many counts each step in a formation starts, and how many it lasts.

    Steps with no counts of their own share evenly what the others leave.
    """
    clock = Clock(tempo, frame_time=1)
    holds = [clock.lasts(step.hold) / clock.lasts(1) for step in steps]
    left = counts - sum(holds) - sum(step.counts or 0 for step in steps)
    share = left / max(sum(not step.counts for step in steps), 1)
    found, passed = [], 0.0
    for step, hold in zip(steps, holds, strict=True):
        found.append((passed, step.counts or share))
        passed += (step.counts or share) + hold
    return found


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
