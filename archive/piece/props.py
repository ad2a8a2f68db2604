"""The props of a piece, their passes from dancer to dancer, and a part's technique with them."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from archive.engine.operations.options.handling import USUAL_SIDE, Hands, PassBy, TechniqueOptions
from archive.engine.operations.options.spellings import Point
from archive.engine.operations.options.steps import Counts
from archive.engine.records import AnyCase, Name, Record
from archive.messages import Phrase

MOST_PROPS, MOST_IN_A_SECTION = 100, 200

Count = Annotated[float, Field(ge=1, le=10_000)]
NameOrNumber = Annotated[Name, BeforeValidator(lambda v: str(v) if type(v) is int else v)]


class PieceProp(Record):
    name: Annotated[NameOrNumber, Field(pattern="^[^/]*$")] = "lantern"
    """What the prop is called."""
    mass: Annotated[float, Field(gt=0, le=500)] = 1.5
    """The prop's mass in kilograms."""
    size: Annotated[float, Field(gt=0, le=5)] = 0.4
    """The prop's width in metres."""
    with_: NameOrNumber | None = None
    """The dancer who has it at the start."""
    position: Point | None = None
    """Instead of a dancer: where it lies at the start, as x,z."""
    hands: Annotated[Hands, AnyCase] = "both-hands"
    """Which hands grip the prop."""

    @model_validator(mode="before")
    @classmethod
    def _from_keyword(cls, value: Any) -> Any:
        if isinstance(value, dict) and "with_" not in value:
            return {"with_" if key == "with" else key: own for key, own in value.items()}
        return value

    @model_validator(mode="after")
    def _starts_somewhere(self) -> Self:
        if (self.with_ is None) == (self.position is None):
            raise ValueError(Phrase("a prop starts either `with` a dancer or at a `position`"))
        return self

    def changed(self, **changes: Any) -> Self:
        """Return it with other keys. A dancer and a position take each other's place."""
        fields = dict(self)
        if changes.get("with_") or changes.get("position"):
            fields |= {"with_": None, "position": None}
        return self.of(fields | changes)


class Pass(Record):
    prop: NameOrNumber | None = None
    """Which prop, if the piece has several."""
    to: NameOrNumber
    """The dancer who receives it."""
    on: Count = 1
    """The section's count on which it leaves the hands."""
    by: Annotated[PassBy, AnyCase] | None = None
    """How it gets there. If not given, in a way that the distance allows."""
    counts: Counts | None = None
    """How many counts it flies or rolls, or how many the hands take to meet."""


class Technique(TechniqueOptions):
    on: Count = 1
    """The part's count on which it starts."""
    counts: Counts | None = None
    """How many counts it lasts. If not given, as long as it needs."""

    @model_validator(mode="before")
    @classmethod
    def _from_word(cls, value: Any) -> Any:
        return {"do": value} if isinstance(value, str) else value

    @property
    def options(self) -> TechniqueOptions:
        return TechniqueOptions.of(self.model_dump(exclude={"on", "counts"}))

    def mirrored(self) -> Self:
        if self.do == "toss" and not self.side:
            return self
        is_left = (self.side or USUAL_SIDE) == "left"
        side = "right" if is_left else "left"
        return self.model_copy(update={"side": None if side == USUAL_SIDE else side})
