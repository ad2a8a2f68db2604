"""Times, vectors and points as users write them."""

import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from archive.engine.records import AnyCase
from archive.messages import Phrase


def _time(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = f"{value:.6f}".rstrip("0").rstrip(".") + "s"
    text = unicodedata.normalize("NFKC", str(value)).lower().replace(" ", "")
    if not re.fullmatch(r"(\d{1,9}(\.\d*)?|\.\d+)s|\d{1,9}f", text, re.ASCII):
        raise ValueError(
            Phrase("a time is seconds, such as 1.5s, or a frame counted from 0, such as 180f")
        )
    return text


def numbers(count: int, example: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        if isinstance(value, str):
            value = re.split(r"\s*,\s*|\s+", unicodedata.normalize("NFKC", value).strip(" ()[]"))
        if not hasattr(value, "__len__") or len(value) != count:
            raise ValueError(
                Phrase(
                    "it needs {count} numbers with commas between, such as {example}",
                    count=count,
                    example=example,
                )
            )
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
