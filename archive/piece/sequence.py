"""A piece as a plain value, and the changes that a choreographer makes to it."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from archive.engine.operations.options.spellings import numbers
from archive.engine.operations.options.steps import Beats, Tempo
from archive.engine.records import AnyCase, ClipName, Name, Record, Text
from archive.entries import Fields, Stamp
from archive.errors import InvalidError, NotFoundError
from archive.messages import Phrase, listed
from archive.piece import short_form
from archive.piece.dancer import Dancer
from archive.piece.sections import MOST_STEPS, SPACING_M, Formation, Names, Part, Section

if TYPE_CHECKING:
    from archive.piece.standing import Standing

MOST_DANCERS, MOST_SECTIONS, MOST_BEATS = 100, 200, 30_000
NAMING = ("who", "canon_among")
"""The keys that name dancers or groups."""
OF_ONE_FORMATION = ("shape", "marks", "centre", "leader", "routes")
"""The keys that cannot be the same for several formations."""
Side = Annotated[float, Field(ge=1, le=1000)]
Size = Annotated[
    tuple[Side, Side],
    numbers(2, "10,8"),
    BeforeValidator(
        lambda v: v.lower().replace("x", ",").replace("×", ",") if isinstance(v, str) else v
    ),
]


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
    music_tempo: Tempo | None = None
    """The music's own counts a minute. At any other tempo it is stretched to fit, at its pitch."""
    beats: Annotated[tuple[float, ...], Field(max_length=MOST_BEATS)] = ()
    """To follow music that changes its pace: the seconds of each count, from count 1 at 0."""
    stage: Size = (10, 8)
    """The stage's width and depth in metres, as 10,8."""
    body: Text | None = None
    """The version whose body and frame rate all dancers get. If not given, the longest one."""
    dancers: tuple[Dancer, ...] = Field((Dancer(),), min_length=1, max_length=MOST_DANCERS)
    groups: dict[Name, Names] = Field(default_factory=dict)
    sections: tuple[Section, ...] = Field((), max_length=MOST_SECTIONS)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_cast()
        sections = short_form.sections_of(self.dancers, self.groups, self.sections)
        if not self.tempo:
            sections = tuple(map(_uncounted_unless_stated, sections))
        vars(self)["sections"] = sections = tuple(self._worked_out(sections))
        self._check_steps()
        self._check_beats()
        vars(self)["dancers"] = short_form.shown(self.dancers, self.groups, sections)
        return self

    def _worked_out(self, sections: tuple[Section, ...]) -> Iterator[Section]:
        """Check each section, and name the dancers of its halves and the order of its canons."""
        standing = None
        if any(section.goes_by_places for section in sections):
            from archive.piece.standing import Standing  # late, as it needs the numerics

            standing = Standing.at_the_start(self)
        for number, section in enumerate(sections, 1):
            try:
                if standing:
                    section = standing.with_canons(standing.with_halves(section))
                self._check(section)
            except ValueError as error:
                said = Phrase("Section {number}: {error}", number=number, error=error)
                raise ValueError(said) from None
            standing = standing and standing.after(section)
            yield section

    def _check_cast(self) -> None:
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

    def _check_steps(self) -> None:
        steps = Counter[str]()
        for section in self.sections:
            steps.update({name: len(p.steps) or 1 for name, p in self.parts_in(section).items()})
        if max(steps.values(), default=0) > MOST_STEPS:
            raise ValueError(Phrase("A dancer may have {most:,} steps at most", most=MOST_STEPS))

    def _check_beats(self) -> None:
        if not self.beats:
            return
        gaps = [later - earlier for earlier, later in itertools.pairwise(self.beats)]
        if self.beats[0] or not gaps or not all(0.15 <= gap <= 6 for gap in gaps):
            raise ValueError(Phrase("The beats start at 0, and each is 0.15 to 6 s after the last"))
        if not self.tempo or any(s.tempo or not s.counts for s in self.sections):
            raise ValueError(
                Phrase(
                    "To follow the music's beats, the sequence needs a tempo, and each section "
                    "needs counts and no tempo of its own"
                )
            )

    def _check(self, section: Section) -> None:
        if section.tempo and not self.tempo:
            raise ValueError(Phrase("it changes the tempo, so the sequence needs one"))
        if section.counts and not self.tempo:
            raise ValueError(Phrase("it has counts, so the sequence needs a tempo"))
        for part in section.parts:
            if section.counts and part.ref and (part.delay or part.path):
                raise ValueError(
                    Phrase(
                        "a movement fills its counts on marks, and so takes no delay or path. Use "
                        "a canon "
                        "or a formation"
                    )
                )
            if part.canon_among and set(self.dancers_of(section, part)) - set(
                self.members(part.canon_among)
            ):
                raise ValueError(Phrase("`canon_among` must name all the dancers of its part"))
            lag = part.canon * (len(self.members(part.canon_among or part.who)) - 1)
            if lag and not self.tempo:
                raise ValueError(Phrase("a canon is counted, so the sequence needs a tempo"))
            if lag and section.counts and lag > section.counts - 1:
                raise ValueError(
                    Phrase("a canon of {canon:g} leaves no counts to dance in", canon=part.canon)
                )
        taken = Counter(name for each in section.formations for name in self.members(each.who))
        if twice := [name for name, times in taken.items() if times > 1]:
            raise ValueError(
                Phrase("dancer {name} is in two formations. Give each its own `who`", name=twice[0])
            )
        for formation in section.formations:
            count = len(self.members(formation.who))
            if formation.marks and len(formation.marks) != count:
                raise ValueError(
                    Phrase(
                        "each dancer needs one mark. Dancers: {count}, marks: {marks}",
                        count=count,
                        marks=len(formation.marks),
                    )
                )
            if formation.leader and formation.leader not in self.members(formation.who):
                raise ValueError(
                    Phrase("the leader '{name}' is not in the formation", name=formation.leader)
                )
            if unknown := formation.routes.keys() - set(self.cast):
                raise ValueError(
                    Phrase(
                        "there is a route for '{name}', who is not in the cast", name=min(unknown)
                    )
                )

    @property
    def cast(self) -> tuple[str, ...]:
        return tuple(dancer.name for dancer in self.dancers)

    def members(self, who: Iterable[str]) -> tuple[str, ...]:
        """Return the dancers that these groups and names mean, in their order, or else everyone."""
        names = [name for each in who for name in self.groups.get(each, (each,))]
        if unknown := [name for name in names if name not in self.cast]:
            raise ValueError(
                Phrase(
                    "there is no group or dancer '{unknown}'. Use: {known}",
                    unknown=unknown[0],
                    known=listed([*self.groups, *self.cast]),
                )
            )
        return tuple(dict.fromkeys(names)) or self.cast

    def chosen(self, who: Iterable[str]) -> tuple[str, ...]:
        """Do as `members` does for names that a user gives, and refuse one that is unknown."""
        who, known = tuple(who), [*self.groups, *self.cast]
        if unknown := [name for name in who if name not in known]:
            raise NotFoundError(
                "no-such-member",
                "There is no group or dancer '{name}'. Use: {known}.",
                name=unknown[0],
                known=listed(known),
            )
        return self.members(who)

    def parts_of(self, section: Section) -> dict[str, Part]:
        """Return each dancer's part, even one that has only a delay or a path so far."""
        return {name: part for part in section.parts for name in self.members(part.who)}

    def parts_in(self, section: Section) -> dict[str, Part]:
        """Return the part of each dancer who does not rest."""
        return {name: part for name, part in self.parts_of(section).items() if part.dances}

    def formation_of(self, section: Section, dancer: str) -> Formation | None:
        """Return the formation that a dancer takes in a section, if any."""
        return next((f for f in section.formations if dancer in self.members(f.who)), None)

    def dancers_of(self, section: Section, part: Part) -> tuple[str, ...]:
        """Return those whom a part names, and no later part takes."""
        now = self.parts_of(section)
        return tuple(name for name in self.members(part.who) if now[name] is part)

    def canon_order(self, section: Section, part: Part) -> tuple[str, ...]:
        """Return who is in a part's canon, from the first to start to the last."""
        if part.canon_among:
            return self.members(part.canon_among)
        return self.dancers_of(section, part)

    @property
    def is_one_list(self) -> bool:
        """Whether it is no more than a list of steps for each dancer."""
        return short_form.fits(self.sections)

    @property
    def is_short(self) -> bool:
        """Whether its dancers' own steps say all that its sections do."""
        return short_form.says_all(self.dancers, self.sections)

    def with_changes(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return its fields with some changed, whether those spell its steps short or long."""
        fields = {name: getattr(self, name) for name in SequenceFields.model_fields}
        return short_form.reconciled(fields, changes)


def _uncounted_unless_stated(section: Section) -> Section:
    if "counts" in section.model_fields_set or section.formation:
        return section
    return section.model_copy(update={"counts": None})


def _check_unnamed(who: tuple[str, ...]) -> None:
    if who:
        raise InvalidError("who-or-half", "Give either `who` or `half`.")


class Sequence(Stamp, SequenceFields):
    """A piece. Each change gives a new value, for `sequences.save`. Places count from 0."""

    def changed(self, **changes: Any) -> Self:
        return self.of({"id": self.id, "revision": self.revision, **self.with_changes(changes)})

    def place_of(self, dancer: str | None) -> int:
        """Return a dancer's place in the cast. With no name, it is the first."""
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
        """Change a dancer. A `delay` or a `path` is that of their part in the first section."""
        dancer = Dancer.of({**dict(self.dancers[place]), **changes})
        dancers = [dancer if i == place else each for i, each in enumerate(self.dancers)]
        plan = self._recast(dancers, {self.cast[place]: dancer.name})
        of_part = {key: getattr(dancer, key) for key in short_form.KEYS if key in changes}
        return plan._with_first_part(dancer.name, of_part)

    def _with_first_part(self, name: str, changes: Mapping[str, Any]) -> Self:
        now = self.parts_of(self.sections[0]).get(name) if self.sections else None
        if all((getattr(now, key, None) or None) == (v or None) for key, v in changes.items()):
            return self
        plan = self if self.sections else self.changed(sections=[Section(counts=None)])
        return plan.with_part(0, [name], **changes)

    def with_new_dancer(self, like: int = 0, /, **changes: Any) -> Self:
        """Add a dancer with another's steps, at the first free spot to that one's left."""
        model, taken = self.dancers[like], set(self.cast)
        name = next(str(n) for n in itertools.count(len(taken) + 1) if str(n) not in taken)
        (x, z), spots = model.position, {dancer.position for dancer in self.dancers}
        shifts = (n * SPACING_M for n in itertools.count(1))
        shift = next(each for each in shifts if (x + each, z) not in spots)
        new = Dancer.of(
            {"name": name, "position": (x + shift, z), "facing": model.facing, **changes}
        )
        plan = self._recast([*self.dancers, new], {})
        sections = []
        for section in plan.sections:
            part = plan.parts_of(section).get(model.name)
            goes_freely = part and not (part.ref and section.counts)
            if part and goes_freely and not part.half and (part.who or part.path):
                path = tuple((a + shift, b) for a, b in part.path)
                own = {"who": (new.name,), "path": path, "canon": 0, "canon_among": ()}
                copy = part.model_copy(update=own)
                section = section.model_copy(update={"parts": (*section.parts, copy)})
            sections.append(section)
        return plan.changed(sections=sections)

    def without_dancer(self, place: int) -> Self:
        if len(self.dancers) == 1:
            raise InvalidError("last-dancer", "A sequence needs one dancer at least.")
        from archive.piece import recasting  # late, as it needs the numerics

        plan = self.model_copy(update=recasting.closing_the_gap(self, self.cast[place]))
        return plan._recast([d for i, d in enumerate(plan.dancers) if i != place], {})

    def _recast(self, dancers: list[Dancer], renamed: dict[str, str]) -> Self:
        """Change the cast with its groups, parts and marks. A newcomer's marks are their start."""
        starts = {dancer.name: dancer.position for dancer in dancers}

        def kept(names: Iterable[str], groups: Iterable[str] = ()) -> tuple[str, ...]:
            return tuple(
                n for n in (renamed.get(n, n) for n in names) if n in starts or n in groups
            )

        groups = {name: kept(members) for name, members in self.groups.items() if kept(members)}
        has_halves = len(dancers) > 1

        def is_left(each: Part | Formation) -> bool:
            return bool(kept(each.who, groups) or not each.who or (each.half and has_halves))

        def naming(each: Part | Formation) -> dict[str, Any]:
            names = {key: kept(who, groups) for key, who in each if key in NAMING}
            return names | {"half": each.half if has_halves else None}

        sections = []
        for section in self.sections:
            parts = [
                part.model_copy(update=naming(part)) for part in section.parts if is_left(part)
            ]
            formations = []
            for old in section.formations:
                if not is_left(old):
                    continue
                names = [renamed.get(name, name) for name in self.members(old.who)]
                marks = starts | dict(zip(names, old.marks, strict=False))
                order = [name for name in names if name in starts] if old.who else [*starts]
                routes = {new: way for name, way in old.routes.items() for new in kept([name])}
                own = {"marks": tuple(marks[name] for name in order if old.marks), "routes": routes}
                leader = old.leader and renamed.get(old.leader, old.leader)
                formations.append(old.model_copy(update={**naming(old), **own, "leader": leader}))
            sections.append(
                section.model_copy(update={"parts": tuple(parts), "formations": tuple(formations)})
            )
        dancers = [dancer.without_steps() for dancer in dancers]
        return self.changed(dancers=dancers, groups=groups, sections=sections)

    def with_group(self, name: str, members: Iterable[str]) -> Self:
        """Add or change a group. With no members it goes, and what named it names its dancers."""
        if members := tuple(members):
            return self.changed(groups={**self.groups, name: members})
        if name not in self.groups:
            raise NotFoundError("no-such-group", "There is no group '{name}'.", name=name)

        def spelled_out(each: Part | Formation) -> Part | Formation:
            names = {
                key: tuple(n for w in who for n in (self.groups[w] if w == name else [w]))
                for key, who in each
                if key in NAMING
            }
            return each.model_copy(update=names)

        sections = [
            dict(section)
            | {key: [*map(spelled_out, getattr(section, key))] for key in ("parts", "formations")}
            for section in self.sections
        ]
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
        """Replace, insert or remove some sections."""
        own: list[Section | Mapping[str, Any]] = list(self.sections)
        own[at] = sections
        return self.changed(sections=own)

    def with_section(self, index: int, /, **changes: Any) -> Self:
        """Change a section's keys. A `formation` takes the place of all that it has."""
        fields = dict(self.section(index))
        if "formation" in changes:
            del fields["formations"]
        section = Section.of(fields | changes)
        return self.with_sections_at(slice(index, index + 1), [section])

    def with_section_moved(self, index: int, to: int) -> Self:
        section, _ = self.section(index), self.section(to)
        without = self.with_sections_at(slice(index, index + 1), [])
        return without.with_sections_at(slice(to, to), [section])

    def with_section_mirrored(self, index: int) -> Self:
        """Swap left and right in a section, in its movements and on the stage."""
        from archive.piece import reforming  # late, as it needs the numerics

        parts = [part.mirrored() for part in self.section(index).parts]
        formations = reforming.mirrored(self._standing(index), index)
        return self.with_section(index, parts=parts, formations=formations)

    def _standing(self, index: int) -> "Standing":
        from archive.piece.standing import Standing  # late, as it needs the numerics

        self.section(index)
        return Standing.before(self, index)

    def half(self, index: int, side: str) -> tuple[str, ...]:
        """Return the "left" or the "right" half of the cast, as a section starts."""
        side = Formation.of({"half": side}).half or side
        try:
            return self._standing(index).half(side)
        except ValueError as error:
            raise InvalidError(
                "no-halves", "Section {number}: {error}.", number=index + 1, error=error
            ) from None

    def _with_part_for_half(self, index: int, side: str, changes: Mapping[str, Any]) -> Self:
        half = self.half(index, side)
        plan = self.with_part(index, half, **changes)
        parts = [
            part.changed(half=side) if set(part.who) == set(half) else part
            for part in plan.sections[index].parts
        ]
        return plan.with_section(index, parts=parts)

    def with_part(self, index: int, who: Iterable[str] = (), /, **changes: Any) -> Self:
        """Change what some dancers do in a section, or everyone. A shared part is split.

        With `half`, it is for whoever stands on that side, also after later changes.
        """
        who, section = tuple(who), self.section(index)
        if side := changes.pop("half", None):
            _check_unnamed(who)
            return self._with_part_for_half(index, side, changes)
        chosen, now = self.chosen(who), self.parts_of(section)
        kept, added = list[Part | None](), list[Part | None]()

        def named(names: tuple[str, ...]) -> tuple[str, ...]:
            return who if set(names) == set(chosen) else names

        for part in section.parts:
            own = self.dancers_of(section, part)
            inside = tuple(name for name in own if name in chosen)
            if inside and inside == own:
                kept.append(part.changed(**changes))
            elif inside:
                shared = part.keeping_its_canon(own)
                kept.append(shared)
                added.append(shared.changed(who=named(inside), **changes))
            elif own:
                kept.append(part)
        resting = tuple(name for name in chosen if name not in now)
        if resting and any(changes.get(key) for key in ("ref", *short_form.KEYS)):
            added.append(Part.of({"who": named(resting), **changes}))
        elif resting == chosen and not changes.keys() <= set(short_form.KEYS):
            raise InvalidError(
                "no-part-yet", "They have no part in this section yet. Give them a movement first."
            )
        if None in (*kept, *added):  # an earlier part that names them must not take them back
            emptied = [name for name in chosen if name in now and not now[name].changed(**changes)]
            return self.without_part(index, emptied).with_part(index, who, **changes)
        return self.with_section(index, parts=[*kept, *added])

    def without_part(self, index: int, who: Iterable[str] = ()) -> Self:
        """Let these dancers rest through a section."""
        section, chosen = self.section(index), self.chosen(who)
        now, parts = self.parts_of(section), []
        for part in section.parts:
            named = self.members(part.who)
            if own := tuple(name for name in named if now[name] is part and name not in chosen):
                is_touched = any(name in chosen for name in named)
                named_now = part.model_copy(update={"who": own, "half": None})
                parts.append(named_now if is_touched else part)
        return self.with_section(index, parts=parts)

    def with_formation(self, index: int, /, **changes: Any) -> Self:
        """Set or change a section's formation, or with no `who` or `half` each that it has.

        Other dancers get a formation of their own. If the section has just one, a `who` that
        overlaps it says anew who takes it.
        """
        formations = self.section(index).formations
        who = Formation.of({"who": changes.get("who", ())}).who
        if changes.get("half"):
            _check_unnamed(who)
            who = self.half(index, changes["half"])
        elif "who" not in changes:
            if len(formations) > 1 and any(changes.get(key) for key in OF_ONE_FORMATION):
                raise InvalidError(
                    "which-formation", "This section has several formations. Say whose, with `who`."
                )
            changed = [each.changed(**changes) for each in formations or [Formation()]]
            return self.with_section(index, formations=changed)
        elif self._is_said_anew(formations, who):
            return self.with_section(index, formation=formations[0].changed(**changes))
        from archive.piece import reforming  # late, as it needs the numerics

        self.chosen(who)
        own = {key: value for key, value in changes.items() if key != "who"}
        if own.get("half"):
            own["half"] = Formation.of({"half": own["half"]}).half
        changed = reforming.for_dancers(self._standing(index), index, who, own)
        return self.with_section(index, formations=changed)

    def _is_said_anew(self, formations: tuple[Formation, ...], who: tuple[str, ...]) -> bool:
        if len(formations) != 1 or formations[0].split or formations[0].half:
            return False
        return bool(set(self.chosen(who)) & set(self.members(formations[0].who)))

    def without_formation(self, index: int, who: Iterable[str] = ()) -> Self:
        """Let these dancers, or everyone, stay where the section before left them."""
        from archive.piece import reforming  # late, as it needs the numerics

        self.section(index)
        return self.with_section(index, formations=reforming.without(self, index, self.chosen(who)))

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
