"""Finds the segment masses under which a performer's captures best obey physics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from archive.engine.kinematics.signals import blur, rate
from archive.engine.kinematics.vectors import UP, Array, cross
from archive.engine.physics.check import MOMENTUM_SIGMA_S, Check
from archive.engine.physics.dynamics import Wrench, ground_reaction
from archive.engine.physics.mass import PAIRED, SEGMENTS, TRUNK, Links, MassModel
from archive.engine.physics.support import SOLE_RADIUS_M, gap_to_support

GROUPS = (*TRUNK, *PAIRED)
"""The unknowns. Left and right are one, which keeps the body symmetric."""
MEMBERS = np.array(
    [
        [name.removeprefix("left-").removeprefix("right-") == group for group in GROUPS]
        for name in SEGMENTS
    ]
)

PRIOR_SPREAD = 0.15  # of a mass's logarithm: how far people differ from the tables
# How exactly captures obey each law, and how far apart two readings must be to count as two.
ARC_NOISE_M, SPIN_NOISE_M2_S, BALANCE_NOISE_M = 0.002, 0.008, 0.03
AIR_READING_S, GROUND_READING_S = 0.05, 0.3
LEAST_GAIN = 0.05
TOLD = 0.7  # the data tell a mass if they narrow its spread to this share of the prior's
MOST_FOLDS = 5


class Evidence:
    """One clip's misses of each law. They are linear in the masses, so each is worked out once."""

    def __init__(self, check: Check) -> None:
        links, dt = check.links, check.motion.frame_time
        self._props = links.shares[:, len(SEGMENTS) :]
        arms = links.centres - links.centre[:, None]
        spins = cross(arms, rate(arms, dt)) + cross(links.spokes, rate(links.spokes, dt)).sum(2)
        spins = blur(spins, dt, MOMENTUM_SIGMA_S)
        self._in_air = [np.zeros((0, arms.shape[1]))]
        self._air_props = [self._props[:0]]
        for flight in check.flights:
            air = flight.frames
            times = np.arange(air.stop - air.start) * dt
            free = links.centres[air] + (times**2 * check.gravity / 2)[:, None, None] * UP
            line = np.vander(times, 2) @ np.linalg.pinv(np.vander(times, 2))
            off = (free - np.tensordot(line, free, 1)) / ARC_NOISE_M
            drift = (spins[air] - spins[air].mean(0)) / SPIN_NOISE_M2_S
            rows = np.concatenate([off, drift], 2).swapaxes(1, 2) * np.sqrt(dt / AIR_READING_S)
            self._in_air.append(rows.reshape(-1, arms.shape[1]))
            self._air_props.append(np.repeat(self._props[air], 6, axis=0))

        stride = max(1, check.motion.frames_in(GROUND_READING_S))
        self._read = read = np.flatnonzero(check.loaded)[::stride]
        self._origin, self._floor = check.ground.origin[read], check.floor_height[read]
        self._support = check.contacts.points[read], check.contacts.in_contact[read]
        forces, moments = [], []
        for k in range(arms.shape[1]):
            alone = Links(
                np.ones((len(arms), 1)), links.centres[:, k, None], links.spokes[:, k, None]
            )
            own = ground_reaction(alone, dt, check.gravity)
            forces.append(own.force[read])
            moments.append(
                own.moment[read] + cross(own.origin[read] - self._origin, own.force[read])
            )
        self._forces, self._moments = np.stack(forces, 1), np.stack(moments, 1)

    def misses(self, shares: Array) -> Array:
        def with_props(props: Array) -> Array:
            return np.hstack([np.broadcast_to(shares, (len(props), len(shares))), props])

        in_air = (np.vstack(self._in_air) * with_props(np.vstack(self._air_props))).sum(1)
        if not len(self._read):
            return np.asarray(in_air)
        weights = with_props(self._props[self._read])[..., None]
        ground = Wrench(
            self._origin, (weights * self._forces).sum(1), (weights * self._moments).sum(1)
        )
        gap = gap_to_support(ground.zero_moment_point(self._floor), *self._support)
        return np.append(in_air, np.maximum(gap.distance - SOLE_RADIUS_M, 0) / BALANCE_NOISE_M)


@dataclass(frozen=True)
class MassFit:
    model: MassModel
    gain: float | None
    """The share by which the misses fall on clips that were left out. None with a single clip."""
    told: tuple[str, ...]
    """The segments whose mass the data narrow down."""

    @property
    def is_informative(self) -> bool:
        return bool(self.told) and self.gain is not None and self.gain >= LEAST_GAIN


def fit_masses(prior: MassModel, checks: Sequence[Check]) -> MassFit:
    """Fit the segment masses to some clips, whose `checks` were made under the prior.

    The masses stay positive and keep their sum.
    """
    clips = [Evidence(check) for check in checks]
    even = MEMBERS @ (prior.masses @ MEMBERS / MEMBERS.sum(0))

    def shares(logs: Array) -> Array:
        masses = even * np.exp(MEMBERS @ logs)
        return np.asarray(masses / masses.sum())

    def misses(logs: Array, some: Sequence[Evidence]) -> Array:
        rows = np.concatenate([clip.misses(shares(logs)) for clip in some])
        # A glitch in a capture counts for less than its square.
        return np.asarray(rows / (1 + rows**2) ** 0.25)

    def solve(some: Sequence[Evidence]) -> tuple[Array, Array]:
        def residuals(logs: Array) -> NDArray[np.float64]:
            return np.append(misses(logs, some), logs / PRIOR_SPREAD).astype(np.float64)

        found = least_squares(residuals, none)
        return found.x, np.asarray(found.jac)

    none: Array = np.zeros(len(GROUPS))
    logs, jacobian = solve(clips)
    # Only shares can be told, never their common factor.
    relative = np.eye(len(GROUPS)) - shares(logs) @ MEMBERS
    spreads = np.diag(relative @ np.linalg.inv(jacobian.T @ jacobian) @ relative.T)
    narrowed = np.sqrt(spreads / np.diag(relative @ relative.T)) / PRIOR_SPREAD

    before = after = 0.0
    folds = min(len(clips), MOST_FOLDS) if len(clips) > 1 else 0
    for fold in range(folds):
        left_out = clips[fold::folds]
        fitted, _ = solve([clip for clip in clips if clip not in left_out])
        before += float(np.square(misses(none, left_out)).sum())
        after += float(np.square(misses(fitted, left_out)).sum())
    gain = 1 - after / before if before else 0.0
    masses = zip(SEGMENTS, (shares(logs) * prior.mass_kg).tolist(), strict=True)
    return MassFit(
        MassModel({name: replace(prior.segments[name], mass_kg=mass) for name, mass in masses}),
        gain=gain if folds else None,
        told=tuple(group for group, share in zip(GROUPS, narrowed, strict=True) if share < TOLD),
    )
