"""What all operations on an ensemble share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, Generic, TypeVar

from archive.engine.kinematics.motion import Motion
from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.records import Record

Own = TypeVar("Own", bound=Record)


class Together(Record, Generic[Own]):
    """The parameters of an operation on an ensemble."""

    cast: tuple[int, ...]
    """How many of the motions each source has. The first source is the ensemble."""
    chosen: int | None = None
    """The dancer whom the user named, from 0."""
    outputs: tuple[Own, ...]
    """Each dancer's own parameters."""


def sources_of(inputs: Inputs, cast: Sequence[int]) -> list[Sequence[Motion]]:
    """Return the motions of each source."""
    return [inputs.motions[first:stop] for first, stop in pairwise([0, *accumulate(cast)])]


def inputs_of(inputs: Inputs, cast: Sequence[int], dancer: int) -> Inputs:
    """Return one dancer's share of the inputs, as the operation takes it for one body."""
    return Inputs(
        [inputs.motions[place] for place in places_of(cast, dancer)],
        inputs.mass_models[dancer] if inputs.mass_models else None,
        edited_spans=inputs.edited_spans_by_dancer[dancer] if inputs.edited_spans_by_dancer else (),
        synthetic=inputs.synthetic,
        performer_kg=inputs.performer_kg if dancer == inputs.chosen else None,
    )


def places_of(cast: Sequence[int], dancer: int) -> list[int]:
    """Return which motion of each source is this dancer's. A source of one serves them all."""
    firsts = accumulate(cast, initial=0)
    return [first + min(dancer, size - 1) for first, size in zip(firsts, cast, strict=False)]


def as_outputs(results: Iterable[Result], cast: Sequence[int]) -> dict[str, Result]:
    """Name the dancers' results 1, 2, 3... Their time maps count sources, and then all motions."""
    outputs = {}
    for dancer, result in enumerate(results):
        name, places = str(dancer + 1), places_of(cast, dancer)
        outputs[name] = replace(
            result,
            time_map=[replace(each, input=places[each.input]) for each in result.time_map],
            warnings=[each if each.dancers else each.about([name]) for each in result.warnings],
        )
    return outputs


def on_ensemble(
    solo: Operation[Any, Any],
    resolve: Callable[[Inputs, Any], Sequence[Record]],
    apply: Callable[[Inputs, Together[Any]], Sequence[Result]],
) -> Operation[Any, Any]:
    """Return the form of an operation for an ensemble, from two functions with an item a dancer."""
    parameters = Together[solo.parameters]  # type: ignore[name-defined]
    return replace(
        solo,
        parameters=parameters,
        resolve=lambda inputs, request: parameters(
            cast=inputs.cast, chosen=inputs.chosen, outputs=tuple(resolve(inputs, request))
        ),
        apply=lambda inputs, p: as_outputs(apply(inputs, p), p.cast),
    )


def alike(solo: Operation[Any, Any]) -> Callable[[Inputs, Any], Sequence[Record]]:
    """Return a `resolve` that gives every dancer the first one's parameters."""

    def resolve(inputs: Inputs, request: Any) -> list[Record]:
        return [solo.resolve(inputs_of(inputs, inputs.cast, 0), request)] * inputs.cast[0]

    return resolve


def each(solo: Operation[Any, Any]) -> Callable[[Inputs, Together[Any]], list[Result]]:
    """Return an `apply` that edits each dancer alone."""

    def apply(inputs: Inputs, p: Together[Any]) -> list[Result]:
        own = [inputs_of(inputs, p.cast, dancer) for dancer in range(p.cast[0])]
        return [*map(solo.run, own, p.outputs)]

    return apply
