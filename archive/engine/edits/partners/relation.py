"""Where each hand is to the partners that it comes near (after Ho, Komura and Tai, 2010).

The relation is written into tracks before an edit, which samples, mixes and joins them with the
frames. It is read back afterwards as what the hands must do.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, permutations

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.between import gaps_between, parts_of, solid_pairs
from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.ground.surface import head_centre
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease, envelope
from archive.engine.kinematics.skeleton import SIDES, Skeleton, other_side
from archive.engine.kinematics.vectors import TINY, Array, length, lerp
from archive.engine.physics.terms.points import BodyPoint, PointToPoint

TRACK = "relation"
"""`relation/PARTNER/PLACE/SIDE` has a weight, and weight times the way from the place to the hand.
That way is in the partner's own facing."""
OVERLAP = "overlap"
"""`overlap/PARTNER` has how deep the two bodies are in each other. Captures are never exact."""
MEETING_M, PARTED_M = 0.2, 0.28  # from a wrist to a partner's wrist
RESTING_M, LIFTED_M = 0.18, 0.26  # from a wrist to a place within the partner's body
NEAR_M = 0.05  # a place counts less as the fourth power of its distance, from about this one on
JITTER_S = 0.02
APPROACH_S = 0.15  # a hand that passes quickly is bent towards its place for twice this long
UNSEEN_M = 1e-4
LIMB_PLACES = [
    f"{s}-{part}" for s in SIDES for part in ("hand", "elbow", "shoulder", "hip", "knee")
]
TRUNK_PLACES = {"waist": ("spine", 0.35), "back": ("chest", 0.7)}
"""The role that carries each, and its share of the way from the hips to the shoulders."""


@lru_cache(16)
def places_on(skeleton: Skeleton, dancer: int) -> dict[str, BodyPoint]:
    """Return the places of a body that a partner's hand is related to, alike on any skeleton."""
    hips, shoulders = skeleton.midpoint("hip"), skeleton.midpoint("shoulder")
    within = {"head": head_centre(skeleton)}
    for name, (role, share) in TRUNK_PLACES.items():
        within[name] = skeleton.roles.get(role, skeleton["pelvis"]), lerp(hips, shoulders, share)
    places = {role: BodyPoint(dancer, skeleton[role]) for role in LIMB_PLACES}
    for name, (joint, point) in within.items():
        offset = quat.rotate(quat.inverse(skeleton.t_pose[joint]), point - skeleton.standing[joint])
        places[name] = BodyPoint(dancer, joint, tuple(offset.tolist()))
    return places


def with_relation(cast: Sequence[Motion]) -> list[Motion]:
    """Return the dancers with tracks that say how their hands stand to the others."""
    tracks = [dict(motion.tracks) for motion in cast]
    for (dancer, motion), (partner, other) in permutations(enumerate(cast), 2):
        for side in SIDES:
            for place, rows in _near(motion.position(f"{side}-hand"), other, partner).items():
                tracks[dancer][f"{TRACK}/{partner}/{place}/{side}"] = rows
    for (dancer, partner), depth in overlaps_in(cast).items():
        around = envelope(depth, cast[0].frame_time, APPROACH_S)
        tracks[dancer][f"{OVERLAP}/{partner}"] = around[:, None]
    return [replace(motion, tracks=own) for motion, own in zip(cast, tracks, strict=True)]


def overlaps_in(cast: Sequence[Motion]) -> dict[tuple[int, int], Array]:
    """Return how deep each two dancers are in each other, (frames,), where they ever are."""
    parts, pairs = [*map(parts_of, cast)], solid_pairs(capsules_of(cast[0].skeleton))
    depths = {
        (a, b): -gaps_between(parts[a], parts[b], pairs, 0.0).min(1)
        for a, b in combinations(range(len(cast)), 2)
    }
    return {dancers: depth for dancers, depth in depths.items() if depth.any()}


def overlap_before(cast: Sequence[Motion], dancer: int, partner: int) -> Array:
    """Return how deep two dancers were in each other before the edit, (frames,)."""
    return cast[dancer].tracks.get(f"{OVERLAP}/{partner}", np.zeros((len(cast[0]), 1)))[:, 0]


