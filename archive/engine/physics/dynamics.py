"""The force and moment that the floor must supply for a motion. All per kilogram of dancer."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.pushes import pushes_on
from archive.engine.kinematics.signals import lowpass, rate
from archive.engine.kinematics.vectors import FLAT, UP, Array, Indices, cross, length, summed_cross
from archive.engine.physics.mass import Links

CUTOFF_HZ = 5.0  # above this, captured accelerations are mostly marker noise
FRICTION = 0.8  # a shoe on a dry stage, generously
LEAST_LOAD = 0.5  # m/s²; keeps the zero moment point finite as the load vanishes


@dataclass(frozen=True)
class Wrench:
    """A force (frames, 3), and its moment (frames, 3) about the points `origin` (frames, 3)."""

    origin: Array
    force: Array
    moment: Array

    def zero_moment_point(self, floor_height: Array) -> Array:
        """Return where on the floor the force must act, (frames, 3)."""
        above = self.origin[:, 1] - floor_height
        lever = above[:, None] * self.force - cross(UP, self.moment)
        point = self.origin - lever / np.maximum(self.force[:, 1:2], LEAST_LOAD)
        point[:, 1] = floor_height
        return point


@dataclass(frozen=True)
class OuterForces:
    """What acts on a body besides gravity and the floor, per kilogram of dancer."""

    joints: Indices
    forces: Array
    """(frames, joints, 3)."""
    moments: Array
    """(frames, joints, 3), about the centre of mass."""


def recorded_pushes(motion: Motion, centre: Array) -> OuterForces | None:
    """Return the pushes that a motion has on record, filtered as the floor's force is."""
    if not (pushes := pushes_on(motion)):
        return None
    joints = np.array([motion.skeleton[role] for role in pushes])
    forces = np.stack([*pushes.values()], 1)
    moments = cross(motion.world.positions[:, joints] - centre[:, None], forces)
    return OuterForces(
        joints, *(lowpass(x, motion.frame_time, CUTOFF_HZ) for x in (forces, moments))
    )


def wrench(
    links: Links, accelerations: Array, turning: Array, origin: Array, gravity: float
) -> Wrench:
    """Sum Newton's and Euler's laws over the links, given how centres and spokes accelerate."""
    shares = links.shares[..., None]
    flat = (len(origin), -1, 3)
    forces = shares * (accelerations + gravity * UP)
    spin = summed_cross((shares[..., None] * links.spokes).reshape(flat), turning.reshape(flat))
    return Wrench(
        origin, forces.sum(1), summed_cross(links.centres - origin[:, None], forces) + spin
    )


def smoothed(links: Links, frame_time: float) -> tuple[Links, Array, Array]:
    """Return the filtered links, with the accelerations of their centres and of their spokes."""
    centres, spokes = (lowpass(x, frame_time, CUTOFF_HZ) for x in (links.centres, links.spokes))
    accelerations, turning = (rate(rate(x, frame_time), frame_time) for x in (centres, spokes))
    return Links(links.shares, centres, spokes), accelerations, turning


def ground_reaction(links: Links, frame_time: float, gravity: float) -> Wrench:
    """Return the filtered force from the floor, with its moment about the centre of mass.

    Links whose mass never changes are summed before the filter, which is several times quicker.
    """
    steady = (links.shares == links.shares[0]).all(0)
    groups = (
        [links] if steady.all() else [links[steady], *(links[[k]] for k in np.flatnonzero(~steady))]
    )
    shares, centres, torques = [], [], []
    for group in (group for group in groups if group.shares.size):
        mass = group.shares.sum(1)
        if np.ptp(mass):  # a prop that is handed over
            group = Links(np.ones_like(group.shares), group.centres, group.spokes)
        spin = lowpass(angular_momentum(group, frame_time), frame_time, CUTOFF_HZ)
        shares.append(mass)
        centres.append(lowpass(group.centre, frame_time, CUTOFF_HZ))
        torques.append(rate(spin, frame_time) * (mass / group.shares.sum(1))[:, None])
    masses = np.stack(shares, 1)[..., None]
    places = np.stack(centres, 1)
    origin = (masses * places).sum(1) / masses.sum(1)
    forces = masses * (rate(rate(places, frame_time), frame_time) + gravity * UP)
    return Wrench(
        origin, forces.sum(1), summed_cross(places - origin[:, None], forces) + sum(torques)
    )


def slip(force: Array) -> Array:
    """Return how far each force (frames, 3) is outside the cone that friction allows."""
    return length(force * FLAT) - FRICTION * force[:, 1]


def angular_momentum(links: Links, frame_time: float) -> Array:
    """Return the angular momentum (frames, 3) about the centre of mass, in m²/s.

    It is that of the links' travel plus that of their own turning.
    """
    if len(links.shares) < 2:
        return np.zeros((1, 3))
    between = np.pad(links.swept, [(1, 1), (0, 0)], "edge")
    return (between[1:] + between[:-1]) / (2 * frame_time)
