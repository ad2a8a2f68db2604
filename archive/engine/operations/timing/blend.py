"""`blend`: two takes mixed, or one clip with a body part of another."""

import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from archive.engine.edits.blend import align_in_time, blend_takes, with_part
from archive.engine.edits.seams.repeat import find_loop, repeated
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import Stretch, sample, stretches, up_to
from archive.engine.operations.base import Inputs, Operation, Result, in_place
from archive.engine.operations.reporting.reports import collision_warnings, footing_report
from archive.engine.records import AnyCase, Record
from archive.errors import ArchiveError
from archive.messages import Message, Term

BlendedPart = Literal["arms", "left-arm", "right-arm", "upper-body", "head", "legs"]
NOTICEABLE_TEMPO = 1.25


class Blend(Record):
    share: Annotated[float, Field(ge=0, le=1)] | None = None
    """How much of SECOND, from 0 to 1. Half, or all of a `part`, if not given."""
    part: Annotated[BlendedPart, AnyCase] | None = None
    """Take only this part from SECOND. The legs bring the pelvis and the travel with them."""
    timing: Annotated[Literal["align", "stretch", "loop"], AnyCase] | None = None
    """Match like poses (the default for takes), stretch SECOND evenly to FIRST's length (the
    default for a part), or keep its own speed and loop it."""


def resolve(inputs: Inputs, request: Blend) -> Blend:
    if min(map(len, inputs.motions)) < 2:
        raise ArchiveError(
            "blend-too-short",
            "A blend needs two frames or more of each clip. For a pose, use 'pose'.",
        )
    if request.part == "legs" and request.share not in (None, 1):
        raise ArchiveError(
            "legs-taken-whole",
            "The legs are taken whole, or the feet would slide. Leave `share` out.",
        )
    if request.timing == "loop" and not request.part:
        raise ArchiveError(
            "only-a-part-loops",
            "Only a `part` can loop. Use `timing=align` or `timing=stretch` for whole takes.",
        )
    usual_share = 1 if request.part else 0.5
    share = usual_share if request.share is None else request.share
    timing = request.timing or ("stretch" if request.part else "align")
    return Blend(share=share, part=request.part, timing=timing)


def _looped(motion: Motion, frames: int) -> tuple[Motion, list[Stretch]]:
    if len(motion) >= frames:
        return motion[:frames], in_place(motion[:frames])
    seam = find_loop(motion)
    loop = repeated(motion, seam, 1 + math.ceil((frames - len(motion)) / (seam.leave - seam.enter)))
    return loop.motion[:frames], up_to(loop.time_map, frames - 1)


def apply(inputs: Inputs, parameters: Blend) -> Result:
    a, b = inputs.motions
    share = parameters.share or 0.0
    warnings = list[Message]()
    even = np.linspace(0, len(b) - 1, len(a))
    matched = align_in_time(a, b) if parameters.timing == "align" else even
    if parameters.part is None:
        footing, in_a, in_b = blend_takes(a, b, matched, share)
        report, warnings = footing_report(footing)
        warnings += collision_warnings(footing.motion, a, b)
        time_map = stretches(0, 0, in_a) + stretches(1, 0, in_b)
        return Result(footing.motion, time_map, report, warnings)
    speed = 1 if parameters.timing == "loop" else (len(b) - 1) / (len(a) - 1)
    if not 1 / NOTICEABLE_TEMPO <= speed <= NOTICEABLE_TEMPO:
        warnings.append(
            Message(
                "speed-changed",
                "The {part} run at {speed:.2f} times their own speed. To keep that speed, use "
                "`timing=loop`.",
                part=Term(parameters.part),
                speed=speed,
            )
        )
    if parameters.timing == "loop":
        b, second = _looped(b, len(a))
    else:
        b = sample(b, matched)
        second = stretches(0, 0, matched)
    time_map = [*in_place(a), *(replace(stretch, input=1, changed=True) for stretch in second)]
    motion = with_part(a, b, parameters.part, share)
    warnings += collision_warnings(motion, a, b)
    return Result(motion, time_map, {"speed_of_second": round(speed, 2)}, warnings)


OPERATION = Operation(
    Blend,
    Blend,
    resolve,
    apply,
    sources=("first", "second"),
    starts_clip=True,
    converts_sources=True,
    keeps_props=True,
)
