"""Bends a cast's ways round each other and round what is on the floor, within the stage.

Arrays have a row for each dancer, and for each thing that lies still or rolls.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize

from archive.engine.kinematics.vectors import Array, Mask
from archive.engine.staging.formations import turned
from archive.engine.staging.routes import APART_M, ON_THE_SPOT_M, PHASES, progress

TICKS, WAVES = 97, 4
ORDERS = np.arange(1, WAVES + 1)
CROWDING = 400.0  # against the effort of a detour
DETOUR_M = 2.0  # a way that is bent further than this is no longer the one that was asked for
SQUEEZE = 0.62  # of the wanted distance: enough to pass between two who stand 1.5 m apart
JOINED_M = 0.4  # what two bodies need, where their arms are joined and so do not reach out


class Room(NamedTuple):
    """The room that one row needs, and that it may use."""

    bulk_m: float = 0
    """How much more it takes than a dancer who stands."""
    detour_m: float = DETOUR_M
    low: tuple[float, float] = (-np.inf, -np.inf)
    high: tuple[float, float] = (np.inf, np.inf)
    """These two are the least and the greatest x and z."""
    line: int = 0
    """Rows with the same number, other than 0, hold on to each other and may come close."""
    is_rolling: bool = False
    """Whether it is a prop that gives way to nobody, and is on the floor only while it moves."""


class Cleared(NamedTuple):
    ways: Array
    blocked: tuple[tuple[int, int], ...]
    """Each dancer who finds no way, with the row of whoever or whatever is in it."""


def cleared(ways: Array, times: Array, rooms: tuple[Room, ...]) -> Cleared:
    """Bend, hurry or delay ways (rows, SAMPLES, 2), until all keep their distance.

    `times` (rows, 2) are their starts and ends as shares of the section. A dancer who cannot get
    round what stands still keeps the way that was asked for.
    """
    columns = (np.array(each)[:, None] for each in zip(*rooms, strict=True))
    bulk, detour, low, high, line, rolls = columns
    phases = np.clip((np.linspace(0, 1, TICKS) - times[:, :1]) / np.diff(times), 0, 1)
    crowd = _Crowd(
        np.clip(ways, low, high), phases, bulk, detour[..., None], low, high, line, rolls
    )
    if not crowd.free.any() or (_gaps(crowd.plain)[1] >= crowd.wanted).all():
        return Cleared(crowd.ways, ())
    bent = crowd.bent(strictness=0)  # the limits seldom matter, and they slow the search
    if not np.allclose(bent, crowd.limited(bent)) or crowd.too_near(bent).any():
        bent = crowd.limited(crowd.bent(strictness=4))
    is_stuck = np.asarray(crowd.too_near(bent)[:, ~crowd.free].any(1))
    asked = np.where(is_stuck[:, None, None], crowd.ways, bent)
    is_stuck |= crowd.too_near(asked)[:, is_stuck].any(1)  # their bends counted on the others'
    asked = np.where(is_stuck[:, None, None], crowd.ways, bent)
    return Cleared(asked, tuple((a, b) for a, b in np.argwhere(crowd.too_near(asked)).tolist()))


@dataclass(frozen=True, eq=False)
class _Crowd:
    ways: Array
    phases: Array
    """(rows, TICKS): how far along its way each is, at even moments of the section."""
    bulk: Array
    detour: Array
    low: Array
    high: Array
    line: Array
    rolls: Mask

    @cached_property
    def free(self) -> Mask:
        moves = np.ptp(self.ways, axis=1).max(1) > ON_THE_SPOT_M
        return np.asarray(moves & ~self.rolls[:, 0])

    @cached_property
    def plain(self) -> Array:
        return self._in_time(self.ways)

    @cached_property
    def wanted(self) -> Array:
        """Dancers who start or end nearer than the usual distance cannot be asked for more."""
        on_marks = _gaps(self.plain)[1][..., [0, -1]].min(-1, keepdims=True)
        usual = APART_M + (self.bulk + self.bulk.T)[..., None]
        usual = np.where(((self.line == self.line.T) & (self.line > 0))[..., None], JOINED_M, usual)
        wanted = np.minimum(on_marks * 0.95, usual)
        if not self.rolls.any():
            return np.asarray(wanted)
        is_there = ~self.rolls | ((self.phases > 0) & (self.phases < 1))
        # A prop may roll close to those who stand, as nothing can be done about it.
        can_avoid = self.free[:, None] | self.free
        return np.asarray(wanted * (is_there[:, None] & is_there & can_avoid[..., None]))

    @cached_property
    def _basis(self) -> Array:
        return np.asarray(_waves(self.phases) * self.free[:, None, None])

    def _in_time(self, ways: Array) -> Array:
        pairs = zip(ways, self.phases, strict=True)
        return np.array([CubicSpline(PHASES, way)(at) for way, at in pairs])

    def too_near(self, ways: Array) -> Mask:
        """(rows, rows): whether a dancer who travels comes too near another row."""
        is_near = (_gaps(self._in_time(ways))[1] < SQUEEZE * self.wanted).any(-1)
        return np.asarray(is_near & self.free[:, None])

    def limited(self, ways: Array) -> Array:
        return np.clip(self.ways + self._within_a_detour(ways - self.ways), self.low, self.high)

    def _within_a_detour(self, aside: Array) -> Array:
        lengths = np.linalg.norm(aside, axis=-1, keepdims=True)
        return np.asarray(aside * self.detour / np.maximum(lengths, self.detour))

    def _cost(self, flat: Array, crowding: float, strictness: float) -> tuple[float, Array]:
        bends = flat.reshape(len(self.ways), WAVES, 2)
        aside = self._basis @ bends
        places = self.plain + aside
        between, apart = _gaps(places)
        short = np.maximum(self.wanted - apart, 0)
        push = -4 * crowding / TICKS * (between * (short / apart)[..., None]).sum(1)
        effort = ORDERS[:, None] ** 2 * bends
        total = crowding / TICKS * np.square(short).sum() + (effort * bends).sum() / 4
        if weight := strictness * crowding / TICKS:
            outside = places - np.clip(places, self.low, self.high)
            too_far = aside - self._within_a_detour(aside)
            total += weight * (np.square(outside) + np.square(too_far)).sum()
            push += 2 * weight * (outside + too_far)
        return float(total), (self._basis.swapaxes(1, 2) @ push + effort / 2).ravel()

    def bent(self, strictness: float) -> Array:
        """Return the ways with the least bends that keep them apart, or else as far as can be."""
        left = turned(self.ways[:, -1] - self.ways[:, 0], np.pi / 2) * self.free[:, None]
        # A way that starts out between two joined dancers stays there, so wider ones are tried too.
        sides = (0.1, -0.1, 0.4, -0.4) if self.line.any() else (0.1, -0.1)
        for crowding in CROWDING * 10.0 ** np.arange(3):
            tries, weights = [], (crowding, strictness)
            for side in sides:  # all keep to one side, which settles who passes where
                start = np.zeros((len(self.ways), WAVES, 2))
                start[:, :2] = side * left[:, None] * [[1], [0.2]]
                tries.append(
                    minimize(
                        self._cost, start.ravel(), weights, jac=True, method="L-BFGS-B", tol=1e-7
                    )
                )
            bends = min(tries, key=lambda found: round(found.fun, 3)).x.reshape(-1, WAVES, 2)
            if (_gaps(self.plain + self._basis @ bends)[1] > 0.9 * self.wanted).all():
                break
        return np.asarray(self.ways + _waves(PHASES) @ bends * self.free[:, None, None])


def _waves(phases: Array) -> Array:
    return np.asarray(np.sin(np.pi * progress(phases)[..., None] * ORDERS))


def _gaps(places: Array) -> tuple[Array, Array]:
    between = places[:, None] - places
    return between, np.maximum(np.linalg.norm(between, axis=-1), 1e-6)
