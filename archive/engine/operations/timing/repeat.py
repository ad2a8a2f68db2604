"""`repeat`: a step, looped."""

from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from archive.engine.edits.seams.repeat import find_loop, repeated
from archive.engine.edits.seams.search import Seam
from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.operations.timing.splice import SeamFrames, result_of
from archive.engine.records import Record


class RepeatRequest(Record):
    times: Annotated[int, Field(ge=1, le=1000)] = 2
    """How many times the step is danced in all."""


class RepeatParameters(Record):
    times: int
    seam: SeamFrames


def resolve(inputs: Inputs, request: RepeatRequest) -> RepeatParameters:
    return RepeatParameters(
        times=request.times, seam=SeamFrames(**asdict(find_loop(inputs.motion)))
    )


def apply(inputs: Inputs, parameters: RepeatParameters) -> Result:
    seam = parameters.seam
    result = result_of(repeated(inputs.motion, Seam(**dict(seam)), parameters.times))
    cycle = round((seam.leave - seam.enter) * inputs.motion.frame_time, 3)
    report = {"cycle_s": cycle, "seams": result.report["seams"][:1]}
    return Result(result.motion, result.time_map, report, result.warnings[:1])


OPERATION = Operation(RepeatRequest, RepeatParameters, resolve, apply, room=None, keeps_props=True)
