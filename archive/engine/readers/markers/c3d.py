"""Reads C3D through the `c3d` library. That is plain Python, so a damaged file cannot crash it."""

import io
import itertools
import struct
import warnings
from typing import Any

import c3d
import numpy as np

from archive.engine.kinematics.body.conventions import AXES
from archive.engine.readers.markers.points import (
    Markers,
    check_size,
    frame_time_at,
    unit_named,
    with_gaps,
)
from archive.errors import ArchiveError

BLOCK = 512
WORD = 2**16  # the header counts frames in 16 bits
PROCESSORS = (84, 85, 86)  # Intel, DEC and MIPS
DAMAGE = (struct.error, AssertionError, ArithmeticError, AttributeError, LookupError, TypeError)
"""With ValueError, what the library raises on a damaged file. It has no error of its own."""


class _Reader(c3d.Reader):  # type: ignore[misc]
    """The library's reader, for points alone. It reads as many frames as `last_frame` says."""

    first_frame, last_frame = 1, 0

    def _check_metadata(self) -> None:
        """Check nothing: the library refuses good files over analog rates, which we do not need."""

    def get_analog_transform(self) -> tuple[float, float]:
        return 1.0, 0.0

    @property
    def analog_used(self) -> int:
        """A frame's analog samples, as if each were a channel. They are only stepped over."""
        return int(self.header.analog_count)

    @property
    def analog_per_frame(self) -> int:
        return 1

    @property
    def point_used(self) -> int:
        return int(super().point_used)  # the library's is 16 bits wide, and overflows


def read_c3d(data: bytes) -> Markers:
    if len(data) < 2 or data[1] != 0x50:
        raise ArchiveError("not-c3d", "This is no C3D file: it does not start as one.")
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if data[(data[0] - 1) * BLOCK + 3] not in PROCESSORS:
                raise ValueError
            return _markers(_Reader(io.BytesIO(data)), len(data))
    except (*DAMAGE, ValueError):
        raise ArchiveError(
            "damaged-file",
            "The C3D file's header or parameters are damaged or cut off. Get another copy, or "
            "export it again.",
        ) from None


def _markers(reader: Any, size: int) -> Markers:
    header = reader.header
    count = reader.point_used
    scale = float(reader.point_scale)
    check_size(1, count)
    if count != header.point_count or not scale * header.scale_factor > 0:
        raise ValueError  # the two disagree about how a frame is laid out
    frame_bytes = (4 * count + reader.analog_used) * (4 if scale < 0 else 2)
    held = max(0, size - (header.data_block - 1) * BLOCK) // frame_bytes
    declared = _declared_frames(reader)
    if held < declared:
        raise ArchiveError(
            "cut-off",
            "The file is cut off: it declares {declared} frames and holds {held}. Get another "
            "copy, or export it again.",
            declared=declared,
            held=held,
        )
    # Some programs let the count stop at its largest value or wrap round, and write on.
    overflows = (declared < WORD and header.last_frame == WORD - 1) or held >= declared + WORD
    reader.last_frame = frames = held if overflows else declared
    check_size(frames, count)
    points = np.empty((frames, count, 3))
    for row, (_, own, _) in zip(points, reader.read_frames(copy=False), strict=True):
        row[:] = np.where(own[:, 3:4] < 0, np.nan, own[:, :3])  # a negative residual marks a gap
    points = with_gaps(points)
    if overflows:  # the last block's padding is no frame
        points = points[: frames - np.isfinite(points[::-1]).any((1, 2)).argmax()]
    labels = [*_labels(reader), *[""] * count][:count]
    up = _word(reader, "POINT:Y_SCREEN").lower().removeprefix("+")
    return Markers(
        tuple(labels),
        points,
        frame_time_at(float(reader.point_rate)) or frame_time_at(float(header.frame_rate)),
        unit_named(_word(reader, "POINT:UNITS")),
        up if up in AXES else None,
    )


def _declared_frames(reader: Any) -> int:
    """Return the number of frames that the file declares.

    That is the header's count, and there are three customs for a count that does not fit there.
    """
    header = reader.header
    counts = []
    ends = [reader.get(f"TRIAL:ACTUAL_{end}_FIELD") for end in ("START", "END")]
    if all(end and end.bytes_per_element == 2 and end.num_elements == 2 for end in ends):
        first, last = (int(end.uint16_array.ravel().astype(int) @ [1, WORD]) for end in ends)
        if last >= WORD:
            counts.append(last - first + 1)
    for name in ("POINT:LONG_FRAMES", "POINT:FRAMES"):
        if (own := reader.get(name)) and own.bytes_per_element == 4 and own.float_value >= WORD:
            counts.append(int(own.float_value))
    return counts[0] if counts else int(header.last_frame - header.first_frame) % WORD + 1


def _labels(reader: Any) -> list[str]:
    """Read the points' labels.

    A parameter holds 255 at most, and the rest are in LABELS2, LABELS3 and so on.
    """
    names = itertools.chain(["POINT:LABELS"], (f"POINT:LABELS{n}" for n in itertools.count(2)))
    parts = itertools.takewhile(bool, map(reader.get, names))
    return [str(label).strip(" \0") for part in parts for label in np.ravel(part.string_array)]


def _word(reader: Any, name: str) -> str:
    """Read a parameter's first word. Some programs write it once for each point."""
    own = reader.get(name)
    words = own.string_value.replace("\0", " ").split() if own else []
    if not words:
        return ""
    width = own.dimensions[0] if own.dimensions else None
    return str(words[0][:width])
