"""`trim`: a part of a take, with its frames as they are."""

from archive.engine.kinematics.timeline import Stretch
from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.operations.options.values import Frames, SpanRequest, resolve_span


def apply(inputs: Inputs, span: Frames) -> Result:
    stretch = Stretch(0, 0, span.last - span.first, span.first, span.last, changed=False)
    return Result(inputs.motion[span.slice], [stretch])


OPERATION = Operation(
    SpanRequest,
    Frames,
    lambda inputs, span: resolve_span(inputs.motion, span),
    apply,
    origin=None,
    room=None,
)
