"""The pose of a rigid thing from the markers that are fixed to it."""

from typing import NamedTuple

import numpy as np

from archive.engine.fitting.start import rigid_fit
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import Array, Mask, length

FEWEST = 3
FLAT_SHARE = 0.1  # markers that spread less than this share in one direction lie in a plane
ROUND_SHARE = 0.1  # of its radius: markers that miss a sphere by more are on none


class Cluster(NamedTuple):
    centres: Array
    """(frames, 3), with NaN where too few markers are seen."""
    rotations: Array
    radius: float | None
    """That of the sphere on which the markers lie, if they show one."""
    residual: float
    """How far the markers are from a rigid body, as a root mean square."""


def is_enough(points: Array) -> Mask:
    """Say in which frames enough markers are seen to give a pose."""
    return np.asarray(np.isfinite(points[..., 0]).sum(1) >= FEWEST)


def fit_cluster(points: Array) -> Cluster:
    """Follow markers (frames, markers, 3) as one rigid body. Some frame must show enough.

    Its centre is that of the sphere through the markers, or else their middle.
    """
    is_seen = np.isfinite(points[..., 0])
    fullest = int(is_seen.sum(1).argmax())
    points = points[:, is_seen[fullest]]
    shape, known = points[fullest] - points[fullest].mean(0), is_enough(points)
    weights = np.isfinite(points[known, :, 0]) * 1.0
    for _ in range(2):  # the second round has the mean shape, and not one frame's noise
        turns, places = rigid_fit(shape, np.nan_to_num(points[known]), weights)
        own = quat.rotate(quat.inverse(turns)[:, None], points[known] - places[:, None])
        residual = float(np.sqrt(np.nanmean(length(own - shape) ** 2)))
        shape, fitted = np.nanmean(own, 0), shape
    middle, radius = _sphere(fitted)
    centres, rotations = np.full((len(points), 3), np.nan), quat.identity(len(points))
    centres[known], rotations[known] = places + quat.rotate(turns, middle), turns
    return Cluster(centres, rotations, radius, residual)


def _sphere(shape: Array) -> tuple[Array, float | None]:
    """Return the centre and the radius of the sphere on which markers lie, or their middle."""
    middle = shape.mean(0)
    spreads = np.linalg.svd(shape - middle, compute_uv=False)
    if len(shape) <= FEWEST or spreads[2] < FLAT_SHARE * spreads[0]:
        return middle, None
    centre = np.linalg.lstsq(np.insert(2 * shape, 3, 1, axis=1), length(shape) ** 2)[0][:3]
    radii = length(shape - centre)
    is_round = np.abs(radii - radii.mean()).max() < ROUND_SHARE * radii.mean()
    return (centre, float(radii.mean())) if is_round else (middle, None)
