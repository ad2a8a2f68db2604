import threading

import numpy as np
import pytest

from archive.engine.kinematics.vectors import FLAT, dot, length, unit
from archive.engine.physics import solver, span
from tests.motions import (
    apart,
    bone_lengths,
    check,
    dragged,
    edit,
    placed,
    read,
    run,
    sharpest,
    stand_in,
)


def lean(motion, centre_of_turn):
    """Mean degrees from the feet to the centre of mass, towards the middle of the turn."""
    found = check(motion)
    in_contact, centre = found.contacts.in_contact, found.centre
    feet = (found.contacts.points * in_contact[..., None]).sum(1) / np.maximum(
        in_contact.sum(1), 1
    )[:, None]
    inward = dot(centre - feet, unit((centre_of_turn - centre) * FLAT))
    return np.degrees(np.arctan2(inward, centre[:, 1]))[found.loaded].mean()


@pytest.mark.parametrize("radius", [4, -3])
def test_a_run_on_an_arc_leans_in_and_stays_on_its_path(radius):
    bent = edit("path", stand_in("run"), arc=radius)
    result = run("correct", bent)
    called_for, middle = np.degrees(np.arctan(3**2 / 9.81 / abs(radius))), np.array([radius, 0, 0])
    assert abs(lean(bent, middle)) < 1.5
    assert 0.75 < lean(result.motion, middle) / called_for < 1.05
    assert length((check(result.motion).centre - check(bent).centre) * FLAT).mean() < 0.03
    assert (
        result.report["before"]["zmp_outside_cm"]
        > 10
        > 1.5
        > result.report["after"]["zmp_outside_cm"]
    )
    assert result.report["not_corrected"] == []
    assert np.allclose(bone_lengths(result.motion), bone_lengths(bent))


def test_a_floating_jump_falls_freely_and_the_rest_is_untouched():
    jump = stand_in("jump")
    result = run("correct", jump)
    (before,), (after,) = check(jump).flights, check(result.motion).flights
    assert before.off_parabola_m > 0.02 and after.off_parabola_m < 0.002
    assert before.momentum_drift > 0.05 and after.momentum_drift < 0.01
    assert after.gravity == pytest.approx(9.81, abs=0.2)
    assert dragged(result.motion) < dragged(jump) + 0.01
    untouched = [s for s in result.time_map if not s.changed]
    assert len(untouched) == 2
    assert all(apart(result.motion, jump)[s.first : s.last + 1].max() < 1e-9 for s in untouched)


def test_a_sound_dance_is_left_exactly_as_it_is():
    result = run("correct", stand_in("turn"))
    assert apart(result.motion, stand_in("turn")).max() == 0
    assert result.report["moved"] == {"mean_cm": 0, "most_cm": 0}


def test_where_the_dance_is_on_the_stage_does_not_matter():
    jump = stand_in("jump")
    there = edit("correct", placed(jump, 70, 5, -3))
    assert apart(there, placed(edit("correct", jump), 70, 5, -3)).max() < 0.002


@pytest.mark.parametrize("frames", [1, 2, 3, 5, 14, 20])
def test_very_short_clips_are_no_error(frames):
    assert len(edit("correct", edit("path", stand_in("run"), arc=1)[:frames])) == frames


def test_a_real_run_leans_into_a_turn(captures):
    report = run("correct", edit("path", read(captures / "cmu/16_35.bvh"), arc=-3)).report
    assert report["before"]["zmp_outside_cm"] > 10 and report["after"]["zmp_outside_cm"] < 2
    assert report["after"]["foot_skate_cm_s"] < report["before"]["foot_skate_cm_s"]


@pytest.mark.slow
def test_a_long_span_solved_in_windows_is_as_one_solved_whole(monkeypatch):
    bent = edit("path", edit("repeat", stand_in("run"), times=6), arc=5)
    monkeypatch.setattr(solver, "SETTLED", 0.002)  # else each stops at a point of its own
    whole = edit("correct", bent)
    monkeypatch.setattr(span, "WINDOW_S", bent.duration / 2.5)
    windowed = edit("correct", bent)
    assert 0 < apart(windowed, whole).max() < 0.01 < 0.1 < apart(bent, whole).max()
    assert sharpest(windowed) < 1.02 * sharpest(whole)


@pytest.mark.slow
def test_windows_that_are_solved_in_threads_give_the_same_motion(monkeypatch):
    bent = edit("path", edit("repeat", stand_in("run"), times=2), arc=5)
    monkeypatch.setattr(span, "WINDOW_S", bent.duration / 2.5)
    threads, solve_window = set(), span._solve_window

    def noted(problems, pair_terms):
        threads.add(threading.get_ident())
        return solve_window(problems, pair_terms)

    alone = edit("correct", bent)
    monkeypatch.setattr(span, "cpu_count", lambda: 3)
    monkeypatch.setattr(span, "_solve_window", noted)
    assert apart(edit("correct", bent), alone).max() < 1e-9 and len(threads) > 1
