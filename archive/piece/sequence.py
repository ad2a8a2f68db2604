"""A sequence as a plain value, and the changes that a choreographer makes to one."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from archive.engine.operations.options.spellings import numbers
from archive.engine.operations.options.steps import Beats, DancerOptions, StepOptions, Tempo
from archive.engine.records import AnyCase, ClipName, Name, Record, Text
from archive.entries import Fields, Stamp
from archive.errors import InvalidError, NotFoundError
from archive.messages import Phrase, listed
from archive.piece.sections import SPACING_M, Formation, Names, Part, Section

MOST_DANCERS, MOST_STEPS, MOST_SECTIONS = 100, 1000, 200
Side = Annotated[float, Field(ge=1, le=1000)]
Size = Annotated[
    tuple[Side, Side],
    numbers(2, "10,8"),
    BeforeValidator(
        lambda v: v.lower().replace("x", ",").replace("×", ",") if isinstance(v, str) else v
    ),
]


class Step(StepOptions):
    ref: Text
    """The version. Saving pins it, so later edits of its clip do not change the sequence."""
    arms: Text | None = None
    """A second version, which gives the arms."""

    @model_validator(mode="before")
    @classmethod
    def _from_ref(cls, value: Any) -> Any:
        return {"ref": value} if isinstance(value, str) else value


class Dancer(DancerOptions):
    name: ClipName = "1"
    """What this dancer is called in the sequence."""
    steps: tuple[Step, ...] = Field((), max_length=MOST_STEPS)


class Spread(Record):
    shape: Annotated[Literal["line", "circle"], AnyCase] = "line"
    """A line abreast, or a circle, about the stage's centre."""
    dancers: Annotated[int, Field(ge=1, le=MOST_DANCERS)] | None = None
    """How many in all. New ones dance the first one's steps."""
    spacing: Annotated[float, Field(gt=0, le=100)] = SPACING_M
    """Metres between neighbours."""
    facing: Annotated[Literal["front", "in", "out", "round"], AnyCase] = "front"
    """Which way they face in a circle."""
    delay: Beats | None = None
    """How much later each one starts than the one before, as 0.5s or 2c."""


class SequenceFields(Fields):
    name: ClipName
    """The name that commands know it by."""
    tempo: Tempo | None = None
    """Counts a minute."""
    music: Name | None = None
    """The attachment that it is danced to."""
    music_from: Annotated[float, Field(ge=0, le=100_000)] = 0
    """The second of the music on which count 1 falls."""
    stage: Size = (10, 8)
    """The stage's width and depth in metres, as 10,8."""
    body: Text | None = None
    """The version whose body and frame rate all dancers get. If not given, the longest one."""
    dancers: tuple[Dancer, ...] = Field((Dancer(),), min_length=1, max_length=MOST_DANCERS)
    groups: dict[Name, Names] = Field(default_factory=dict)
    sections: tuple[Section, ...] = Field((), max_length=MOST_SECTIONS)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.cast)) < len(self.dancers):
            raise ValueError(Phrase("Each dancer needs a name of their own"))
        for group, members in self.groups.items():
            if group in self.cast:
                raise ValueError(
                    Phrase("The group '{group}' has the name of a dancer", group=group)
                )
            if not members or set(members) - set(self.cast):
                raise ValueError(
                    Phrase(
                        "The group '{group}' needs dancers of the cast: {cast}",
                        group=group,
                        cast=listed(self.cast),
                    )
                )
        if self.sections and any(d.steps or d.path or d.delay for d in self.dancers):
            raise ValueError(
                Phrase("A sequence has either sections, or steps, paths and delays for each dancer")
            )
        if self.sections and not self.tempo:
            raise ValueError(Phrase("Sections are counted, so the sequence needs a tempo"))
        for number, section in enumerate(self.sections, 1):
            try:
                self._check(section)
            except ValueError as error:
                raise ValueError(
                    Phrase("Section {number}: {error}", number=number, error=error)
                ) from None
        return self

    def _check(self, section: Section) -> None:
        for part in section.parts:
            lag = part.canon * (len(self.members(part.who)) - 1)
            if lag and lag > section.counts - 1:
                raise ValueError(
                    Phrase("a canon of {canon:g} leaves no counts to dance in", canon=part.canon)
                )
        if formation := section.formation:
            count = len(self.members(formation.who))
            if formation.marks and len(formation.marks) != count:
                raise ValueError(
                    Phrase(
                        "each dancer needs one mark. Dancers: {count}, marks: {total}",
                        count=count,
                        total=len(formation.marks),
                    )
                )
            if unknown := formation.routes.keys() - set(self.cast):
                raise ValueError(
                    Phrase(
                        "there is a route for '{unknown}', who is not in the cast",
                        unknown=min(unknown),
                    )
                )

    @property
    def cast(self) -> tuple[str, ...]:
        return tuple(dancer.name for dancer in self.dancers)

    def members(self, who: Iterable[str]) -> tuple[str, ...]:
        """The dancers that these groups and names mean, in their order. None means everyone."""
        names = [name for each in who for name in self.groups.get(each, (each,))]
        if unknown := [name for name in names if name not in self.cast]:
            known = ", ".join([*self.groups, *self.cast])
            raise ValueError(
                Phrase(
                    "there is no group or dancer '{unknown}'. Use: {known}",
                    unknown=unknown[0],
                    known=known,
                )
            )
        return tuple(dict.fromkeys(names)) or self.cast

    def parts_in(self, section: Section) -> dict[str, Part]:
        """By dancer. Those who rest are left out."""
        return {name: part for part in section.parts for name in self.members(part.who)}

    @property
    def starts(self) -> tuple[float, ...]:
        """How many counts have passed when each section starts, and when the last one ends."""
        return (0.0, *itertools.accumulate(section.counts for section in self.sections))


