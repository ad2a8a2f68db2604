"""How much memory there is, and so how long a motion each kind of work may take."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from archive.engine.limits import BASE_MEMORY_GB, room_check
from archive.errors import ArchiveError, InvalidError


def memory_gb() -> float:
    """What this process may use: ARCHIVE_MEMORY, or else what it finds, from 4 GB up."""
    if stated := os.environ.get("ARCHIVE_MEMORY"):
        try:
            gigabytes = float(stated)
        except ValueError:
            gigabytes = math.nan
        if not 0 < gigabytes < math.inf:
            raise InvalidError(
                "bad-memory-setting", "Set ARCHIVE_MEMORY to a number of gigabytes, such as 8."
            )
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
            "work-too-large",
            "This work is on {size:,.0f} frames times joints, over the limit of {most:,.0f} in "
            "{gigabytes:.3g} GB of memory. Work on a shorter motion, or use more memory.",
            size=size,
            most=most,
            gigabytes=gigabytes,
        )


@contextmanager
def within(room: int | None) -> Iterator[None]:
    """Inside, each check of a motion's size also checks this room. A replay is never inside."""
    # The memory is looked up once, since a reader checks at every joint.
    token = room_check.set(partial(_check_room, room=room, gigabytes=memory_gb()) if room else None)
    try:
        yield
    finally:
        room_check.reset(token)
