"""How far each link lets its two dancers part, and the least moves that keep them within that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.signals import blur, interpolate
from archive.engine.kinematics.vectors import Array, Indices
from archive.engine.staging.holds import elbows, hands, on_body
from archive.engine.staging.holds.body import Body
from archive.engine.staging.holds.links import Link
from archive.engine.staging.holds.spacing import Stance

TICK_S = 0.05
ROUNDS, STEP, MOMENTUM = 40, 0.5, 0.5


class Tether(NamedTuple):
    """A point of one dancer and a point of another, which must keep their places to each other."""

    dancers: tuple[int, int]
    frames: slice
    grip: Array
    """(frames,): how far the hold is taken."""
    gap: Array
    """(frames, 3): from the first point to the second. Only its way along the floor counts."""
    least: Array | float = 0.0
    most: Array | float = np.inf
    heading: Array | float = 0.0
    leeway: Array | float = np.pi
    """How far the gap may point from that heading."""


def tethers_of(link: Link, stance: Stance, bodies: Sequence[Body], spare_m: float) -> list[Tether]:
    """Return what the arms of a link can span, with so much to spare."""
    frames = link.frames(bodies[0].motion)
    times = bodies[0].motion.times[frames]
    own = {arm: Body(bodies[arm.dancer].motion[frames]) for arm in link.arms}
    first, second = link.arms
    spans = []
    if link.is_on_body:
        for arm in link.holding:
            other = own[link.other(arm)]
            nearest = on_body.places_for(link, arm, other, stance, link.raised(times))[0][0]
            reach = on_body.LONGEST * own[arm].reach_m(arm)
            spans.append((arm, nearest - own[arm].shoulder(arm), reach))
    else:
        reach_m = hands.hands_reach_m if link.by == "hands" else elbows.elbows_reach_m
        gap = own[second].shoulder(second) - own[first].shoulder(first)
        spans.append((first, gap, reach_m((own[first], own[second]), link.arms)))
    tethers = []
    for arm, gap, reach in spans:
        most = np.sqrt(np.maximum(reach**2 - gap[:, 1] ** 2, 0)) - spare_m
        dancers = arm.dancer, link.other(arm).dancer
        tethers.append(Tether(dancers, frames, link.grip(times), gap, most=most))
    return tethers


def least_moves(
    tethers: Sequence[Tether], bodies: Sequence[Body], smooth_s: tuple[float, ...]
) -> Array:
    """Return smooth moves along the floor (dancers, frames, 3) that satisfy the tethers.

    Each round shares what still lacks between the two dancers, and spreads it over these times.
    """
    count, dt = len(bodies[0].motion), bodies[0].motion.frame_time
    stride = max(round(TICK_S / dt), 1)
    ticks = np.arange(0, count + stride - 1, stride)
    table = np.concatenate([_at_ticks(tether, ticks) for tether in tethers], 1)
    tick, first, second = table[:3].astype(int)
    weight, x, z, least, most, heading, leeway = table[3:]
    moves, step = np.zeros((2, len(ticks), len(bodies), 2))
    for _ in range(ROUNDS):
        gap = np.column_stack([x, z]) + moves[tick, second] - moves[tick, first]
        apart, way = np.hypot(*gap.T), np.arctan2(*gap.T)
        aside = (way - heading + np.pi) % (2 * np.pi) - np.pi
        too_wide = aside - np.clip(aside, -leeway, leeway)
        wanted = np.clip(apart * np.cos(too_wide), least, most)
        if not (too_wide.any() or (wanted != apart).any() or step.any()):
            break
        nearest = (
            np.column_stack([np.sin(way - too_wide), np.cos(way - too_wide)]) * wanted[:, None]
        )
        pull = (gap - nearest) * weight[:, None] / 2
        pulls = np.zeros_like(moves)
        np.add.at(pulls, (tick, first), pull)
        np.add.at(pulls, (tick, second), -pull)
        spread = np.mean([blur(pulls, stride * dt, each) for each in smooth_s], axis=0)
        step = MOMENTUM * step + STEP * spread
        moves = moves + step
    fine = blur(interpolate(moves, np.arange(count) / stride), dt, TICK_S)
    return np.insert(fine, 1, 0, axis=2).swapaxes(0, 1)


def _at_ticks(tether: Tether, ticks: Indices) -> Array:
    """Return a column for each tick: the tick, the dancers, its weight, the gap and the limits."""
    rows = ticks - tether.frames.start
    inside = np.flatnonzero((rows >= 0) & (rows < len(tether.grip)))
    limits = tether.least, tether.most, tether.heading, tether.leeway
    values = np.broadcast_arrays(*tether.dancers, tether.grip**4, *tether.gap[:, ::2].T, *limits)
    return np.vstack([inside, np.array(values)[:, rows[inside]]])
