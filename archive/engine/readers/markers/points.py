"""What a file of markers holds, whatever its format."""

from dataclasses import dataclass

import numpy as np

from archive.engine import limits
from archive.engine.kinematics.vectors import Array
from archive.errors import ArchiveError
from archive.messages import Message

NO_VALUE = 9_999_999  # Motion Analysis writes this in a gap; no studio is as many millimetres wide
SLOWEST_FPS, FASTEST_FPS = 1, 10_000
UNIT_WORDS = {
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 0.001),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 0.01),
    **dict.fromkeys(("dm", "decimeter", "decimetre"), 0.1),
    **dict.fromkeys(("m", "meter", "metre"), 1.0),
    **dict.fromkeys(("in", "inch", "inche"), 0.0254),
}


@dataclass(frozen=True, eq=False)
class Markers:
    labels: tuple[str, ...]
    points: Array
    """(frames, labels, 3) in the file's own unit and axes, with NaN in a gap."""
    frame_time: float | None
    """None where the file states no rate that can be true."""
    unit_m: float | None = None
    up: str | None = None
    """The axis that the file says is up. Many programs write their default here."""
    warnings: tuple[Message, ...] = ()


def unit_named(word: str) -> float | None:
    return UNIT_WORDS.get(word.strip(" \0").lower().removesuffix("s"))


def frame_time_at(rate: float) -> float | None:
    return 1 / rate if SLOWEST_FPS <= rate <= FASTEST_FPS else None


def check_size(frames: float, markers: int) -> None:
    if frames < 1 or markers < 1:
        raise ArchiveError("no-marker-frames", "The file holds no frame with markers.")
    if frames * markers > limits.JOINT_FRAMES:
        raise ArchiveError(
            "too-many-markers",
            "{frames:,.0f} frames of {markers} markers is over the limit of {limit:,} for frames "
            "times markers. Export a part of the take, or the labelled markers alone.",
            frames=frames,
            markers=markers,
            limit=limits.JOINT_FRAMES,
        )


def with_gaps(points: Array) -> Array:
    """Put NaN in every gap.

    Programs write a marker that was not seen as NaN, as a huge number or as three zeros.
    """
    is_seen = (np.abs(points) < NO_VALUE).all(-1) & (points != 0).any(-1)
    return np.where(is_seen[..., None], points, np.nan)
