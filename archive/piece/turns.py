"""When each dancer starts and travels in a section: at once, in canon or in a queue."""

import math

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.operations.arrange.clock import Clock
from archive.piece.partnering import groups_in
from archive.piece.sections import Section, Step
from archive.piece.sequence import Sequence
from archive.piece.standing import Standing

# Dancers who pass the same points set off this many counts apart, within this share of a section.
QUEUE_COUNTS, QUEUE = 2.0, 0.45


def turns_of(sequence: Sequence, section: Section, dancer: str) -> tuple[tuple[str, ...], float]:
    """Return all who start one after another with a dancer, and the counts from each to the next.

    That is their canon, or else the queue of those who pass the same points.
    """
    part, formation = sequence.parts_in(section)[dancer], sequence.formation_of(section, dancer)
    order = sequence.canon_order(section, part)
    if part.canon or not (formation and formation.via) or formation.leader:
        return order, part.canon
    taking = sequence.members(formation.who)
    parts = sequence.parts_in(section)
    named = dict.fromkeys(name for each in section.parts for name in sequence.members(each.who))
    queue = tuple(n for n in named if n in taking and n in parts and not parts[n].canon)
    most = min(QUEUE * (section.counts or 0) / max(len(queue) - 1, 1), QUEUE_COUNTS)
    return queue, math.floor(most) or most  # whole counts keep everyone's feet on the beat


def counts_of(sequence: Sequence, section: Section, standing: Standing) -> Array:
    """Return after how many counts each dancer starts, and for how many they dance."""
    whole = section.counts or 0
    counts = np.tile([0, whole], (len(sequence.dancers), 1)).astype(float)
    for name, part in sequence.parts_in(section).items():
        order, lag = turns_of(sequence, section, name)
        voices: list[tuple[str, ...]] = [(each,) for each in order]
        if part.ensemble:  # those who dance it together are one voice
            groups = groups_in(standing, section, part)
            voices = [*dict.fromkeys(next((g for g in groups if n in g), (n,)) for n in order)]
        turn = next(place for place, voice in enumerate(voices) if name in voice)
        counts[sequence.cast.index(name)] = turn * lag, whole - lag * (len(voices) - 1)
    return counts


def travel_shares(
    sequence: Sequence, section: Section, tempo: float | None, counts: Array
) -> Array:
    """Return the shares of a section at which each dancer sets off, and at which they arrive."""
    if not section.counts:
        return np.tile([0.0, 1.0], (len(counts), 1))
    travel = counts.copy()
    for name, part in sequence.parts_in(section).items():
        if len(part.steps) > 1 and sequence.formation_of(
            section, name
        ):  # it is the last step that travels
            place = sequence.cast.index(name)
            *_, (after, lasts) = counts_on_marks(part.steps, counts[place, 1], tempo)
            travel[place] = counts[place, 0] + after, max(lasts, 0)
    return np.cumsum(travel / section.counts, axis=1)


def counts_on_marks(
    steps: tuple[Step, ...], counts: float, tempo: float | None
) -> list[tuple[float, float]]:
    """Return after how many counts each step in a formation starts, and how many it lasts.

    Steps with no counts of their own share evenly what the others leave.
    """
    clock = Clock(tempo, frame_time=1)
    holds = [clock.lasts(step.hold) / clock.lasts(1) for step in steps]
    left = counts - sum(holds) - sum(step.counts or 0 for step in steps)
    share = left / max(sum(not step.counts for step in steps), 1)
    found, passed = [], 0.0
    for step, hold in zip(steps, holds, strict=True):
        found.append((passed, step.counts or share))
        passed += (step.counts or share) + hold
    return found
