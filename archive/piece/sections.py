"""The sections of a piece: who dances what, and where they stand when each one ends."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_serializer, model_validator

from archive.engine.operations.options.spellings import Number, Point, Points
from archive.engine.operations.options.steps import Beats, Counts, Manner, StepOptions, Tempo
from archive.engine.records import AnyCase, Record, Text, number_in
from archive.messages import Phrase
from archive.piece.props import MOST_IN_A_SECTION, Count, Pass, Technique

MOST_PARTS, MOST_FORMATIONS, MOST_HOLDS, MOST_STEPS = 100, 100, 100, 1000
OWN_LENGTH = "own"
"""How a file spells the counts of a section that has none."""
SPACING_M = 1.5
LEAST_SPACING_M = 0.4  # small dancers stand this close with their arms round each other
FACINGS = {"center": "centre", "in": "centre", "inwards": "centre", "out": "outwards", "front": 0}
OTHER_HALF = {"left": "right", "right": "left"}
MIRRORED_CANONS = {
    "left-to-right": "right-to-left",
    "right-to-left": "left-to-right",
    "clockwise": "anticlockwise",
    "anticlockwise": "clockwise",
}
MOST_PASSES = 8  # a route has too few samples for more


def _names(value: Any) -> Any:
    if isinstance(value, str):
        return [name for name in map(str.strip, re.split("[,，]", value)) if name]
    listed = [value] if isinstance(value, int) else value
    return [str(name) for name in listed] if isinstance(listed, list | tuple) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, dict | str) else value


def _facing(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    word = value.strip().lower().removesuffix("°").replace("outward", "outwards").replace("ss", "s")
    if (known := FACINGS.get(word, word)) in (
        "centre",
        "outwards",
        "onwards",
        "kept",
        "partner",
        0,
    ):
        return known
    try:
        return number_in(word)
    except ValueError:
        raise ValueError(
            Phrase("it needs degrees, or one of centre, outwards, onwards, partner and kept")
        ) from None


def _in_order(technique: tuple[Technique, ...]) -> tuple[Technique, ...]:
    return tuple(sorted(technique, key=lambda each: each.on))


def _counts(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip().lower() == OWN_LENGTH else value


Names = Annotated[tuple[Text, ...], BeforeValidator(_names)]
Shape = Annotated[Literal["line", "rows", "circle", "rings", "arc", "v", "diagonals"], AnyCase]
Facing = Annotated[
    Literal["centre", "outwards", "onwards", "partner", "kept"] | Number, BeforeValidator(_facing)
]
Half = Annotated[Literal["left", "right"], AnyCase]
CanonOrder = Annotated[
    Literal[
        "left-to-right",
        "right-to-left",
        "front-to-back",
        "back-to-front",
        "clockwise",
        "anticlockwise",
    ],
    AnyCase,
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

    def mirrored(self) -> Self:
        facing = 0.0 - self.facing if isinstance(self.facing, int | float) else self.facing
        return self.model_copy(update={"mirror": not self.mirror, "facing": facing})


Steps = Annotated[tuple[Step, ...], Field(max_length=MOST_STEPS)]
OF_A_MOVEMENT = ("arms", *Manner.model_fields)
"""The keys that say how a movement is danced. A part with steps has them in each step."""


class Part(Manner):
    """What some dancers do in a section: one movement on their marks, or a list of steps."""

    ref: Text | None = None
    """The version. Saving pins it, so later edits of its clip do not change the sequence."""
    who: Names = ()
    """Groups or dancers, with commas between. Everyone, if not given."""
    half: Half | None = None
    """Instead of naming them: the half of the cast that starts the section on this side."""
    arms: Text | None = None
    """A second version, which gives the arms."""
    canon: Annotated[float, Field(ge=0, le=1000)] = 0
    """Counts from each dancer to the next."""
    canon_by: CanonOrder | None = None
    """The canon's order, by where they stand. If not given, it is the order of their names."""
    canon_among: Names = ()
    """All who are in the canon, in its order, if some of them have other parts."""
    note: Text = ""
    """In your own words, for the cue sheets."""
    technique: Annotated[
        tuple[Technique, ...], BeforeValidator(_listed), AfterValidator(_in_order)
    ] = Field((), max_length=MOST_IN_A_SECTION)
    """What those of its dancers who have a prop do with it."""
    pick_up_on: Count | None = None
    """The part's count on which they bend to pick the prop up."""
    pick_up_counts: Counts | None = None
    """How many counts it takes to pick the prop up. If not given, 2."""
    put_down_on: Count | None = None
    """The part's count on which they bend to put the prop down."""
    put_down_counts: Counts | None = None
    """How many counts it takes to put the prop down. If not given, 2."""
    steps: Steps = ()
    delay: Beats | None = None
    """How long they wait before their first step, as 1.5s or 4c."""
    path: Points = ()
    """Points that their steps travel through, as "x,z x,z ..."."""
    goes_on: bool = False
    """Go straight on from their steps in the section before, without waiting for the others."""
    ensemble: Annotated[int, Field(ge=0, le=1000)] = 0
    """How many dancers its `ref` has, if that is an ensemble. The archive fills it in."""

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, value: Any) -> Any:
        """Take a bare name as a part's `ref`, and hand a part's keys down to its steps."""
        if isinstance(value, str):
            return {"ref": value}
        if not (isinstance(value, dict) and isinstance(value.get("steps"), list | tuple)):
            return value
        shared = {
            key: value[key]
            for key in OF_A_MOVEMENT
            if value.get(key, usual := cls.model_fields[key].default) != usual
        }
        if not (shared and value["steps"]):
            return value
        steps = [_with_defaults(step, shared) for step in value["steps"]]
        return {key: own for key, own in value.items() if key not in shared} | {"steps": steps}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.ref and self.steps:
            raise ValueError(Phrase("a part has either a ref or steps, but not both"))
        if not (self.dances or self.delay or self.path):
            raise ValueError(Phrase("a part needs a ref or steps"))
        if self.times_its_lifting and not any(step.prop for step in self.as_steps):
            raise ValueError(
                Phrase("there is no prop to pick up or put down. Name one, such as lantern")
            )
        return self

    @property
    def times_its_lifting(self) -> bool:
        return any((self.pick_up_on, self.pick_up_counts, self.put_down_on, self.put_down_counts))

    @property
    def dances(self) -> bool:
        """A part may have its delay and its path before it has any steps."""
        return bool(self.ref or self.steps)

    @property
    def as_steps(self) -> tuple[Step, ...]:
        """Its steps, or its one movement as a step."""
        if self.ref is None:
            return self.steps
        return (Step.of(self.model_dump(include={"ref", *OF_A_MOVEMENT})),)

    def changed(self, **changes: Any) -> Self | None:
        """Return it with other keys, or None if nothing is left of it.

        A `ref` takes the place of several steps, and steps that of a `ref`. The other keys of a
        movement change each step.
        """
        fields = dict(self)
        if changes.get("ref") and len(self.steps) != 1:
            fields |= {"steps": (), "delay": None, "path": ()}
        elif self.ref and "steps" in changes:
            fields = {key: fields[key] for key in fields.keys() - {"ref", *OF_A_MOVEMENT}}
        if any(changes.get(key, fields[key]) != fields[key] for key in ("canon", "canon_by")):
            fields["canon_among"] = ()
        if "who" in changes:
            fields["half"] = None
        if changes.get("ref", self.ref) != self.ref or "steps" in changes:
            fields["ensemble"] = 0
        fields |= changes
        if fields.get("steps"):
            keys = [key for key in ("ref", *OF_A_MOVEMENT) if key in changes]
            of_each = {key: fields.pop(key) for key in keys}
            fields["steps"] = [_with_changes(step, of_each) for step in fields["steps"]]
        is_left = any(fields.get(key) for key in ("ref", "steps", "delay", "path"))
        return self.of(fields) if is_left else None

    def keeping_its_canon(self, dancers: tuple[str, ...]) -> Self:
        """Return it so that these dancers keep their turns when some of them get other parts."""
        if not self.canon or self.canon_among:
            return self
        return self.model_copy(update={"canon_among": dancers})

    def mirrored(self) -> Self:
        steps = tuple(step.mirrored() for step in self.steps)
        mirror = not self.mirror if self.ref else False
        sides = {
            "technique": tuple(each.mirrored() for each in self.technique),
            "half": self.half and OTHER_HALF[self.half],
            "canon_by": self.canon_by and MIRRORED_CANONS.get(self.canon_by, self.canon_by),
        }
        return self.model_copy(
            update={"mirror": mirror, "steps": steps, "path": _across(self.path), **sides}
        )


