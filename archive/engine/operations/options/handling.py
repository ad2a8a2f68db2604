"""What a choreographer says about a dancer's technique with a prop."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from archive.engine.records import AnyCase, Record
from archive.messages import Phrase

LIFTING_COUNTS, BRISK_LIFTING_S = 2, 1.0
USUAL_SIDE = "right"
"""Of a roll, a spin or a swing that names none."""

Hands = Literal["both-hands", "left-hand", "right-hand"]
PassBy = Literal["hand", "throw", "roll"]


def usual_lifting_counts(tempo: float) -> int:
    """Return the counts in which a prop is picked up or put down, if the piece does not say."""
    return max(LIFTING_COUNTS, math.ceil(round(BRISK_LIFTING_S * tempo / 60, 1)))


class TechniqueOptions(Record):
    do: Annotated[Literal["toss", "roll", "spin", "swing"], AnyCase]
    """What the dancer does with the prop."""
    height: Annotated[float, Field(ge=0.1, le=6, title=Phrase("rise"))] | None = None
    """How far a toss rises, in metres."""
    round: Annotated[Literal["waist", "neck", "knees"], AnyCase] | None = None
    """What a roll goes round. The waist, if neither this nor `along` is given."""
    along: Annotated[Literal["arms"], AnyCase] | None = None
    """Roll it along the arms and across the back."""
    side: Annotated[Literal["left", "right"], AnyCase] | None = None
    """The hand that spins or swings it, or the side to which a roll sets out."""
    turns: Annotated[float, Field(gt=0, le=100)] | None = None
    """How many times it goes round, or turns in a toss or a spin."""

    @model_validator(mode="after")
    def _has_its_own_keys(self) -> Self:
        if self.height and self.do != "toss":
            raise ValueError(Phrase("only a toss has a `height`"))
        if (self.round or self.along) and self.do != "roll":
            raise ValueError(Phrase("only a roll goes `round` or `along`"))
        if self.round and self.along:
            raise ValueError(Phrase("a roll goes either `round` or `along`"))
        return self
