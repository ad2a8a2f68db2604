"""Users' times as the frames of a motion."""

import builtins

from archive.engine.kinematics.motion import Motion
from archive.engine.operations.options.spellings import Time
from archive.engine.records import Record
from archive.errors import ArchiveError


def seconds(motion: Motion, time: str) -> float:
    """Convert a length of time, such as 1.5s or 90f, to seconds."""
    return float(time[:-1]) * (motion.frame_time if time.endswith("f") else 1)


def frame(motion: Motion, time: str) -> int:
    return frame_at(time, len(motion), motion.frame_time)


class _Moment(Record):
    at: Time


def frame_at(time: str | float, frames: int, frame_time: float) -> int:
    """Return the frame at a time, which must be inside the clip."""
    time = _Moment.of({"at": time}).at
    index = round(float(time[:-1]) / (1 if time.endswith("f") else frame_time))
    if index >= frames:
        raise ArchiveError(
            "time-outside-clip",
            "{time} is outside the clip. Use a time from 0s to {duration_s:.2f}s, or from 0f to "
            "{last_frame}f.",
            time=time,
            duration_s=(frames - 1) * frame_time,
            last_frame=frames - 1,
        )
    return index


class SpanRequest(Record):
    from_: Time | None = None
    """The span's first moment. The clip's start if not given."""
    to: Time | None = None
    """The span's last moment. The clip's end if not given."""


class Frames(Record):
    first: int
    last: int

    @property
    def slice(self) -> builtins.slice:
        return slice(self.first, self.last + 1)


def resolve_span(motion: Motion, span: SpanRequest) -> Frames:
    first = frame(motion, span.from_) if span.from_ else 0
    last = frame(motion, span.to) if span.to else len(motion) - 1
    if first > last:
        raise ArchiveError(
            "span-backwards",
            "The span ends at {end}, before its start at {start}. Swap them.",
            end=span.to,
            start=span.from_,
        )
    return Frames(first=first, last=last)
