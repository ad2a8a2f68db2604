"""Damped Gauss-Newton for one smooth displacement map. It knows no term by name.

The map is a cubic B-spline for each DOF. A residual ties at most three neighbouring samples,
so the normal equations are banded and the cost is linear in the span's length.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from scipy.interpolate import BSpline

from archive.engine.kinematics.vectors import Array
from archive.engine.physics.state import Model, State
from archive.engine.physics.terms.base import Term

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
        intervals = -(-(samples - 1) // SAMPLES_A_KNOT)
        self._knots = np.arange(-3.0, intervals + 4) * SAMPLES_A_KNOT
        self._free = slice(3 if pin_start else 0, intervals + (-1 if pin_end else 3))
        self._last = samples - 1.0
        self.basis = self.at(np.arange(float(samples)))
        self.size: int = self.basis.shape[1]

    def at(self, samples: Array) -> sparse.csr_array:
        """(len(samples), coefficients): the basis at fractional samples.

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
        """Takes blocks H[i, i + k] between samples, k from -2 to 2, to blocks H[a, a + m]."""
        entries, samples = self.basis.tocoo(), self.basis.shape[0]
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


def solve(model: Model, spline: Spline, terms: Mapping[Term, float], start: Array) -> Array:
    """The coefficients (spline.size, dofs) that best meet the terms, each with its weight."""
    band_map, damping = spline.band_map, 1e-7

    def evaluate(coefficients: Array) -> tuple[State, list[Array], float]:
        state = State(model, spline.basis @ coefficients)
        residuals = [weight * term.residuals(state) for term, weight in terms.items()]
        return state, residuals, float(sum(np.square(rows).sum() for rows in residuals))

    best = start
    state, residuals, cost = evaluate(best)
    for _ in range(MOST_STEPS):
        blocks, gradient = _normal_equations(state, terms, residuals)
        band = _lower_band(band_map @ blocks.reshape(band_map.shape[1], -1), len(model.dofs))
        band[0] *= 1 + damping
        downhill = -(spline.basis.T @ gradient).ravel()
        step = linalg.solveh_banded(
            band, downhill, lower=True, overwrite_ab=True, check_finite=False
        )
        # A step that activates a one-sided term gains less than predicted, and is shortened.
        predicted = float(downhill @ step)
        for share in 0.5 ** np.arange(7):
            trial = best + share * step.reshape(best.shape)
            new_state, new_residuals, new_cost = evaluate(trial)
            if cost - new_cost > LEAST_GAIN_RATIO * share * (2 - share) * predicted:
                break
        if new_cost >= cost:
            break
        gain = 1 - new_cost / cost
        best, state, residuals, cost = trial, new_state, new_residuals, new_cost
        damping = max(damping / 4, 1e-9) if share == 1 else damping * 4
        if gain < SETTLED * share:
            break
    return best


def _normal_equations(
    state: State, terms: Mapping[Term, float], residuals: list[Array]
) -> tuple[Array, Array]:
    """JᵀJ as blocks (samples, 5, dofs, dofs) around its diagonal, and Jᵀr."""
    (samples, dofs), middle = state.change.shape, WIDEST_TERM - 1
    gradient, diagonals = np.zeros((samples, dofs)), np.zeros((samples, WIDEST_TERM, dofs))
    # For each offset k, the products that add up to the blocks H[i, i + k].
    products: list[list[tuple[int, Array, Array]]] = [[] for _ in range(WIDEST_TERM)]
    for (term, weight), rows in zip(terms.items(), residuals, strict=True):
        live = rows.any(0) if term.one_sided else slice(None)
        if not rows[:, live].size:
            continue
        rows, jacobian = rows[:, live], term.jacobian(state)[:, live]
        jacobian = jacobian if weight == 1 else weight * jacobian
        width = jacobian.shape[2]
        for a in range(width):
            at, own = slice(a, a + len(rows)), jacobian[:, :, a]
            gradient[at] += own[:, 0] * rows if term.diagonal else (rows[:, None] @ own)[:, 0]
            for k in range(width - a):
                if term.diagonal:
                    diagonals[at, k] += own[:, 0] * jacobian[:, 0, a + k]
                else:
                    products[k].append((a, own, jacobian[:, :, a + k]))
    blocks = np.empty((samples, 2 * WIDEST_TERM - 1, dofs, dofs))
    for k, own_products in enumerate(products):
        for first in range(0, samples, AT_A_TIME):
            some = blocks[first : first + AT_A_TIME, middle + k]
            left, right = _stacked(own_products, first, len(some), dofs)
            np.matmul(left.swapaxes(1, 2), right, out=some)
        blocks[:, middle + k, range(dofs), range(dofs)] += diagonals[:, k]
        if k:
            blocks[:k, middle - k] = 0
            blocks[k:, middle - k] = blocks[:-k, middle + k].swapaxes(1, 2)
    return blocks, gradient


def _stacked(products: list[tuple[int, Array, Array]], first: int, count: int, dofs: int) -> Array:
    """(2, count, rows, dofs): both factors of each product, for `count` samples from `first`."""
    both, row = np.zeros((2, count, sum(product[1].shape[1] for product in products), dofs)), 0
    for shift, *factors in products:
        skipped, rows = max(shift - first, 0), slice(row, row + factors[0].shape[1])
        row = rows.stop
        for side, factor in zip(both, factors, strict=True):
            part = factor[first - shift + skipped : max(first - shift + count, 0)]
            side[skipped : skipped + len(part), rows] = part
    return both


def _lower_band(blocks: Array, dofs: int) -> Array:
    """LAPACK's lower band storage, from the blocks H[a, a + m] in rows."""
    by_row = blocks.reshape(-1, BAND, dofs, dofs).swapaxes(1, 2)
    rows = by_row.reshape(-1, dofs, BAND * dofs)
    band = np.zeros_like(rows)
    for row in range(dofs):
        band[:, row, : BAND * dofs - row] = rows[:, row, row:]
    return band.reshape(-1, BAND * dofs).T
