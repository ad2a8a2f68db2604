"""Damped Gauss-Newton for smooth displacement maps, one for each body. It knows no term by name.

A map is a cubic B-spline for each DOF. The unknowns are ordered by knot, and within a knot each
body has its own block of DOFs. A residual ties at most three neighbouring samples, of one body or
of two, so the normal equations are banded and the cost is linear in the span's length.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, product

import numpy as np
from scipy import linalg, sparse
from scipy.interpolate import BSpline

from archive.engine.kinematics.vectors import Array
from archive.engine.physics.state import BodyState, Model
from archive.engine.physics.terms.base import BodyTerm, PairTerm

SAMPLES_A_KNOT = 2
WIDEST_TERM = 3  # samples
BAND = 5  # knots that share a residual
SETTLED = 0.02  # stop when a step takes less than this share off the cost
LEAST_GAIN_RATIO = 0.25  # of the predicted fall in cost, for a step to be taken whole
MOST_STEPS = 25
AT_A_TIME = 32  # samples whose rows fit in the processor's cache


class Spline:
    """Uniform cubic B-splines over the samples. A pinned end joins zero with no jolt."""

    def __init__(self, samples: int, pin_start: bool, pin_end: bool) -> None:
        intervals = math.ceil((samples - 1) / SAMPLES_A_KNOT)
        self._knots = np.arange(-3.0, intervals + 4) * SAMPLES_A_KNOT
        self._free = slice(3 if pin_start else 0, intervals + (-1 if pin_end else 3))
        self._last = samples - 1.0
        self.basis = self.at(np.arange(float(samples)))
        self.size: int = self.basis.shape[1]

    def at(self, samples: Array) -> sparse.csr_array:
        """Return the basis at fractional samples, (len(samples), coefficients).

        After the last one it goes straight on, as no residual there holds the cubic in check.
        """
        inside = np.minimum(samples, self._last)
        now, before = (
            sparse.csr_array(BSpline.design_matrix(at, self._knots, 3, extrapolate=True))
            for at in (inside, np.maximum(inside - 1, 0))
        )
        whole = sparse.csr_array(now + sparse.diags_array(samples - inside) @ (now - before))
        return whole[:, self._free]

    @cached_property
    def band_map(self) -> sparse.csr_array:
        """The matrix that takes H[i, i + k] between samples, |k| ≤ 2, to H[a, a + m] of knots."""
        entries = self.basis.tocoo()
        samples = self.basis.shape[0]
        width = 2 * WIDEST_TERM - 1
        rows, columns, values = [], [], []
        for k in range(1 - WIDEST_TERM, WIDEST_TERM):
            inside = (entries.row + k >= 0) & (entries.row + k < samples)
            i, a, weight = entries.row[inside], entries.col[inside], entries.data[inside]
            other = self.basis[i + k].tocoo()
            i, a, m = i[other.row], a[other.row], other.col - a[other.row]
            upper = (m >= 0) & (m < BAND)
            rows.append((a * BAND + m)[upper])
            columns.append((i * width + k + WIDEST_TERM - 1)[upper])
            values.append((weight[other.row] * other.data)[upper])
        places = (np.concatenate(rows), np.concatenate(columns))
        return sparse.csr_array(
            (np.concatenate(values), places), (self.size * BAND, samples * width)
        )


@dataclass(frozen=True)
class BodyBlock:
    """One body's part of the system."""

    model: Model
    terms: Mapping[BodyTerm, float]
    """Its own terms, each with its weight."""
    start: Array
    """(knots, dofs): the coefficients to start from."""


Weighted = Sequence[tuple[BodyTerm | PairTerm, float]]


@dataclass(frozen=True)
class Evaluation:
    """The system at one value of its coefficients."""

    states: Mapping[int, BodyState]
    residuals: Mapping[tuple[int, ...], list[Array]]
    """Weighted, and arranged as the system's terms are."""
    cost: float


