import inspect
import pkgutil
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from archive.engine.kinematics.between import solid_pairs
from archive.engine.kinematics.capsules import capsules_of, depths
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.vectors import unit
from archive.engine.physics import span
from archive.engine.physics import terms as package
from archive.engine.physics.correct import correct
from archive.engine.physics.dofs import choose_dofs
from archive.engine.physics.problem import Anchor, CorrectionOptions
from archive.engine.physics.shaping import cleared, with_least_torque
from archive.engine.physics.solver import BodyBlock, Spline, System
from archive.engine.physics.state import BodyState
from archive.engine.physics.terms.balance import ZmpDamping
from archive.engine.physics.terms.base import BodyTerm, PairTerm, SolverTerm
from archive.engine.physics.terms.partners import AgainstStill, KeptApart
from archive.engine.physics.terms.points import BodyPoint, PointToPoint
from tests.motions import check, edit, hand_in_the_trunk, placed, stand_in


def handed_to_the_solver(monkeypatch, work):
    """The model and the terms of the first problem that some work poses."""
    seen = []

    def spy(spline, blocks, pair_terms):
        seen.append((blocks[0].model, blocks[0].terms))
        return {0: blocks[0].start}

    monkeypatch.setattr(span, "solve", spy)
    work()
    return seen[0]


def problem_for(found, monkeypatch, **options):
    return handed_to_the_solver(monkeypatch, lambda: correct(found, CorrectionOptions(**options)))


def full_jacobian(term, *states):
    rows = term.jacobian(*states)
    return rows * np.eye(rows.shape[-1])[:, None] if term.diagonal else rows


def states_of(models, change):
    """Splits a displacement of all the bodies' DOFs into each body's state."""
    ends = np.cumsum([len(model.dofs) for model in models])
    return list(map(BodyState, models, np.split(change, ends[:-1], axis=1)))


def exercised(models, terms):
    """Checks each term's Jacobian, and gives the kinds whose residuals really changed."""
    rng, kinds = np.random.default_rng(0), set()
    shape = (len(models[0].motion), sum(len(model.dofs) for model in models))
    change, step = rng.normal(0, 0.03, shape), rng.normal(0, 1e-8, shape)
    here, ahead, behind = (states_of(models, change + sign * step) for sign in (0, 1, -1))
    # The damping has no residual. Its rows come from the code that gives those of Balance.
    for term in (term for term in terms if not isinstance(term, ZmpDamping)):
        jacobian = full_jacobian(term, *here)
        windows = np.lib.stride_tricks.sliding_window_view(step, jacobian.shape[2], axis=0)
        predicted = np.einsum("srwd,sdw->sr", jacobian, windows)
        measured = (term.residuals(*ahead) - term.residuals(*behind)) / 2
        if largest := np.abs(measured).max():
            assert np.abs(predicted - measured).max() < 1e-4 * largest, type(term).__name__
            kinds.add(type(term))
        if term.one_sided:
            assert not jacobian[term.residuals(*here) == 0].any(), type(term).__name__
    return kinds


def partner_for(model):
    """A model with the same samples, but another motion and fewer DOFs."""
    motion = placed(stand_in("turn"), 70, 1, 0.5)[: len(model.motion)]
    dofs = choose_dofs(motion, keep=[motion.skeleton["spine"]])
    return replace(model, motion=motion, dofs=dofs)


def hand_to_hand(models, first, second):
    """A term between points off two bodies' wrists, with uneven offsets and weights."""
    rng, samples = np.random.default_rng(1), len(models[first].motion)
    return PointToPoint(
        BodyPoint(first, models[first].motion.skeleton["left-hand"], (0.08, 0.01, -0.02)),
        BodyPoint(second, models[second].motion.skeleton["right-hand"], (-0.07, 0.02, 0.03)),
        offsets=rng.normal(0, 0.1, (samples, 3)),
        weights=rng.uniform(0, 1, samples),
    )


def kept_far_apart(model):
    """A term that some pairs of capsules are past, along the nearest way or along a given one."""
    rng, pairs = np.random.default_rng(2), solid_pairs(capsules_of(model.motion.skeleton))
    shape = (len(model.motion), len(pairs))
    ways = unit(rng.normal(size=(*shape, 3))) * (rng.uniform(size=(*shape, 1)) < 0.3)
    return KeptApart(0, 1, pairs, rng.uniform(-2, 0, shape), ways)


