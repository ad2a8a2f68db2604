"""`swing`: the dancer swings a prop in circles at arm's length."""

from typing import Annotated, Literal

from pydantic import Field

from archive.engine.edits.technique.holding import grip_at
from archive.engine.edits.technique.swinging import swinging, turns_that_fit
from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.operations.handling.judging import judged, model_of, prop_named
from archive.engine.operations.options.values import Frames, SpanRequest, resolve_span
from archive.engine.records import AnyCase, Record

Hands = Literal["left", "right", "both"]
Plane = Literal["upright", "level"]


class SwingRequest(SpanRequest):
    circle: Annotated[Plane, AnyCase] = "upright"
    """Upright is beside the dancer, or in front for both hands. Level is overhead."""
    hand: Annotated[Hands, AnyCase] | None = None
    """What swings it. The hands that hold it, if not given."""
    turns: Annotated[int, Field(ge=1, le=1000)] | None = None
    """How many circles. As many as fit at an easy pace, if not given."""
    reverse: bool = False
    """Go round the other way."""
    prop: str | None = None
    """Which prop, if there are several."""


class SwingParameters(Record):
    prop: str
    span: Frames
    circle: Plane
    hand: Hands
    turns: int
    reverse: bool


def resolve(inputs: Inputs, request: SwingRequest) -> SwingParameters:
    motion, body_kg = inputs.motion, model_of(inputs).mass_kg
    prop, span = prop_named(motion, request.prop), resolve_span(motion, request)
    sides = grip_at(motion, prop, span.first, span.last).ways
    holding: Hands = "both" if len(sides) == 2 else "left" if "left" in sides else "right"
    return SwingParameters(
        prop=prop.name,
        span=span,
        circle=request.circle,
        hand=request.hand or holding,
        turns=request.turns or turns_that_fit(motion, prop, span.first, span.last, body_kg),
        reverse=request.reverse,
    )


def apply(inputs: Inputs, p: SwingParameters) -> Result:
    prop = prop_named(inputs.motion, p.prop)
    made = swinging(
        inputs.motion,
        prop,
        p.span.first,
        p.span.last,
        side=None if p.hand == "both" else p.hand,
        is_level=p.circle == "level",
        turns=-p.turns if p.reverse else p.turns,
        body_kg=model_of(inputs).mass_kg,
    )
    return judged(inputs, made, prop, {"turns": p.turns})


OPERATION = Operation(SwingRequest, SwingParameters, resolve, apply, takes_mass_model=True)
