"""A steady beat or a followed one, as values, and how taps give a steady one."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import linear_regression, median, median_low
from typing import NamedTuple

from archive.errors import InvalidError
from archive.messages import Message

SURE = 0.5  # below this confidence a beat is a guess, and nothing is set from it
STRAY = 0.2  # a tap that is further from the beat than this share of one is left out
SHORTEST_GAP_S = 0.15  # 400 counts a minute. A quicker tap is a key that bounced.


class Beat(NamedTuple):
    tempo: float
    """Counts a minute."""
    first_s: float
    confidence: float
    """From 0 to 1."""

    @property
    def problem(self) -> Message | None:
        """Say why the beat should not be trusted, or return None if it can be."""
        if self.confidence >= SURE:
            return None
        return Message("no-steady-beat", "No steady beat was found. Tap the tempo, or type it.")


class FollowedBeats(NamedTuple):
    seconds: tuple[float, ...]
    """Of each beat, from the start of the recording."""
    confidence: float
    """From 0 to 1."""

    @property
    def problem(self) -> Message | None:
        """Say why the beats should not be trusted, or return None if they can be."""
        if self.confidence >= SURE:
            return None
        return Message("no-beat-to-follow", "No beat was found that could be followed.")


def tapped(times: Sequence[float]) -> Beat:
    """Return the beat of taps at these seconds. Missed, doubled and stray taps do not change it."""
    taps: list[float] = []
    for time in sorted(times):
        if not taps or time - taps[-1] >= SHORTEST_GAP_S:
            taps.append(time)
    if len(taps) < 2:
        raise InvalidError("too-few-taps", "A tempo needs two taps at least.")
    gaps = [b - a for a, b in pairwise(taps)]
    # The gap that explains most taps, where each beat that was not tapped counts against it.
    usual = sorted({median_low(gaps), *gaps[:16]})
    counted = max((_counted(taps, first, gap) for gap in usual for first in taps[:2]), key=_merit)
    if len(counted) < 2:
        return Beat(round(60 / median(gaps), 2), taps[0], 0.0)
    period, first = linear_regression(list(counted), list(counted.values()))
    off = median(abs(time - first - count * period) for count, time in counted.items())
    first += period * round((taps[0] - first) / period)
    steady = max(0.0, 1 - off / (STRAY * period)) * len(counted) / len(taps)
    enough = min(1.0, (len(counted) - 1) / 4)
    return Beat(round(60 / period, 2), round(first, 3), round(steady * enough, 2))


def _counted(taps: list[float], first: float, period: float) -> dict[int, float]:
    """Return the taps that are on the beat, by their count.

    The line is fitted again at each one.
    """
    counted = {0: first}
    for time in taps:
        exact = (time - first) / period
        count = round(exact)
        if count > max(counted) and abs(exact - count) <= STRAY:
            counted[count] = time
            period, first = linear_regression(list(counted), list(counted.values()))
    return counted


def _merit(counted: dict[int, float]) -> float:
    missed = max(counted) + 1 - len(counted)
    return len(counted) - missed / 2
