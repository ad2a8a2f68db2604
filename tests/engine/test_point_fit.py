"""The fit of a skeleton to points, which markers and video share."""

from dataclasses import replace

import numpy as np
import pytest

from archive.engine.fitting import measuring, solver
from archive.engine.fitting.body import MEASURES, Physique
from archive.engine.fitting.markers.sets import PLUG_IN_GAIT
from archive.engine.fitting.residuals import DOFS, Sightings, linearised, stepped
from archive.engine.fitting.start import first_poses, size_of
from archive.engine.kinematics.vectors import length
from tests.markers import FPS, GAIT, take, waving

SITES = [PLUG_IN_GAIT[label] for label in GAIT]
BODY, POSES, STEP = Physique.usual(SITES), waving(40).cut(slice(None, None, 13)), 1e-6
SEEN = Sightings(
    BODY.site_positions(BODY.world(POSES)) + 0.01,
    np.random.default_rng(0).normal(0, 50, (4, len(SITES), 3, 3)),
    1 / FPS,
)


def residuals(body=BODY, poses=POSES):
    """With no point weighed down, as the Jacobians take the weights for constants."""
    return linearised(body, poses, SEEN, leniency=1e9).residuals


def test_the_jacobian_by_the_pose_matches_finite_differences():
    jacobian = linearised(BODY, POSES, SEEN, leniency=1e9).jacobian
    for dof, step in enumerate(STEP * np.eye(DOFS)):
        ahead, behind = (residuals(poses=stepped(POSES, np.tile(s, (4, 1)))) for s in (step, -step))
        np.testing.assert_allclose(jacobian[..., dof], (ahead - behind) / (2 * STEP), atol=1e-5)


def test_the_jacobian_by_the_shape_matches_finite_differences():
    jacobian = measuring._shape_jacobian(BODY, linearised(BODY, POSES, SEEN, leniency=1e9))
    for column, step in enumerate(STEP * np.eye(jacobian.shape[-1])):
        scales, offsets = np.split(step, [len(MEASURES)])
        body = replace(
            BODY, scales=BODY.scales + scales, offsets=BODY.offsets + offsets.reshape(-1, 3)
        )
        np.testing.assert_allclose(
            jacobian[..., column], (residuals(body) - residuals()) / STEP, atol=1e-5
        )


def test_the_banded_step_is_the_dense_one_and_smoothness_has_its_own_hessian():
    poses, random = waving(5), np.random.default_rng(0)
    diagonals, gradient = solver._smoothness(poses, 1 / FPS, solver.Agility())
    dense = sum(np.diag(d.ravel()[: d.size - n * DOFS], n * DOFS) for n, d in enumerate(diagonals))
    dense += np.triu(dense, 1).T
    change = random.normal(0, 1e-3, gradient.shape)
    change[:, 3:6] = 0  # the pelvis's turn is linear only to the first order
    moved = solver._smoothness(stepped(poses, change), 1 / FPS, solver.Agility())[1]
    np.testing.assert_allclose((moved - gradient).ravel(), dense @ change.ravel(), atol=1e-8)
    roots = random.normal(size=(5, DOFS, DOFS))
    hessian = roots @ roots.transpose(0, 2, 1)
    for frame, own in enumerate(hessian):
        dense[frame * DOFS : (frame + 1) * DOFS, frame * DOFS : (frame + 1) * DOFS] += own
    step = solver._step(hessian, diagonals, gradient)
    np.testing.assert_allclose(dense @ step.ravel(), -gradient.ravel(), atol=1e-6)


def test_windows_join_with_no_seam(monkeypatch):
    seen = Sightings.within(take()[0], 0.01, 1 / FPS)
    start = first_poses(BODY, seen.points)
    whole = solver.refined(BODY, start, seen, solver.Agility(), 6, leniency=8)
    monkeypatch.setattr(solver, "WINDOW", 30)
    parts = solver.refined(BODY, start, seen, solver.Agility(), 6, leniency=8)
    assert length(BODY.world(whole).positions - BODY.world(parts).positions).max() < 0.002


def test_a_long_gap_on_the_pelvis_does_not_lead_the_start_astray():
    points = take()[0].copy()
    whole = first_poses(BODY, points)
    points[1:, GAIT.index("LASI")] = np.nan
    assert length(first_poses(BODY, points).place - whole.place).max() < 0.02


def test_the_size_shows_the_unit():
    assert size_of(SITES, 1000 * take()[0]) == pytest.approx(960, rel=0.05)
