"""The correction on real captures, which it must mostly leave alone."""

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import UP
from tests.motions import apart, check, edit, faults, read, run

FOLDERS = ["cmu", "flips", "force-plates", "indian-dance", "salsa-duet", "vietnamese-dance"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_capture_moves_far_or_gets_worse(captures, folder):
    paths = sorted((captures / folder).glob("*.bvh"))
    assert paths
    for path in paths:
        report = run("correct", read(path)).report
        assert report["moved"]["mean_cm"] <= 2, path.name
        assert report["after"]["zmp_outside_cm"] <= report["before"]["zmp_outside_cm"], path.name


@pytest.mark.parametrize(
    ("name", "part"), [("cmu/49_06", "hand"), ("vietnamese-dance/HaiChanCungQuy", "knee")]
)
def test_hands_and_knees_keep_bearing_weight(captures, name, part):
    motion = read(captures / f"{name}.bvh")
    for side in ("left", "right"):
        before, after = (
            check(m).contacts.standing_on(f"{side}-{part}").sum()
            for m in (motion, edit("correct", motion))
        )
        assert after >= 0.9 * before > 10


def test_a_body_on_a_box_is_reported_and_left(captures):
    for name in ("opencap", "subject4"):
        motion = read(captures / f"force-plates/dropjump_{name}.bvh")
        result = run("correct", motion)
        assert [fault["kind"] for fault in result.report["not_corrected"]] == ["unsupported"]
        assert apart(result.motion, motion).max() == 0


def test_a_calmed_flip_still_turns_over(captures):
    flip = edit("correct", read(next((captures / "flips").glob("*后空翻*"))), calm=1)
    assert np.min(quat.rotate(flip.attitude("pelvis"), UP)[:, 1]) < -0.8


def test_full_calm_takes_a_quarter_off_a_walk(captures):
    report = run("correct", read(captures / "cmu/16_15.bvh"), calm=1).report
    assert report["after"]["pitch_and_roll_m2_s"] < 0.75 * report["before"]["pitch_and_roll_m2_s"]


@pytest.mark.parametrize("radius", [3, -3, 4, -4, 6])
def test_a_one_second_run_leans_in_though_its_floor_is_hard_to_fit(captures, radius):
    bent = edit("path", read(captures / "cmu/16_48.bvh"), arc=radius)
    fixed = edit("correct", bent)
    assert "balance" in faults(bent) and faults(fixed) == []
    lowest = [motion.world.positions[..., 1].min() for motion in (bent, fixed)]
    assert lowest[1] > lowest[0] - 0.01
