"""Changes to a section's formations that depend on where the dancers stand.

Each function returns the section's formations.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging import neighbours
from archive.piece.courses import Course
from archive.piece.sections import OTHER_HALF, Formation, Hold
from archive.piece.standing import Staged, Standing

PLACING = ("shape", "marks")
Point = tuple[float, float]


def points_of(places: Array) -> list[Point]:
    """Return places as a plan keeps them, to the millimetre."""
    return [(round(float(x), 3) + 0.0, round(float(z), 3) + 0.0) for x, z in places]


def for_dancers(
    standing: Standing, index: int, who: tuple[str, ...], changes: Mapping[str, Any]
) -> list[Formation]:
    """Give some dancers a formation of their own, or change the one that they have.

    They leave any other, which its remaining dancers keep.
    """
    plan = standing.plan
    chosen, formations = plan.members(who), list[Formation]()
    own, place, half = Formation(), None, changes.get("half")
    is_elsewhere = any(changes.get(key) for key in (*PLACING, "wheel", "split", "weave", "leader"))
    for formation, names, course in standing.courses(plan.sections[index]):
        staying = tuple(name for name in names if name not in chosen)
        if set(chosen) == set(names):
            own, place = formation, len(formations)
            who = who if changes.get("marks") else formation.who
        elif set(chosen) < set(names):
            if not is_elsewhere:
                formation = _pinned(formation, course)
            own = _of_some(formation, names, chosen)
            if is_elsewhere:
                own = own.changed(shape=None, centre=None, split=None, leader=None, weave=0)
                own = own.changed(wheel=0, via=())
        if staying == names:
            formations.append(formation)
        elif staying:
            rest = _of_some(formation, names, staying)
            if half and len(names) == len(plan.cast):
                rest = _for_a_half(rest, OTHER_HALF[half])
            formations.append(rest)
    own = _for_a_half(own.changed(**{"who": who, **changes, "half": None}), half or own.half)
    formations.insert(len(formations) if place is None else place, own)
    return formations


def _for_a_half(formation: Formation, half: str | None) -> Formation:
    """Return it for whoever stands on that side, unless marks or a leader tie it to its dancers."""
    return formation if formation.marks or formation.leader else formation.changed(half=half)


def _pinned(formation: Formation, course: Course) -> Formation:
    """Return a formation that keeps its places and its centre when its dancers are shared out."""
    if formation.split == "pairs":
        return formation
    centre = None if formation.split == "halves" else points_of(course.centres)[0]
    if formation.shape or formation.split or formation.leader or formation.weave:
        return formation.changed(marks=points_of(course.ends), centre=centre)
    return formation.changed(centre=centre)


def _of_some(formation: Formation, names: tuple[str, ...], some: tuple[str, ...]) -> Formation:
    marks = dict(zip(names, formation.marks, strict=False))
    return formation.changed(
        who=some,
        marks=[marks[name] for name in some if marks],
        routes={name: points for name, points in formation.routes.items() if name in some},
        leader=formation.leader and (formation.leader if formation.leader in some else some[0]),
    )


def without(plan: Staged, index: int, chosen: Collection[str]) -> list[Formation]:
    """Take some dancers out of their formations."""
    formations = []
    for formation in plan.sections[index].formations:
        names = plan.members(formation.who)
        if staying := tuple(name for name in names if name not in chosen):
            formations.append(
                formation if staying == names else _of_some(formation, names, staying)
            )
    return formations


def with_marks(standing: Standing, index: int, marks: Mapping[str, Point]) -> list[Formation]:
    """Put some dancers on marks. Those who share a formation with them keep theirs."""
    plan, formations = standing.plan, []
    loose = dict(marks)
    for formation, names, course in standing.courses(plan.sections[index]):
        if any(name in marks for name in names):
            now = zip(names, points_of(course.ends), strict=True)
            centre = formation.centre
            if formation.shape and not formation.split:  # the centre that they face stays
                centre = centre or (0, 0)
            own = [loose.pop(name, point) for name, point in now]
            formation = formation.changed(marks=own, centre=centre)
        formations.append(formation)
    if not loose:
        return formations
    joined = next((each for each in formations if each.marks and each.is_plain), None)
    if joined:
        loose |= zip(plan.members(joined.who), joined.marks, strict=True)
    names = tuple(name for name in plan.cast if name in loose)
    new = (joined or Formation(facing="kept")).changed(
        who=() if names == plan.cast else names, marks=[loose[name] for name in names]
    )
    return [new if each is joined else each for each in formations] + ([] if joined else [new])


def moved(standing: Standing, index: int, chosen: tuple[str, ...], by: Point) -> list[Formation]:
    """Move some dancers' marks. A shape, or a set of pairs, stays one if all of it moves."""
    section = standing.plan.sections[index]
    ends = points_of(standing.after(section).places(chosen) + by)
    marks, centres = dict(zip(chosen, ends, strict=True)), {}
    for place, (formation, names, _) in enumerate(standing.courses(section)):
        if not set(names) <= set(chosen):
            continue
        centre: Point | Array | None = formation.centre
        is_apart = formation.split in ("pairs", "halves") and not formation.marks
        if formation.shape or is_apart:
            marks = {name: point for name, point in marks.items() if name not in names}
            is_central = formation.shape and formation.split != "pairs"
            centre = formation.centre or ((0, 0) if is_central else standing.places(names).mean(0))
        if centre is not None:
            centres[place] = points_of(np.array([centre]) + by)[0]
    formations = with_marks(standing, index, marks)
    return [
        formation.changed(centre=centres[place]) if place in centres else formation
        for place, formation in enumerate(formations)
    ]


def mirrored(standing: Standing, index: int) -> tuple[list[Formation], list[Hold]]:
    """Reflect the formations. Each dancer takes over from their opposite, on their own side.

    The holds go with them.
    """
    plan = standing.plan
    formations, holds = plan.sections[index].formations, plan.sections[index].holds
    taking = tuple(name for each in formations for name in plan.members(each.who))
    taking = tuple(name for name in plan.cast if name in taking)
    if not taking:
        return [], [*holds]
    opposites = neighbours.counterparts(standing.places(taking))
    opposite = {name: taking[other] for name, other in zip(taking, opposites, strict=True)}
    return (
        [_handed_over(plan, formation.mirrored(), opposite) for formation in formations],
        [hold.model_copy(update={"who": _opposites(plan, hold.who, opposite)}) for hold in holds],
    )


def _opposites(plan: Staged, who: tuple[str, ...], opposite: Mapping[str, str]) -> tuple[str, ...]:
    names = plan.members(who)
    others = tuple(opposite.get(name, name) for name in names)
    if set(others) == set(names):
        return who
    if who == names:
        return others
    # It names a group, and so should its mirror image.
    groups = (name for name, members in plan.groups.items() if set(members) == set(others))
    return next(((name,) for name in groups), others)


def _handed_over(plan: Staged, formation: Formation, opposite: Mapping[str, str]) -> Formation:
    who = _opposites(plan, formation.who, opposite)
    others = [opposite[name] for name in plan.members(formation.who)]
    marks = dict(zip(others, formation.marks, strict=False))
    return formation.changed(
        who=who,
        half=formation.half,
        marks=[marks[name] for name in plan.members(who) if marks],
        routes={opposite.get(name, name): way for name, way in formation.routes.items()},
        leader=formation.leader and opposite[formation.leader],
    )
