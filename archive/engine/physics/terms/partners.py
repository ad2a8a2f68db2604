"""Two bodies stay out of each other, and a body may answer to a partner who stays as they are."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from archive.engine.kinematics.capsules import Overlaps, capsules_of, overlaps_along
from archive.engine.kinematics.vectors import UNDECIDED, Array, Indices, lerp
from archive.engine.physics.state import BodyState
from archive.engine.physics.terms.base import BodyTerm, PairTerm

DEEPER_M = 0.004


@dataclass(frozen=True, eq=False)
class KeptApart(PairTerm):
    first: int
    second: int
    pairs: Indices
    """(pairs, 2): a capsule of each body."""
    allowed: Array
    """(frames, pairs): how far they may overlap."""
    ways: Array
    """(frames, pairs, 3): where the first is to go. It is zero where the nearest way will do."""

    one_sided = True

    def __getitem__(self, frames: slice) -> Self:
        return replace(self, allowed=self.allowed[frames], ways=self.ways[frames])

    @property
    def bodies(self) -> tuple[int, int]:
        return self.first, self.second

    @property
    def is_active(self) -> bool:
        return bool(np.isfinite(self.allowed).any())

    def _overlaps(self, first: BodyState, second: BodyState) -> Overlaps:
        axes, radii = [], []
        for state, own in zip((first, second), self.pairs.T, strict=True):
            capsules = capsules_of(state.motion.skeleton)
            axes.append(capsules.axes(state.motion.world)[:, own])
            radii.append(capsules.radii[own])
        return overlaps_along(np.stack(axes, 2), radii[0] + radii[1], self.ways)

    def residuals(self, first: BodyState, second: BodyState) -> Array:
        beyond = self._overlaps(first, second).depth - self.allowed
        return np.where(beyond > UNDECIDED, beyond / DEEPER_M, 0)

    def jacobian(self, first: BodyState, second: BodyState) -> Array:
        found = self._overlaps(first, second)
        normals = found.normal * (found.depth - self.allowed > UNDECIDED)[..., None] / DEEPER_M
        rows = [
            _d_along(first, self.pairs[:, 0], found.along[0], -normals),
            _d_along(second, self.pairs[:, 1], found.along[1], normals),
        ]
        return np.concatenate(rows, 2)[:, :, None]


def _d_along(state: BodyState, which: Indices, places: Array, ways: Array) -> Array:
    """Return how points on some capsules' axes move along `ways`, (samples, capsules, dofs)."""
    capsules = capsules_of(state.motion.skeleton)
    rates = state.d_positions(capsules.anchors(state.motion.world), capsules.joints)
    shares = lerp(capsules.weights[which, 0], capsules.weights[which, 1], places)
    by_anchor = (shares[..., None] * ways[:, :, None]).reshape(*places.shape, -1)
    return np.asarray(by_anchor @ rates.reshape(len(rates), -1, rates.shape[-1]))


class AgainstStill(BodyTerm):
    """A pair term as a term of one of its bodies, while the other stays as it is."""

    def __init__(self, term: PairTerm, body: int, still: BodyState) -> None:
        self.term, self.still = term, still
        self.is_first = body == term.bodies[0]
        self.stiff, self.one_sided = term.stiff, term.one_sided

    def _both(self, state: BodyState) -> tuple[BodyState, BodyState]:
        return (state, self.still) if self.is_first else (self.still, state)

    def residuals(self, state: BodyState) -> Array:
        return self.term.residuals(*self._both(state))

    def jacobian(self, state: BodyState) -> Array:
        rows, dofs = self.term.jacobian(*self._both(state)), len(state.model.dofs)
        return rows[..., :dofs] if self.is_first else rows[..., -dofs:]
