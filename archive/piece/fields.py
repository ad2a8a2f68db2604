"""What a piece consists of, what makes it consistent, and who dances what in it."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from archive.engine.operations.options.spellings import numbers
from archive.engine.operations.options.steps import Tempo
from archive.engine.records import ClipName, Name, Text
from archive.entries import Fields
from archive.errors import NotFoundError
from archive.messages import Phrase, listed
from archive.piece import short_form
from archive.piece.dancer import Dancer
from archive.piece.hold_spacing import with_spacings
from archive.piece.prop_checks import check_props, with_props_checked
from archive.piece.props import MOST_PROPS, PieceProp
from archive.piece.sections import MOST_STEPS, Formation, Names, Part, Section

MOST_DANCERS, MOST_SECTIONS, MOST_BEATS = 100, 200, 30_000
Side = Annotated[float, Field(ge=1, le=1000)]
Size = Annotated[
    tuple[Side, Side],
    numbers(2, "10,8"),
    BeforeValidator(
        lambda v: v.lower().replace("x", ",").replace("×", ",") if isinstance(v, str) else v
    ),
]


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
    props: tuple[PieceProp, ...] = Field((), max_length=MOST_PROPS)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_cast()
        check_props(self.props, self.cast)
        sections = short_form.sections_of(self.dancers, self.groups, self.sections)
        if not self.tempo:
            sections = tuple(map(_uncounted_unless_stated, sections))
        sections = tuple(self._worked_out(sections))
        if (spaced := with_spacings(sections, self.members)) != sections:
            sections = tuple(self._worked_out(spaced))
        vars(self)["sections"] = sections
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
                section = with_props_checked(section, self.props, self.cast)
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
        if any(len(self.members(hold.who)) < 2 for hold in section.holds):
            raise ValueError(Phrase("a hold needs two dancers at least"))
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
            parts = self.parts_in(section)
            in_canon = (parts[name].canon for name in self.members(formation.who) if name in parts)
            if formation.leader and any(in_canon):
                raise ValueError(Phrase("a file sets off with its leader, so it takes no canon"))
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
    def has_props(self) -> bool:
        """Whether it has props of its own, or any part asks for one."""
        parts = [part for section in self.sections for part in section.parts]
        is_keyed = any(each.prop for part in parts for each in (part, *part.steps))
        return bool(self.props) or is_keyed or any(part.technique for part in parts)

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
