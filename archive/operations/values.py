"""Times, vectors and points as users write them."""

import builtins
import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from archive.engine.kinematics.motion import Motion
from archive.errors import ArchiveError
from archive.records import AnyCase, Record


def _time(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = f"{value:.6f}".rstrip("0").rstrip(".") + "s"
    text = unicodedata.normalize("NFKC", str(value)).lower().replace(" ", "")
    if not re.fullmatch(r"(\d{1,9}(\.\d*)?|\.\d+)s|\d{1,9}f", text, re.ASCII):
        raise ValueError("a time is seconds, such as 1.5s, or a frame counted from 0, such as 180f")
    return text


def numbers(count: int, example: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        if isinstance(value, str):
            value = re.split(r"\s*,\s*|\s+", unicodedata.normalize("NFKC", value).strip(" ()[]"))
        if not hasattr(value, "__len__") or len(value) != count:
            raise ValueError(f"it needs {count} numbers with commas between, such as {example}")
        return tuple(value)

    return BeforeValidator(split)


def _items(value: Any) -> Any:
    if isinstance(value, str):
        text = re.sub(r"\s*,\s*", ",", unicodedata.normalize("NFKC", value))
        return text.replace(";", " ").split()
    return value


Time = Annotated[str, BeforeValidator(_time)]
Number = Annotated[float, Field(ge=-1e4, le=1e4)]
FrameRate = Annotated[float, Field(ge=0.1, le=10_000)]
BodyPart = Annotated[
    Literal["arms", "left-arm", "right-arm", "legs", "left-leg", "right-leg", "upper-body", "head"],
    AnyCase,
]
Vector = Annotated[tuple[Number, Number, Number], numbers(3, "0,0.1,0")]
Point = Annotated[tuple[Number, Number], numbers(2, "1.5,-2")]
Points = Annotated[tuple[Point, ...], BeforeValidator(_items)]
Times = Annotated[
    tuple[Time, ...],
    BeforeValidator(lambda v: _items(v.replace(",", " ")) if isinstance(v, str) else v),
]


def seconds(motion: Motion, time: str) -> float:
    """A length of time."""
    return float(time[:-1]) * (motion.frame_time if time.endswith("f") else 1)


def frame(motion: Motion, time: str) -> int:
    return frame_at(time, len(motion), motion.frame_time)


class _Moment(Record):
    at: Time


def frame_at(time: str | float, frames: int, frame_time: float) -> int:
    """The frame at a time, which must be inside the clip."""
    time = _Moment.of({"at": time}).at
    index = round(float(time[:-1]) / (1 if time.endswith("f") else frame_time))
    if index >= frames:
        raise ArchiveError(
            f"{time} is outside the clip. Use a time from 0s to {(frames - 1) * frame_time:.2f}s, "
            f"or from 0f to {frames - 1}f."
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
            f"The span ends at {span.to}, before its start at {span.from_}. Swap them."
        )
    return Frames(first=first, last=last)
