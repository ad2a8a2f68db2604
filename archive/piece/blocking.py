"""Where everyone is in each section, worked out from the plan alone. It loads no motion."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from archive.engine.kinematics.vectors import Array, frozen
from archive.engine.operations.arrange.clock import Clock
from archive.engine.staging import routes
from archive.engine.staging.formations import assigned, bearing, marks_of, turned
from archive.piece.layout import Reached
from archive.piece.pulse import tempos_of
from archive.piece.sections import Formation, Section, Step
from archive.piece.sequence import Sequence

# Dancers who pass the same points set off this many counts apart, within this share of a section.
QUEUE_COUNTS, QUEUE = 2.0, 0.45


@dataclass(frozen=True)
class Blocking:
    """One section. Arrays have a row for each dancer, and angles are in radians."""

    routes: Array
    """(dancers, samples, 3): x, z and facing, from the last marks to this section's."""
    counts: Array
    """(dancers, 2): after how many of its counts each starts, and for how many they dance."""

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


def starting_marks(sequence: Sequence) -> Array:
    return np.array([(*d.position, np.radians(d.facing)) for d in sequence.dancers])


def blocking_of(sequence: Sequence, reached: Reached | None = None) -> list[Blocking]:
    """Plan each section in turn. Without `reached`, steps are taken to end where they start."""
    found, marks, tempos = [], starting_marks(sequence), tempos_of(sequence)
    for index, section in enumerate(sequence.sections):
        taken = []
        for formation in section.formations:
            taking = sequence.members(formation.who)
            places = tuple(map(sequence.cast.index, taking))
            own = tuple(formation.routes.get(name, formation.via) for name in taking)
            taken.append((places, own, formation.model_dump_json()))
        counts = _counts(sequence, section)
        key = (
            tuple(map(tuple, marks)),
            tuple(map(tuple, _shares(sequence, section, tempos[index], counts))),
        )
        ways = _routes(*key, tuple(taken))
        found.append(Blocking(ways, counts))
        marks = np.column_stack([ways[:, -1, :2], (ways[:, -1, 2] + np.pi) % (2 * np.pi) - np.pi])
        if reached and len(reached.get(index, ())) == len(marks):
            marks = np.array(reached[index])
    return found


def _counts(sequence: Sequence, section: Section) -> Array:
    whole = section.counts or 0
    counts = np.tile([0, whole], (len(sequence.dancers), 1)).astype(float)
    for name, part in sequence.parts_in(section).items():
        order = sequence.canon_order(section, part)
        lag = part.canon
        formation = sequence.formation_of(section, name)
        if not lag and formation and formation.via and len(order) > 1:
            lag = min(QUEUE * whole / (len(order) - 1), QUEUE_COUNTS)
        counts[sequence.cast.index(name)] = order.index(name) * lag, whole - lag * (len(order) - 1)
    return counts


def _shares(sequence: Sequence, section: Section, tempo: float | None, counts: Array) -> Array:
    """Return the shares of a section before each dancer sets off, and for which they travel."""
    if not section.counts:
        return np.tile([0.0, 1.0], (len(counts), 1))
    travel = counts.copy()
    for name, part in sequence.parts_in(section).items():
        if section.formation and len(part.steps) > 1:  # it is the last step that travels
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


@lru_cache(64)
def _routes(
    marks: tuple[tuple[float, ...], ...],
    counts: tuple[tuple[float, ...], ...],
    taken: tuple[tuple[tuple[int, ...], tuple[Any, ...], str], ...],
) -> Array:
    starts = np.array(marks)
    ways, facings = np.repeat(starts[:, None, :2], routes.SAMPLES, 1), {}
    for places, points, formation_json in taken:
        formation, middle = Formation.model_validate_json(formation_json), np.zeros(2)
        if not formation.shape:
            middle = np.mean(formation.marks or starts[[*places], :2], axis=0)
        centre, wheel = np.array(formation.centre or middle), np.radians(formation.wheel)
        ends = centre + turned(starts[[*places], :2] - centre, wheel)
        if formation.marks:
            ends = np.array(formation.marks)
        elif formation.shape:
            shape = marks_of(formation.shape, len(places), formation.spacing, formation.rows)
            ends = assigned(ends, centre + turned(shape, np.radians(formation.turn)))
        for place, end, passed in zip(places, ends, points, strict=True):
            start = starts[place, :2]
            way = routes.wheeling(start, end, centre, wheel) if wheel else None
            ways[place] = routes.through(np.array([start, *passed, end])) if way is None else way
            facings[place] = _facing(formation, end - centre, starts[place, 2]), formation.travel
    free = np.ptp(ways, axis=1).max(1) > routes.ON_THE_SPOT_M
    ways = routes.cleared(ways, np.cumsum(counts, axis=1), np.asarray(free))
    found = np.repeat(starts[:, None], routes.SAMPLES, 1)
    for place, (facing, travel) in facings.items():
        found[place] = routes.with_facing(ways[place], starts[place, 2], facing, travel)
    return frozen(found.round(4) + 0.0)


def _facing(formation: Formation, outwards: Array, before: float) -> float | None:
    if not isinstance(formation.facing, str):
        return float(np.radians(formation.facing))
    if formation.facing == "kept":
        return before
    if formation.facing == "onwards":
        return None
    if np.hypot(*outwards) < routes.ON_THE_SPOT_M:  # who stands in the centre faces the front
        return 0.0
    return float(bearing(outwards if formation.facing == "outwards" else -outwards))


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

    def moved(point: Array | tuple[float, float], name: str | None = None) -> tuple[float, float]:
        by = (x, z) if name is None or name in chosen else (0, 0)
        return round(float(point[0]) + by[0], 3) + 0.0, round(float(point[1]) + by[1], 3) + 0.0

    if index < 0:
        dancers = [dict(d) | {"position": moved(d.position, d.name)} for d in sequence.dancers]
        return sequence.changed(dancers=dancers)
    formation = sequence.section(index).formation
    marks = blocking_of(sequence, reached)[index].marks
    taking = sequence.members(formation.who) if formation else ()
    whole = formation and set(chosen) == set(taking)
    if formation and formation.shape and whole:
        return sequence.with_formation(index, centre=moved(formation.centre or (0, 0)))
    names = [name for name in sequence.cast if name in taking or name in chosen]
    own = [moved(marks[sequence.cast.index(name)], name) for name in names]
    changes: dict[str, Any] = {
        "marks": own,
        "who": () if len(names) == len(sequence.cast) else names,
    }
    if formation is None:
        changes["facing"] = "kept"
    elif whole and formation.centre:
        changes["centre"] = moved(formation.centre)
    elif formation.shape:  # the centre that they face stays the shape's
        changes["centre"] = formation.centre or (0, 0)
    return sequence.with_formation(index, **changes)
