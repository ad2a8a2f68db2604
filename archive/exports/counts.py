"""Seconds as the eights and counts that dancers go by."""

import math
from typing import NamedTuple

from archive.piece.pulse import Pulse

EIGHT = 8
# A step starts on the frame nearest to its count, and that time is stored to a millisecond. This
# covers both at 20 frames a second or more, and is a sixth of a count at the fastest tempo.
EARLY_S = 0.026


class Count(NamedTuple):
    """Both start from 1."""

    eight: int
    beat: int
    """The count within its eight."""

    @property
    def number(self) -> int:
        """Counted through from the start."""
        return (self.eight - 1) * EIGHT + self.beat


def count_after(passed: float) -> Count:
    """The count that is danced when so many have passed."""
    eights, counts = divmod(math.floor(passed + 1e-6), EIGHT)
    return Count(eights + 1, counts + 1)


def count_at(seconds: float, pulse: Pulse) -> Count:
    """Return the count that is being danced."""
    return count_after(pulse.counts_at(seconds + EARLY_S))
