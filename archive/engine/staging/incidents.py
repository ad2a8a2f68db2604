"""Finds dancers who collide, who pass through a hold, or who stray off the stage."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.between import gaps_between, parts_of, solid_pairs
from archive.engine.kinematics.capsules import ball_depth, capsules_of
from archive.engine.kinematics.motion import Motion, Prop
from archive.engine.kinematics.prop_tracks import props_on_stage
from archive.engine.kinematics.signals import debounce, spans
from archive.engine.kinematics.skeleton import ARM, REQUIRED_ROLES, SIDES
from archive.engine.kinematics.vectors import FLAT, TINY, Array, Indices, Mask, dot, length, lerp
from archive.engine.physics.faults import PARTNER_M, Fault, faults_of_props
from archive.engine.physics.partners.cast import in_frames_of
from archive.engine.physics.props.touching import ON_FLOOR_M, above_floor
from archive.engine.staging.holds.links import TRACK

TICK_S = 0.05
WINGS_M = 0.4
BODIES_APART_M, JOINTS_APART_M = 0.45, 0.1
JOINED_BODIES_M, JOINED_JOINTS_M = 0.28, 0.06  # those who hold on to each other may touch
REACHING_S = 1.0  # before and after a hold, its dancers are as near as in it
THROUGH_M = 0.17  # from the middle of a body to joined arms that are in its way


class Incident(NamedTuple):
    dancers: tuple[int, ...]
    """One who is off the stage, two who collide, or one and the two whose hold they cross."""
    from_s: float
    to_s: float


class Held(NamedTuple):
    """Two dancers who hold on to each other for a time."""

    dancers: tuple[int, int]
    side: str
    """The arm of the first."""
    from_s: float
    to_s: float


class Partners(NamedTuple):
    """Two dancers who dance an ensemble together for a time, as closely as it has them."""

    dancers: tuple[int, int]
    from_s: float
    to_s: float


def incidents(
    motions: Sequence[Motion],
    width: float,
    depth: float,
    holds: Sequence[Held] = (),
    partners: Sequence[Partners] = (),
) -> list[Incident]:
    """In order of time. A dancer who has finished stays where they are."""
    times = np.arange(0, max(motion.duration for motion in motions) + TICK_S, TICK_S)

    def ticks(motion: Motion) -> Indices:
        return np.asarray(np.minimum((times / motion.frame_time).round(), len(motion) - 1), int)

    def joints(motion: Motion) -> Array:
        frames = ticks(motion)
        moving = {joint: rows[frames] for joint, rows in motion.translations.items()}
        at = motion.skeleton.pose(motion.rotations[frames], moving).positions
        return np.asarray(at[:, [motion.skeleton[role] for role in REQUIRED_ROLES]])

    def when(dancers: tuple[int, ...], mask: Mask) -> Iterator[Incident]:
        for span in spans(debounce(mask, round(0.5 / TICK_S), 0)):
            yield Incident(
                dancers, *(round(float(times[t]), 2) for t in (span.start, span.stop - 1))
            )

    bodies, found = [joints(motion) for motion in motions], list[Incident]()
    feet = [REQUIRED_ROLES.index(role) for role in ("left-foot", "right-foot")]
    for index, body in enumerate(bodies):
        beyond = np.abs(body[:, feet][..., ::2]) > [width / 2, depth / 2]
        off = np.asarray(beyond.any((1, 2)))
        # Who starts or ends in the wings, or goes right into them, makes an entrance or an exit.
        wings = (np.abs(body[:, 0, ::2]) > np.array([width, depth]) / 2 + WINGS_M).any(1)
        for span in spans(debounce(off, round(1 / TICK_S), 0)):
            crosses = span.start == 0 or span.stop == len(off) or wings[span].any()
            off[span] &= not crosses or span.stop - span.start == len(off)
        found += when((index,), off)
    joined = _joined(holds, times)
    holding = {i: _in_a_hold(motions[i])[ticks(motions[i])] for i in joined}
    for (i, a), (j, b) in combinations(enumerate(bodies), 2):
        apart = length((a[:, 0] - b[:, 0]) * FLAT)
        near = apart < 2.5
        is_joined = joined.get(i, {}).get(j, np.zeros(len(times), bool))
        touching = apart < np.where(is_joined, JOINED_BODIES_M, BODIES_APART_M)
        least = np.where(is_joined, JOINED_JOINTS_M, JOINTS_APART_M)[near, None, None]
        meeting = length(a[near, :, None] - b[near, None]) < least
        if i in joined and j in joined:
            in_line = _in_line(joined, i, j)[near, None, None]
            meeting &= ~(in_line & (holding[i][near, :, None] | holding[j][near, None]))
        touching[near] |= meeting.any((1, 2))
        for dancers, from_s, to_s in partners:
            if dancers == (i, j):
                during = (times > from_s - REACHING_S) & (times < to_s + REACHING_S)
                one, other = (parts_of(motions[n])[ticks(motions[n])[during]] for n in dancers)
                pairs = solid_pairs(capsules_of(motions[i].skeleton))
                touching[during] = gaps_between(one, other, pairs, 0.0).min(1) < -PARTNER_M
        found += when((i, j), touching)
    for (i, j), crossing in _crossings(holds, bodies, times).items():
        for passer in np.flatnonzero(crossing.any(1)).tolist():
            found += when((passer, i, j), crossing[passer])
    return sorted(found, key=lambda incident: incident.from_s)


def _joined(holds: Sequence[Held], times: Array) -> dict[int, dict[int, Mask]]:
    """Return, for each dancer in a hold, when they are joined to each other one."""
    joined: dict[int, dict[int, Mask]] = {}
    for (first, second), _, from_s, to_s in holds:
        during = (times > from_s - REACHING_S) & (times < to_s + REACHING_S)
        for own, other in ((first, second), (second, first)):
            known = joined.setdefault(own, {})
            known[other] = during | known.get(other, False)
    return joined


def _in_line(joined: dict[int, dict[int, Mask]], first: int, second: int) -> Mask:
    """Say when two hold each other, or the same dancer, round whom their arms may meet."""
    between = [when & joined[second].get(other, False) for other, when in joined[first].items()]
    return np.asarray(np.any(between, axis=0) | joined[first].get(second, False))


def _in_a_hold(motion: Motion) -> Mask:
    """Mark the joints of arms that hold, (frames, required roles)."""
    holding = np.zeros((len(motion), len(REQUIRED_ROLES)), bool)
    for side in SIDES:
        arm = [REQUIRED_ROLES.index(f"{side}-{part}") for part in ARM]
        holding[:, arm] = motion.tracks.get(TRACK.format(side=side), 0) > 0
    return holding


def _crossings(
    holds: Sequence[Held], bodies: Sequence[Array], times: Array
) -> dict[tuple[int, int], Mask]:
    """Return, for each joined pair, when each other dancer is between them, (dancers, ticks)."""
    places = np.array([body[:, 0] * FLAT for body in bodies]) if holds else np.zeros(0)
    crossings: dict[tuple[int, int], Mask] = {}
    for (first, second), side, from_s, to_s in holds:
        hand = bodies[first][:, REQUIRED_ROLES.index(f"{side}-hand")] * FLAT
        is_in_the_way = np.zeros(places.shape[:2], bool)
        for start, end in ((places[first], hand), (hand, places[second])):
            way = end - start
            along = np.clip(dot(places - start, way) / (dot(way, way) + TINY), 0, 1)
            is_in_the_way |= length(places - lerp(start, end, along)) < THROUGH_M
        is_in_the_way[[first, second]] = False
        pair = min(first, second), max(first, second)
        is_in_the_way &= (times > from_s) & (times < to_s)
        crossings[pair] = is_in_the_way | crossings.get(pair, False)
    return crossings


class PropIncident(NamedTuple):
    dancer: int
    prop: Prop
    fault: Fault
    frame_time: float
    is_trodden: bool
    """Whether the dancer steps into a prop that is on the floor."""


def prop_incidents(motions: Sequence[Motion]) -> list[PropIncident]:
    """List the faults of the props on a stage, as `check` finds them for each dancer."""
    if not any(motion.props for motion in motions):
        return []
    cast = [in_frames_of(max(motions, key=len), motion) for motion in motions]
    found = []
    for dancer, faults in enumerate(faults_of_props(cast, range(len(cast)))):
        for prop, fault in faults:
            is_trodden = fault.kind == "prop in the body" and _lies_in(cast, dancer, prop, fault)
            found.append(PropIncident(dancer, prop, fault, cast[0].frame_time, is_trodden))
    return found


def _lies_in(cast: Sequence[Motion], dancer: int, prop: Prop, fault: Fault) -> bool:
    """Tell whether the prop that is inside a dancer is on the floor as that begins."""
    frame, radius = fault.frames.start, prop.radius_m
    return any(
        ball_depth(cast[dancer], track.centres, radius)[frame] > 0
        and above_floor(cast, track.centres, radius)[frame] < ON_FLOOR_M
        for track in props_on_stage(cast)
        if track.prop == prop
    )
