"""`retime`: another speed, duration, rhythm or frame rate."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from archive.engine import limits
from archive.engine.edits.retime import retime
from archive.engine.kinematics.timeline import stretches
from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.operations.options.spellings import FrameRate, Time
from archive.engine.operations.options.values import frame, seconds
from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages import Phrase

Move = Annotated[
    tuple[Time, Time], BeforeValidator(lambda v: v.split("=") if isinstance(v, str) else v)
]


class RetimeRequest(Record):
    speed: Annotated[float, Field(ge=0.01, le=100)] | None = None
    """2 is twice as fast."""
    duration: Time | None = None
    """The new length."""
    key: list[Move] = Field(default_factory=list)
    """Move a moment to another time, as 1.5s=2s. May be given several times."""
    fps: FrameRate | None = None
    """Resample to this frame rate."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.speed and (self.duration or self.key):
            raise ValueError(Phrase("`speed` goes with neither `duration` nor `key`"))
        if not (self.speed or self.duration or self.key or self.fps):
            raise ValueError(Phrase("Give `speed`, `duration`, `key` or `fps`"))
        return self


class RetimeParameters(Record):
    old_s: tuple[float, ...]
    new_s: tuple[float, ...]
    frame_time: float


def resolve(inputs: Inputs, request: RetimeRequest) -> RetimeParameters:
    motion = inputs.motion
    keys = {(frame(motion, a) * motion.frame_time, seconds(motion, b)) for a, b in request.key}
    moves = sorted({(0.0, 0.0), *keys})
    old, new = moves[-1]
    if request.duration or old < motion.duration:
        rest = (motion.duration - old) / (request.speed or 1)
        moves.append(
            (motion.duration, seconds(motion, request.duration) if request.duration else new + rest)
        )
    if (np.diff(moves, axis=0) <= 0).any():
        raise ArchiveError(
            "time-runs-backwards",
            "Time cannot stop or run backwards: 0s stays where it is, each later moment must get "
            "a later time, and `duration` must be later than them all.",
        )
    old_s, new_s = zip(*moves, strict=True)
    frame_time = 1 / request.fps if request.fps else motion.frame_time
    return RetimeParameters(old_s=old_s, new_s=new_s, frame_time=frame_time)


def apply(inputs: Inputs, p: RetimeParameters) -> Result:
    motion, frames = retime(inputs.motion, np.array(p.old_s), np.array(p.new_s), p.frame_time)
    speeds = (
        np.diff(frames) * inputs.motion.frame_time / p.frame_time if len(frames) > 1 else np.ones(1)
    )
    report = {"slowest": round(float(speeds.min()), 2), "fastest": round(float(speeds.max()), 2)}
    return Result(motion, stretches(0, 0, frames), report)


OPERATION = Operation(
    RetimeRequest, RetimeParameters, resolve, apply, room=limits.MEASURING, keeps_props=True
)
