"""Settles the one unit of a take, from what the import of each dancer recorded."""

import math
from collections.abc import Sequence
from statistics import geometric_mean
from typing import NamedTuple

from archive.engine.kinematics.body.conventions import UNITS, USUAL_HEIGHT_M
from archive.engine.kinematics.motion import Motion
from archive.engine.operations.readings import History, Reading
from archive.errors import ArchiveError

MOST_TALLER = 2  # no dancer is twice another's height, so such files are in different units
SAME_UNIT = 1e-4
HEIGHT_FITS = 0.12  # as on import: a skeleton's height is only near its dancer's
HUMAN_HEIGHTS_M = 1.0, 2.3


class _Dancer(NamedTuple):
    place: int
    name: str
    reading: Reading
    size: float
    """The body's height in the file's own unit."""


def scales_to_one_unit(
    motions: Sequence[Motion], histories: Sequence[History], unit_m: float | None = None
) -> list[float]:
    """Return the factor that brings each motion to the take's unit, which may be given."""
    dancers = [
        _Dancer(place, each.name, each.reading, motion.skeleton.height / each.reading.unit_m)
        for place, (motion, each) in enumerate(zip(motions, histories, strict=True))
        if each.reading
    ]
    scales = [1.0] * len(motions)
    for group in [dancers] if unit_m else _by_unit(dancers):
        shared = unit_m or _unit_of(group)
        for dancer in group:
            if not _is_same(shared, dancer.reading.unit_m):
                scales[dancer.place] = shared / dancer.reading.unit_m
    return scales


def _is_same(unit_m: float, other_m: float) -> bool:
    return math.isclose(unit_m, other_m, rel_tol=SAME_UNIT)


def _by_unit(dancers: Sequence[_Dancer]) -> list[list[_Dancer]]:
    """Group those whose files can be in one unit. Programs may export one take in several."""
    groups: list[list[_Dancer]] = []
    for dancer in sorted(dancers, key=lambda each: each.size):
        if groups and dancer.size < MOST_TALLER * groups[-1][-1].size:
            groups[-1].append(dancer)
        else:
            groups.append([dancer])
    return groups


def _unit_of(dancers: Sequence[_Dancer]) -> float:
    """Choose by a unit that was stated, or else by the dancers' heights, or else by the guesses."""
    units = [each.reading.unit_m for each in dancers]
    if stated := [each for each in dancers if each.reading.unit_is_stated]:
        return _stated_unit(stated)
    usual = [unit for unit in units if any(_is_same(unit, known) for known in UNITS.values())]
    if by_height := [e.reading.height_m / e.size for e in dancers if e.reading.height_m]:
        fitting = [u for u in usual if all(abs(u / own - 1) <= HEIGHT_FITS for own in by_height)]
        return fitting[0] if fitting else geometric_mean(by_height)
    low, high = HUMAN_HEIGHTS_M
    fitting = [unit for unit in usual if all(low < each.size * unit < high for each in dancers)]
    mean_size = geometric_mean(each.size for each in dancers)
    return min(
        fitting,
        key=lambda unit: abs(math.log(mean_size * unit / USUAL_HEIGHT_M)),
        default=geometric_mean(units),
    )


def _stated_unit(dancers: Sequence[_Dancer]) -> float:
    first = dancers[0]
    for other in dancers:
        if not _is_same(other.reading.unit_m, first.reading.unit_m):
            raise ArchiveError(
                "units-differ",
                "{first} was imported with a unit of {first_m:.4g} m and {second} with "
                "{second_m:.4g} m, but one take has one unit. Give the right one as `unit`.",
                first=first.name,
                first_m=first.reading.unit_m,
                second=other.name,
                second_m=other.reading.unit_m,
            ).on_field("unit")
    return first.reading.unit_m
