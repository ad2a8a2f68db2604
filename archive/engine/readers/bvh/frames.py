"""Reads the MOTION section of a BVH file."""

import math
import re
from contextlib import suppress

import numpy as np

from archive.engine import limits
from archive.engine.kinematics.vectors import Array
from archive.engine.readers.bvh.hierarchy import BvhNode
from archive.engine.readers.text import LARGEST_VALUE, number
from archive.errors import ArchiveError
from archive.messages import Message

HEADER = re.compile(
    r"\s*Frames[ \t]*:?[ \t]*(?P<count>\S+)\s+Frame[ \t]*Time[ \t]*:?[ \t]*(?P<time>\S+)", re.I
)
FRAME_TIMES_S = (1e-5, 60.0)


def read_frames(
    text: str, start: int, first_line: int, nodes: list[BvhNode]
) -> tuple[Array, float, list[Message]]:
    """Read the rows (frames, channels), the frame time and any warnings, from `start` on."""
    if not (header := HEADER.match(text, start)):
        raise ArchiveError(
            "no-motion-header",
            "Line {line}: MOTION must be followed by 'Frames:' and 'Frame Time:'.",
            line=first_line + 1,
        )
    line = first_line + text.count("\n", start, header.end())
    frame_time = number(header["time"])
    if not FRAME_TIMES_S[0] <= frame_time <= FRAME_TIMES_S[1]:
        raise ArchiveError(
            "bad-frame-time",
            "Line {line}: Frame Time is {time}. It must be the seconds from one frame to the "
            "next, such as 0.0333333.",
            line=line,
            time=header["time"][:40],
        )
    labels = [f"{node.name} {axis}{kind}" for node in nodes for axis, kind in node.channels]
    if not labels:
        raise ArchiveError(
            "no-channels",
            "Line {line}: no joint has CHANNELS, so there is no motion.",
            line=first_line,
        )
    body = text[header.end() :]
    period = _lines_a_frame(body, len(labels))
    _check_size(body, period, sum(not node.is_end for node in nodes))
    lines = (body.replace(",", ".") if "," in body else body).split("\n")
    filled = [(line + i, row) for i, row in enumerate(lines) if row and not row.isspace()]
    if not filled:
        raise ArchiveError(
            "no-frames", "Line {line}: the file has no frames. Export the take again.", line=line
        )

    rows, warnings = _rows(filled, period, labels)
    if number(header["count"]) != len(rows) + len(warnings):
        warnings.append(
            Message(
                "frame-count-differs",
                "The header declares {declared} frames, but {found} were found. All {found} are "
                "kept.",
                declared=header["count"][:40],
                found=len(rows),
            )
        )
    return rows, frame_time, warnings


def _check_size(body: str, period: int, joints: int) -> None:
    """Refuse too long a take before its text is cut into rows, which takes much more memory."""
    if (lines := body.count("\n")) * joints > limits.JOINT_FRAMES:
        lines -= sum(1 for _ in re.finditer(r"\n[^\S\n]*$", body, re.M))
    limits.check_motion_size(lines // period, joints)


def _lines_a_frame(body: str, width: int) -> int:
    """Count the lines that a frame takes.

    Some exporters wrap each frame over several lines, always in the same way.
    """
    total = 0
    for count, row in enumerate(re.finditer(r"\S.*", body), 1):
        total += len(row[0].split(maxsplit=width))
        if total >= width:
            return count if total == width else 1
    return 1


def _rows(
    filled: list[tuple[int, str]], period: int, labels: list[str]
) -> tuple[Array, list[Message]]:
    width = len(labels)
    warnings = []
    frames = [row for _, row in filled]
    if period > 1:
        frames = [" ".join(frames[i : i + period]) for i in range(0, len(frames), period)]
    if len(frames) > 1 and (found := len(frames[-1].split())) < width:
        frames.pop()
        warnings.append(
            Message(
                "last-frame-dropped",
                "The file is cut off at line {line}, which has {found} of {width} values. "
                "That last frame is dropped.",
                line=filled[-1][0],
                found=found,
                width=width,
            )
        )
    with suppress(ValueError):
        rows = np.loadtxt(frames, comments=None, ndmin=2)
        if rows.shape[1] == width and -LARGEST_VALUE < rows.min() <= rows.max() < LARGEST_VALUE:
            return rows, warnings
    for index, frame in enumerate(frames):
        line = filled[index * period][0]
        words = frame.split()
        if len(words) != width:
            raise ArchiveError(
                "wrong-row-length",
                "Line {line} has {count} values, but the joints' channels need {width}. Mend that "
                "row or export the take again.",
                line=line,
                count=len(words),
                width=width,
            )
        for label, word in zip(labels, words, strict=True):
            if not word.isascii() or not math.fabs(number(word)) < LARGEST_VALUE:
                raise ArchiveError(
                    "not-a-number",
                    "Line {line}: {label} is '{word}', which is not a usable number. Mend that "
                    "row or export the take again.",
                    line=line,
                    label=label,
                    word=word[:40],
                )
    raise ArchiveError(
        "frames-are-not-numbers",
        "Line {line}: the frames from here on are not rows of numbers.",
        line=filled[0][0],
    )
