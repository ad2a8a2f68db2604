"""What a video file says of itself, and when each of its frames is really shown."""

import json
import math
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.errors import ArchiveError
from archive.formats.viewing_copies import CONTAINERS

ENDS_EARLY = re.compile(rb"moov atom not found|partial file|ended prematurely")
AVI_SLACK_S = 0.5  # an AVI's header also counts the frames that a capture card dropped


@dataclass(frozen=True)
class Footage:
    path: Path
    stored_size: tuple[int, int]
    pixel_aspect: float
    transposed: bool
    flipped: tuple[bool, bool]
    """Left to right and top to bottom, once it is transposed."""
    duration: float | None
    rate: float
    """On average, or 0 if the file does not say."""
    flagged_interlaced: bool
    promised_s: float
    """A whole file lasts at least this long."""

    @property
    def size(self) -> tuple[int, int]:
        """Upright, with square pixels."""
        width, height = round(self.stored_size[0] * self.pixel_aspect), self.stored_size[1]
        return (height, width) if self.transposed else (width, height)

    def command(self, *filters: str, decoding: tuple[str, ...] = ()) -> list[str]:
        """ffmpeg up to its output. The filters count on through a change of the picture's size."""
        words = [_need("ffmpeg"), "-nostdin", "-noautorotate", "-reinit_filter", "0", *decoding]
        return [*words, *_source(self.path), "-map", "0:V:0", "-vf", ",".join(filters)]

    def frame_times(self, until_s: float) -> Array:
        """Found by decoding, as a header also counts the frames that an edit list hides."""
        words = self.command(
            "settb=1/1000000",
            f"trim=end={until_s + 1:.6f}",
            "scale=16:16:flags=neighbor",
            "metadata=add:key=shown:value=1",
            "metadata=print:key=shown:file=-",
            decoding=("-skip_loop_filter", "all"),
        )
        done = subprocess.run([*words, "-f", "null", "-"], capture_output=True)
        stamps = re.findall(rb"(?m)^frame:\d+ +pts:(-?\d+)", done.stdout)
        times = np.maximum.accumulate(np.array([*map(int, stamps)]) / 1e6)
        end = times[-1] if len(times) else 0.0
        if end < until_s and (ENDS_EARLY.search(done.stderr) or end < self.promised_s):
            raise ArchiveError(
                f"'{self.path.name}' is cut off after {end:.1f} s. "
                "Copy it again from its source, or pick a passage that ends before then."
            )
        if not len(times):
            raise ArchiveError(
                f"ffmpeg can decode no picture of '{self.path.name}'. Save it again as an MP4."
            )
        return times


def probe(path: Path) -> Footage:
    words = [_need("ffprobe"), *_source(path), "-select_streams", "V:0", "-of", "json"]
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise ArchiveError(f"'{path.name}' is empty. Copy it again from its source.")
    except OSError as error:
        raise ArchiveError(f"'{path}' cannot be read: {error.strerror}.") from None
    done = subprocess.run(
        [*words, "-show_streams", "-show_format"], stdin=subprocess.DEVNULL, capture_output=True
    )
    found = {} if done.returncode else json.loads(done.stdout.decode(errors="replace"))
    stream = (found.get("streams") or [{}])[0]
    if not stream.get("width"):
        if ENDS_EARLY.search(done.stderr):
            raise ArchiveError(
                f"'{path.name}' is cut off, or is not a video. Copy it again from its source."
            )
        raise ArchiveError(f"ffmpeg finds no video in '{path.name}'. Use an MP4, MOV, AVI or MKV.")
    a, b, c, d = _display_matrix(stream)
    transposed = abs(b) > abs(a)
    rate = _ratio(stream.get("avg_frame_rate"))
    duration = stream.get("duration") or found["format"].get("duration")
    counted = int(stream.get("nb_frames", 0)) if found["format"]["format_name"] == "avi" else 0
    return Footage(
        path,
        (stream["width"], stream["height"]),
        _ratio(stream.get("sample_aspect_ratio")) or 1.0,
        transposed,
        (c < 0, b < 0) if transposed else (a < 0, d < 0),
        float(duration) if duration else None,
        rate,
        stream.get("field_order") in ("tt", "bb", "tb", "bt"),
        counted * _ratio(stream.get("time_base")) - AVI_SLACK_S if counted else -math.inf,
    )


def _need(name: str) -> str:
    if not (program := shutil.which(name)):
        raise ArchiveError("Reading a video needs ffmpeg, which is not installed. Install it.")
    return program


def _source(path: Path) -> list[str]:
    return ["-v", "error", "-format_whitelist", CONTAINERS, "-i", f"file:{path.absolute()}"]


def _ratio(text: str | None) -> float:
    parts = re.fullmatch(r"(\d+)[/:]([1-9]\d*)", text or "")
    return int(parts[1]) / int(parts[2]) if parts else 0.0


def _display_matrix(stream: dict[str, Any]) -> tuple[int, int, int, int]:
    """A stored pixel (x, y) is shown at (a x + c y, b x + d y)."""
    for side in stream.get("side_data_list", ()):
        if rows := re.findall(r": +(-?\d+) +(-?\d+)", side.get("displaymatrix", "")):
            (a, b), (c, d), _ = rows
            return int(a), int(b), int(c), int(d)
    return 1, 0, 0, 1
