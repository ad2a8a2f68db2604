"""A video's frames by number: upright, deinterlaced and with square pixels."""

import subprocess
from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from archive.engine.kinematics.vectors import Indices
from archive.errors import ArchiveError
from archive.media.ffmpeg import check_not_stopped
from archive.media.footage import Footage, probe

Pixels = NDArray[np.uint8]

FASTEST_INTERLACED = 32  # frames a second: no tape or broadcast is faster
SETTLING_FRAMES = 4  # ffmpeg judges combing by this many frames


def pictures(
    path: Path, video_frames: Sequence[int] | Indices, width: int
) -> Generator[Pixels, None, None]:
    """Yield the (height, width, 3) RGB picture of each frame number.

    The numbers may repeat, and must not fall.
    """
    return decode(probe(path), video_frames, width)


def decode(
    footage: Footage, video_frames: Sequence[int] | Indices, width: int
) -> Generator[Pixels, None, None]:
    numbers = np.asarray(video_frames, int)
    if not len(numbers):
        return
    if (np.diff(numbers, prepend=0) < 0).any():
        raise ValueError("Frame numbers start at 0 and must not fall.")
    height = max(1, round(width * footage.size[1] / footage.size[0]))
    first = int(numbers[0])
    stride = max(1, int(np.gcd.reduce(np.diff(numbers))))
    words = footage.command(*_filters(footage, first, int(numbers[-1]), stride, (width, height)))
    words += ["-r", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as ffmpeg:
        assert ffmpeg.stdout
        try:
            at = first - stride
            data = b""
            for number in numbers:
                while at < number:
                    at = at + stride
                    data = ffmpeg.stdout.read(3 * width * height)
                    if len(data) < 3 * width * height:
                        check_not_stopped(ffmpeg.wait())
                        raise ArchiveError(
                            "no-such-frame",
                            "'{name}' has no frame {number}.",
                            name=footage.path.name,
                            number=number,
                        )
                yield np.frombuffer(data, np.uint8).reshape(height, width, 3)
        finally:
            ffmpeg.kill()


def _filters(
    footage: Footage, first: int, last: int, stride: int, size: tuple[int, int]
) -> list[str]:
    """Return the filters that pick the frames and set them upright.

    They count from the file's start, as a seek would lose count of the frames.
    """
    start = max(0, first - SETTLING_FRAMES)
    filters = [f"trim=start_frame={start}:end_frame={last + 2}"]
    if footage.flagged_interlaced or footage.rate <= FASTEST_INTERLACED:
        # A transfer from tape is often flagged wrongly, so idet looks at the picture itself.
        filters += ["scale={}:{}".format(*footage.stored_size), "idet", "yadif=deint=interlaced"]
    filters.append(f"select='gte(n,{first - start})*not(mod(n-{first - start},{stride}))'")
    width, height = size[::-1] if footage.transposed else size
    filters.append(f"scale={width}:{height}")
    turns = {"transpose=cclock_flip": footage.transposed}
    turns["hflip"], turns["vflip"] = footage.flipped
    filters += [name for name, needed in turns.items() if needed]
    return [*filters, "settb=1", "setpts=N"]  # one a second, so that none is dropped or repeated