def test_every_jacobian_matches_finite_differences(monkeypatch):
    jump, checked = stand_in("jump"), {ZmpDamping}
    laden = edit("prop", jump, mass=9, size=0.5, on="left-hand", from_="1.2s", to="3s")
    limits = {jump.skeleton[role]: 0.3 for role in ("left-knee", "right-hip")}
    anchors = (Anchor(jump.skeleton["left-hand"], (0.05, 0, 0.02), np.linspace(0, 1, len(jump))),)
    for motion, calm in ((jump, 0), (laden, 0.5)):
        options = {"calm": calm, "limits": limits, "anchors": anchors}
        model, terms = problem_for(check(motion), monkeypatch, **options)
        checked |= exercised([model], terms)
    sunk = hand_in_the_trunk()
    for work in (
        lambda: cleared(sunk, 0 * depths(sunk)),
        lambda: with_least_torque(sunk, find_contacts(sunk)),
    ):
        model, terms = handed_to_the_solver(monkeypatch, work)
        checked |= exercised([model], terms)
    couple = [model, partner_for(model)]
    pair_terms = [hand_to_hand(couple, 0, 1), kept_far_apart(model)]
    checked |= exercised(couple, pair_terms)
    for body in (0, 1):
        still = couple[1 - body].at_rest
        checked |= exercised([couple[body]], [AgainstStill(t, body, still) for t in pair_terms])
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    found = (inspect.getmembers(import_module(m.name), inspect.isclass) for m in modules)
    kinds = {kind for members in found for _, kind in members if issubclass(kind, SolverTerm)}
    assert checked == kinds - {SolverTerm, BodyTerm, PairTerm}


def dense_jacobian(system, term, bodies, states):
    """(rows, all the coefficients), built one sample at a time."""
    columns = np.concatenate([np.arange(system.dofs)[system.columns[body]] for body in bodies])
    basis, rows = system.spline.basis.toarray(), []
    for i, own in enumerate(full_jacobian(term, *(states[body] for body in bodies))):
        block = np.zeros((*own.shape[:2], system.dofs))
        block[..., columns] = own
        by_knot = np.einsum("rwd,wk->rkd", block, basis[i : i + own.shape[1]])
        rows.append(by_knot.reshape(len(block), -1))
    return np.vstack(rows)


@pytest.mark.parametrize("pins", [(False, False), (True, True)])
@pytest.mark.parametrize("pairs", [[], [(0, 1)], [(2, 0), (0, 1), (0, 1)]])
def test_the_band_is_the_dense_normal_matrix(monkeypatch, pins, pairs):
    model, terms = problem_for(check(edit("path", stand_in("run")[:60], arc=3)), monkeypatch)
    spline = Spline(len(model.motion), *pins)
    models = [model, partner_for(model), model][: len({0}.union(*pairs))]
    blocks = {
        body: BodyBlock(own, dict.fromkeys(terms if own is model else [], 1), start=None)
        for body, own in enumerate(models)
    }
    system = System(spline, blocks, {hand_to_hand(models, *pair): 0.5 for pair in pairs})
    at = system.evaluate(np.zeros((spline.size, system.dofs)))
    jacobian = np.vstack(
        [
            weight * dense_jacobian(system, term, bodies, at.states)
            for bodies, weighted in system.terms.items()
            for term, weight in weighted
        ]
    )
    residuals = np.concatenate([rows.ravel() for each in at.residuals.values() for rows in each])
    dense = jacobian.T @ jacobian
    band, gradient = system.normal_equations(at)
    assert np.allclose(gradient, jacobian.T @ residuals, atol=1e-9 * np.abs(gradient).max())
    for k, diagonal in enumerate(band):
        assert np.allclose(diagonal[: len(dense) - k], np.diag(dense, -k), atol=1e-9 * dense.max())
    assert not np.tril(dense, -len(band)).any()


def test_frames_after_the_last_sample_go_straight_on():
    spline = Spline(12, False, False)
    coefficients = np.random.default_rng(0).normal(size=spline.size)
    before, last, after = spline.at(np.array([10, 11, 11.5])) @ coefficients
    assert after == pytest.approx(last + (last - before) / 2)
