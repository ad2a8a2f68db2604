"""The terms that tie dancers in a correction: what touches stays so, and no one is in another."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.between import Parts, gaps_between, parts_of, solid_pairs
from archive.engine.kinematics.capsules import capsules_of, overlaps_along
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import ease, envelope, spans
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import Array, Indices, Mask, least, length
from archive.engine.physics import detours
from archive.engine.physics.faults import PARTNER_M, allowed_depths
from archive.engine.physics.partners.limits import only_pushes
from archive.engine.physics.partners.touches import Part, Touch
from archive.engine.physics.problem import Anchor
from archive.engine.physics.terms.base import PairTerm
from archive.engine.physics.terms.collision import WITHIN_REACH_M
from archive.engine.physics.terms.partners import KeptApart
from archive.engine.physics.terms.points import BodyPoint, PointToPoint

MEETING_M, PARTED_M = 0.2, 0.45  # between two dancers' wrists
LET_GO_S = 0.3  # a tie fades over this long, before and after a touch
RESTING = 0.1  # the weight of parts that only rest on each other, and may slide
GIVING_WAY = 0.05  # the share of its weight that a touch keeps while it is too deep
SLIPPED_M = 0.02  # a firm tie that gives more than this is broken


def ties_between(
    dancers: tuple[int, int], motions: Sequence[Motion], touches: Sequence[Touch], span: slice
) -> list[PairTerm]:
    """Return the terms between two dancers, the lower number first, for the frames of a span."""
    in_span = [motion[span] for motion in motions]
    one, other = (parts_of(in_span[dancer]) for dancer in dancers)
    pairs = solid_pairs(capsules_of(motions[dancers[0]].skeleton))
    depths = -gaps_between(one, other, pairs, 0.0)
    allowed = allowed_depths(depths, PARTNER_M)
    too_deep = allowed < depths
    own = [touch for touch in touches if touch.dancers == dancers]
    terms: list[PairTerm] = [*_of_wrists(dancers, motions, own, span)]
    limbs = [(Part(0, one.names[a]).limb, Part(1, other.names[b]).limb) for a, b in pairs]
    for touch in own:
        if not _is_of_hands(touch):
            same = [each == tuple(part.limb for part in touch.parts) for each in limbs]
            terms.append(_of_a_touch(touch, motions, span, np.any(too_deep[:, same], axis=1)))
    terms.append(kept_apart(dancers, in_span, allowed))
    return [term for term in terms if term.is_active]


def is_broken(term: PairTerm, motions: Sequence[Motion], span: slice) -> bool:
    """Tell whether changed motions have parted points that a term of this span holds firmly."""
    if not isinstance(term, PointToPoint):
        return False
    first, second = (
        point.positions(motions[point.body][span]) for point in (term.first, term.second)
    )
    return bool((length(second - first - term.offsets) * term.weights**2).max() > SLIPPED_M)


def _is_of_hands(touch: Touch) -> bool:
    return all(part.kind == "hand" for part in touch.parts)


def has_slipped(anchor: Anchor, before: Motion, after: Motion, span: slice) -> bool:
    """Tell whether a change has moved an anchor within a span."""
    point = BodyPoint(0, anchor.joint, anchor.offset)
    moved = length(point.positions(after[span]) - point.positions(before[span]))
    return bool((moved * anchor.weights[span] ** 2).max() > SLIPPED_M / 2)


def weights_during(frames: slice, motion: Motion) -> Array:
    """Return a weight for each frame of a motion: 1 in these, and 0 well before and after."""
    weights = np.zeros(len(motion))
    weights[frames] = 1
    return envelope(weights, motion.frame_time, LET_GO_S / 2)


def point_of(touch: Touch, part: Part, motion: Motion) -> BodyPoint:
    """Return the point of a part that is at the touch, on average."""
    joint = part.joint(motion.skeleton)
    places, turns = (each[touch.frames, joint] for each in motion.world)
    x, y, z = quat.rotate(quat.inverse(turns), touch.points - places).mean(0)
    return BodyPoint(part.dancer, joint, (x, y, z))


def _as_they_are(
    points: Sequence[BodyPoint], motions: Sequence[Motion], span: slice
) -> tuple[BodyPoint, BodyPoint, Array]:
    first, second = (point.positions(motions[point.body][span]) for point in points)
    return points[0], points[1], second - first


def _of_wrists(
    dancers: tuple[int, int], motions: Sequence[Motion], touches: Sequence[Touch], span: slice
) -> Iterator[PointToPoint]:
    """Keep hands that meet as they are to each other, even for a clap that is no hold."""
    for sides in product(SIDES, repeat=2):
        wrists = [
            BodyPoint(dancer, motions[dancer].skeleton[f"{side}-hand"])
            for dancer, side in zip(dancers, sides, strict=True)
        ]
        first, second, offsets = _as_they_are(wrists, motions, span)
        weights = ease((PARTED_M - length(offsets)) / (PARTED_M - MEETING_M)) ** 2
        for touch in filter(_is_of_hands, touches):
            if tuple(part.side for part in touch.parts) == sides:
                weights = np.maximum(weights, weights_during(touch.frames, motions[0])[span])
        yield PointToPoint(first, second, offsets, weights)


def _of_a_touch(
    touch: Touch, motions: Sequence[Motion], span: slice, too_deep: Mask
) -> PointToPoint:
    points = [point_of(touch, part, motions[part.dancer]) for part in touch.parts]
    giving_way = envelope(too_deep.astype(float), motions[0].frame_time, LET_GO_S)
    weights = weights_during(touch.frames, motions[0])[span] * (1 - (1 - GIVING_WAY) * giving_way)
    firmness = RESTING if only_pushes(touch) else 1
    return PointToPoint(*_as_they_are(points, motions, span), weights * firmness)


def kept_apart(dancers: tuple[int, int], cast: Sequence[Motion], allowed: Array) -> KeptApart:
    """Return the term that lets two bodies overlap by at most `allowed` (frames, 1 or pairs)."""
    one, other = (parts_of(cast[dancer]) for dancer in dancers)
    pairs = solid_pairs(capsules_of(cast[dancers[0]].skeleton))
    gaps = gaps_between(one, other, pairs, WITHIN_REACH_M)
    near, allowed = (gaps < WITHIN_REACH_M).any(0), np.broadcast_to(allowed, gaps.shape)
    ways = _ways_round(one, other, pairs[near], np.maximum(-gaps, 0)[:, near], allowed[:, near])
    in_reach = np.where(gaps < WITHIN_REACH_M, allowed, np.inf)
    return KeptApart(*dancers, pairs[near], in_reach[:, near], ways)


def _ways_round(one: Parts, other: Parts, pairs: Indices, depths: Array, allowed: Array) -> Array:
    """Choose one side for all the parts, wherever one body would pass right through the other.

    The result is as `KeptApart.ways`.
    """
    ways = np.zeros((*depths.shape, 3))
    radii = one.radii[pairs[:, 0]] + other.radii[pairs[:, 1]]
    too_deep = depths > allowed
    for span in spans(np.any(too_deep, axis=1)):
        if (too_deep[span] & (depths[span] > detours.THROUGH * radii)).any():
            at, pair = np.nonzero(too_deep[span])
            at += span.start
            axes = np.stack([one.axes[at, pairs[pair, 0]], other.axes[at, pairs[pair, 1]]], 1)
            pushes = [
                overlaps_along(axes, radii[pair], np.tile(way, (len(at), 1))).depth
                for way in detours.SIDES
            ]
            ways[at, pair] = detours.SIDES[least(np.square(pushes).mean(1))]
    return ways
