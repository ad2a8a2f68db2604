"""A displaced body at the solver's samples, with the derivatives that terms are built from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from archive.engine.kinematics.ground.surface import Surface
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import UP, Array, Indices, skew
from archive.engine.physics.dofs import Dofs
from archive.engine.physics.dynamics import Wrench, wrench
from archive.engine.physics.mass import LinkedBody, Links
from archive.engine.physics.props.loads import Load, loads_on

BEFORE, NOW, AFTER = slice(None, -2), slice(1, -1), slice(2, None)


def second_difference(values: Array, step: float) -> Array:
    """Return the acceleration at every sample but the first and the last."""
    return (values[BEFORE] - 2 * values[NOW] + values[AFTER]) / step**2


def along(weights: Array, derivatives: Array) -> Array:
    """Sum weight · derivative over the second axis of both, sample by sample."""
    flat = derivatives.reshape(*weights.shape, -1)
    return (weights[:, None] @ flat).reshape(len(weights), *derivatives.shape[2:])


def _cross(a: Array, b: Array) -> Array:
    """Return the cross product of vectors whose components are along the second axis."""
    after, before = [1, 2, 0], [2, 0, 1]
    return a[:, after] * b[:, before] - a[:, before] * b[:, after]


@dataclass(frozen=True)
class Model:
    """What stays the same while the solver works on one span."""

    motion: Motion
    """The undisplaced motion, one frame a sample."""
    dofs: Dofs
    body: LinkedBody
    surface: Surface
    gravity: float
    force_offset: Array | float = 0.0
    moment_offset: Array | float = 0.0
    """They turn the solver's coarse, unfiltered force and moment into those that a check finds."""

    @cached_property
    def loads(self) -> list[Load]:
        return loads_on(self.motion)

    @cached_property
    def at_rest(self) -> "BodyState":
        return BodyState(self, np.zeros((len(self.motion), len(self.dofs))))


@dataclass(frozen=True)
class BodyState:
    """One body under a displacement.

    A name that starts with `d_` is a derivative, whose last axis runs over the DOFs.
    """

    model: Model
    change: Array
    """(samples, dofs)."""

    @property
    def step(self) -> float:
        return self.model.motion.frame_time

    @cached_property
    def motion(self) -> Motion:
        motion = self.model.motion
        return self.model.dofs.displaced(motion, self.change) if self.change.any() else motion

    @cached_property
    def twists(self) -> tuple[Array, Array]:
        return self.model.dofs.twists(self.motion, self.change)

    def d_positions(self, positions: Array, joints: Indices) -> Array:
        """Return the derivatives of points (samples, points, 3) that are fixed to the joints.

        The shape is (samples, points, 3, dofs).
        """
        spin, drift = self.twists
        speeds = (-skew(positions).reshape(len(spin), -1, 3) @ spin).reshape(*positions.shape, -1)
        speeds += drift[:, None]
        speeds *= self.model.dofs.moves(joints)[:, None]
        return np.asarray(speeds)

    @cached_property
    def points(self) -> Array:
        """The points at which the body can touch the floor, (samples, points, 3)."""
        return self.model.surface.positions(self.motion.world)

    @cached_property
    def d_points(self) -> Array:
        return self.d_positions(self.points, self.model.surface.joints)

    @cached_property
    def links(self) -> Links:
        return self.model.body.links(self.motion, self.model.loads)

    @cached_property
    def d_centre(self) -> Array:
        """The derivative of the centre of mass, (samples, 3, dofs)."""
        shares = self.links.shares
        return self.d_weighted(shares / shares.sum(1, keepdims=True), slice(None))

    @cached_property
    def ground(self) -> Wrench:
        """The floor's unfiltered force and moment at the inner samples.

        The moment is about where the centre of mass was before the displacement.
        """
        links = self.links
        origin = self.model.at_rest.links.centre[NOW]
        inner = Links(links.shares[NOW], links.centres[NOW], links.spokes[NOW])
        accelerations, turning = (
            second_difference(x, self.step) for x in (links.centres, links.spokes)
        )
        return wrench(inner, accelerations, turning, origin, self.model.gravity)

    @cached_property
    def filtered_ground(self) -> Wrench:
        raw, model = self.ground, self.model
        return Wrench(raw.origin, raw.force + model.force_offset, raw.moment + model.moment_offset)

    @cached_property
    def d_force(self) -> Array:
        """The derivative of the floor's force, (samples - 2, 3, 3, dofs).

        The third axis is the sample before, now and after.
        """
        shares = self.links.shares[NOW] / self.step**2
        if (self.links.shares == self.links.shares[0]).all():  # no prop is handed over
            each = self.d_centre * shares[0].sum()
            return np.stack([each[BEFORE], -2 * each[NOW], each[AFTER]], 2)
        weighted = ((1, BEFORE), (-2, NOW), (1, AFTER))
        return np.stack([self.d_weighted(k * shares, at) for k, at in weighted], 2)

    @cached_property
    def d_moment(self) -> Array:
        """The derivative of the floor's moment, shaped like `d_force`."""
        return self.d_moment_of(self.links.shares[NOW], self.ground.origin)

    def d_moment_of(self, shares: Array, origin: Array) -> Array:
        """Return the derivative of the moment that these shares of the links need.

        The moment is about the points `origin`, which stay put.
        """
        links = self.links
        shares = shares / self.step**2
        arms = links.centres[NOW] - origin[:, None]
        spokes = links.spokes[NOW]
        ends = links.centres[BEFORE] + links.centres[AFTER] - 2 * origin[:, None]
        ends = ends + UP * self.model.gravity * self.step**2
        middle = -self.d_swept(shares, ends, links.spokes[BEFORE] + links.spokes[AFTER], NOW)
        before, after = (self.d_swept(shares, arms, spokes, at) for at in (BEFORE, AFTER))
        return np.stack([before, middle, after], 2)

    @cached_property
    def _moves(self) -> Array:
        return self.model.dofs.moves(self.model.body.joints(self.model.loads))

    def d_weighted(self, shares: Array, at: slice) -> Array:
        """Return the derivative of Σ share · centre at some samples, (samples, 3, dofs)."""
        spin, drift = (twist[at] for twist in self.twists)
        moment = self._carried((shares[..., None] * self.links.centres[at]).swapaxes(1, 2))
        return _cross(spin, moment) + (shares @ self._moves)[:, None] * drift

    def _carried(self, values: Array) -> Array:
        """Sum values (samples, columns, links) over the links that each DOF moves."""
        return (values.reshape(-1, values.shape[2]) @ self._moves).reshape(*values.shape[:2], -1)

    def d_swept(self, shares: Array, arms: Array, spokes: Array, at: slice) -> Array:
        """Return the derivative of Σ share · (arm × centre + Σ spoke × own spoke).

        Only the links' own centres and spokes vary in it.

        As u × (w × x) = (u·x) w - x (u·w), each DOF needs only one summed 3 x 3 matrix.
        """
        spin, drift = (twist[at] for twist in self.twists)
        own = np.concatenate([self.links.centres[at][:, :, None], self.links.spokes[at]], 2)
        other = np.concatenate([arms[:, :, None], spokes], 2) * shares[..., None, None]
        outer = (own.swapaxes(2, 3) @ other).reshape(*shares.shape, 9)
        sums = self._carried(np.concatenate([outer, other[:, :, 0]], 2).swapaxes(1, 2))
        turning = (sums[:, 0] + sums[:, 4] + sums[:, 8])[:, None] * spin
        for axis in range(3):
            turning -= sums[:, axis:9:3] * spin[:, None, axis]
        return turning + _cross(sums[:, 9:], drift)
