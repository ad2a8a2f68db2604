"""Who stands beside whom: pairs, halves, rings and chains. Places are (dancers, 2), as x and z."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist, pdist

from archive.engine.kinematics.vectors import Array
from archive.engine.staging.formations import bearing, turned

TIE_M = 0.02  # distances that differ by less are taken to be the same
RINGS_APART_M = 0.3  # the least gap in radius that tells two rings apart
ROUND = 0.6  # in a ring, nobody is nearer to the middle than this share of the farthest
SMALLEST_RING = 5  # four evenly round a point may as well be meant as a square


def _matched(costs: Array, most_alone: int) -> list[int]:
    """Return each one's match at the least total cost. The diagonal is the cost of having none."""
    count = len(costs)
    first, second = np.triu_indices(count)
    is_pair, choices = first != second, np.arange(len(first))
    rows, columns = np.append(first, second[is_pair]), np.append(choices, choices[is_pair])
    once_each = LinearConstraint(coo_array((np.ones(len(rows)), (rows, columns))), 1, 1)
    few_alone = LinearConstraint((~is_pair).astype(float), 0, most_alone)
    best = milp(
        costs[first, second],
        constraints=[once_each, few_alone],
        integrality=np.ones(len(first), int),
        bounds=Bounds(0, 1),
    )
    assert best.x is not None
    matches = list(range(count))
    for a, b in zip(first[best.x > 0.5], second[best.x > 0.5], strict=True):
        matches[a], matches[b] = int(b), int(a)
    return matches


def partners(places: Array) -> list[int]:
    """Return each dancer's partner, so that pairs stand closest. An odd one out is their own.

    Where two ways are as good, as in a ring, the first dancer goes with the second, and so on.
    """
    pair = np.arange(len(places)) // 2
    costs = cdist(places, places) + TIE_M * (pair[:, None] != pair)
    return _matched(costs, most_alone=len(places) % 2)


def counterparts(places: Array) -> list[int]:
    """Return who stands nearest to each dancer's mirror image, across the middle of them all."""
    about = places - places.mean(0)
    costs = cdist(about, about * [-1, 1], "sqeuclidean")
    return _matched(costs * (2 - np.eye(len(places))), most_alone=len(places))


def halves(places: Array) -> tuple[list[int], list[int]]:
    """Return those towards stage left, and those towards stage right.

    An odd one in the middle goes with the side that they stand nearer to.
    """
    x, z = places.round(2).T
    order, size = np.lexsort((-z, -x)).tolist(), len(places) // 2
    if len(places) % 2 and x[order[size]] > (x.min() + x.max()) / 2 + TIE_M:
        size += 1
    return sorted(order[:size]), sorted(order[size:])


def rings(offsets: Array) -> tuple[list[int], list[int]]:
    """Return the outer ring and the inner one, from each dancer's offset from their centre."""
    radii = np.hypot(*offsets.T).round(2)
    order = np.argsort(radii, kind="stable").tolist()
    gaps, size = np.diff(radii[order]), len(offsets) // 2
    if gaps.max(initial=0) > RINGS_APART_M:
        size = int(gaps.argmax()) + 1
    return sorted(order[size:]), sorted(order[:size])


def round_the_ring(places: Array, clockwise: bool = False) -> list[int]:
    """Return the dancers in order round their middle, from the one nearest to its front."""
    angles = bearing(places - places.mean(0)) * (-1 if clockwise else 1)
    first = np.lexsort((-angles, np.abs(angles).round(3)))[0]
    return [int(each) for each in np.argsort((angles - angles[first]) % (2 * np.pi))]


def is_ring(places: Array) -> bool:
    """Say whether they stand all round their middle, with no wide opening."""
    offsets = places - places.mean(0)
    radii, angles = np.hypot(*offsets.T), np.sort(bearing(offsets))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    is_closed = gaps.max() < 1.6 * gaps.mean()
    return bool(len(places) > 2 and radii.min() > ROUND * radii.max() and is_closed)


def chain_from(places: Array, first: int, towards: Array | None = None) -> list[int]:
    """Return the dancers from one to the nearest next. A tie goes to the one most `towards`."""
    order, left = [first], [each for each in range(len(places)) if each != first]
    heading = np.zeros(2) if towards is None else towards
    while left:
        steps = places[left] - places[order[-1]]
        lengths = np.hypot(*steps.T)
        ahead = np.where(lengths < lengths.min() + TIE_M, steps @ heading, -np.inf)
        heading = steps[ahead.argmax()]
        order.append(left.pop(int(ahead.argmax())))
    return order


def ends_of(places: Array) -> list[int]:
    """Return the two who stand farthest apart, as the ends of a line do."""
    apart = cdist(places, places).round(2)
    return [int(each) for each in np.unravel_index(apart.argmax(), apart.shape)]


def closed_up(places: Array, staying: list[int]) -> Array:
    """Return the places of those who stay. If all stood evenly in a ring, they do so again."""
    centre = places.mean(0)
    radii, angles = np.hypot(*(places - centre).T), np.sort(bearing(places - centre))
    is_even = np.ptp(np.diff(angles, append=angles[0] + 2 * np.pi)) * radii.mean() < TIE_M
    is_changed = 2 < len(staying) < len(places)
    if not (is_changed and len(places) >= SMALLEST_RING and is_even and np.ptp(radii) < TIE_M):
        return places[staying]
    offsets = places[staying] - centre
    ranks = np.argsort(np.argsort(bearing(offsets)))
    turns = ranks * 2 * np.pi / len(staying) - bearing(offsets)
    shared = np.angle(np.exp(1j * turns).sum())  # taken out, so that they move as little as can be
    return np.asarray(centre + turned(offsets, turns - shared))


def pushed_apart(places: Array, wanted: Array, limits: Array) -> Array:
    """Return the places, moved until each two are as far apart as `wanted` (dancers, dancers).

    `limits` (dancers, 2) are how far from the stage's centre lines each may be.
    """
    for _ in range(50 * len(places)):
        between = places[:, None] - places
        apart = np.maximum(np.linalg.norm(between, axis=-1), 1e-6)
        short = np.maximum(wanted - apart, 0)
        if short.max() < 1e-3:
            break
        push = (between * (short / apart)[..., None]).sum(1)
        places = np.clip(places + 0.4 * push, -limits, limits)
    return places


def closest(places: Array) -> float:
    """Return the distance between the two who stand closest."""
    return float(pdist(places).min(initial=np.inf))
