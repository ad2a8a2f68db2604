"""How far a body's sites are from where they were seen, and how that changes with its pose."""

from typing import NamedTuple

import numpy as np

from archive.engine.fitting.body import (
    DOF_AXIS,
    DOF_JOINT,
    HIGH,
    LOW,
    TEMPLATE,
    USUAL,
    Physique,
    Poses,
)
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.skeleton import Pose
from archive.engine.kinematics.vectors import Array, Indices, cross, dot, length, skew

ROOT_DOFS = 6  # the pelvis's shift, and then its turn about the world's axes
DOFS = ROOT_DOFS + len(DOF_JOINT)
RANGE_GIVE = np.radians(3)
OUTLIER_SIGMAS = 3.0  # a point this far off has half its weight
LARGEST_STEP = 0.6  # radians; beyond this the linear model of a joint misleads


class Sightings(NamedTuple):
    points: Array
    """(frames, sites, 3), with NaN in a gap."""
    precision: Array
    """(frames, sites, 3, 3): takes an error to standard deviations. It need not be the same in
    every direction: a camera knows little along its rays."""
    frame_time: float

    @classmethod
    def within(cls, points: Array, sigma_m: Array | float, frame_time: float) -> "Sightings":
        """Make sightings that are equally sure in every direction.

        `sigma_m` may be given by site, or by frame and site.
        """
        precision = np.eye(3) / np.asarray(sigma_m)[..., None, None]
        return cls(points, np.broadcast_to(precision, (*points.shape, 3)), frame_time)

    def cut(self, frames: slice | Indices) -> "Sightings":
        step = frames.step or 1 if isinstance(frames, slice) else 1
        return Sightings(self.points[frames], self.precision[frames], self.frame_time * step)


class Linearised(NamedTuple):
    world: Pose
    precision: Array
    """(frames, sites, 3, 3), with outliers weighed down and gaps at zero."""
    residuals: Array
    """(frames, 3 sites)"""
    jacobian: Array
    """(frames, 3 sites, dofs)"""


def _axes(poses: Poses, world: Pose) -> Array:
    """Return each angle's world axis (frames, dofs, 3), by the left Jacobian of its rotation."""
    vectors, own = poses.vectors[:, DOF_JOINT], np.eye(3)[DOF_AXIS]
    angle = np.maximum(length(vectors), 1e-4)[..., None]
    once = cross(vectors, own)
    local = own + (1 - np.cos(angle)) / angle**2 * once
    local += (angle - np.sin(angle)) / angle**3 * cross(vectors, once)
    return quat.rotate(world.rotations[:, np.take(TEMPLATE.parents, DOF_JOINT)], local)


def linearised(body: Physique, poses: Poses, seen: Sightings, leniency: float = 1.0) -> Linearised:
    """Return the residuals and their Jacobian at these poses.

    With more `leniency`, a point must be farther off to count as an outlier.
    """
    world = body.world(poses)
    frames = len(poses.place)
    at = body.site_positions(world)
    errors = np.einsum("fsab,fsb->fsa", seen.precision, at - seen.points)
    weights = np.nan_to_num((1 + dot(errors, errors) / (leniency * OUTLIER_SIGMAS) ** 2) ** -0.5)
    precision = seen.precision * weights[..., None, None]

    # Each dof moves a point p that it carries by v + ω × p.
    twists = np.zeros((frames, DOFS, 6))
    axes = _axes(poses, world)
    twists[:, :ROOT_DOFS] = np.eye(6)
    twists[:, ROOT_DOFS:, :3] = cross(world.positions[:, DOF_JOINT] - poses.place[:, None], axes)
    twists[:, ROOT_DOFS:, 3:] = axes
    levers = np.concatenate([precision, -precision @ skew(at - poses.place[:, None])], -1)
    jacobian = levers.reshape(frames, -1, 6) @ twists.transpose(0, 2, 1)
    jacobian *= TEMPLATE.carries[np.r_[[0] * ROOT_DOFS, DOF_JOINT]][:, body.carriers].T.repeat(3, 0)
    residuals = np.nan_to_num(errors) * weights[..., None]
    return Linearised(world, precision, residuals.reshape(frames, -1), jacobian)


def normal_equations(linear: Linearised, poses: Poses) -> tuple[Array, Array]:
    """Return each frame's Hessian and gradient, with the joints' usual angles and their ranges."""
    transposed = linear.jacobian.transpose(0, 2, 1)
    hessian = transposed @ linear.jacobian
    gradient = (transposed @ linear.residuals[..., None])[..., 0]
    beyond = poses.angles - np.clip(poses.angles, LOW, HIGH)
    own = np.arange(ROOT_DOFS, DOFS)
    hessian[:, own, own] += USUAL**-2 + (beyond != 0) / RANGE_GIVE**2
    gradient[:, own] += poses.angles / USUAL**2 + beyond / RANGE_GIVE**2
    return hessian, gradient


def stepped(poses: Poses, step: Array) -> Poses:
    largest = np.abs(step[:, 3:]).max(1, keepdims=True)
    step = step * LARGEST_STEP / np.maximum(largest, LARGEST_STEP)
    turn = quat.multiply(quat.from_vector(step[:, 3:ROOT_DOFS]), poses.turn)
    return Poses(poses.place + step[:, :3], turn, poses.angles + step[:, ROOT_DOFS:])
