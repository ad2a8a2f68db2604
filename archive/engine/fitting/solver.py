"""Fits poses over windows of frames, by damped Gauss-Newton. A gap is a missing residual, which
smoothness bridges. The normal equations are banded, so the cost is linear in the take's length."""

from typing import NamedTuple

import numpy as np
import scipy

from archive.engine.fitting.body import Physique, Poses
from archive.engine.fitting.residuals import DOFS, Sightings, linearised, normal_equations, stepped
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import interpolate
from archive.engine.kinematics.vectors import Array

WINDOW, LOOK_AHEAD = 300, 40  # frames
COARSE_FPS = 20
DAMPING, PINNED = 0.3, 1e12
SETTLED = 2e-3  # radians or metres; the step below which 99% of a window's dofs must be


class Agility(NamedTuple):
    """The usual sizes of the motion's rates. Smaller ones smooth more. Metres or radians."""

    travel_speed: float = 5.0
    travel_acceleration: float = 40.0
    joint_speed: float = 15.0
    joint_acceleration: float = 200.0


def _smoothness(poses: Poses, frame_time: float, agility: Agility) -> tuple[Array, Array]:
    """Return the smoothness cost's Hessian, as diagonals (3, frames, dofs), and its gradient."""
    turns = quat.to_vector(quat.multiply(poses.turn[1:], quat.inverse(poses.turn[:-1])))
    path = np.hstack([poses.place, np.vstack([np.zeros(3), turns.cumsum(0)]), poses.angles])
    diagonals = np.zeros((3, *path.shape))
    gradient = np.zeros_like(path)
    for stencil, travel, joint in (
        ((-1, 1), agility.travel_speed, agility.joint_speed),
        ((1, -2, 1), agility.travel_acceleration, agility.joint_acceleration),
    ):
        order = len(stencil) - 1
        weights = (np.where(np.arange(DOFS) < 3, travel, joint) * frame_time**order) ** -2.0
        rates = np.diff(path, order, axis=0)
        for first, a in enumerate(stencil):
            gradient[first : first + len(rates)] += a * weights * rates
            for apart, b in enumerate(stencil[first:]):
                diagonals[apart, first : first + len(rates)] += a * b * weights
    return diagonals, gradient


def _step(hessian: Array, diagonals: Array, gradient: Array) -> Array:
    band = np.zeros((*gradient.shape, 2 * DOFS + 1))
    for column in range(DOFS):
        band[:, column, : DOFS - column] = hessian[:, column, column:]
    band[..., ::DOFS] += diagonals.transpose(1, 2, 0)
    lower = band.reshape(gradient.size, -1).T[: gradient.size]
    step = scipy.linalg.solveh_banded(
        lower, -gradient.ravel(), True, lower=True, check_finite=False
    )
    return np.asarray(step.reshape(gradient.shape))


def refined(
    body: Physique,
    poses: Poses,
    seen: Sightings,
    agility: Agility,
    rounds: int,
    leniency: float = 1.0,
    settled: float = SETTLED,
) -> Poses:
    """Improve the poses by some rounds of Gauss-Newton, window by window.

    `leniency` towards outliers starts as given, and falls to 1. With `settled` at zero, no window
    stops before its last round.
    """
    result = Poses(*map(np.array, poses))
    for start in range(0, len(poses.place), WINDOW):
        pinned = min(start, 2)  # the last window's end, so that the two join smoothly
        frames = slice(start - pinned, start + WINDOW + LOOK_AHEAD)
        own, sighted = result.cut(frames), seen.cut(frames)
        for done in range(rounds):
            lenient = max(1.0, leniency / 2**done)
            hessian, gradient = normal_equations(linearised(body, own, sighted, lenient), own)
            diagonals, roughness = _smoothness(own, seen.frame_time, agility)
            diagonals[0] += DAMPING
            diagonals[0, :pinned] = PINNED
            step = _step(hessian, diagonals, gradient + roughness)
            own = stepped(own, step)
            if lenient == 1 and np.percentile(np.abs(step), 99) < settled:
                break
        for whole, part in zip(result, own, strict=True):
            whole[frames] = part
    return result


def solved(
    body: Physique,
    start: Poses,
    seen: Sightings,
    agility: Agility,
    rounds: tuple[int, int] = (10, 3),
    settled: float = SETTLED,
) -> Poses:
    """Fit the poses from a rough start.

    `rounds` are the rounds on a few frames a second, and then those on all.
    """
    stride = max(1, round(1 / (COARSE_FPS * seen.frame_time)))
    some = slice(None, None, stride)
    coarse = refined(body, start.cut(some), seen.cut(some), agility, rounds[0], 8, settled)
    at = np.minimum(np.arange(len(seen.points)) / stride, len(coarse.place) - 1)
    coarse = coarse._replace(turn=quat.continuous(coarse.turn))
    place, turn, angles = (interpolate(array, at) for array in coarse)
    poses = Poses(place, turn / np.linalg.norm(turn, axis=1, keepdims=True), angles)
    return refined(body, poses, seen, agility, rounds[1], 2, settled)


def motion_of(body: Physique, poses: Poses, frame_time: float) -> Motion:
    return Motion(body.skeleton, frame_time, quat.continuous(poses.rotations), {0: poses.place})
