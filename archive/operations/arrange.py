"""`arrange`: all of one dancer's steps in a sequence, as one derivation."""

import itertools

from archive.engine.edits.splice import Wish
from archive.operations import splice
from archive.operations.base import Inputs, Operation
from archive.operations.values import Time, frame
from archive.records import Record


class StepOptions(Record):
    enter: Time | None = None
    """Where to start looking, backwards, for the frame to enter this step at."""
    leave: Time | None = None
    """Where to start looking for the frame to leave this step at."""


class ArrangeRequest(Record):
    steps: tuple[StepOptions, ...]


def resolve(inputs: Inputs, request: ArrangeRequest) -> splice.SpliceParameters:
    pairs = list(zip(inputs.motions, request.steps, strict=True))
    wishes = [
        Wish(
            frame(a, first.leave) if first.leave else None,
            frame(b, then.enter) if then.enter else None,
        )
        for (a, first), (b, then) in itertools.pairwise(pairs)
    ]
    return splice.SpliceParameters(seams=splice.seams_for(inputs, wishes))


OPERATION = Operation(
    1,
    ArrangeRequest,
    splice.SpliceParameters,
    resolve,
    splice.apply,
    sources=("step",),
    more_sources=True,
    starts_clip=True,
    converts_sources=True,
)
