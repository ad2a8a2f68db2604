"""How far each link lets its two dancers part, and the least moves that keep them within that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.signals import blur, interpolate
from archive.engine.kinematics.vectors import FLAT, Array, length, unit
from archive.engine.staging.holds import elbows, hands, on_body
from archive.engine.staging.holds.body import Body
from archive.engine.staging.holds.links import Link
from archive.engine.staging.holds.spacing import Stance

TICK_S = 0.05
ROUNDS = 40


class Tether(NamedTuple):
    """A point of one dancer and a point of another, which must keep their distance."""

    dancers: tuple[int, int]
    frames: slice
    grip: Array
    """(frames,): how much it counts."""
    gap: Array
    """(frames, 3): from the first point to the second, along the floor."""
    least: float
    most: Array | float


def tethers_of(link: Link, stance: Stance, bodies: Sequence[Body], spare_m: float) -> list[Tether]:
    """Return what the arms of a link can span, with so much to spare."""
    motion = bodies[link.arms[0].dancer].motion
    frames = link.frames(motion)
    times = motion.times[frames]
    own = {arm: Body(bodies[arm.dancer].motion[frames]) for arm in link.arms}
    first, second = link.arms
    spans = []
    if link.by in ("hands", "elbows"):
        reach_m = hands.hands_reach_m if link.by == "hands" else elbows.elbows_reach_m
        gap = own[second].shoulder(second) - own[first].shoulder(first)
        spans.append((first, gap, reach_m((own[first], own[second]), link.arms)))
    else:
        for arm in link.holding:
            places, _ = on_body.places_for(
                link, arm, own[link.other(arm)], stance, link.raised(times)
            )
            spans.append(
                (arm, places[0] - own[arm].shoulder(arm), hands.LONGEST * own[arm].reach_m(arm))
            )
    return [
        Tether(
            (arm.dancer, link.other(arm).dancer),
            frames,
            link.grip(times),
            gap * FLAT,
            least=0,
            most=np.sqrt(np.maximum(reach**2 - gap[:, 1] ** 2, (reach / 3) ** 2)) - spare_m,
        )
        for arm, gap, reach in spans
    ]


def least_moves(
    tethers: Sequence[Tether], bodies: Sequence[Body], smooth_s: tuple[float, ...]
) -> Array:
    """Return smooth moves along the floor (dancers, frames, 3) that satisfy the tethers.

    Each round takes half of what still lacks from either dancer, and spreads it over these times.
    """
    count, dt = len(bodies[0].motion), bodies[0].motion.frame_time
    stride = max(round(TICK_S / dt), 1)
    ticks = np.arange(0, count + stride - 1, stride)
    sampled = []
    for tether in tethers:
        rows = ticks - tether.frames.start
        inside = np.flatnonzero((rows >= 0) & (rows < len(tether.grip)))
        most = np.broadcast_to(tether.most, tether.grip.shape)
        rows = rows[inside]
        sampled.append(
            (
                *tether.dancers,
                inside,
                tether.grip[rows] ** 4,
                tether.gap[rows],
                tether.least,
                most[rows],
            )
        )
    moves = np.zeros((len(ticks), len(bodies), 3))
    for _ in range(ROUNDS):
        pulls = np.zeros_like(moves)
        for first, second, inside, grip, gap, least, most in sampled:
            now = gap + moves[inside, second] - moves[inside, first]
            excess = length(now) - np.clip(length(now), least, most)
            pull = unit(now) * (grip * excess / 2)[:, None]
            pulls[inside, first] += pull
            pulls[inside, second] -= pull
        if not pulls.any():
            break
        moves += np.mean([blur(pulls, stride * dt, each) for each in smooth_s], axis=0) * 0.7
    if not moves.any():
        return np.zeros((len(bodies), count, 3))
    fine = interpolate(moves, np.arange(count) / stride)
    return blur(fine, dt, TICK_S).swapaxes(0, 1)
