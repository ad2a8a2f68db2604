"""Finds and runs ffmpeg's programs, and tells their own failures from those of their input."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from tempfile import gettempdir
from typing import Literal

import numpy as np

from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.system_errors import NO_ROOM

Program = Literal["ffmpeg", "ffprobe", "ffplay"]
# ffmpeg ends with 255 when it is asked to stop. A script around it adds 128 to a signal's number.
STOPPED = (255, 128 + signal.SIGTERM, 128 + signal.SIGSEGV, 128 + 9)


def decimal(number: float) -> str:
    """Write a number for ffmpeg, which reads no exponent in a time."""
    return np.format_float_positional(float(number), precision=9, trim="-")


def find(name: Program) -> str | None:
    """Return the path of one of ffmpeg's programs, or None if it is not installed."""
    return shutil.which(name)


def program(name: Program, missing: Phrase) -> str:
    """Return the path of one of ffmpeg's programs, or refuse with the words `missing`."""
    if not (path := find(name)):
        raise ArchiveError("ffmpeg-needed", missing)
    return path


def check_room(said: bytes) -> None:
    """Raise if ffmpeg lacked disk space, so that its input does not get the blame."""
    if any(os.strerror(code).encode() in said for code in NO_ROOM):
        raise ArchiveError(
            "temporary-folder-full",
            "The temporary folder {folder} is full. Free some space and try again.",
            folder=gettempdir(),
        )


def check_not_stopped(status: int) -> None:
    """Raise if ffmpeg was killed or crashed, which leaves a part that looks like a whole."""
    if status < 0 or status in STOPPED:
        raise ArchiveError(
            "ffmpeg-stopped",
            "ffmpeg was stopped before it had finished, perhaps for lack of memory. Try again.",
        )


def run(words: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
    """Run a command to its end. Any failure that is returned is the fault of its input."""
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True)
    check_room(done.stderr)
    check_not_stopped(done.returncode)
    return done
