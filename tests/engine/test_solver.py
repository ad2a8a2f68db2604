import inspect
import pkgutil
from importlib import import_module

import numpy as np
import pytest

from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.physics import span
from archive.engine.physics import terms as package
from archive.engine.physics.correct import correct
from archive.engine.physics.problem import CorrectionOptions
from archive.engine.physics.shaping import cleared, with_least_torque
from archive.engine.physics.solver import Spline, _lower_band, _normal_equations
from archive.engine.physics.state import State
from archive.engine.physics.terms.balance import ZmpDamping
from archive.engine.physics.terms.base import Term
from tests.motions import check, edit, hand_in_the_trunk, stand_in


def handed_to_the_solver(monkeypatch, work):
    """The model and the terms of the first problem that some work poses."""
    seen = []

    def spy(model, spline, terms, start):
        seen.append((model, terms))
        return start

    monkeypatch.setattr(span, "solve", spy)
    work()
    return seen[0]


def problem_for(found, monkeypatch, **options):
    return handed_to_the_solver(monkeypatch, lambda: correct(found, CorrectionOptions(**options)))


def full_jacobian(term, state):
    rows = term.jacobian(state)
    return rows * np.eye(rows.shape[-1])[:, None] if term.diagonal else rows


def exercised(model, terms):
    """Checks each term's Jacobian, and gives the kinds whose residuals really changed."""
    rng, kinds = np.random.default_rng(0), set()
    shape = (len(model.motion), len(model.dofs))
    change, step = rng.normal(0, 0.03, shape), rng.normal(0, 1e-8, shape)
    here, ahead, behind = (State(model, change + sign * step) for sign in (0, 1, -1))
    # The damping has no residual. Its rows come from the code that gives those of Balance.
    for term in (term for term in terms if not isinstance(term, ZmpDamping)):
        jacobian = full_jacobian(term, here)
        windows = np.lib.stride_tricks.sliding_window_view(step, jacobian.shape[2], axis=0)
        predicted = np.einsum("srwd,sdw->sr", jacobian, windows)
        measured = (term.residuals(ahead) - term.residuals(behind)) / 2
        if largest := np.abs(measured).max():
            assert np.abs(predicted - measured).max() < 1e-4 * largest, type(term).__name__
            kinds.add(type(term))
        if term.one_sided:
            assert not jacobian[term.residuals(here) == 0].any(), type(term).__name__
    return kinds


def test_every_jacobian_matches_finite_differences(monkeypatch):
    jump, checked = stand_in("jump"), {ZmpDamping}
    laden = edit("prop", jump, mass=9, size=0.5, on="left-hand", from_="1.2s", to="3s")
    limits = {jump.skeleton[role]: 0.3 for role in ("left-knee", "right-hip")}
    for motion, calm in ((jump, 0), (laden, 0.5)):
        checked |= exercised(*problem_for(check(motion), monkeypatch, calm=calm, limits=limits))
    sunk = hand_in_the_trunk()
    for work in (
        lambda: cleared(sunk, 0 * depths(sunk)),
        lambda: with_least_torque(sunk, find_contacts(sunk)),
    ):
        checked |= exercised(*handed_to_the_solver(monkeypatch, work))
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    found = (inspect.getmembers(import_module(m.name), inspect.isclass) for m in modules)
    kinds = {kind for members in found for _, kind in members if issubclass(kind, Term)}
    assert checked == kinds - {Term}


@pytest.mark.parametrize("pins", [(False, False), (True, True)])
def test_the_band_is_the_dense_normal_matrix(monkeypatch, pins):
    model, terms = problem_for(check(edit("path", stand_in("run")[:60], arc=3)), monkeypatch)
    samples, dofs = len(model.motion), len(model.dofs)
    spline, state = Spline(samples, *pins), model.at_rest
    rows = []
    for term in terms:
        for i, block in enumerate(full_jacobian(term, state)):
            basis = spline.basis.toarray()[i : i + block.shape[1]]
            rows.append(np.einsum("rwd,wk->rkd", block, basis).reshape(len(block), -1))
    dense = np.vstack(rows).T @ np.vstack(rows)
    blocks, _ = _normal_equations(
        state, dict.fromkeys(terms, 1), [term.residuals(state) for term in terms]
    )
    band = _lower_band(spline.band_map @ blocks.reshape(samples * 5, -1), dofs)
    for k, diagonal in enumerate(band):
        assert np.allclose(diagonal[: len(dense) - k], np.diag(dense, -k), atol=1e-9 * dense.max())
    assert not np.tril(dense, -len(band)).any()


def test_frames_after_the_last_sample_go_straight_on():
    spline = Spline(12, False, False)
    coefficients = np.random.default_rng(0).normal(size=spline.size)
    before, last, after = spline.at(np.array([10, 11, 11.5])) @ coefficients
    assert after == pytest.approx(last + (last - before) / 2)