class System:
    """The least-squares system of some bodies, which share one spline."""

    def __init__(
        self, spline: Spline, blocks: Mapping[int, BodyBlock], pair_terms: Mapping[PairTerm, float]
    ) -> None:
        self.spline = spline
        self.models = {body: block.model for body, block in blocks.items()}
        widths = [len(model.dofs) for model in self.models.values()]
        self.dofs = sum(widths)
        self.columns = dict(zip(blocks, _side_by_side(widths), strict=True))
        """Where each body's DOFs are among those of a knot."""
        self.terms: dict[tuple[int, ...], Weighted] = {
            (body,): list(block.terms.items()) for body, block in blocks.items()
        }
        """By the bodies that they depend on."""
        for term, weight in pair_terms.items():
            self.terms[term.bodies] = [*self.terms.get(term.bodies, ()), (term, weight)]

    def evaluate(self, coefficients: Array) -> Evaluation:
        """Return the states, residuals and cost for the coefficients (knots, all DOFs)."""
        states = {
            body: BodyState(model, self.spline.basis @ coefficients[:, self.columns[body]])
            for body, model in self.models.items()
        }
        residuals = {}
        for bodies, terms in self.terms.items():
            own = [states[body] for body in bodies]
            residuals[bodies] = [weight * term.residuals(*own) for term, weight in terms]
        cost = sum(np.square(rows).sum() for each in residuals.values() for rows in each)
        return Evaluation(states, residuals, float(cost))

    def normal_equations(self, at: Evaluation) -> tuple[Array, Array]:
        """Return JᵀJ in LAPACK's lower band storage, and Jᵀr, by the flattened coefficients."""
        spline = self.spline
        matrix = np.zeros((spline.size, self.dofs, BAND, self.dofs))
        gradient = np.zeros((spline.size, self.dofs))
        for bodies, terms in self.terms.items():
            states = [at.states[body] for body in bodies]
            by_sample, own_gradient = _sample_equations(states, terms, at.residuals[bodies])
            dofs = by_sample.shape[-1]
            by_knot = spline.band_map @ by_sample.reshape(-1, dofs * dofs)
            own_matrix = by_knot.reshape(-1, BAND, dofs, dofs).swapaxes(1, 2)
            own_gradient = spline.basis.T @ own_gradient
            # Each body's columns among those of these terms, and among those of the system.
            own_columns = _side_by_side([len(state.model.dofs) for state in states])
            places = list(zip(own_columns, [self.columns[body] for body in bodies], strict=True))
            for own, columns in places:
                gradient[:, columns] += own_gradient[:, own]
            for (own_rows, rows), (own, columns) in product(places, repeat=2):
                matrix[:, rows, :, columns] += own_matrix[:, own_rows, :, own]
        return _lower_band(matrix), gradient.ravel()


def solve(
    spline: Spline, blocks: Mapping[int, BodyBlock], pair_terms: Mapping[PairTerm, float]
) -> dict[int, Array]:
    """Return each body's coefficients (knots, dofs) that best meet all the weighted terms.

    The blocks, and the result, go by the numbers that the pair terms know the bodies by.
    """
    system = System(spline, blocks, pair_terms)
    best = np.hstack([block.start for block in blocks.values()])
    now = system.evaluate(best)
    damping = 1e-7
    for _ in range(MOST_STEPS):
        band, gradient = system.normal_equations(now)
        band[0] *= 1 + damping
        downhill = -gradient
        step = linalg.solveh_banded(
            band, downhill, lower=True, overwrite_ab=True, check_finite=False
        )
        # A step that activates a one-sided term gains less than predicted, and is shortened.
        predicted = float(downhill @ step)
        for share in 0.5 ** np.arange(7):
            trial = best + share * step.reshape(best.shape)
            then = system.evaluate(trial)
            if now.cost - then.cost > LEAST_GAIN_RATIO * share * (2 - share) * predicted:
                break
        if then.cost >= now.cost:
            break
        gain = 1 - then.cost / now.cost
        best, now = trial, then
        damping = max(damping / 4, 1e-9) if share == 1 else damping * 4
        if gain < SETTLED * share:
            break
    return {body: best[:, columns] for body, columns in system.columns.items()}


