"""When a piece's counts fall: at its tempo, at each section's, or on the music's own beats."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

from archive.piece.sequence import Sequence

LAST_BEATS = 8  # beyond the music's last beat, the counts go on as these did


@dataclass(frozen=True)
class Pulse:
    """Seconds against the counts that have passed. Between two points the tempo is steady."""

    seconds: tuple[float, ...]
    counts: tuple[float, ...]
    tempo: float
    """After the last point."""
    follows_music: bool = False
    """Whether the points are the music's beats. Otherwise they are changes of tempo."""

    @classmethod
    def steady(cls, tempo: float) -> Self:
        return cls((0.0,), (0.0,), tempo)

    @property
    def is_steady(self) -> bool:
        return len(self.seconds) == 1

    def tempo_at(self, seconds: float) -> float:
        return self._tempo_from(max(bisect_right(self.seconds, seconds + 1e-6) - 1, 0))

    def counts_at(self, seconds: float) -> float:
        """Return how many counts have passed at a moment. Count 1 is at 0."""
        point = max(bisect_right(self.seconds, seconds) - 1, 0)
        since = (seconds - self.seconds[point]) * self._tempo_from(point) / 60
        return round(self.counts[point] + since, 6)

    def seconds_at(self, counts: float) -> float:
        """Return the moment at which so many counts have passed."""
        point = max(bisect_right(self.counts, counts) - 1, 0)
        return self.seconds[point] + (counts - self.counts[point]) * 60 / self._tempo_from(point)

    def counts_between(self, from_s: float, to_s: float) -> float:
        return self.counts_at(to_s) - self.counts_at(from_s)

    def seconds_for(self, counts: float, from_s: float) -> float:
        """Return how long so many counts last, from a moment on."""
        return self.seconds_at(self.counts_at(from_s) + counts) - from_s if counts else 0.0

    def mean_tempo(self, from_s: float, to_s: float) -> float:
        if to_s <= from_s:
            return self.tempo_at(from_s)
        return 60 * self.counts_between(from_s, to_s) / (to_s - from_s)

    def _tempo_from(self, point: int) -> float:
        if point + 1 == len(self.seconds):
            return self.tempo
        counts = self.counts[point + 1] - self.counts[point]
        return counts * 60 / (self.seconds[point + 1] - self.seconds[point])


def pace_of_music(plan: Sequence) -> float:
    """Return how many times its own speed the music is played at."""
    return plan.tempo / plan.music_tempo if plan.tempo and plan.music_tempo else 1


def followed(plan: Sequence) -> Pulse:
    """Return the pulse of a piece that follows its music's beats, as that is played."""
    seconds = tuple(beat / pace_of_music(plan) for beat in plan.beats)
    last = seconds[-LAST_BEATS - 1 :]
    tempo = 60 * (len(last) - 1) / (last[-1] - last[0])
    return Pulse(seconds, tuple(map(float, range(len(seconds)))), tempo, follows_music=True)


def _counts_before(plan: Sequence) -> list[float]:
    return [0.0, *accumulate(section.counts or 0 for section in plan.sections)]


def tempos_of(plan: Sequence) -> list[float | None]:
    """Return each section's tempo. Where the music is followed, that is its mean."""
    if plan.beats:
        pulse = followed(plan)
        return [
            60 * (stop - start) / (pulse.seconds_at(stop) - pulse.seconds_at(start))
            for start, stop in pairwise(_counts_before(plan))
        ]
    tempos, tempo = [], plan.tempo
    for section in plan.sections:
        tempo = section.tempo or tempo
        tempos.append(tempo)
    return tempos


def beats_in(plan: Sequence, index: int) -> tuple[float, ...]:
    """Return the seconds of a section's counts from its start, if it follows the music's beats."""
    if not plan.beats:
        return ()
    pulse, (start, stop) = followed(plan), _counts_before(plan)[index : index + 2]
    first = pulse.seconds_at(start)
    passed = range(int(stop - start) + 2)
    return tuple(round(pulse.seconds_at(start + count) - first, 4) for count in passed)