def _near(hand: Array, other: Motion, partner: int) -> dict[str, Array]:
    """Return the rows of a track for each place of a partner that a hand comes near."""
    places = places_on(other.skeleton, partner)
    ways = {name: hand - place.positions(other) for name, place in places.items()}
    weights = {
        name: ease((PARTED_M - length(way)) / (PARTED_M - MEETING_M))
        for name, way in ways.items()
        if name.endswith("-hand")
    }
    # A hand that holds a hand goes with that. Otherwise it goes with what is nearest.
    on_body = [name for name in ways if name not in weights]
    distances = np.stack([length(ways[name]) for name in on_body])
    resting = ease((LIFTED_M - distances.min(0)) / (LIFTED_M - RESTING_M))
    resting = resting * (1 - np.max([*weights.values()], 0))
    shares = ease(2 - distances / LIFTED_M) / (distances + NEAR_M) ** 4
    weights |= dict(zip(on_body, resting * shares / (shares.sum(0) + TINY), strict=True))
    undo = quat.yaw(-other.facing)
    return {
        name: weight[:, None] * np.insert(quat.rotate(undo, ways[name]), 0, 1, axis=1)
        for name, weight in weights.items()
        if weight.any()
    }


def is_relation(track: str) -> bool:
    return track.startswith(f"{TRACK}/")


def without_relation(motion: Motion) -> Motion:
    ours = (f"{TRACK}/", f"{OVERLAP}/")
    tracks = {name: rows for name, rows in motion.tracks.items() if not name.startswith(ours)}
    return replace(motion, tracks=tracks)


def with_places_mirrored(motion: Motion) -> Motion:
    """Turn a dancer's relation into that to mirrored partners. `mirror` swaps the own side."""
    tracks = {}
    for name, rows in motion.tracks.items():
        if is_relation(name):
            kind, partner, place, side = name.split("/")
            name, rows = f"{kind}/{partner}/{other_side(place)}/{side}", rows * [1, -1, 1, 1]
        tracks[name] = rows
    return replace(motion, tracks=tracks)


def with_partners_resized(motion: Motion, growths: Sequence[float]) -> Motion:
    """Fit a dancer's relation to partners whose size has changed by these factors.

    Larger hands that hold each other do so as closely as the smaller ones did.
    """
    tracks = dict(motion.tracks)
    for name in filter(is_relation, motion.tracks):
        _, partner, place, _ = name.split("/")
        growth = growths[int(partner)]
        weights, ways = np.split(tracks[name], [1], axis=1)
        holding = min(growth, 1) - growth if place.endswith("-hand") else 0
        tracks[name] = np.hstack([weights, ways * (growth + holding * weights)])
    return replace(motion, tracks=tracks)


def ties_of(cast: Sequence[Motion]) -> list[PointToPoint]:
    """Return what the relation in these dancers' tracks asks for, from a place to a hand each.

    As a hand leaves, what is asked for fades into where the hand is anyway.
    """
    ties = []
    for dancer, motion in enumerate(cast):
        for name in filter(is_relation, motion.tracks):
            _, number, part, side = name.split("/")
            partner, rows = cast[int(number)], motion.tracks[name]
            place = places_on(partner.skeleton, int(number))[part]
            hand = places_on(motion.skeleton, dancer)[f"{side}-hand"]
            now = hand.positions(motion) - place.positions(partner)
            weights, dt = rows[:, 0], motion.frame_time
            miss: Array = (
                quat.rotate(quat.yaw(partner.facing), rows[:, 1:]) - weights[:, None] * now
            )
            miss = _smoothed_miss(miss * (length(miss) > UNSEEN_M)[:, None], weights, dt)
            nearness = weights if part.endswith("-hand") else _resting(motion, side)
            offsets = now + miss * envelope(nearness, dt, APPROACH_S)[:, None]
            ties.append(PointToPoint(place, hand, offsets, envelope(weights, dt, APPROACH_S)))
    return ties


def _smoothed_miss(weighted: Array, weights: Array, frame_time: float) -> Array:
    """Return a miss (frames, 3) without its jitter, and carried on beyond the frames that count."""

    def spread(values: Array) -> Array:
        return blur(values, frame_time, JITTER_S) + 0.1 * blur(values, frame_time, APPROACH_S)

    return np.asarray(spread(weighted) / (spread(weights) + 1e-9)[:, None])


def _resting(motion: Motion, side: str) -> Array:
    """Return how much a hand rests on any partner's body, (frames,)."""
    weights = [
        rows[:, 0]
        for name, rows in motion.tracks.items()
        if is_relation(name) and name.endswith(side) and "-hand/" not in name
    ]
    return np.asarray(np.minimum(np.sum(weights, 0), 1))