def _side_by_side(widths: Sequence[int]) -> list[slice]:
    """Return consecutive slices of these widths, from 0 on."""
    return [slice(start, stop) for start, stop in pairwise(accumulate(widths, initial=0))]


def _sample_equations(
    states: Sequence[BodyState], terms: Weighted, residuals: list[Array]
) -> tuple[Array, Array]:
    """Return JᵀJ as (samples, 5, dofs, dofs) around its diagonal, and Jᵀr as (samples, dofs).

    The terms all depend on the same bodies, and the DOFs are those of each body in turn.
    """
    samples = len(states[0].change)
    dofs = sum(len(state.model.dofs) for state in states)
    middle = WIDEST_TERM - 1
    gradient = np.zeros((samples, dofs))
    diagonals = np.zeros((samples, WIDEST_TERM, dofs))
    # For each offset k, the products that add up to H[i, i + k].
    products: list[list[tuple[int, Array, Array]]] = [[] for _ in range(WIDEST_TERM)]
    for (term, weight), rows in zip(terms, residuals, strict=True):
        live = rows.any(0) if term.one_sided else slice(None)
        if not rows[:, live].size:
            continue
        rows, jacobian = rows[:, live], term.jacobian(*states)[:, live]
        jacobian = jacobian if weight == 1 else weight * jacobian
        width = jacobian.shape[2]
        for a in range(width):
            at = slice(a, a + len(rows))
            own = jacobian[:, :, a]
            gradient[at] += own[:, 0] * rows if term.diagonal else (rows[:, None] @ own)[:, 0]
            for k in range(width - a):
                if term.diagonal:
                    diagonals[at, k] += own[:, 0] * jacobian[:, 0, a + k]
                else:
                    products[k].append((a, own, jacobian[:, :, a + k]))
    matrix = np.empty((samples, 2 * WIDEST_TERM - 1, dofs, dofs))
    for k, own_products in enumerate(products):
        for first in range(0, samples, AT_A_TIME):
            some = matrix[first : first + AT_A_TIME, middle + k]
            left, right = _stacked(own_products, first, len(some), dofs)
            np.matmul(left.swapaxes(1, 2), right, out=some)
        matrix[:, middle + k, range(dofs), range(dofs)] += diagonals[:, k]
        if k:
            matrix[:k, middle - k] = 0
            matrix[k:, middle - k] = matrix[:-k, middle + k].swapaxes(1, 2)
    return matrix, gradient


def _stacked(products: list[tuple[int, Array, Array]], first: int, count: int, dofs: int) -> Array:
    """Stack both factors of each product as (2, count, rows, dofs), for samples from `first`."""
    heights = [left.shape[1] for _, left, _ in products]
    both = np.zeros((2, count, sum(heights), dofs))
    for (shift, *factors), rows in zip(products, _side_by_side(heights), strict=True):
        skipped = max(shift - first, 0)
        for side, factor in zip(both, factors, strict=True):
            part = factor[first - shift + skipped : max(first - shift + count, 0)]
            side[skipped : skipped + len(part), rows] = part
    return both


def _lower_band(matrix: Array) -> Array:
    """Return LAPACK's lower band storage of H[a, a + m], given as (knots, dofs, BAND, dofs)."""
    dofs = matrix.shape[1]
    rows = matrix.reshape(-1, dofs, BAND * dofs)
    band = np.zeros_like(rows)
    for row in range(dofs):
        band[:, row, : BAND * dofs - row] = rows[:, row, row:]
    return band.reshape(-1, BAND * dofs).T