class Sequence(Stamp, SequenceFields):
    """Each change gives a new value. `sequences.save` stores one. Places count from 0."""

    def changed(self, **changes: Any) -> Self:
        return self.of({**dict(self), **changes})

    def place_of(self, dancer: str | None) -> int:
        """The first dancer's, if none is named."""
        names = [each.name for each in self.dancers]
        if dancer is not None and dancer not in names:
            raise NotFoundError(
                "no-such-dancer",
                "There is no dancer '{dancer}'. Use: {names}.",
                dancer=dancer,
                names=listed(names),
            )
        return names.index(dancer or names[0])

    def with_dancer(self, place: int, /, **changes: Any) -> Self:
        dancers = list(self.dancers)
        dancers[place] = Dancer.of({**dict(dancers[place]), **changes})
        return self._recast(dancers, {self.cast[place]: dancers[place].name})

    def with_new_dancer(self, like: int = 0, /, **changes: Any) -> Self:
        """One more, with another's steps, at the first free spot to that one's left."""
        model, taken = self.dancers[like], {dancer.name for dancer in self.dancers}
        name = next(str(n) for n in itertools.count(len(taken) + 1) if str(n) not in taken)
        (x, z), spots = model.position, {dancer.position for dancer in self.dancers}
        shift = next(
            n * SPACING_M for n in itertools.count(1) if (x + n * SPACING_M, z) not in spots
        )
        path = [(a + shift, b) for a, b in model.path]
        new = {**dict(model), "name": name, "position": (x + shift, z), "path": path, **changes}
        return self._recast([*self.dancers, Dancer.of(new)], {})

    def without_dancer(self, place: int) -> Self:
        if len(self.dancers) == 1:
            raise InvalidError("last-dancer", "A sequence needs one dancer at least.")
        return self._recast([d for i, d in enumerate(self.dancers) if i != place], {})

    def _recast(self, dancers: list[Dancer], renamed: dict[str, str]) -> Self:
        """Groups, parts and marks follow. A new dancer's marks are where they start."""
        starts = {dancer.name: dancer.position for dancer in dancers}

        def kept(names: Iterable[str], groups: Iterable[str] = ()) -> tuple[str, ...]:
            return tuple(
                n for n in (renamed.get(n, n) for n in names) if n in starts or n in groups
            )

        groups = {name: kept(members) for name, members in self.groups.items() if kept(members)}
        sections = []
        for section in self.sections:
            parts = [
                part.model_copy(update={"who": kept(part.who, groups)})
                for part in section.parts
                if kept(part.who, groups) or not part.who
            ]
            old, formation = section.formation, None
            if old and (kept(old.who, groups) or not old.who):
                names = [renamed.get(name, name) for name in self.members(old.who)]
                marks = starts | dict(zip(names, old.marks, strict=False))
                order = [name for name in names if name in starts] if old.who else [*starts]
                routes = {new: way for name, way in old.routes.items() for new in kept([name])}
                own = {"marks": tuple(marks[name] for name in order if old.marks), "routes": routes}
                formation = old.model_copy(update={"who": kept(old.who, groups), **own})
            sections.append(
                section.model_copy(update={"parts": tuple(parts), "formation": formation})
            )
        return self.changed(dancers=dancers, groups=groups, sections=sections)

    def with_group(self, name: str, members: Iterable[str]) -> Self:
        """With no members, the group goes, and whatever named it names its dancers."""
        if members := tuple(members):
            return self.changed(groups={**self.groups, name: members})
        if name not in self.groups:
            raise NotFoundError("no-such-group", "There is no group '{name}'.", name=name)
        sections = [section.model_dump() for section in self.sections]
        for each in (e for s in sections for e in (*s["parts"], s["formation"]) if e):
            each["who"] = [n for w in each["who"] for n in (self.groups[w] if w == name else [w])]
        return self.changed(
            groups={k: v for k, v in self.groups.items() if k != name}, sections=sections
        )

    def section(self, index: int) -> Section:
        if not 0 <= index < len(self.sections):
            raise NotFoundError(
                "no-such-section",
                "There is no section {index}: there are {count}.",
                index=index + 1,
                count=len(self.sections),
            )
        return self.sections[index]

    def with_sections_at(self, at: slice, sections: Iterable[Section | Mapping[str, Any]]) -> Self:
        """Replace, insert or remove some."""
        own: list[Section | Mapping[str, Any]] = list(self.sections)
        own[at] = sections
        return self.changed(sections=own)

    def with_section(self, index: int, /, **changes: Any) -> Self:
        section = Section.of({**dict(self.section(index)), **changes})
        return self.with_sections_at(slice(index, index + 1), [section])

    def with_section_moved(self, index: int, to: int) -> Self:
        section, _ = self.section(index), self.section(to)
        without = self.with_sections_at(slice(index, index + 1), [])
        return without.with_sections_at(slice(to, to), [section])

    def with_section_mirrored(self, index: int) -> Self:
        """Left and right change places, in the movements and on the stage."""
        section = self.section(index)
        parts = [part.model_copy(update={"mirror": not part.mirror}) for part in section.parts]
        return self.with_section(
            index, parts=parts, formation=section.formation and section.formation.mirrored()
        )

    def with_part(self, index: int, who: Iterable[str] = (), /, **changes: Any) -> Self:
        """Change what some dancers do in a section, or everyone. A shared part is split."""
        who, section = tuple(who), self.section(index)
        try:
            chosen = self.members(who)
        except ValueError as error:
            raise NotFoundError(f"{str(error)[:1].upper()}{str(error)[1:]}.") from None
        danced, parts, added = self.parts_in(section), list[Part](), list[Part]()

        def named(names: tuple[str, ...]) -> tuple[str, ...]:
            return who if set(names) == set(chosen) else names

        for part in section.parts:
            own = tuple(name for name in self.members(part.who) if danced[name] is part)
            if inside := tuple(name for name in own if name in chosen):
                split = {} if inside == own else {"who": named(inside)}
                (added if split else parts).append(Part.of({**dict(part), **split, **changes}))
            if own and inside != own:
                parts.append(part)
        if (resting := tuple(name for name in chosen if name not in danced)) and "ref" in changes:
            added.append(Part.of({"who": named(resting), **changes}))
        elif resting == chosen:
            raise InvalidError(
                "no-part-yet", "They have no part in this section yet. Give them a movement first."
            )
        return self.with_section(index, parts=[*parts, *added])

    def without_part(self, index: int, who: Iterable[str] = ()) -> Self:
        """These dancers rest through the section."""
        section, chosen = self.section(index), self.members(who)
        danced, parts = self.parts_in(section), []
        for part in section.parts:
            named = self.members(part.who)
            if own := tuple(n for n in named if danced[n] is part and n not in chosen):
                parts.append(
                    part.model_copy(update={"who": own}) if set(named) & set(chosen) else part
                )
        return self.with_section(index, parts=parts)

    def with_formation(self, index: int, /, **changes: Any) -> Self:
        """A shape takes the place of marks, and marks that of a shape."""
        old = dict(self.section(index).formation or Formation())
        old |= (
            {"marks": ()}
            if changes.get("shape")
            else {"shape": None}
            if changes.get("marks")
            else {}
        )
        return self.with_section(index, formation=Formation.of(old | changes))

    def with_steps_at(self, place: int, at: slice, steps: Iterable[Step | str]) -> Self:
        """Replace, insert or remove some of one dancer's steps."""
        own: list[Step | str] = list(self.dancers[place].steps)
        own[at] = steps
        return self.with_dancer(place, steps=own)

    def step(self, place: int, index: int) -> Step:
        if not 0 <= index < len(steps := self.dancers[place].steps):
            raise NotFoundError(
                "no-such-step",
                "There is no step {index}: this dancer has {count}.",
                index=index + 1,
                count=len(steps),
            )
        return steps[index]

    def with_step(self, place: int, index: int, /, **changes: Any) -> Self:
        step = Step.of({**dict(self.step(place, index)), **changes})
        return self.with_steps_at(place, slice(index, index + 1), [step])

    def with_step_moved(self, place: int, index: int, to: int) -> Self:
        step, _ = self.step(place, index), self.step(place, to)
        without = self.with_steps_at(place, slice(index, index + 1), [])
        return without.with_steps_at(place, slice(to, to), [step])

    def spread(self, **options: Any) -> Self:
        """Put the dancers in a formation. Their paths are dropped."""
        from archive.engine.staging import formations  # late, as it needs the numerics

        asked, plan = Spread.of(options), self
        if (count := asked.dancers or len(self.dancers)) < len(self.dancers):
            raise InvalidError(
                "too-many-dancers",
                "There are {count} dancers already. Remove some first.",
                count=len(self.dancers),
            )
        while len(plan.dancers) < count:
            plan = plan.with_new_dancer()
        turn = {"front": None, "out": 0, "round": 90, "in": 180}[asked.facing]
        spots = formations.line(count, asked.spacing)
        if asked.shape == "circle":
            spots = formations.circle(count, asked.spacing, turn)
        for place, spot in enumerate(spots):
            x, z, facing = (round(float(value), 3) + 0.0 for value in spot)
            wait = asked.delay and f"{place * float(asked.delay[:-1]):g}{asked.delay[-1]}"
            own = {"position": (x, z), "facing": facing, "delay": wait if place else None}
            plan = plan.with_dancer(place, path=(), **own)
        return plan
