"""Arrays of 3-vectors, shaped (..., 3). A body in its T-pose faces +Z with its left at +X."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]

TINY = 1e-12
UNDECIDED = 1e-9  # a margin for comparisons, so that rounding cannot change their outcome


def frozen(values: ArrayLike) -> Array:
    """Return a read-only float64 view of the values."""
    view = np.asarray(values, np.float64).view()
    view.flags.writeable = False
    return view


LEFT, UP, FORWARD = frozen([1, 0, 0]), frozen([0, 1, 0]), frozen([0, 0, 1])
FLAT = frozen([1, 0, 1])
"""Multiply by this to drop a vector onto the floor."""


def dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def length(v: Array) -> Array:
    return np.sqrt(dot(v, v))


def unit(v: Array) -> Array:
    """Return the direction of each vector. A zero vector stays zero."""
    return v / np.maximum(length(v), TINY)[..., None]


def cross(a: Array, b: Array) -> Array:
    ax, ay, az = a[..., 0], a[..., 1], a[..., 2]
    bx, by, bz = b[..., 0], b[..., 1], b[..., 2]
    first = ay * bz
    product = np.empty((*first.shape, 3))
    np.subtract(first, az * by, product[..., 0])
    np.subtract(az * bx, ax * bz, product[..., 1])
    np.subtract(ax * by, ay * bx, product[..., 2])
    return product


def summed_cross(a: Array, b: Array) -> Array:
    """Sum a × b over the last axis but one. One matrix product does it, which is much quicker."""
    m = a.swapaxes(-1, -2) @ b
    return m[..., [1, 2, 0], [2, 0, 1]] - m[..., [2, 0, 1], [1, 2, 0]]


def rejection(v: Array, axis: Array) -> Array:
    """Return the part of each vector at right angles to a unit axis."""
    return v - dot(v, axis)[..., None] * axis


def skew(v: Array) -> Array:
    """Return the matrices (..., 3, 3) for which `skew(a) @ b` is `a × b`."""
    return cross(np.eye(3), v[..., None, :])


def heading(v: Array) -> Array:
    """Return the turn about the vertical that takes +Z to each vector. Left is positive."""
    return np.asarray(np.arctan2(v[..., 0], v[..., 2]))


def lerp(a: Array, b: Array, share: Array | float) -> Array:
    """Interpolate from `a` at share 0 to `b` at share 1. `share` lacks the last axis."""
    return np.asarray(a + (b - a) * np.asarray(share)[..., None])


def wrapped(angle: Array | float) -> float:
    """Return the same turn the short way round, from -π to π."""
    return float((angle + np.pi) % (2 * np.pi) - np.pi)


def least(values: Array) -> Indices:
    """Return the index of the least value along the last axis.

    Of values that tie but for rounding, the first is taken.
    """
    return np.asarray((values <= values.min(-1, keepdims=True) + UNDECIDED).argmax(-1))
