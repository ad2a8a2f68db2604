import numpy as np
import pytest

from archive.engine.physics import correct as correcting
from archive.engine.physics.solver import Spline, _lower_band, _normal_equations
from archive.engine.physics.state import State
from tests.motions import check, edit, stand_in


def problem_for(found, monkeypatch, **settings):
    """The stage and the terms that a correction hands to the solver."""
    seen = []

    def spy(stage, spline, terms, start):
        seen.append((stage, terms))
        return start

    monkeypatch.setattr(correcting, "solve", spy)
    correcting.correct(found, **settings)
    return seen[0]


def assert_jacobians_match(stage, terms):
    rng = np.random.default_rng(0)
    shape = (len(stage.motion), len(stage.rig))
    change, step = rng.normal(0, 0.03, shape), rng.normal(0, 1e-8, shape)
    here, ahead, behind = (State(stage, change + sign * step) for sign in (0, 1, -1))
    for term in terms:
        jacobian = term.jacobian(here)
        windows = np.lib.stride_tricks.sliding_window_view(step, jacobian.shape[2], axis=0)
        predicted = np.einsum("srwd,sdw->sr", jacobian, windows)
        measured = (term.residuals(ahead) - term.residuals(behind)) / 2
        assert np.abs(measured).max() > 0, f"{type(term).__name__} was not exercised"
        assert np.abs(predicted - measured).max() < 1e-4 * np.abs(measured).max(), type(
            term
        ).__name__


def test_every_jacobian_matches_finite_differences(monkeypatch):
    assert_jacobians_match(*problem_for(check(stand_in("jump")), monkeypatch))


@pytest.mark.parametrize("pins", [(False, False), (True, True)])
def test_the_band_is_the_dense_normal_matrix(monkeypatch, pins):
    stage, terms = problem_for(check(edit("path", stand_in("run")[:40], arc=3)), monkeypatch)
    samples, freedoms = len(stage.motion), len(stage.rig)
    spline, state = Spline(samples, *pins), stage.at_rest
    rows = []
    for term in terms:
        for i, block in enumerate(term.jacobian(state)):
            basis = spline.basis.toarray()[i : i + block.shape[1]]
            rows.append(np.einsum("rwd,wk->rkd", block, basis).reshape(len(block), -1))
    dense = np.vstack(rows).T @ np.vstack(rows)
    blocks, _ = _normal_equations(state, terms, [term.residuals(state) for term in terms])
    band = _lower_band(spline.band_map() @ blocks.reshape(samples * 5, -1), freedoms)
    for k, diagonal in enumerate(band):
        assert np.allclose(diagonal[: len(dense) - k], np.diag(dense, -k), atol=1e-9 * dense.max())
    assert not np.tril(dense, -len(band)).any()
