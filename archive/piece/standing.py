"""Where the cast stands between two sections, and what follows from that: halves and canons."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging import neighbours
from archive.messages import Phrase
from archive.piece.courses import Course, course_of, route_along
from archive.piece.dancer import Dancer
from archive.piece.sections import Formation, Part, Section

ALONG = {
    "left-to-right": (-1, 0),
    "right-to-left": (1, 0),
    "front-to-back": (0, -1),
    "back-to-front": (0, 1),
}


class Staged(Protocol):
    """What this needs of a sequence, which asks for it while it is being validated."""

    @property
    def dancers(self) -> tuple[Dancer, ...]: ...
    @property
    def groups(self) -> Mapping[str, tuple[str, ...]]: ...
    @property
    def sections(self) -> tuple[Section, ...]: ...
    @property
    def cast(self) -> tuple[str, ...]: ...
    def members(self, who: Iterable[str]) -> tuple[str, ...]: ...

    def dancers_of(self, section: Section, part: Part) -> tuple[str, ...]: ...
    def parts_in(self, section: Section) -> dict[str, Part]: ...


@dataclass(frozen=True, eq=False)
class Standing:
    plan: Staged
    marks: Array
    """(cast, 3): x, z and facing in radians."""
    partners: Mapping[str, str] = field(default_factory=dict)
    """Pairs stay together for as long as their formations are in pairs."""
    figures: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """All who are in one shape, pair or file with each dancer, unless marks have placed them."""

    @classmethod
    def at_the_start(cls, plan: Staged) -> Self:
        return cls(plan, np.array([(*d.position, np.radians(d.facing)) for d in plan.dancers]))

    @classmethod
    def before(cls, plan: Staged, index: int) -> Self:
        """Return it as a section starts. Steps are taken to end where they start."""
        standing = cls.at_the_start(plan)
        for section in plan.sections[:index]:
            standing = standing.after(section)
        return standing

    def rows(self, names: tuple[str, ...]) -> list[int]:
        return [*map(self.plan.cast.index, names)]

    def places(self, names: tuple[str, ...]) -> Array:
        return self.marks[self.rows(names), :2]

    def courses(self, section: Section) -> Iterator[tuple[Formation, tuple[str, ...], Course]]:
        """Yield each of a section's formations with its dancers, and where it takes them."""
        for formation in section.formations:
            names, partners = self.plan.members(formation.who), tuple[int, ...]()
            if all(self.partners.get(name) in names for name in names):
                partners = tuple(names.index(self.partners[name]) for name in names)
            held = (set(self.plan.members(hold.who)) for hold in section.holds)
            is_joined = any(len(own.intersection(names)) > 1 for own in held)
            course = course_of(formation, names, self.places(names), partners, is_joined)
            yield formation, names, course

    def after(self, section: Section) -> Self:
        marks, partners = self.marks.copy(), dict(self.partners)
        figures = dict(self.figures)
        for formation, names, course in self.courses(section):
            for member, row in enumerate(self.rows(names)):
                route = route_along(formation, course, member, course.ways[member], marks[row, 2])
                marks[row] = route[-1].round(4) + 0.0
                partners.pop(names[member], None)
                if formation.shape or formation.split or formation.leader:
                    alike = zip(names, course.figures, strict=True)
                    figures[names[member]] = tuple(
                        n for n, k in alike if k == course.figures[member]
                    )
                elif formation.marks:
                    figures.pop(names[member], None)
            partners |= {names[a]: names[b] for a, b in enumerate(course.partners)}
        return replace(self, marks=marks, partners=partners, figures=figures)

    def as_reached(self, marks: tuple[tuple[float, float, float], ...]) -> Self:
        """Return it with the places that steps have led to, if those are known."""
        return replace(self, marks=np.array(marks)) if len(marks) == len(self.marks) else self

    def half(self, side: str) -> tuple[str, ...]:
        """Return the left or the right half of the cast."""
        if len(self.marks) < 2:
            raise ValueError(Phrase("it takes two dancers to have a left and a right half"))
        left, right = neighbours.halves(self.marks[:, :2])
        return tuple(self.plan.cast[row] for row in (left if side == "left" else right))

    def in_order(self, names: tuple[str, ...], way: str) -> tuple[str, ...]:
        """Return some dancers in the order of a `canon_by`."""
        places = self.places(names)
        if way in ALONG:
            along = (places @ ALONG[way]).round(2)
            order = np.lexsort((-places[:, 0], -places[:, 1].round(2), along)).tolist()
        else:
            order = neighbours.round_the_ring(places, clockwise=way == "clockwise")
        return tuple(names[each] for each in order)

    def with_halves(self, section: Section) -> Section:
        """Return a section in which each part or formation for a half names its dancers."""
        parts = tuple(
            part.model_copy(update={"who": self.half(part.half)}) if part.half else part
            for part in section.parts
        )
        named = [each.who for each in section.formations if each.who and not each.half]
        taken = {name for who in named for name in self.plan.members(who)}
        formations = []
        for formation in section.formations:
            if formation.half:
                half = self.half(formation.half)
                who = tuple(name for name in half if name not in taken) or half
                formation = formation.model_copy(update={"who": who})
            formations.append(formation)
        return section.model_copy(update={"parts": parts, "formations": tuple(formations)})

    def with_canons(self, section: Section) -> Section:
        """Return a section in which each part with a `canon_by` names its canon's order."""
        own, parts = self.plan.parts_in(section), []
        for part in section.parts:
            if part.canon_by:
                canon = part.canon, part.canon_by
                names = tuple(n for n, p in own.items() if (p.canon, p.canon_by) == canon)
                order = self.in_order(names, part.canon_by) if names else ()
                part = part.model_copy(update={"canon_among": order})
            parts.append(part)
        return section.model_copy(update={"parts": tuple(parts)})
