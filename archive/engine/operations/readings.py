"""What a motion's history says of the file that it was read from."""

from dataclasses import dataclass

from archive.engine.kinematics.vectors import Array


@dataclass(frozen=True, eq=False)
class Reading:
    """How a capture was imported, and what has been done to it since."""

    take: str
    """The same for all readings of one body in one take of a file."""
    unit_m: float
    unit_is_stated: bool
    height_m: float | None
    """The dancer's, if the import was told."""
    up: str
    up_is_sure: bool
    first_frame: int
    """1 if a calibration frame was dropped."""
    frames: int
    frame_time: float
    """These two are the import's own."""
    source_frames: Array
    """(frames,): the import's frame that each frame of the motion comes from."""
    edits: tuple[str, ...] = ()
    """The operations that made the motion, from the first on."""


@dataclass(frozen=True)
class History:
    name: str
    """What a refusal calls the motion."""
    reading: Reading | None = None
    """None where no file says how it stands to the others, as for a sketch."""
