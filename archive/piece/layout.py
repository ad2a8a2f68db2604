"""What only a piece's motion can tell: how long its steps take, and where they lead."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Self

from archive.piece.pulse import Pulse, followed, tempos_of
from archive.piece.sequence import Sequence

Reached = Mapping[int, tuple[tuple[float, float, float], ...]]
"""By section: each dancer's x, z and facing in radians, after steps that go where they lead."""
Lying = Mapping[int, tuple[str, ...]]
"""By section: the dancers who are down on the floor in it."""
USUAL_STEP_S = 5.0  # stands in for a step's length until that is known


@dataclass(frozen=True)
class Layout:
    starts_s: tuple[float, ...]
    """When each section starts, and then when the last one ends."""
    reached: Reached = field(default_factory=dict)
    lying: Lying = field(default_factory=dict)

    @classmethod
    def planned(cls, sequence: Sequence, earlier: "Layout | None" = None) -> Self:
        """Lay a piece out with no motion. That is exact if each section has counts and marks.

        Otherwise it goes by the layout of an `earlier` state, or else it guesses.
        """
        known = earlier if earlier and len(earlier.starts_s) == len(sequence.sections) + 1 else None
        lengths = []
        for index, (section, tempo) in enumerate(
            zip(sequence.sections, tempos_of(sequence), strict=True)
        ):
            if section.counts and tempo:
                lengths.append(section.counts * 60 / tempo)
            elif known:
                lengths.append(known.starts_s[index + 1] - known.starts_s[index])
            else:
                lengths.append(
                    USUAL_STEP_S * max((len(p.as_steps) for p in section.parts), default=0)
                )
        starts = (0.0, *accumulate(lengths))
        return cls(starts, known.reached, known.lying) if known else cls(starts)

    @classmethod
    def rendered(cls, sequence: Sequence, parameters: Mapping[str, Any]) -> Self:
        """Read it from the parameters of a render. Those of earlier releases hold none."""
        if "section_starts_s" not in parameters:
            return cls.planned(sequence)
        reached = parameters["reached"].items()
        marks = {int(index): tuple(map(tuple, own)) for index, own in reached}
        lying = {int(index): tuple(own) for index, own in parameters.get("lying", {}).items()}
        return cls(tuple(parameters["section_starts_s"]), marks, lying)

    def section_at(self, seconds: float) -> int:
        """Return the section that is being danced. After the end, that is the last."""
        return min(bisect_right(self.starts_s, seconds + 1e-6), len(self.starts_s) - 1) - 1

    def seconds_at(self, pulse: Pulse | None, section: int, after: float | None) -> float:
        """Return when so many of a section's counts have passed. None is its end."""
        if after is None:
            return self.starts_s[section + 1]
        start = self.starts_s[section]
        return float(pulse.seconds_at(pulse.counts_at(start) + after)) if after and pulse else start

    def pulse(self, sequence: Sequence) -> Pulse | None:
        """Return when the counts fall, if the piece has a tempo."""
        if not sequence.tempo:
            return None
        if sequence.beats:
            return followed(sequence)
        seconds, counts, tempo = [0.0], [0.0], sequence.tempo
        for start, own in zip(self.starts_s, tempos_of(sequence), strict=False):
            if own and own != tempo and start > seconds[-1]:
                counts.append(round(counts[-1] + (start - seconds[-1]) * tempo / 60, 6))
                seconds.append(start)
            tempo = own or tempo
        return Pulse(tuple(seconds), tuple(counts), tempo)
