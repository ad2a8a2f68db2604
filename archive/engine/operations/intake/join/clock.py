"""Finds the frames that the dancers of one take have in common."""

import math
from collections.abc import Sequence

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.operations.readings import History, Reading
from archive.errors import ArchiveError

SAME_RATE = 0.005  # files write a 120th of a second as 0.0083, or as 0.00833333
SLACK_FRAMES, SLACK_S = 2, 0.03  # exporters differ about a take's last frames


def common_frames(motions: Sequence[Motion], histories: Sequence[History]) -> tuple[list[int], int]:
    """Return each motion's first frame in the ensemble, and how many frames that has."""
    names = [each.name for each in histories]
    frame_time = motions[0].frame_time
    for name, motion in zip(names, motions, strict=True):
        if not math.isclose(motion.frame_time, frame_time, rel_tol=SAME_RATE):
            raise ArchiveError(
                "rates-differ",
                "{first} has {first_fps:.4g} frames a second and {second} has {second_fps:.4g}, "
                "so they are not one take. If a file states the wrong rate, import it with `fps`.",
                first=names[0],
                first_fps=1 / frame_time,
                second=name,
                second_fps=1 / motion.frame_time,
            )
    slack = max(SLACK_FRAMES, math.floor(SLACK_S / frame_time))
    firsts = [0] * len(motions)
    read = {place: each.reading for place, each in enumerate(histories) if each.reading}
    if len(read) > 1:
        _refuse_if_retimed(motions, names, read, slack * frame_time)
        for place, first in _firsts(read, frame_time, slack).items():
            if first > slack:
                raise ArchiveError(
                    "trimmed-alone",
                    "{name} starts {seconds:.2f} s earlier in the take than a partner, who was "
                    "trimmed alone. Join the versions as they were imported, and trim the "
                    "ensemble.",
                    name=names[place],
                    seconds=first * frame_time,
                )
            firsts[place] = first
    counts = [len(motion) - first for motion, first in zip(motions, firsts, strict=True)]
    if max(counts) - min(counts) > slack or min(counts) < 1:
        short, long = counts.index(min(counts)), counts.index(max(counts))
        raise ArchiveError(
            "lengths-differ",
            "{first} lasts {first_s:.2f} s and {second} {second_s:.2f} s, so they are not one "
            "take. If they are, trim them to the same start and end, and join those.",
            first=names[short],
            first_s=motions[short].duration,
            second=names[long],
            second_s=motions[long].duration,
        )
    return firsts, min(counts)


def _refuse_if_retimed(
    motions: Sequence[Motion], names: Sequence[str], read: dict[int, Reading], slack_s: float
) -> None:
    """Refuse unless all have gained or lost the same time on their files, at every frame."""
    count = min(len(motions[place]) for place in read)
    gained = {}
    for place, reading in read.items():
        in_file = (reading.source_frames[:count] - reading.source_frames[0]) * reading.frame_time
        gained[place] = in_file - motions[place].times[:count]
    if np.ptp([*gained.values()], axis=0).max() > slack_s:
        most = max(gained, key=lambda place: np.abs(gained[place]).max())
        raise ArchiveError(
            "retimed-alone",
            "{name} was retimed without the others, so it is out of time with them. Join the "
            "versions as they were imported, and retime the ensemble.",
            name=names[most],
        )


def _firsts(read: dict[int, Reading], frame_time: float, slack: int) -> dict[int, int]:
    """Return how many frames each motion starts before the one that starts last.

    Files of other lengths share no clock, and then start where their user has trimmed them.
    """

    def spread(with_calibration: bool) -> int:
        lengths = [
            (each.frames - 1 + with_calibration * each.first_frame) * _step(each, frame_time)
            for each in read.values()
        ]
        return round(max(lengths) - min(lengths))

    # A calibration pose may be a frame of every file, or an extra one in some.
    is_in_all = spread(True) <= spread(False)
    if spread(is_in_all) > slack:
        return dict.fromkeys(read, 0)
    starts = {
        place: (each.source_frames[0] + is_in_all * each.first_frame) * _step(each, frame_time)
        for place, each in read.items()
    }
    return {place: round(max(starts.values()) - start) for place, start in starts.items()}


def _step(reading: Reading, frame_time: float) -> float:
    """Return how many of the ensemble's frames one frame of the import lasts."""
    step = reading.frame_time / frame_time
    return 1.0 if math.isclose(step, 1, rel_tol=SAME_RATE) else step
