"""Decides which dancers a correction solves together, and over which frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from archive.engine.kinematics.between import frames_near, parts_of
from archive.engine.kinematics.signals import spans
from archive.engine.kinematics.vectors import Mask
from archive.engine.physics.faults import PARTNER_M
from archive.engine.physics.partners.company import Company
from archive.engine.physics.partners.ties import PARTED_M, ties_between
from archive.engine.physics.partners.touches import groups_of
from archive.engine.physics.terms.base import PairTerm


@dataclass(frozen=True, eq=False)
class Team:
    """Dancers who are solved as one system for a span. All others stay as they are meanwhile."""

    dancers: tuple[int, ...]
    span: slice
    ties: Sequence[PairTerm]
    """Among them, and to the others."""


def teams_for(
    company: Company, needy: Sequence[Mask], free: Sequence[Mask], most: int
) -> list[Team]:
    """Return teams of up to `most` dancers that cover each one's `needy` frames.

    A partner is in the team only if they are `free` to move in all of its span.
    """
    motions = [check.motion for check in company.checks]
    near = _near(company)
    teams = []
    for dancers, span in _spans(company, needy, free, most):
        pairs = [p for p, frames in near.items() if set(p) & set(dancers) and frames[span].any()]
        ties = [tie for p in pairs for tie in ties_between(p, motions, company.touches, span)]
        teams.append(Team(dancers, span, ties))
    return teams


def _near(company: Company) -> Mapping[tuple[int, int], Mask]:
    """Mark the frames in which each two dancers are within reach of each other."""
    if len(company.checks) < 2:
        return {}
    bodies = [parts_of(check.motion) for check in company.checks]
    near = {}
    for first, second in combinations(range(len(bodies)), 2):
        near[first, second] = np.zeros(len(bodies[first].axes), bool)
        near[first, second][frames_near(bodies[first], bodies[second], PARTED_M)] = True
    return near


def _spans(
    company: Company, needy: Sequence[Mask], free: Sequence[Mask], most: int
) -> Iterator[tuple[tuple[int, ...], slice]]:
    joined = {pair: deepest > PARTNER_M for pair, deepest in company.overlaps.items()}
    colliding = {pair for pair, frames in joined.items() if frames.any()}
    for touch in company.touches:
        joined.setdefault(touch.dancers, np.zeros(len(needy[0]), bool))[touch.frames] = True

    def urgency(pair: tuple[int, int]) -> tuple[bool, int]:
        return pair in colliding, int((joined[pair] & (needy[pair[0]] | needy[pair[1]])).sum())

    def needy_spans(dancers: Sequence[int], within: slice) -> list[slice]:
        found = spans(np.any([needy[dancer][within] for dancer in dancers], axis=0))
        return [slice(within.start + each.start, within.start + each.stop) for each in found]

    pairs = [pair for pair in sorted(joined, key=urgency, reverse=True) if urgency(pair)[1]]
    everyone = [(dancer, dancer) for dancer in range(len(needy))]
    for group in groups_of([*everyone, *pairs], most):
        for whole in needy_spans(group, slice(0, len(needy[0]))):
            able = {dancer for dancer in group if free[dancer][whole].all()}
            tied = [pair for pair in pairs if set(pair) <= able and joined[pair][whole].any()]
            for dancers in groups_of([*((dancer, dancer) for dancer in group), *tied]):
                yield from ((dancers, span) for span in needy_spans(dancers, whole))
