"""The support polygon: the convex hull, seen from above, of what touches the floor."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import FLAT, TINY, Array, Mask, dot, least, length, unit

SOLE_RADIUS_M = 0.05  # joints are lines; a real sole reaches about this far around them


@dataclass(frozen=True)
class Gap:
    """The way from the hull of the contact points to a point outside it, frame by frame."""

    distance: Array
    """(frames,). Zero inside the hull, and where nothing bears weight."""
    direction: Array
    """(frames, 3), level and outwards."""
    nearest: Array
    """(frames, points): the hull's nearest point, as weights on the contact points."""


def gap_to_support(point: Array, points: Array, in_contact: Mask) -> Gap:
    """Measure how far a point (frames, 3) is outside the hull of the contact points.

    `points` is (frames, points, 3), and `in_contact` is (frames, points).
    """
    frames = np.arange(len(point))
    nearest = np.zeros(in_contact.shape)
    # Contact points first, so that the pairs below are few.
    order = np.argsort(~in_contact, axis=1, kind="stable")[:, : max(1, in_contact.sum(1).max())]
    around = (points[frames[:, None], order] - point[:, None]) * FLAT
    bears = in_contact[frames[:, None], order]
    a, b = np.triu_indices(order.shape[1])
    edges = around[:, b] - around[:, a]
    along = np.clip(-dot(around[:, a], edges) / (dot(edges, edges) + TINY), 0, 1)
    closest = around[:, a] + along[..., None] * edges
    best = least(np.where(bears[:, a] & bears[:, b], length(closest), np.inf))
    direction = unit(-closest[frames, best])
    # Outside, every contact point lies behind the nearest one. Inside, some lie beyond the point.
    reach = np.where(bears, dot(around, direction[:, None]), -np.inf).max(1)
    distance = np.where(bears.any(1), np.maximum(-reach, 0), 0)
    nearest[frames, order[frames, a[best]]] += 1 - along[frames, best]
    nearest[frames, order[frames, b[best]]] += along[frames, best]
    return Gap(distance, direction, nearest)
