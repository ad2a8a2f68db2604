"""`correct` of an ensemble: joined dancers are judged and solved together."""

from dataclasses import replace
from typing import Any

from archive.engine.operations import correct as solo
from archive.engine.operations.base import Inputs, Result
from archive.engine.operations.together.base import Together, inputs_of, on_ensemble
from archive.engine.physics.correct import correct_together
from archive.engine.physics.partners.company import company_of
from archive.errors import InvalidError


def requests_of(request: solo.Request, dancers: int, chosen: int | None) -> list[solo.Request]:
    """Return each dancer's request. What names a part of the body is for the chosen one alone."""
    if chosen is None:
        if request.contact:
            raise InvalidError(
                "contact-needs-dancer",
                "A `contact` is one dancer's. Name that dancer, with /1 or /2 after the ensemble.",
            )
        return [request] * dancers
    own = {"contact", "keep", "limit"} & type(request).model_fields.keys()
    for_others = request.model_copy(update={name: [] for name in own})
    return [request if dancer == chosen else for_others for dancer in range(dancers)]


def _resolve(inputs: Inputs, request: solo.CorrectRequest) -> list[solo.CorrectParameters]:
    return [
        solo.resolve(inputs_of(inputs, inputs.cast, dancer), own)
        for dancer, own in enumerate(requests_of(request, inputs.cast[0], inputs.chosen))
    ]


def _apply(inputs: Inputs, p: Together[Any]) -> list[Result]:
    """Correct everyone's faults, or those of the chosen dancer, to whom partners then give way."""
    each = [inputs_of(inputs, p.cast, dancer) for dancer in range(p.cast[0])]
    alone = [*map(solo.check_before, each, p.outputs)]
    options = [
        solo.options_of(own.motion, asked) for own, asked in zip(each, p.outputs, strict=True)
    ]
    if p.chosen is not None:
        options = [replace(own, follows=k != p.chosen) for k, own in enumerate(options)]
    before = company_of(alone).checks
    for k, own in enumerate(options):
        others = [check.motion for check in (*alone[:k], *alone[k + 1 :])]
        alone[k] = solo.mended_check(alone[k], own, others)
    return [
        *map(solo.result_of, each, p.outputs, options, before, correct_together(alone, options))
    ]


OPERATIONS = {"correct": on_ensemble(solo.OPERATION, _resolve, _apply)}
