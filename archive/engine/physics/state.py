"""A displaced body at the solver's samples, with the derivatives that terms are built from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.surface import Surface
from archive.engine.kinematics.vectors import UP, Array, Indices, cross
from archive.engine.physics.dynamics import Wrench, wrench
from archive.engine.physics.mass import Body, Cloud
from archive.engine.physics.rig import Rig

BEFORE, NOW, AFTER = slice(None, -2), slice(1, -1), slice(2, None)


def second_difference(values: Array, step: float) -> Array:
    """(samples - 2, ...): the acceleration at every sample but the first and the last."""
    return (values[BEFORE] - 2 * values[NOW] + values[AFTER]) / step**2


@dataclass(frozen=True)
class Stage:
    """What stays the same while the solver works on one span."""

    motion: Motion
    """The undisplaced motion, one frame a sample."""
    rig: Rig
    body: Body
    surface: Surface
    gravity: float

    @cached_property
    def at_rest(self) -> "State":
        return State(self, np.zeros((len(self.motion), len(self.rig))))


@dataclass(frozen=True)
class State:
    """A name that starts with `d_` is a derivative. Its last axis runs over the freedoms."""

    stage: Stage
    change: Array
    """(samples, freedoms)."""

    @property
    def step(self) -> float:
        return self.stage.motion.frame_time

    @cached_property
    def motion(self) -> Motion:
        return self.stage.rig.displaced(self.stage.motion, self.change)

    @cached_property
    def twists(self) -> tuple[Array, Array]:
        return self.stage.rig.twists(self.motion, self.change)

    def d_positions(self, positions: Array, joints: Indices) -> Array:
        """(samples, points, 3, freedoms), for points (samples, points, 3) fixed to the joints."""
        spin, drift = self.twists
        moves = self.stage.rig.moves(joints).T[None, :, :, None]
        speeds = (cross(spin[:, None], positions[:, :, None]) + drift[:, None]) * moves
        return speeds.swapaxes(-1, -2)

    @cached_property
    def points(self) -> Array:
        """(samples, points, 3): where the body can touch the floor."""
        return self.stage.surface.positions(self.motion.world)

    @cached_property
    def d_points(self) -> Array:
        return self.d_positions(self.points, self.stage.surface.joints)

    @cached_property
    def cloud(self) -> Cloud:
        return self.stage.body.cloud(self.motion)

    @cached_property
    def d_centre(self) -> Array:
        """(samples, 3, freedoms)."""
        shares = self.cloud.shares
        return self._d_first_moment(shares / shares.sum(1, keepdims=True), slice(None))

    @cached_property
    def ground(self) -> Wrench:
        """At the inner samples, unfiltered, about where the centre of mass was at rest."""
        cloud, origin = self.cloud, self.stage.at_rest.cloud.centre[NOW]
        inner = Cloud(cloud.shares[NOW], cloud.centres[NOW], cloud.spokes[NOW])
        accelerations, turning = (
            second_difference(x, self.step) for x in (cloud.centres, cloud.spokes)
        )
        return wrench(inner, accelerations, turning, origin, self.stage.gravity)

    @cached_property
    def d_force(self) -> Array:
        """(samples - 2, 3, 3, freedoms). The third axis is the sample before, now and after."""
        shares = self.cloud.shares[NOW] / self.step**2
        weighted = ((1, BEFORE), (-2, NOW), (1, AFTER))
        return np.stack([self._d_first_moment(k * shares, at) for k, at in weighted], 2)

    @cached_property
    def d_moment(self) -> Array:
        """Shaped like `d_force`."""
        cloud, origin = self.cloud, self.ground.origin[:, None]
        shares = cloud.shares[NOW] / self.step**2
        arms, spokes = cloud.centres[NOW] - origin, cloud.spokes[NOW]
        ends = cloud.centres[BEFORE] + cloud.centres[AFTER] - 2 * origin
        ends = ends + UP * self.stage.gravity * self.step**2
        return np.stack(
            [
                self.d_swept(shares, arms, spokes, BEFORE),
                -self.d_swept(shares, ends, cloud.spokes[BEFORE] + cloud.spokes[AFTER], NOW),
                self.d_swept(shares, arms, spokes, AFTER),
            ],
            2,
        )

    @cached_property
    def _moves(self) -> Array:
        return self.stage.rig.moves(self.stage.body.joints(self.motion))

    def _d_first_moment(self, shares: Array, at: slice) -> Array:
        """The derivative of Σ share · centre, with the centres taken at some samples."""
        spin, drift = (twist[at] for twist in self.twists)
        moment = self._moves @ (shares[..., None] * self.cloud.centres[at])
        mass = self._moves @ shares[..., None]
        return (cross(spin, moment) + mass * drift).swapaxes(-1, -2)

    def d_swept(self, shares: Array, arms: Array, spokes: Array, at: slice) -> Array:
        """The derivative of Σ share · (arm × centre + Σ spoke × own spoke), by the masses' own.

        As u × (w × x) = (u·x) w - x (u·w), each freedom needs only one summed 3 x 3 matrix.
        """
        spin, drift = (twist[at] for twist in self.twists)
        outer = self.cloud.centres[at][..., :, None] * arms[..., None, :]
        outer = (outer + self.cloud.spokes[at].swapaxes(-1, -2) @ spokes) * shares[..., None, None]
        summed = (self._moves @ outer.reshape(*shares.shape, 9)).reshape(*spin.shape, 3)
        trace = np.trace(summed, axis1=-2, axis2=-1)[..., None]
        turning = trace * spin - np.einsum("sdab,sdb->sda", summed, spin)
        travel = cross(self._moves @ (shares[..., None] * arms), drift)
        return np.asarray(turning + travel).swapaxes(-1, -2)
