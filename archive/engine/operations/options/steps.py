"""What a choreographer says about a step."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from archive.engine.operations.options.spellings import Number, Time
from archive.engine.records import AnyCase, Name, Record, number_in
from archive.messages import Phrase

Counts = Annotated[float, Field(gt=0, le=10_000)]
Tempo = Annotated[float, Field(ge=10, le=400)]


def _beats(value: Any) -> str:
    text = str(value).strip().lower().replace(" ", "").replace(",", ".")
    if not (match := re.fullmatch(r"(\d{1,4}(?:\.\d*)?|\.\d+)(s|c|counts?)", text, re.ASCII)):
        raise ValueError(Phrase("it needs seconds, such as 1.5s, or counts, such as 4c"))
    return match[1] + match[2][0]


def _facing(value: Any) -> Any:
    if (word := str(value).strip().lower().removesuffix("°")) == "captured":
        return word
    if not re.fullmatch(r"[-+]?\d{1,4}([.,]\d*)?", word, re.ASCII) and isinstance(value, str):
        raise ValueError(Phrase("it needs degrees, or the word captured"))
    return number_in(word)


Beats = Annotated[str, BeforeValidator(_beats)]


class Manner(Record):
    """How a movement is danced, as a step or as a whole part."""

    from_: Time | None = None
    """Use the clip from this time on."""
    to: Time | None = None
    """Use the clip up to this time."""
    mirror: bool = False
    """Swap left and right."""
    fill: Annotated[Literal["speed", "repeat", "rest", "freeze"], AnyCase] | None = None
    """How it fills its counts: by its speed, by repeating, by coming to rest, or by freezing."""
    step_counts: Annotated[float, Field(ge=0.25, le=16)] | None = None
    """Counts from one footfall to the next. If not given, the nearest to the step's own rhythm."""
    first_foot: Annotated[Literal["left", "right"], AnyCase] | None = None
    """The foot that steps first."""
    prop: Annotated[Name, Field(pattern="^[^/]*$")] | None = None
    """A prop to grip, such as lantern. It is picked up where its use starts, and put down after."""
    prop_mass: Annotated[float, Field(gt=0, le=500)] = 1.5
    """The prop's mass in kilograms."""
    prop_size: Annotated[float, Field(gt=0, le=5)] = 0.4
    """The prop's width in metres."""
    prop_on: Annotated[Literal["both-hands", "left-hand", "right-hand"], AnyCase] = "both-hands"
    """Which hands grip the prop."""
    pick_up: bool = False
    """Pick the prop up from the floor, even at the very start."""
    put_down: bool = False
    """Put the prop down on the floor, even at the very end."""
    correct: bool = False
    """Correct its physics in each render."""

    @model_validator(mode="after")
    def _has_a_prop(self) -> Self:
        if (self.pick_up or self.put_down) and not self.prop:
            raise ValueError(
                Phrase("there is no prop to pick up or put down. Name one, such as lantern")
            )
        return self


class StepOptions(Manner):
    repeat: Annotated[int, Field(ge=1, le=1000)] = 1
    """How many times the step is danced."""
    facing: Annotated[Literal["captured"] | Number, BeforeValidator(_facing)] | None = None
    """Degrees from the front, left positive, or 'captured' to drop the turns that seams have added.
    If not given, it goes on as the last step ends."""
    on: Annotated[float, Field(ge=1, le=100_000)] | None = None
    """The count to start on. The step before is stretched or held to fit."""
    counts: Counts | None = None
    """How many counts it lasts."""
    hold: Beats | None = None
    """How long to hold its last pose, as 1.5s or 4c."""
    enter: Time | None = None
    """Where to start looking, backwards, for the frame to enter this step at."""
    leave: Time | None = None
    """Where to start looking for the frame to leave this step at."""
    exact: bool = False
    """Make the seam before this step at exactly those times, with no search."""
    blend: Time | None = None
    """The whole length of the seam before this step."""

    @model_validator(mode="after")
    def _one_ending(self) -> Self:
        if self.hold and self.leave:
            raise ValueError(Phrase("A step that holds is danced to its end. Set that with `to`"))
        return self
