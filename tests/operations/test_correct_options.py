import numpy as np
import pytest

from archive import InvalidError
from archive.engine.kinematics.ground.contacts import gravity_of
from archive.engine.kinematics.skeleton import LEG
from archive.engine.physics.ranges import limb_bend
from tests.motions import apart, check, edit, faults, run, stand_in


def test_full_calm_takes_a_quarter_off_and_spares_a_spin():
    report = run("correct", stand_in("sway-step"), calm=1).report
    assert report["after"]["pitch_and_roll_m2_s"] < 0.75 * report["before"]["pitch_and_roll_m2_s"]
    turn = stand_in("turn")
    calmed = edit("correct", turn, calm=1)
    assert np.abs(calmed.facing - turn.facing).max() < np.radians(5)


@pytest.mark.parametrize("gravity", [5, 14])
def test_a_jump_under_other_gravity_falls_by_it(gravity):
    motion = edit("correct", stand_in("jump"), gravity=gravity)
    assert gravity_of(motion) == pytest.approx(gravity)
    assert check(motion).flights[0].gravity == pytest.approx(gravity, rel=0.05)


def test_a_limited_knee_stays_stiff():
    step = stand_in("sway-step")
    stiff = edit("correct", step, limit=["left-knee=25"])
    assert np.degrees(limb_bend(step, "left", LEG)).max() > 35
    assert np.degrees(limb_bend(stiff, "left", LEG)).max() < 27
    assert min(np.degrees(limb_bend(stiff, side, LEG)).min() for side in ("left", "right")) > -2


def test_kept_joints_and_frames_outside_the_span_stay():
    bent = edit("path", stand_in("run"), arc=4)
    kept = [bent.skeleton[role] for role in ("chest", "left-shoulder")]
    motion = edit("correct", bent, keep=["chest", "left-shoulder"])
    assert apart(motion, bent).max() > 0.1
    assert np.array_equal(motion.rotations[:, kept], bent.rotations[:, kept])
    twice = edit("splice", stand_in("jump"), stand_in("jump"))
    moved = apart(edit("correct", twice, from_="3s"), twice)
    assert moved[: twice.frames_in(3)].max() < 1e-9 < 0.05 < moved.max()


def test_an_overruled_contact_stays_with_the_motion():
    motion = edit("correct", stand_in("greeting"), contact=["Left-Foot=off 1s-2s"])
    contacts = check(motion).contacts
    down = contacts.in_contact[:, contacts.surface.of("left-foot")].any(1)
    assert down[0] and not down[motion.frames_in(1) : motion.frames_in(2)].any()
    with pytest.raises(InvalidError, match="left-knee"):
        run("correct", motion, contact=["tail=on"])


def test_an_impossible_jump_is_left_and_its_remedy_works():
    slow = edit("retime", edit("correct", stand_in("jump")), speed=0.4)
    result = run("correct", slow)
    (fault,) = result.report["not_corrected"]
    assert fault["kind"] == "too long in the air" and apart(result.motion, slow).max() == 0
    assert any("frame rate" in warning for warning in result.warnings)
    assert fault["cure"]["operation"] == "retime"
    keys = fault["cure"]["key"]
    assert faults(edit("correct", edit("retime", slow, key=keys))) == []


def test_a_turn_too_tight_for_friction_is_reported():
    result = run("correct", edit("path", edit("retime", stand_in("run"), speed=1.3), arc=0.8))
    left = {fault["kind"]: fault["cure"] for fault in result.report["not_corrected"]}
    assert left["friction"]["operation"] == "retime"


@pytest.mark.parametrize("name", ["jump", "run"])
def test_a_second_correction_changes_nothing(name):
    once = edit("correct", edit("path", stand_in(name), arc=3) if name == "run" else stand_in(name))
    assert apart(edit("correct", once), once).max() < 1e-3
