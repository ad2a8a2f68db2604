"""The largest input that the archive takes."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from archive.errors import ArchiveError, InvalidError

FILE_BYTES = 512 * 2**20
JOINTS = 1_000
JOINT_FRAMES = 20_000_000
SEQUENCE_JOINT_FRAMES = 40_000_000  # of all dancers together; a render holds 60 bytes for each

# Work that holds several copies of a motion has less room than JOINT_FRAMES in a small memory.
BASE_MEMORY_GB = 4
MEASURING = 10_000_000  # frames times joints in that memory, at up to 300 bytes for each
RESHAPING = 5_000_000  # at up to 600 bytes
FEWEST_JOINTS = 30  # contacts and physics take as much for a frame, however few the joints are

_room: ContextVar[tuple[int, float] | None] = ContextVar("room", default=None)
"""With the memory, which is looked up once, since a reader checks at every joint."""


def check_file_size(size: int) -> None:
    if size > FILE_BYTES:
        raise ArchiveError(
            f"The file is {size / 2**20:.0f} MiB, over the limit of {FILE_BYTES // 2**20} MiB "
            "a file. Split the take and import the parts."
        )


def check_motion_size(frames: float, joints: int) -> None:
    if joints > JOINTS:
        raise ArchiveError(
            f"The skeleton is over the limit of {JOINTS:,} joints. Export the body's joints alone."
        )
    if frames * joints > JOINT_FRAMES:
        raise ArchiveError(
            f"{frames:,.0f} frames of {joints} joints is over the limit of {JOINT_FRAMES:,} for "
            "frames times joints. Use a shorter motion or a lower frame rate."
        )
    if room := _room.get():
        _check_room(size_of(frames, joints), *room)


def check_sequence_size(joint_frames: int) -> None:
    if joint_frames > SEQUENCE_JOINT_FRAMES:
        raise ArchiveError(
            f"The dancers together have at least {joint_frames:,} frames times joints, over the "
            f"limit of {SEQUENCE_JOINT_FRAMES:,} for a sequence. Split it, or use fewer dancers, "
            "fewer repeats or a lower frame rate."
        )


def size_of(frames: float, joints: int) -> float:
    return frames * max(joints, FEWEST_JOINTS)


def memory_gb() -> float:
    """What this process may use: ARCHIVE_MEMORY, or else what it finds, from 4 GB up."""
    if stated := os.environ.get("ARCHIVE_MEMORY"):
        try:
            gigabytes = float(stated)
        except ValueError:
            gigabytes = math.nan
        if not 0 < gigabytes < math.inf:
            raise InvalidError("Set ARCHIVE_MEMORY to a number of gigabytes, such as 8.")
        return gigabytes
    import psutil

    sizes = [psutil.virtual_memory().total]
    if sys.platform != "win32":
        import resource

        sizes.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    least: int = min(size for size in sizes if size > 0)  # -1 stands for no limit
    return max(least / 1e9, BASE_MEMORY_GB)


def most_for(room: int) -> float:
    """`room` is MEASURING or RESHAPING, which go in step with the memory."""
    return room * memory_gb() / BASE_MEMORY_GB


def check_room(size: float, room: int) -> None:
    _check_room(size, room, memory_gb())


def _check_room(size: float, room: int, gigabytes: float) -> None:
    if size > (most := room * gigabytes / BASE_MEMORY_GB):
        raise ArchiveError(
            f"This work is on {size:,.0f} frames times joints, over the limit of {most:,.0f} in "
            f"{gigabytes:.3g} GB of memory. Work on a shorter motion, or use more memory."
        )


@contextmanager
def within(room: int | None) -> Iterator[None]:
    """Inside, each check of a motion's size also checks this room. A replay is never inside."""
    token = _room.set((room, memory_gb()) if room else None)
    try:
        yield
    finally:
        _room.reset(token)
