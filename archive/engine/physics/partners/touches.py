"""Finds where and when two dancers are joined, from their motions alone."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from archive.engine.kinematics.between import Parts, frames_near, gaps_between, meeting_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, debounce, interpolate, spans
from archive.engine.kinematics.skeleton import SIDES, Skeleton
from archive.engine.kinematics.vectors import UNDECIDED, Array, Mask, least, unit

HOLD_TRACK = "hold/{side}"
"""(frames, 1): it rises from 0 to 1 as that hand takes hold in a staged hold."""
SAMPLE_S = 1 / 30
# Parts touch from this gap on. It is wider for two hands, as captures seldom have true fingers,
# and wider still for a hand that a staged hold says has taken hold.
TOUCH_M, HANDS_TOUCH_M, HELD_M = 0.04, 0.12, 0.2
HANDS_FIRST_M = 0.05  # joined hands also reach a wrist, so two hands count as this much nearer
SLACK_M = 0.1  # a touch lasts until the gap is this much wider than that
SHORTEST_S = 0.25  # a briefer touch is a brush, and a briefer break is none
SLIDE_SIGMA_S = 0.05  # the place of a touch moves smoothly from one part to the next
LIMBS = ("body", *(f"{side} arm" for side in SIDES))
JOINTS = {
    "trunk": "pelvis",
    "head": "head",
    "upper arm": "shoulder",
    "forearm": "elbow",
    "hand": "hand",
    "thigh": "hip",
    "shank": "knee",
}
"""The joint that carries each kind of part."""


@dataclass(frozen=True)
class Part:
    """A part of one dancer's body."""

    dancer: int
    name: str
    """Such as `trunk` or `left forearm`."""

    @property
    def side(self) -> str | None:
        return next((side for side in SIDES if self.name.startswith(side)), None)

    @property
    def kind(self) -> str:
        return self.name.removeprefix(f"{self.side} ")

    @property
    def limb(self) -> str:
        return f"{self.side} arm" if self.kind in ("upper arm", "forearm", "hand") else "body"

    @property
    def can_pull(self) -> bool:
        """A hand grips and a forearm hooks. Any other part can only push."""
        return self.kind in ("hand", "forearm")

    def joint(self, skeleton: Skeleton) -> int:
        role = f"{self.side}-{JOINTS[self.kind]}" if self.side else JOINTS[self.kind]
        return skeleton.roles.get(role, skeleton["pelvis"])


@dataclass(frozen=True, eq=False)
class Touch:
    """A span in which an arm or the body of one dancer rests on an arm or the body of another."""

    parts: tuple[Part, Part]
    """Those that are nearest for most of it."""
    frames: slice
    points: Array
    """(its frames, 3): where they touch."""
    normals: Array
    """(its frames, 3): from the second dancer to the first."""

    @property
    def dancers(self) -> tuple[int, int]:
        return self.parts[0].dancer, self.parts[1].dancer

    @property
    def is_grip(self) -> bool:
        """Whether it is of hands or forearms alone."""
        return all(part.can_pull for part in self.parts)


def held(motion: Motion, side: str) -> Array:
    """Return how far a hand has taken hold in a staged hold, from 0 to 1, as (frames,)."""
    return motion.tracks.get(HOLD_TRACK.format(side=side), np.zeros((len(motion), 1)))[:, 0]


def stride_of(motion: Motion) -> int:
    """Return the number of frames from one look at the touches to the next."""
    return max(1, int(SAMPLE_S / motion.frame_time + 0.1))


def find_touches(motions: Sequence[Motion], bodies: Sequence[Parts]) -> list[Touch]:
    """List the touches of dancers who have the same frames, in order of time."""
    stride = stride_of(motions[0])
    sampled = [body[::stride] for body in bodies]
    found: list[Touch] = []
    for first, second in combinations(range(len(motions)), 2):
        if len(frames_near(sampled[first], sampled[second], HELD_M)):
            found += _touches_of((first, second), motions, sampled)
    return sorted(found, key=lambda touch: touch.frames.start)


def _touches_of(
    dancers: tuple[int, int], motions: Sequence[Motion], sampled: Sequence[Parts]
) -> Iterator[Touch]:
    one, other = (sampled[dancer] for dancer in dancers)
    stride = stride_of(motions[0])
    step = stride * motions[0].frame_time
    pairs = np.array([*product(range(len(one.names)), range(len(other.names)))])
    parts = [(Part(dancers[0], one.names[a]), Part(dancers[1], other.names[b])) for a, b in pairs]
    gaps = gaps_between(one, other, pairs, HELD_M + 2 * SLACK_M)
    are_hands = np.array([a.kind == b.kind == "hand" for a, b in parts])
    ranks = gaps - HANDS_FIRST_M * are_hands
    reaches = np.where(are_hands, HANDS_TOUCH_M, TOUCH_M)
    beyond = gaps - np.where(_in_a_hold(ranks, parts, motions), HELD_M, reaches)
    for limbs in product(LIMBS, repeat=2):
        own = np.flatnonzero([(a.limb, b.limb) == limbs for a, b in parts])
        for span in spans(_lasting(beyond[:, own].min(1), step)):
            nearest = own[least(ranks[span][:, own])]
            meeting = meeting_of(one[span], other[span], pairs[nearest])
            frames = slice(span.start * stride, min(span.stop * stride, len(motions[0])))
            at = np.arange(frames.stop - frames.start) / stride
            points, normals = (interpolate(blur(each, step, SLIDE_SIGMA_S), at) for each in meeting)
            yield Touch(parts[np.bincount(nearest).argmax()], frames, points, unit(normals))


def _in_a_hold(ranks: Array, parts: Sequence[tuple[Part, Part]], motions: Sequence[Motion]) -> Mask:
    """Mark (samples, pairs) the nearest pair of each hand that a staged hold says holds on."""
    found = np.zeros(ranks.shape, bool)
    for hand in dict.fromkeys(part for pair in parts for part in pair if part.kind == "hand"):
        motion = motions[hand.dancer]
        holding = held(motion, str(hand.side))[:: stride_of(motion)] > 0.5 + UNDECIDED
        own = np.flatnonzero([hand in pair for pair in parts])
        found[holding, own[least(ranks[holding][:, own])]] = True
    return found


def _lasting(beyond: Array, step: float) -> Mask:
    """Mark the samples in which two limbs are joined, given how far they are from touching."""
    shortest = round(SHORTEST_S / step + 0.1)
    joined = np.zeros(len(beyond), bool)
    for near in spans(beyond < SLACK_M):
        touching = near.start + np.flatnonzero(beyond[near] < 0)
        if len(touching):
            joined[touching[0] : touching[-1] + 1] = True
    return debounce(joined, shortest, shortest)


def groups_of(pairs: Iterable[tuple[int, int]], most: int | None = None) -> list[tuple[int, ...]]:
    """Return the groups of dancers whom these pairs join, directly or through others.

    A pair that would make a group of more than `most` is passed over.
    """
    group_of: dict[int, frozenset[int]] = {}
    for pair in pairs:
        merged = frozenset(pair).union(*(group_of.get(dancer, ()) for dancer in pair))
        if most is None or len(merged) <= most:
            group_of.update(dict.fromkeys(merged, merged))
    return sorted({tuple(sorted(group)) for group in group_of.values()})
