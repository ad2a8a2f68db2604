"""Key poses in TOML. docs/key-poses.md describes the file."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from archive.engine import limits
from archive.engine.edits.keyframes import FIGURE_HEIGHT_M, RESTING, Sketch, figure
from archive.engine.readers.toml_text import read_toml
from archive.engine.records import Record
from archive.errors import ArchiveError, InvalidError
from archive.messages import Phrase, listed, plural

KeyedNumber = Annotated[float, Field(strict=True, ge=-1e5, le=1e5)]
TRAVELS = ("pelvis", "left-foot", "right-foot")


class _Cycle(Record):
    seconds: float = Field(gt=0)
    times: int = Field(ge=1, le=10_000)
    advance: tuple[KeyedNumber, KeyedNumber, KeyedNumber] = (0, 0, 0)


class _File(Record):
    description: str = ""
    fps: float = Field(60, ge=1, le=1000)
    height: float = Field(FIGURE_HEIGHT_M, ge=0.5, le=2.5)
    cycle: _Cycle | None = None
    key: list[dict[str, Any]] = Field(min_length=1)


class _Numbers(Record):
    numbers: list[KeyedNumber]


def read_key_poses(data: bytes, encoding: str = "utf-8") -> Sketch:
    try:
        file = _File.of(read_toml(data, encoding))
    except ArchiveError as error:
        raise ArchiveError(
            "not-key-poses", "This is not a file of key poses: {error}", error=error
        ) from None
    keyed: dict[str, dict[float, list[float]]] = {}
    last = 0.0
    for number, written in enumerate(file.key, 1):
        key = {name.lower().replace("_", "-"): value for name, value in written.items()}
        if len(key) < len(written):
            raise ArchiveError(
                "name-comes-twice",
                "Key {number}: a name comes twice among {names}.",
                number=number,
                names=listed(written),
            )
        (at,) = _numbers(key.pop("at", None), 1, Phrase("Key {number}: 'at'", number=number))
        if at < 0 or (file.cycle and at >= file.cycle.seconds):
            raise ArchiveError(
                "key-outside-cycle",
                "Key {number}: 'at' must be from 0 to before the cycle's end.",
                number=number,
            )
        last = max(last, at)
        for name, value in key.items():
            if name not in RESTING:
                raise ArchiveError(
                    "unknown-name",
                    "Key {number}: {name} is unknown. Use: {known}.",
                    number=number,
                    name=repr(name),
                    known=listed(RESTING),
                )
            if at in keyed.setdefault(name, {}):
                raise ArchiveError(
                    "key-set-twice",
                    "Key {number}: '{name}' is set twice at {at_s:g} s.",
                    number=number,
                    name=name,
                    at_s=at,
                )
            keyed[name][at] = _numbers(
                value,
                len(RESTING[name]),
                Phrase("Key {number}: '{name}'", number=number, name=name),
            )

    duration = file.cycle.seconds * file.cycle.times if file.cycle else last
    limits.check_motion_size(duration * file.fps, figure().joint_count)
    channels = {}
    for name, keys in keyed.items():
        times = np.array(sorted(keys))
        values = np.array([keys[at] for at in times])
        if file.cycle:
            turns = np.repeat(np.arange(-2, file.cycle.times + 2), len(times))
            times = np.resize(times, len(turns)) + turns * file.cycle.seconds
            values = np.resize(values, (len(turns), values.shape[1]))
            if name in TRAVELS:
                values = values + np.outer(turns, file.cycle.advance)
        channels[name] = (times, values)
    return Sketch(duration, 1 / file.fps, file.height, channels)


def _numbers(value: object, count: int, place: str) -> list[float]:
    try:
        numbers = _Numbers.of({"numbers": value if isinstance(value, list) else [value]}).numbers
    except InvalidError:
        numbers = []
    if len(numbers) != count:
        raise ArchiveError(
            "numbers-expected",
            plural(
                "{place} needs {count} number, not {given}.",
                "{place} needs {count} numbers, not {given}.",
                count,
                place=place,
                given=repr(value)[:60],
            ),
        )
    return numbers
