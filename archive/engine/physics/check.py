"""Measures how far a motion is from physics."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.blocks import in_blocks
from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.contacts import Contacts, find_contacts, gravity_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, rate, spans
from archive.engine.kinematics.spikes import Spike, find_spikes
from archive.engine.kinematics.vectors import (
    FLAT,
    UNDECIDED,
    UP,
    Array,
    Mask,
    cross,
    dot,
    length,
    unit,
)
from archive.engine.physics.dynamics import (
    LEAST_LOAD,
    OuterForces,
    Wrench,
    angular_momentum,
    ground_reaction,
    recorded_pushes,
)
from archive.engine.physics.mass import LinkedBody, Links, MassModel, fit_body
from archive.engine.physics.support import SOLE_RADIUS_M, gap_to_support

EDGE_S = 0.1  # the filter knows too little this near a clip's ends
LOADED = 0.5  # body weights; under a lighter load the zero moment point is mostly noise
SHORTEST_FLIGHT_S = 0.2  # a shorter arc fits any parabola
MOMENTUM_SIGMA_S = 0.025
STRIDE_SIGMA_S, HEADING_SIGMA_S = 0.3, 0.15
PART_S, MARGIN_S = 30.0, 2.0  # the filter has long died away within the margin


@dataclass(frozen=True)
class Flight:
    frames: slice
    off_parabola_m: float
    momentum_drift: float
    momentum: float
    gravity: float
    """The downward acceleration that fits the arc best."""


class Margins(NamedTuple):
    """The balance that each frame's source had before it was edited. Each array is (frames,)."""

    edited: Mask
    imbalance: Array
    sway: Array
    """To either side."""


@dataclass(frozen=True)
class Partners(OuterForces):
    """What the other dancers do to one. The joints are those whose parts are touched."""

    joined: Mask
    carried: Mask
    overlap: Array
    """(frames,): how far the body is inside another's."""

    def __getitem__(self, frames: slice) -> "Partners":
        return replace(self, **{f.name: getattr(self, f.name)[frames] for f in fields(self)[1:]})


class _Sums(NamedTuple):
    centre: Array
    shares: Array
    momentum: Array
    origin: Array
    force: Array
    moment: Array


