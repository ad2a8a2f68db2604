"""Triangles with a material, and the simplest shapes made of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.vectors import Array, Indices, cross, unit


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array
    """(vertices, 3) in metres."""
    normals: Array
    triangles: Indices
    """(triangles, 3), anticlockwise from outside. A triangle's corners are of one material."""
    materials: Indices
    """(vertices,): places in a palette."""


def normals_of(vertices: Array, triangles: Indices) -> Array:
    a, b, c = vertices[triangles.T]
    total = np.zeros_like(vertices)
    np.add.at(total, triangles, cross(b - a, c - a)[:, None])
    return unit(total)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([m.triangles + start for m, start in zip(meshes, starts, strict=False)]),
        np.concatenate([mesh.materials for mesh in meshes]),
    )


def between_rings(rings: Indices) -> Indices:
    """Return the triangles that join each ring of vertices (rings, around) to the next."""
    a, b = rings, np.roll(rings, -1, 1)
    return np.stack([a[:-1], b[:-1], b[1:], a[:-1], b[1:], a[1:]], -1).reshape(-1, 3)


def ellipsoid(centre: Array, axes: Array, material: int, around: int = 8, rings: int = 3) -> Mesh:
    """Return the mesh of an ellipsoid whose half axes are the right-handed rows of `axes`.

    `axes` is (3, 3), and the poles are on its last row.
    """
    rise = np.linspace(-np.pi / 2, np.pi / 2, rings + 2)[1:-1, None]
    ring = np.cos(rise) * np.exp(2j * np.pi * np.arange(around) / around)
    ball = np.stack([ring.real, ring.imag, np.sin(rise).repeat(around, 1)], -1).reshape(-1, 3)
    ball = np.vstack([[0, 0, -1], ball, [0, 0, 1]])
    grid = np.arange(1 - around, len(ball) - 1 + around).clip(0, len(ball) - 1)
    triangles = between_rings(grid.reshape(-1, around))
    triangles = triangles[(triangles != np.roll(triangles, 1, 1)).all(1)]
    normals = unit(ball @ np.linalg.inv(axes).T)
    return Mesh(centre + ball @ axes, normals, triangles, np.full(len(ball), material))
