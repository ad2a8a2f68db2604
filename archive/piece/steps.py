"""A dancer's steps through a piece, and changes to them. A part's one movement counts as a step."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from archive.errors import ArchiveError, NotFoundError
from archive.piece.sections import OF_A_MOVEMENT, Part, Section, Step
from archive.piece.sequence import Sequence


class PlacedStep(NamedTuple):
    section: int
    place: int
    """In its part, from 0."""
    step: Step


def steps_of(plan: Sequence, dancer: str, section: int | None = None) -> list[PlacedStep]:
    """Return a dancer's steps in one section, or through the whole piece."""
    found = []
    for index in range(len(plan.sections)) if section is None else [section]:
        if part := plan.parts_in(plan.section(index)).get(dancer):
            found += [PlacedStep(index, *each) for each in enumerate(part.as_steps)]
    return found


def find_step(plan: Sequence, dancer: str, number: int, section: int | None = None) -> PlacedStep:
    """Find a step by its number from 1, in one section or through the whole piece."""
    steps = steps_of(plan, dancer, section)
    if not 1 <= number <= len(steps):
        raise NotFoundError(
            "no-such-step",
            "There is no step {number}: this dancer has {count}.",
            number=number,
            count=len(steps),
        )
    return steps[number - 1]


def _each_part(plan: Sequence, section: int, who: Iterable[str]) -> list[tuple[str, ...]]:
    """Divide some dancers by the parts that they have now. Those who rest stay together."""
    who, parts = tuple(who), plan.parts_in(plan.section(section))
    together: dict[Part | None, list[str]] = {}
    for name in plan.chosen(who):
        together.setdefault(parts.get(name), []).append(name)
    return [who] if len(together) == 1 else [tuple(names) for names in together.values()]


def _listed(plan: Sequence, section: int, who: tuple[str, ...]) -> list[Step | str]:
    return [each.step for each in steps_of(plan, plan.members(who)[0], section)]


def with_steps_at(
    plan: Sequence, section: int, who: Iterable[str], at: slice, steps: Iterable[Step | str]
) -> Sequence:
    """Replace, insert or remove steps in some dancers' parts. An empty piece gets its section."""
    steps = list(steps)
    if not plan.sections:
        plan = plan.changed(sections=[Section(counts=None)])
    for names in _each_part(plan, section, who):
        own = _listed(plan, section, names)
        own[at] = steps
        plan = plan.with_part(section, names, steps=own)
    return plan


def with_step(
    plan: Sequence, section: int, who: Iterable[str], place: int, /, **changes: Any
) -> Sequence:
    """Change one step of some dancers' parts. A movement stays one, if it has those keys."""
    for names in _each_part(plan, section, who):
        first = plan.members(names)[0]
        now = find_step(plan, first, place + 1, section).step
        step = Step.of({**dict(now), **changes})
        differing = {key for key in changes if getattr(step, key) != getattr(now, key)}
        if plan.parts_in(plan.section(section))[first].ref and differing <= {"ref", *OF_A_MOVEMENT}:
            plan = plan.with_part(section, names, **{key: changes[key] for key in differing})
        else:
            plan = with_steps_at(plan, section, names, slice(place, place + 1), [step])
    return plan


def with_step_moved(
    plan: Sequence, section: int, who: Iterable[str], place: int, to: int
) -> Sequence:
    for names in _each_part(plan, section, who):
        own = _listed(plan, section, names)
        find_step(plan, plan.members(names)[0], max(place, to) + 1, section)
        own.insert(to, own.pop(place))
        plan = plan.with_part(section, names, steps=own)
    return plan


def with_step_appended(plan: Sequence, dancer: str, step: Step | str) -> Sequence:
    """Add a step at the very end. After a section with counts, it starts one that has none."""
    if plan.sections and plan.sections[-1].counts:
        plan = plan.changed(sections=[*plan.sections, Section(counts=None)])
    last = max(len(plan.sections) - 1, 0)
    end = len(steps_of(plan, dancer, last)) if plan.sections else 0
    return with_steps_at(plan, last, [dancer], slice(end, end), [step])


def with_a_section_for_each_step(plan: Sequence) -> Sequence:
    """Split each section that has no counts: the dancers' first steps, their second, and so on.

    Each dancer goes straight on from one into the next, so no time and no place changes.
    """
    sections = [each for section in plan.sections for each in _split(plan, section)]
    if len(sections) == len(plan.sections):
        raise ArchiveError(
            "in-sections-already", "'{name}' is in sections already.", name=plan.name
        )
    return plan.changed(sections=sections)


def _split(plan: Sequence, section: Section) -> list[Section]:
    now = plan.parts_of(section)
    most = max((len(part.steps) for part in now.values()), default=0)
    if section.counts or most < 2:
        return [section]
    firsts = [_with_only(part, part.steps[0]) if part.steps else part for part in section.parts]
    sections = [section.model_copy(update={"parts": tuple(firsts)})]
    for place in range(1, most):
        together: dict[Step, list[str]] = {}
        for name in plan.cast:
            if name in now and place < len(now[name].steps):
                together.setdefault(now[name].steps[place], []).append(name)
        parts = []
        for step, names in together.items():
            who = () if tuple(names) == plan.cast else tuple(names)
            parts.append(_with_only(Part(who=who, steps=(step,), goes_on=True), step))
        sections.append(Section(counts=None, parts=tuple(parts), holds=section.holds))
    return sections


def _with_only(part: Part, step: Step) -> Part:
    """Return a part with one step: as its movement, unless that has keys which only a step has."""
    stated = step.model_dump(exclude_defaults=True)
    if stated.keys() <= {"ref", *OF_A_MOVEMENT}:
        return Part.of({**dict(part), "steps": (), **stated})
    return part.model_copy(update={"steps": (step,)})