@dataclass(frozen=True)
class Check:
    """The physics of one motion. Each measure is computed when first asked for."""

    motion: Motion
    body: LinkedBody
    contacts: Contacts
    margins: Margins | None = None
    partners: Partners | None = None
    others: tuple[Motion, ...] = ()
    """The other dancers on a stage that has props, in the same frames."""

    def __getitem__(self, frames: slice) -> "Check":
        if frames.indices(len(self.motion)) == (0, len(self.motion), 1):
            return self
        margins = self.margins and Margins._make(rows[frames] for rows in self.margins)
        partners = self.partners and self.partners[frames]
        others = tuple(motion[frames] for motion in self.others)
        motion, contacts = self.motion[frames], self.contacts[frames]
        return Check(motion, self.body, contacts, margins, partners, others)

    def among(self, partners: Partners) -> "Check":
        """Return this check with partners. One whom they carry is not in flight."""
        contacts = replace(self.contacts, raised=self.contacts.raised | partners.carried)
        check = replace(self, contacts=contacts, partners=partners)
        vars(check).update(_sums=self._sums, alone=self)  # neither need be worked out again
        return check

    @cached_property
    def alone(self) -> "Check":
        """The check that leaves out what partners do."""
        return replace(self, partners=None)

    @property
    def unsupported(self) -> Mask:
        """The frames in which something unknown, and no partner, holds the body up."""
        raised = self.contacts.raised
        return raised & ~self.partners.carried if self.partners else raised

    @cached_property
    def gravity(self) -> float:
        return gravity_of(self.motion)

    @property
    def links(self) -> Links:
        return self.body.links(self.motion)

    @cached_property
    def _sums(self) -> _Sums:
        """The sums over the links. The links are many, so a long motion is taken in parts."""
        motion = self.motion
        dt = self.motion.frame_time
        parts = []
        size, margin = (max(motion.frames_in(s), 3) for s in (PART_S, MARGIN_S))
        for first in range(0, len(motion), size):
            start = max(first - margin, 0)
            links = self.body.links(motion[start : first + size + margin])
            ground = ground_reaction(links, dt, self.gravity)
            sums = [links.centre, links.shares.sum(1), angular_momentum(links, dt)]
            sums += [ground.origin, ground.force, ground.moment]
            parts.append([each[first - start :][:size] for each in sums])
        return _Sums(*(np.concatenate(each) for each in zip(*parts, strict=True)))

    @property
    def centre(self) -> Array:
        """The centre of mass, (frames, 3)."""
        return self._sums.centre

    @cached_property
    def from_partners(self) -> Wrench:
        """The sum of what partners exert, about the centre of mass."""
        origin = self._sums.origin
        if not self.partners:
            return Wrench(origin, np.zeros_like(origin), np.zeros_like(origin))
        return Wrench(origin, self.partners.forces.sum(1), self.partners.moments.sum(1))

    @cached_property
    def outer_forces(self) -> OuterForces | None:
        """What partners exert, with any pushes that the motion has on record."""
        pushes = recorded_pushes(self.motion, self._sums.origin)
        if not (pushes and self.partners):
            return pushes or self.partners
        return OuterForces(
            np.concatenate([self.partners.joints, pushes.joints]),
            np.concatenate([self.partners.forces, pushes.forces], 1),
            np.concatenate([self.partners.moments, pushes.moments], 1),
        )

    @cached_property
    def from_outside(self) -> Wrench:
        """The sum of the outer forces, about the centre of mass."""
        origin, outer = self._sums.origin, self.outer_forces
        if not outer:
            return Wrench(origin, np.zeros_like(origin), np.zeros_like(origin))
        return Wrench(origin, outer.forces.sum(1), outer.moments.sum(1))

    @cached_property
    def ground(self) -> Wrench:
        """What the floor must supply: all that the motion needs, less the outer forces."""
        sums = self._sums
        if not self.outer_forces:
            return Wrench(sums.origin, sums.force, sums.moment)
        given = self.from_outside
        return Wrench(sums.origin, sums.force - given.force, sums.moment - given.moment)

    @cached_property
    def momentum(self) -> Array:
        return blur(self._sums.momentum, self.motion.frame_time, MOMENTUM_SIGMA_S)

    @cached_property
    def floor_height(self) -> Array:
        return self.contacts.floor.under(self.ground.origin)

    @cached_property
    def zmp(self) -> Array:
        return self.ground.zero_moment_point(self.floor_height)

    @cached_property
    def judged(self) -> Mask:
        edge = max(1, self.motion.frames_in(EDGE_S))
        frames = np.arange(len(self.motion))
        return (frames >= edge) & (frames < len(frames) - edge)

    @cached_property
    def load(self) -> Array:
        """The vertical force (frames,), as a share of the weight of dancer and props."""
        return np.asarray(self.ground.force[:, 1] / (self.gravity * self._sums.shares))

    @cached_property
    def loaded(self) -> Mask:
        return np.asarray(self.judged & self.contacts.in_contact.any(1) & (self.load > LOADED))

    @cached_property
    def outside(self) -> Array:
        """The vector (frames, 3) from the support polygon to the ZMP, or zero if not loaded."""
        points, down = self.contacts.points, self.contacts.in_contact

        def of(frames: slice) -> Array:
            gap = gap_to_support(self.zmp[frames], points[frames], down[frames])
            beyond = np.maximum(gap.distance - SOLE_RADIUS_M, 0) * self.loaded[frames]
            return np.asarray(gap.direction * beyond[:, None])

        return in_blocks(len(points), of)

    def imbalance(self, sigma_s: float) -> Array:
        """Return the size of `outside` averaged over time, (frames,).

        Noise cancels in the average, and a real fall does not.
        """
        dt = self.motion.frame_time
        weight = self.load * self.loaded
        total = blur(self.outside * weight[:, None], dt, sigma_s)
        return length(total) / np.maximum(blur(weight, dt, sigma_s), LOADED)

    @cached_property
    def leftwards(self) -> Array:
        """The direction (frames, 3) to the left of the way that the body travels."""
        dt = self.motion.frame_time
        return cross(UP, unit(blur(rate(self.ground.origin, dt), dt, HEADING_SIGMA_S) * FLAT))

    def over_a_stride(self, vectors: Array) -> Array:
        """Average vectors over a stride around each frame, weighted by the load."""
        dt = self.motion.frame_time
        load = np.maximum(self.ground.force[:, 1:2], LEAST_LOAD)
        load = load * self.judged[:, None]
        return blur(vectors * load, dt, STRIDE_SIGMA_S) / np.maximum(
            blur(load, dt, STRIDE_SIGMA_S), 1e-3
        )

    @cached_property
    def sway(self) -> Array:
        """How far left of the feet the zero moment point is, over a stride, (frames,).

        Flight counts too: the sideways pull that it cannot give has to come from the next stance.
        """
        down = self.contacts.in_contact
        origin = self.ground.origin
        frames = np.arange(len(self.zmp))
        standing = down.any(1)
        if not standing.any():
            return np.zeros(len(frames))
        total = (self.contacts.points * down[..., None])[standing].sum(1)
        middle = total / down[standing].sum(1, keepdims=True)
        feet = np.interp(
            frames, frames[standing], dot(middle - origin[standing], self.leftwards[standing])
        )
        return self.over_a_stride((dot(self.zmp - origin, self.leftwards) - feet)[:, None])[:, 0]

    @cached_property
    def depths(self) -> Array:
        return depths(self.motion)

    @cached_property
    def spikes(self) -> list[Spike]:
        return find_spikes(self.motion)

    def mean_under_load(self, values: Array, span: slice) -> float:
        loaded = self.loaded[span]
        return float(values[span][loaded].sum() / max(loaded.sum(), 1))

    @cached_property
    def flights(self) -> list[Flight]:
        found = []
        dt = self.motion.frame_time
        for air in spans(self.contacts.flight):
            times = np.arange(air.stop - air.start) * dt
            if times[-1] < SHORTEST_FLIGHT_S or len(times) < 4:
                continue
            if np.ptp(self._sums.shares[air]) > UNDECIDED:
                continue  # a prop is thrown or caught, so no one mass makes the whole flight
            centre, spin = self.centre[air], self.momentum[air]
            if self.outer_forces:  # take out what they have added since the take-off
                given = self.from_outside
                centre = centre - _integral(_integral(given.force[air], dt), dt)
                spin = spin - _integral(given.moment[air], dt)
            free = centre + np.outer(times**2, UP * self.gravity / 2)
            line = np.vander(times, 2) @ np.polyfit(times, free, 1)
            off, drift = length(free - line).mean(), length(spin - spin.mean(0)).mean()
            gravity = -2 * np.polyfit(times, centre[:, 1], 2)[0]
            found.append(Flight(air, *map(float, (off, drift, length(spin.mean(0)), gravity))))
        return found

    @cached_property
    def skate(self) -> Array:
        """The speed over the floor of the stillest contact point (frames,), while loaded."""
        points, dt = self.contacts.points, self.motion.frame_time
        speeds = in_blocks(len(points), lambda f: length(rate(points[f], dt) * FLAT), margin=1)
        return np.where(self.loaded, np.where(self.contacts.in_contact, speeds, np.inf).min(1), 0)


def _integral(rates: Array, frame_time: float) -> Array:
    """Integrate over time by the trapezoid rule, from 0 at the first frame."""
    return np.asarray((np.cumsum(rates, axis=0) - (rates + rates[0]) / 2) * frame_time)


def check_of(motion: Motion, model: MassModel, margins: Margins | None = None) -> Check:
    _ = motion.world  # most measures need all of it, so the rest can share it
    return Check(motion, fit_body(motion.skeleton, model), find_contacts(motion), margins)
