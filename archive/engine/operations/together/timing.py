"""Edits of an ensemble's time, which is the same for all its dancers."""

from dataclasses import replace
from typing import Any

from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.operations.timing import revert, trim
from archive.engine.operations.together.base import Together, as_outputs, inputs_of


def _for_each(solo: Operation[Any, Any]) -> Operation[Any, Any]:
    """Return an operation that does the very same to each dancer."""
    parameters = Together[solo.parameters]  # type: ignore[name-defined]

    def resolve(inputs: Inputs, request: Any) -> Any:
        own = solo.resolve(inputs_of(inputs, inputs.cast, 0), request)
        return parameters(cast=inputs.cast, outputs=(own,) * inputs.cast[0])

    def apply(inputs: Inputs, p: Together[Any]) -> dict[str, Result]:
        results = (
            solo.run(inputs_of(inputs, p.cast, dancer), own) for dancer, own in enumerate(p.outputs)
        )
        return as_outputs(results, p.cast)

    return replace(solo, parameters=parameters, resolve=resolve, apply=apply)


OPERATIONS = {"trim": _for_each(trim.OPERATION), "revert": _for_each(revert.OPERATION)}
