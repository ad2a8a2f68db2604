"""Unit quaternions in xyzw order, shaped (..., 4). Every function broadcasts."""

from typing import Any

import numpy as np
import scipy  # which loads its parts on first use, so the terminal UI opens sooner

from archive.engine.kinematics.vectors import TINY, UP, Array, cross, dot, frozen, length, unit

IDENTITY = frozen([0, 0, 0, 1])


def identity(*shape: int) -> Array:
    return np.tile(IDENTITY, (*shape, 1))


def multiply(a: Array, b: Array, *more: Array) -> Array:
    """Return the rotation `b` followed by `a`."""
    ax, ay, az, aw = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bx, by, bz, bw = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    product = np.stack(
        [
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
            aw * bw - ax * bx - ay * by - az * bz,
        ],
        -1,
    )
    return multiply(product, *more) if more else product


def inverse(q: Array) -> Array:
    return np.asarray(q * [-1.0, -1.0, -1.0, 1.0])


def rotate(q: Array, v: Array) -> Array:
    twice = 2 * cross(q[..., :3], v)
    return v + q[..., 3:] * twice + cross(q[..., :3], twice)


def from_vector(v: Array) -> Array:
    """Return the turn about each vector by its length."""
    half = length(v)[..., None] / 2
    return np.concatenate([v * np.sinc(half / np.pi) / 2, np.cos(half)], -1)


def to_vector(q: Array) -> Array:
    """Return each rotation's axis times its angle, the short way round."""
    sign = np.where(q[..., 3:] < 0, -1.0, 1.0)
    return unit(q[..., :3]) * sign * angle(q)[..., None]


def angle(q: Array) -> Array:
    return 2 * np.arctan2(length(q[..., :3]), np.abs(q[..., 3]))


def about(axis: Array, turn: Array | float) -> Array:
    half = np.asarray(turn)[..., None] / 2
    vector = axis * np.sin(half)
    return np.concatenate([vector, np.broadcast_to(np.cos(half), vector[..., :1].shape)], -1)


def yaw(turn: Array | float) -> Array:
    """Return a turn about the vertical. Left is positive."""
    return about(UP, turn)


def yaw_of(q: Array) -> Array:
    """Return the angle by which each rotation turns about the vertical, from -π to π."""
    return np.arctan2(2 * q[..., 1] * q[..., 3], q[..., 3] ** 2 - q[..., 1] ** 2)


def between(a: Array, b: Array) -> Array:
    """Return the smallest rotation from direction `a` to `b`, or no turn if either is zero."""
    a, b = np.broadcast_arrays(unit(a), unit(b))
    scalar = 1 + dot(a, b)[..., None]
    # Opposite directions leave the axis open: take any at right angles.
    spare = cross(a, np.eye(3)[np.abs(a).argmin(-1)])
    return unit(np.concatenate([np.where(scalar < TINY, spare, cross(a, b)), scalar], -1))


def scaled(q: Array, share: Array | float) -> Array:
    """Return the rotation about the same axis by a share of the angle."""
    return from_vector(to_vector(q) * np.asarray(share)[..., None])


def slerp(a: Array, b: Array, share: Array | float) -> Array:
    return multiply(a, scaled(multiply(inverse(a), b), share))


def continuous(q: Array) -> Array:
    """Choose the quaternions' signs so that they do not jump along the first axis."""
    flips = np.cumprod(np.where(dot(q[1:], q[:-1]) < 0, -1.0, 1.0), axis=0)
    return np.concatenate([q[:1], q[1:] * flips[..., None]])


def mean(q: Array) -> Array:
    """Return the average along the first axis, whatever the signs (Markley's eigenvector)."""
    return np.asarray(np.linalg.eigh(np.einsum("f...a,f...b->...ab", q, q))[1][..., -1])


def accumulated(steps: Array) -> Array:
    """Return the running product of world rotations (frames, 4), each after those before it."""
    total = np.array(steps)
    reach = 1
    while reach < len(total):
        total[reach:] = multiply(total[reach:], total[:-reach])
        reach *= 2
    return unit(total)


def from_euler(order: str, angles: Array) -> Array:
    """Compose turns about the moving axes in `order`, such as "ZXY".

    `angles` is (..., len(order)).
    """
    # Each turn is (tan(angle / 2) · axis, 1) but for its length, which is put right at the end.
    tangents = np.tan(np.moveaxis(angles, -1, 0) / 2)
    q: list[Any] = [0.0, 0.0, 0.0, 1.0]
    squared: Any = 1.0
    for axis, t in zip(order, tangents, strict=True):
        i, j, k = (("XYZ".index(axis) + n) % 3 for n in range(3))
        q[i], q[j], q[k], q[3] = q[i] + q[3] * t, q[j] + q[k] * t, q[k] - q[j] * t, q[3] - q[i] * t
        squared = squared * (1 + t * t)
    return np.asarray(np.moveaxis(np.array(q) / np.sqrt(squared), 0, -1))


def to_matrix(q: Array) -> Array:
    x, y, z, w = np.moveaxis(q, -1, 0) * np.sqrt(2)
    xx, yy, zz = x * x, y * y, z * z
    xy, xz, yz = x * y, x * z, y * z
    wx, wy, wz = w * x, w * y, w * z
    rows = [
        1 - yy - zz,
        xy - wz,
        xz + wy,
        xy + wz,
        1 - xx - zz,
        yz - wx,
        xz - wy,
        yz + wx,
        1 - xx - yy,
    ]
    return np.stack(rows, -1).reshape(*q.shape[:-1], 3, 3)


def from_axes(left: Array, up: Array) -> Array:
    """Return the rotation that takes +Y to `up` exactly, and +X as near to `left` as it can."""
    forward = unit(cross(left, up))
    matrix = np.stack([cross(unit(up), forward), unit(up), forward], -1)
    turns = scipy.spatial.transform.Rotation.from_matrix(matrix.reshape(-1, 3, 3))
    return turns.as_quat().reshape(*up.shape[:-1], 4)
