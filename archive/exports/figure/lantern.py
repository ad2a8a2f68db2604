"""A lantern: an open sphere of hoops that pass over and under each other."""

from functools import lru_cache

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import FORWARD, UP, Array, unit
from archive.exports.figure.mesh import Mesh, between_rings, ellipsoid, joined, normals_of
from archive.exports.figure.palette import Material

GOLDEN = (1 + 5**0.5) / 2
STEPS = 40
WIDTH, THICKNESS, WEAVE = 0.06, 0.012, 0.016  # halves of each, as shares of the radius


def _hoop(axis: Array, start: Array, radius: Array, material: Material) -> Mesh:
    """Return a hoop about `axis` that begins at `start`, with a `radius` (steps,) that varies."""
    out = quat.rotate(quat.about(axis, np.arange(STEPS) * 2 * np.pi / STEPS), start)
    section = [(THICKNESS, 0), (0, -WIDTH), (-THICKNESS, 0), (0, WIDTH)]
    points = np.stack([out * (radius[:, None] + r) + axis * a for r, a in section], 1)
    rings = np.arange(4 * STEPS).reshape(STEPS, 4)
    triangles = between_rings(np.vstack([rings, rings[:1]]))
    vertices = points.reshape(-1, 3)
    normals = normals_of(vertices, triangles)
    return Mesh(vertices, normals, triangles, np.full(len(vertices), material))


@lru_cache(16)
def lantern_mesh(radius_m: float) -> Mesh:
    """Return the mesh of a woven lantern, centred on the origin.

    The weave looks alike from many sides, so a ribbon and a knot show how it is turned.
    """
    # Each of six hoops about an icosahedron's axes crosses the others at ten even steps.
    axes = unit(np.array([np.roll([0, s, GOLDEN], n) for n in range(3) for s in (1, -1)]))
    wave = WEAVE * np.cos(5 * np.arange(STEPS) * 2 * np.pi / STEPS)
    middle = 1 - 3 * THICKNESS - WEAVE
    parts = []
    for index, axis in enumerate(axes):
        other = axes[index - 1]
        start = unit(np.cross(axis, other * np.sign(axis @ other)))
        parts.append(_hoop(axis, start, middle + wave, Material.CANE))
    parts.append(_hoop(UP, FORWARD, np.full(STEPS, 1 - THICKNESS), Material.RIBBON))
    for place in (unit(np.cross(axes[0], axes[2])), FORWARD):
        turned = quat.to_matrix(quat.between(FORWARD, place)).T
        parts.append(
            ellipsoid(0.95 * place, turned * [[0.19], [0.19], [0.05]], Material.RIBBON, 12)
        )
    whole = joined(parts)
    return Mesh(whole.vertices * radius_m, whole.normals, whole.triangles, whole.materials)
