"""The sections of a sequence: who dances what, and where they stand when it ends."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from archive.engine.operations.options.spellings import Number, Point, Points
from archive.engine.operations.options.steps import Counts, Manner
from archive.engine.records import AnyCase, Record, Text, number_in
from archive.messages import Phrase

MOST_PARTS = 100
SPACING_M = 1.5
FACINGS = {"center": "centre", "in": "centre", "inwards": "centre", "out": "outwards", "front": 0}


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
    if (known := FACINGS.get(word, word)) in ("centre", "outwards", "onwards", "kept", 0):
        return known
    try:
        return number_in(word)
    except ValueError:
        raise ValueError(
            Phrase("it needs degrees, or one of centre, outwards, onwards and kept")
        ) from None


Names = Annotated[tuple[Text, ...], BeforeValidator(_names)]
Shape = Annotated[Literal["line", "rows", "circle", "arc", "v", "diagonals"], AnyCase]
Facing = Annotated[
    Literal["centre", "outwards", "onwards", "kept"] | Number, BeforeValidator(_facing)
]


class Part(Manner):
    ref: Text
    """The version. Saving pins it, so later edits of its clip do not change the sequence."""
    who: Names = ()
    """Groups or dancers, with commas between. Everyone, if not given."""
    arms: Text | None = None
    """A second version, which gives the arms."""
    canon: Annotated[float, Field(ge=0, le=1000)] = 0
    """Counts from each dancer to the next."""

    @model_validator(mode="before")
    @classmethod
    def _from_ref(cls, value: Any) -> Any:
        return {"ref": value} if isinstance(value, str) else value


class Formation(Record):
    shape: Shape | None = None
    """The dancers take its nearest marks."""
    marks: Points = ()
    """Instead of a shape: each dancer's own, in the cast's order, as "x,z x,z ..."."""
    who: Names = ()
    """The groups or dancers who take it. The others keep their places."""
    facing: Facing = 0.0
    """Degrees from the front, left positive, centre, outwards, onwards as they arrive, or kept."""
    centre: Point | None = None
    """Of the shape, of the wheel, and for the facing. If not given, a shape's is the stage's, and
    else it is the middle of the dancers."""
    spacing: Annotated[float, Field(ge=0.5, le=100)] = SPACING_M
    """Metres between neighbours in the shape."""
    rows: Annotated[int, Field(ge=1, le=100)] = 2
    """How many, for the shape rows."""
    turn: Number = 0
    """Degrees by which the shape is turned, left positive."""
    wheel: Annotated[float, Field(ge=-3600, le=3600)] = 0
    """Degrees to travel round the centre, anticlockwise from above."""
    via: Points = ()
    """Points that all pass on the way, one after another."""
    routes: dict[Text, Points] = Field(default_factory=dict)
    """Points that single dancers pass, by name."""
    travel: Annotated[Literal["forwards", "sideways", "backwards"], AnyCase] | None = None
    """Sideways keeps the facing. If not given, a short way is sideways and a long one forwards."""

    @model_validator(mode="before")
    @classmethod
    def _from_shape(cls, value: Any) -> Any:
        return {"shape": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.shape and self.marks:
            raise ValueError(Phrase("a formation is either a shape or marks"))
        if self.wheel and (self.via or self.routes):
            raise ValueError(Phrase("a route either wheels or passes points"))
        return self

    def mirrored(self) -> Self:
        """Across the stage's centre line."""

        def across(points: Iterable[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
            return tuple((0.0 - x, z) for x, z in points)

        facing = self.facing if isinstance(self.facing, str) else 0.0 - self.facing
        turns = {"facing": facing, "turn": 0.0 - self.turn, "wheel": 0.0 - self.wheel}
        places = {
            "marks": across(self.marks),
            "via": across(self.via),
            "centre": self.centre and across([self.centre])[0],
        }
        routes = {name: across(points) for name, points in self.routes.items()}
        return self.model_copy(update={**turns, **places, "routes": routes})


class Section(Record):
    name: Annotated[Text, BeforeValidator(lambda v: str(v) if isinstance(v, int) else v)] = ""
    """What the section is called."""
    counts: Counts = 8
    """How many counts it lasts."""
    parts: Annotated[tuple[Part, ...], BeforeValidator(_listed)] = Field((), max_length=MOST_PARTS)
    """A later part takes its dancers from an earlier one. Who has none rests."""
    formation: Formation | None = None
    """Where the dancers stand when it ends."""
