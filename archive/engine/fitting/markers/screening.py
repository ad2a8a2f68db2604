"""Measures the body, and judges each marker against a rough fit of it.

Every choice that hangs on a threshold is made here. They are stored, so that a replay makes none.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from archive.engine.fitting.body import BodySite, Physique, Poses
from archive.engine.fitting.markers.fit import AGILITY, REJECTED, relabelled, sightings
from archive.engine.fitting.markers.suspects import (
    median_seen,
    mislabelled,
    out_of_place,
    unswapped,
)
from archive.engine.fitting.measuring import measured
from archive.engine.fitting.solver import COARSE_FPS, refined
from archive.engine.fitting.start import first_poses, size_of
from archive.engine.kinematics.signals import debounce, interpolate
from archive.engine.kinematics.vectors import Array, Indices, length
from archive.errors import ArchiveError

STRAY_M = 0.08  # skin and a simple skeleton account for less than this, even in a breakdance
USUAL_ERRORS = 6  # a noisy take, or a loose marker, is allowed this many times its median error
AT_HOME = 0.6  # of that allowance: how near to another's site a marker must be to be given to it
BENEFIT = 2  # times that allowance: how far off a suspect may be, and still be measured
NO_BODY_M = 0.07  # the median error, where a noisy tracker's is 0.03
SHORTEST = 0.4  # of a bone's usual share of the body
FLICKER_S = 0.05  # a marker that seems right for less than this, between wrong spans, is not


def screened(
    sites: Sequence[BodySite], points: Array, frame_time: float
) -> tuple[Physique, Indices]:
    """Return the measured body, and the column (frames, sites) that each site takes.

    A site with no sound marker has REJECTED.
    """
    usual = Physique.usual(sites, size_of(sites, points))
    stride = max(1, round(1 / (COARSE_FPS * frame_time)))
    some = np.minimum(np.arange(0, len(points) + stride - 1, stride), len(points) - 1)
    source = unswapped(points)
    flicker = round(FLICKER_S / frame_time)
    source = source[:, mislabelled(usual, relabelled(points, source))]
    own = relabelled(points, source)[some]
    trusted = np.where(out_of_place(usual, own)[..., None], np.nan, own)
    seen = sightings(sites, trusted, stride * frame_time)
    poses = first_poses(usual, trusted)
    body = measured(usual, poses, seen)
    poses = refined(body, poses, seen, AGILITY, rounds=6, leniency=8)
    expected, allowed = _expected(body, poses, points, source, some)
    source = _given_back(points, source, expected, allowed, flicker)

    # The suspects now get their say, as some only sit in an unusual place.
    own = relabelled(points, source)[some]
    is_near = length(own - expected[some]) < BENEFIT * allowed[some]
    seen = sightings(sites, np.where(is_near[..., None], own, trusted), stride * frame_time)
    body = measured(usual, poses, seen)
    poses = refined(body, poses, seen._replace(points=own), AGILITY, rounds=3, leniency=2)
    expected, allowed = _expected(body, poses, points, source, some)
    source = _given_back(points, source, expected, allowed, flicker)
    errors = length(relabelled(points, source) - expected)
    typical = np.median(np.nan_to_num(errors, nan=np.inf)[np.isfinite(points[..., 0])])
    if typical > NO_BODY_M * usual.scales[0] or (body.scales < SHORTEST * usual.scales).any():
        raise ArchiveError(
            "markers-make-no-body",
            "The markers do not make a body. Check their labels, and correct them with "
            "`marker-map`.",
        )
    for site, stray in enumerate((errors > allowed).T):
        source[debounce(stray, flicker, 1) & np.isfinite(errors[:, site]), site] = REJECTED
    return body, source


def _expected(
    body: Physique, poses: Poses, points: Array, source: Indices, some: Indices
) -> tuple[Array, Array]:
    """Return where each site is in every frame, and how far off its marker may be.

    `poses` are those of the frames `some`.
    """
    at = body.site_positions(body.world(poses))
    frames = np.interp(np.arange(len(points)), some, np.arange(len(some)))
    errors = length(relabelled(points, source)[some] - at)
    least = max(STRAY_M, USUAL_ERRORS * float(median_seen(errors.ravel())))
    allowed = np.clip(USUAL_ERRORS * np.nan_to_num(median_seen(errors)), least, 1.5 * least)
    # Where a path bends sharply, the straight line between two poses cuts the corner.
    bend = np.zeros(at.shape[:2])
    bend[1:-1] = length(np.diff(at, 2, axis=0))
    bend = scipy.ndimage.maximum_filter1d(bend, 3, axis=0)
    return interpolate(at, frames), allowed + interpolate(bend, frames) / 4


def _given_back(
    points: Array, source: Indices, expected: Array, allowed: Array, flicker: int
) -> Indices:
    """Give each marker that is far from its own site to a vacant site that it is clearly at.

    For under `flicker` frames that may be chance, unless the two have changed places.
    """
    given, mutual = np.zeros((2, *source.shape), bool)
    own = relabelled(points, source)
    source = source.copy()
    errors = length(own - expected)
    vacant = ~(errors <= AT_HOME * allowed)
    for frame in np.flatnonzero((errors > allowed).any(1)):
        sites = np.flatnonzero(vacant[frame])
        apart = length(expected[frame, sites, None] - own[frame, sites])
        cost = np.fmin(apart / (AT_HOME * allowed[frame, sites, None]), 1)
        rows, columns = scipy.optimize.linear_sum_assignment(cost)
        clear = cost[rows, columns] < 1
        to, origin = sites[rows[clear]], sites[columns[clear]]
        taken = source[frame, origin]
        source[frame, origin] = REJECTED
        source[frame, to] = taken
        given[frame, to], mutual[frame, to] = to != origin, np.isin(to, origin)
    for site in np.flatnonzero(given.any(0)):
        brief = given[:, site] & ~debounce(given[:, site], 1, flicker)
        source[brief & ~mutual[:, site], site] = REJECTED
    return source