def _stated(step: Any) -> Any:
    """Return a step as the keys that were given for it. What is no step is left to be refused."""
    if isinstance(step, Step):
        return step.model_dump(exclude_defaults=True)
    return {"ref": step} if isinstance(step, str) else step


def _with_defaults(step: Any, defaults: Mapping[str, Any]) -> Any:
    return {**defaults, **stated} if isinstance(stated := _stated(step), dict) else step


def _with_changes(step: Any, changes: Mapping[str, Any]) -> Any:
    return {**stated, **changes} if changes and isinstance(stated := _stated(step), dict) else step


def _across(points: Iterable[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
    return tuple((0.0 - x, z) for x, z in points)


class Formation(Record):
    shape: Shape | None = None
    """The dancers take its nearest marks."""
    marks: Points = ()
    """Instead of a shape: each dancer's own, in the cast's order, as "x,z x,z ..."."""
    who: Names = ()
    """The groups or dancers who take it. The others keep their places."""
    half: Half | None = None
    """Instead of naming them: the half of the cast that starts the section on this side."""
    split: Annotated[Literal["pairs", "halves", "rings"], AnyCase] | None = None
    """Dance it in pairs of neighbours, or as two halves or two rings against each other."""
    facing: Facing = 0.0
    """Degrees from the front, left positive, centre, outwards, onwards as they arrive, partner, or
    kept."""
    centre: Point | None = None
    """Of the shape, of the wheel, and for the facing. If not given, a shape's is the stage's, and
    else it is the middle of the dancers."""
    spacing: Annotated[float, Field(ge=LEAST_SPACING_M, le=100)] = SPACING_M
    """Metres between neighbours in the shape."""
    spaced: Literal["for-hold", "as-given"] | None = None
    """In a shape with a hold: whether `spacing` is the hold's, or the usual one and yet stated."""
    rows: Annotated[int, Field(ge=1, le=100)] = 2
    """How many, for the shape rows."""
    turn: Number = 0
    """Degrees by which the shape is turned, left positive."""
    wheel: Annotated[float, Field(ge=-3600, le=3600)] = 0
    """Degrees to travel round the centre, anticlockwise from above."""
    via: Points = ()
    """Points that all pass on the way, one after another."""
    leader: Text | None = None
    """The dancer whom the others follow in a file, through the points and into the shape."""
    weave: Annotated[int, Field(ge=0, le=MOST_PASSES)] = 0
    """How many times they change places along their line or ring, by right and left shoulders."""
    routes: dict[Text, Points] = Field(default_factory=dict)
    """Points that single dancers pass, by name."""
    travel: Annotated[Literal["forwards", "sideways", "backwards"], AnyCase] | None = None
    """Sideways keeps the facing. If not given, a short way is sideways and a long one forwards."""

    @model_validator(mode="before")
    @classmethod
    def _from_shape(cls, value: Any) -> Any:
        return {"shape": value} if isinstance(value, str) else value

    @model_validator(mode="before")
    @classmethod
    def _noting_a_stated_spacing(cls, value: Any) -> Any:
        if isinstance(value, dict) and "spacing" in value and "spaced" not in value:
            with suppress(ValueError):  # the field will say what is wrong
                if number_in(str(value["spacing"])) == SPACING_M:
                    return value | {"spaced": "as-given"}
        return value

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.shape and self.marks:
            raise ValueError(Phrase("a formation is either a shape or marks"))
        if self.wheel and (self.via or self.routes):
            raise ValueError(Phrase("a route either wheels or passes points"))
        if self.weave and (self.wheel or self.via or self.routes or self.leader):
            raise ValueError(Phrase("a chain that weaves takes no wheel, points or leader"))
        if self.leader and (self.wheel or self.routes or self.split):
            raise ValueError(Phrase("a file with a leader takes no wheel, split or own routes"))
        if self.leader and not (self.via or self.shape or self.marks):
            raise ValueError(Phrase("a leader needs points to pass, a shape or marks"))
        if self.half and (self.marks or self.leader):
            raise ValueError(Phrase("marks and a leader are for named dancers, and not for a half"))
        return self

    @property
    def is_plain(self) -> bool:
        """Whether each dancer simply goes to their mark."""
        return not (self.wheel or self.split or self.leader or self.weave)

    def changed(self, **changes: Any) -> Self:
        """Return it with other keys. A shape and marks take each other's place."""
        fields = dict(self)
        if changes.get("shape"):
            fields["marks"] = ()
        elif changes.get("marks"):
            fields["shape"] = None
        if "spacing" in changes:
            del fields["spaced"]
        if "who" in changes or changes.get("marks") or changes.get("leader"):
            fields["half"] = None
        return self.of(fields | changes)

    def mirrored(self) -> Self:
        """Return it reflected across the stage's centre line."""
        facing = self.facing if isinstance(self.facing, str) else 0.0 - self.facing
        turns = {"facing": facing, "turn": 0.0 - self.turn, "wheel": 0.0 - self.wheel}
        if self.split == "halves":  # they are each other's mirror image already
            turns = {"facing": facing}
        places = {
            "half": self.half and OTHER_HALF[self.half],
            "marks": _across(self.marks),
            "via": _across(self.via),
            "centre": self.centre and _across([self.centre])[0],
        }
        routes = {name: _across(points) for name, points in self.routes.items()}
        return self.model_copy(update={**turns, **places, "routes": routes})


def _kind_of_hold(word: Any) -> Any:
    return re.sub("[ _]", "-", word.strip().lower()) if isinstance(word, str) else word


class Hold(Record):
    """Joins whoever stand beside each other, or with both hands face to face."""

    by: Annotated[
        Literal["hands", "both-hands", "elbows", "shoulders", "waist"],
        BeforeValidator(_kind_of_hold),
    ] = "hands"
    """What they hold each other by. Both hands are for pairs, face to face."""
    who: Names = ()
    """Groups or dancers, with commas between. Everyone, if not given."""
    ring: bool = False
    """Close the line: the last holds the first."""
    height: Annotated[Literal["low", "high"], AnyCase] = "low"
    """How the joined hands are carried."""

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, value: Any) -> Any:
        return {"by": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _pairs_are_no_ring(self) -> Self:
        if self.ring and self.by == "both-hands":
            raise ValueError(Phrase("both hands join pairs, which make no ring"))
        return self


def worked_out(fields: Mapping[str, Any]) -> set[str]:
    """Return the keys of a part or a formation that follow from the rest of the piece."""
    sources = {"who": "half", "canon_among": "canon_by"}
    keys = {key for key, source in sources.items() if fields.get(source)} | {"ensemble"}
    return keys | ({"spaced", "spacing"} if fields.get("spaced") == "for-hold" else {"spaced"})


class Section(Record):
    name: Annotated[Text, BeforeValidator(lambda v: str(v) if isinstance(v, int) else v)] = ""
    """What the section is called."""
    counts: Annotated[Counts | None, BeforeValidator(_counts)] = 8
    """How many counts it lasts, or "own" for as long as its parts take."""
    tempo: Tempo | None = None
    """Counts a minute from here on, if that changes."""
    note: Text = ""
    """In your own words, for the cue sheets."""
    parts: Annotated[tuple[Part, ...], BeforeValidator(_listed)] = Field((), max_length=MOST_PARTS)
    """A later part takes its dancers from an earlier one. Who has none rests."""
    formations: Annotated[tuple[Formation, ...], BeforeValidator(_listed)] = Field(
        (), max_length=MOST_FORMATIONS
    )
    """Where the dancers stand when it ends. A dancer takes one of them at most."""
    holds: Annotated[tuple[Hold, ...], BeforeValidator(_listed)] = Field((), max_length=MOST_HOLDS)
    """Who holds on to whom. A later hold takes its arms from an earlier one."""
    passes: Annotated[tuple[Pass, ...], BeforeValidator(_listed)] = Field(
        (), max_length=MOST_IN_A_SECTION
    )
    """The props that go from one dancer to another in it."""

    @property
    def formation(self) -> Formation | None:
        """Its first formation, which is often its only one."""
        return self.formations[0] if self.formations else None

    @property
    def goes_by_places(self) -> bool:
        """Whether it takes where the dancers stand to tell who does what, or when."""
        by_parts = any(part.half or part.canon_by for part in self.parts)
        return by_parts or any(formation.half for formation in self.formations)

    @model_validator(mode="before")
    @classmethod
    def _from_one_formation(cls, value: Any) -> Any:
        """Take `formation` as a list of one. Beside `formations`, it may only repeat the first."""
        if not (isinstance(value, dict) and "formation" in value):
            return value
        fields = dict(value)
        one, several = fields.pop("formation"), _listed(fields.get("formations"))
        if one is None:
            return fields
        if not several:
            return fields | {"formations": [one]}
        if not isinstance(several, list | tuple) or several[0] != one:
            raise ValueError(Phrase("a section has either `formation` or `formations`"))
        return fields

    @model_serializer(mode="wrap")
    def _with_one_formation(self, dump: Any) -> Any:
        """Give the first formation as `formation`, and `formations` only if there are several."""
        fields = dump(self)
        if "formations" in fields:
            fields["formation"] = next(iter(fields["formations"]), None)
            if len(self.formations) < 2:
                del fields["formations"]
        return fields

    @model_validator(mode="after")
    def _counted_if_need_be(self) -> Self:
        """A section with steps lasts as long as they do, unless it is given counts."""
        has_steps = any(part.ref is None for part in self.parts)
        if has_steps and not self.formation and "counts" not in self.model_fields_set:
            vars(self)["counts"] = None
        if self.formation and self.counts is None:
            raise ValueError(
                Phrase("a formation is reached on a count, so the section needs counts")
            )
        return self
