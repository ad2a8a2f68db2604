"""Where in a piece the next change applies: a section, some dancers, and perhaps a step."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Self

from archive.errors import ArchiveError
from archive.piece.custody import Custody, custody_of
from archive.piece.layout import Layout
from archive.piece.pulse import Pulse
from archive.piece.sections import Part, Section, Step
from archive.piece.sequence import Sequence
from archive.piece.steps import PlacedStep, steps_of
from archive.tui.piece.marks import START, Marks


@dataclass(frozen=True)
class Cursor:
    plan: Sequence
    layout: Layout
    index: int = 0
    """Of the section, or `START`."""
    chosen: tuple[str, ...] = ()
    """The dancers that changes are for, in the order of choosing. Everyone, if empty."""
    place: int = 0
    """Of the step in its part."""
    half: str | None = None
    """The side of the stage, if the dancers were chosen by that. They then differ by section."""

    def moved(self, **changes: object) -> Self:
        """Return it with other fields, and on something that is there."""
        cursor = replace(self, **changes)  # type: ignore[arg-type]
        plan = cursor.plan
        first = 0 if plan.is_one_list else START
        chosen = tuple(name for name in cursor.chosen if name in plan.cast)
        if plan.is_one_list and not chosen:
            chosen = plan.cast[:1]
        index = max(min(cursor.index, len(plan.sections) - 1), first)
        is_named = "half" not in changes and cursor.chosen != self.chosen
        half = None if is_named or len(plan.cast) < 2 or not plan.sections else cursor.half
        if half:
            chosen = plan.half(max(index, 0), half)
        cursor = replace(cursor, index=index, chosen=chosen, half=half)
        return replace(cursor, place=max(min(cursor.place, len(cursor.steps) - 1), 0))

    def on_change_from(self, old: Sequence) -> Self:
        """Return it on the first thing that differs from an earlier state."""
        plan = self.plan
        for name in (name for name in plan.cast if name in old.cast and plan.is_one_list):
            pairs = zip_longest(steps_of(old, name), steps_of(plan, name))
            if (place := next((i for i, (a, b) in enumerate(pairs) if a != b), None)) is not None:
                return self.moved(chosen=(name,), place=place)
        sections = enumerate(zip_longest(old.sections, plan.sections))
        is_recast = old.dancers != plan.dancers
        elsewhere = START if is_recast else self.index
        return self.moved(index=next((i for i, (a, b) in sections if a != b), elsewhere))

    @property
    def lead(self) -> str:
        """The dancer whom the player follows, and whose steps are shown."""
        return self.chosen[-1] if self.chosen else self.plan.cast[0]

    @property
    def lead_place(self) -> int:
        return self.plan.place_of(self.lead)

    @property
    def section(self) -> Section:
        if self.index == START:
            raise ArchiveError(
                "at-the-start", "These are the starting places. Go to a section first."
            )
        return self.plan.sections[self.index] if self.plan.sections else Section(counts=None)

    @cached_property
    def pulse(self) -> Pulse | None:
        return self.layout.pulse(self.plan)

    @cached_property
    def custody(self) -> Custody:
        return custody_of(self.plan, self.layout.reached)

    @cached_property
    def parts(self) -> dict[str, Part]:
        return {} if self.index == START else self.plan.parts_of(self.section)

    @property
    def is_on_steps(self) -> bool:
        """Whether the lead has a list of steps here, or would get one. Other keys then apply."""
        if self.index == START:
            return False
        part = self.parts.get(self.lead)
        return part.ref is None if part else self.section.counts is None

    @property
    def who(self) -> tuple[str, ...]:
        """The chosen dancers as a plan names them: by their group, if they are one.

        A change to a step is only for those of them who have the lead's part.
        """
        names = self.plan.members(self.chosen)
        if self.is_on_steps:
            names = tuple(n for n in names if self.parts.get(n) is self.parts.get(self.lead))
        if names == self.plan.cast and not (self.plan.is_one_list and self.chosen):
            return ()
        return self._by_group(names)

    @property
    def named(self) -> tuple[str, ...]:
        """All the chosen dancers as a plan names them, whatever their parts."""
        names = self.plan.members(self.chosen)
        return () if set(names) == set(self.plan.cast) else self._by_group(names)

    def _by_group(self, names: tuple[str, ...]) -> tuple[str, ...]:
        same = ((name,) for name, members in self.plan.groups.items() if members == names)
        return next(same, names)

    @property
    def part(self) -> Part:
        """That of the first chosen dancer who has one."""
        for name in self.plan.members(self.who):
            if name in self.parts and self.parts[name].dances:
                return self.parts[name]
        raise ArchiveError("at-rest", "They rest in this section. Press a to give them a movement.")

    @property
    def steps(self) -> tuple[Step, ...]:
        """The lead's, in this section."""
        return self.parts[self.lead].as_steps if self.lead in self.parts else ()

    @property
    def step(self) -> Step:
        if not self.steps:
            raise ArchiveError("no-steps", "This dancer has no steps yet. Press a to add a clip.")
        return self.steps[self.place]

    @property
    def number(self) -> int:
        """Of the step among all the lead's steps, from 0."""
        here = PlacedStep(self.index, self.place, self.step)
        return steps_of(self.plan, self.lead).index(here)

    @property
    def marks(self) -> Marks:
        index = self.index if self.plan.sections else START
        return Marks(self.plan, index, self.who, self.layout, self._counts_needed, self.half)

    @property
    def _counts_needed(self) -> float:
        """The counts that the section would get for a formation, if it has none."""
        if self.index == START or not (self.plan.sections and self.pulse):
            return 0
        return math.ceil(round(self.pulse.counts_between(*self.span), 2))

    @property
    def span(self) -> tuple[float, float]:
        """The seconds from and to which the section lasts."""
        if self.index == START or not self.plan.sections:
            return 0, 0
        start, stop = self.layout.starts_s[self.index : self.index + 2]
        return start, stop
