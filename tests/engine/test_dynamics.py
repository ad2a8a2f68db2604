from dataclasses import replace

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics import timeline
from archive.engine.kinematics.vectors import UP, length
from archive.engine.physics.dynamics import angular_momentum
from archive.engine.physics.support import gap_to_support
from archive.office.mass_table import starter_tables
from tests.motions import check, edit, faults, stand_in


def statue(frames=120):
    return timeline.sample(stand_in("greeting"), np.zeros(frames))


def test_the_tables_add_up():
    masses = {name: model.mass_kg for name, (model, _) in starter_tables().items()}
    expected = {"de-leva": 67.45, "de-leva-male": 73, "de-leva-female": 61.9, "thesis": 61.18}
    assert masses == pytest.approx(expected, abs=0.01)


def test_a_still_body_presses_with_its_weight_under_its_centre():
    found = check(statue())
    assert np.allclose(found.load, 1)
    assert np.allclose(found.zmp[:, ::2], found.centre[:, ::2])
    assert found.centre[0, 1] / 1.7 == pytest.approx(0.56, abs=0.02)


def test_an_accelerating_body_presses_behind_its_centre():
    body = statue()
    found = check(body.moved(quat.IDENTITY, np.outer(body.times**2 / 2, [0, 0, 0.5])))
    centre = found.centre[60]
    assert found.zmp[60, 2] == pytest.approx(centre[2] - centre[1] * 0.5 / 9.81, abs=1e-3)


def test_a_body_that_rocks_about_a_point_has_its_zmp_where_euler_says():
    body = statue(240)
    found = check(body)
    links, angle = found.links, 0.02 * np.sin(2 * np.pi * body.times)
    rocking = check(body.moved(quat.about(np.array([0, 0, 1.0]), angle), np.zeros(3)))
    inertia = links.shares[0] @ (
        (links.centres[0, :, :2] ** 2).sum(1) + (links.spokes[0, :, :, :2] ** 2).sum((1, 2))
    )
    expected = rocking.centre[:, 0] - inertia * (2 * np.pi) ** 2 * angle / 9.81
    assert np.abs(rocking.zmp[:, 0] - expected)[30:-30].max() < 0.002


def test_a_thrown_spinning_body_is_in_free_fall_with_steady_momentum():
    body = statue(50)
    centre = check(body).centre
    turn = quat.yaw(6 * body.times)
    arc = np.outer(body.times, [1, 4, 0]) - np.outer(body.times**2 / 2, 9.81 * UP)
    thrown = body.moved(turn, centre - quat.rotate(turn, centre) + arc)
    links = check(thrown).links
    assert np.ptp(angular_momentum(links, body.frame_time)[1:-1, 1]) < 1e-9
    (flight,) = check(timeline.join([statue(), thrown])).flights
    assert flight.gravity == pytest.approx(9.81) and flight.off_parabola_m < 1e-6


def test_the_gap_to_a_support_polygon():
    square = np.array([[0, 0, 0], [1, 0, 0], [1, 0, 1], [0, 0, 1], [9, 0, 9]], float)
    points = np.array([[0.3, 0, 0.6], [0.5, 0, -2], [4, 0, 5], [5, 0, 5]], float)
    in_contact = np.tile([True] * 4 + [False], (4, 1))
    in_contact[3] = False
    gap = gap_to_support(points, np.tile(square, (4, 1, 1)), in_contact)
    assert gap.distance == pytest.approx([0, 2, 5, 0])
    assert gap.nearest[1] == pytest.approx([0.5, 0.5, 0, 0, 0])


def test_a_lean_past_the_toes_is_a_fault_and_the_stand_ins_are_sound():
    body = statue()
    rotations = body.rotations.copy()
    rotations[:, [body.skeleton["left-foot"], body.skeleton["right-foot"]]] = quat.about(
        np.array([1.0, 0, 0]), -0.6
    )
    falling = replace(body, rotations=rotations).moved(
        quat.about(np.array([1.0, 0, 0]), 0.45), np.zeros(3)
    )
    assert faults(falling) == ["balance"]
    for name in ("greeting", "lunge", "run", "sway-step", "turn"):
        assert faults(stand_in(name)) == []
    assert length(check(stand_in("greeting")).outside).mean() < 0.002


def test_a_motion_that_is_taken_in_parts_has_the_physics_of_the_whole(monkeypatch):
    motion = edit("repeat", stand_in("run"), times=4)
    whole = check(motion)
    expected = whole.centre, whole.ground.force, whole.ground.moment, whole.momentum
    monkeypatch.setattr("archive.engine.physics.check.PART_S", motion.duration / 3.5)
    cut = check(motion)
    found = cut.centre, cut.ground.force, cut.ground.moment, cut.momentum
    assert all(np.allclose(a, b, rtol=0, atol=1e-3) for a, b in zip(found, expected, strict=True))
