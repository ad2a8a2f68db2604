from dataclasses import replace

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.vectors import FLAT, UP, length, unit
from tests.motions import (
    CLEAN,
    DIALECTS,
    apart,
    dragged,
    edit,
    faults,
    read,
    run,
    sharpest,
    stand_in,
)

STEP = stand_in("sway-step")


def test_trim_keeps_both_ends():
    assert apart(edit("trim", STEP, from_="1s", to="90f"), STEP[60:91]).max() == 0
    with pytest.raises(ArchiveError, match="before its start"):
        run("trim", STEP, from_="2s", to="1s")


def test_repeat_finds_the_cycle_and_does_not_drift():
    result = run("repeat", stand_in("run"), times=6)
    assert result.report["cycle_s"] / 0.7 == pytest.approx(round(result.report["cycle_s"] / 0.7))
    assert result.motion.position("pelvis")[-1, ::2] == pytest.approx(
        [0, 3 * result.motion.duration], abs=0.02
    )
    assert sharpest(result.motion) < 1.02 * sharpest(stand_in("run"))
    assert {stretch.input for stretch in result.time_map} == {0}


def test_place():
    placed = edit("place", STEP, position="2,-1", facing=90, at="1s")
    assert placed.position("pelvis")[60] == pytest.approx([2, STEP.position("pelvis")[60, 1], -1])
    assert np.degrees(placed.facing[60]) == pytest.approx(90)


def test_mirror_swaps_the_sides_whatever_the_rest_pose():
    lunge = stand_in("lunge")
    assert edit("mirror", lunge).position("right-hand") == pytest.approx(
        lunge.position("left-hand") * [-1, 1, 1], abs=1e-6
    )
    plain, odd = (
        edit("mirror", read(path)) for path in (CLEAN, DIALECTS / "same/rest-bones-along-x.bvh")
    )
    limbs = [
        j
        for role, j in plain.skeleton.roles.items()
        if role.endswith(("hand", "elbow", "knee", "foot"))
    ]
    assert apart(plain, odd)[:, limbs].max() < 0.02


def wave(motion, hz):
    rotations, head = motion.rotations.copy(), motion.skeleton["head"]
    rotations[:, head] = quat.yaw(0.1 * np.sin(2 * np.pi * hz * motion.times))
    return replace(motion, rotations=rotations)


@pytest.mark.parametrize(
    ("hz", "gains", "left"), [(20, "1,1,1,1,0", 0), (1.4, "1,1,1,1,0", 1), (2.8, "1,1,2,1,1", 1.87)]
)
def test_smooth_scales_each_band(hz, gains, left):
    before = wave(stand_in("greeting"), hz)
    after = edit("smooth", before, gains=gains)
    swings = [quat.yaw_of(m.rotations[60:-60, m.skeleton["head"]]).std() for m in (before, after)]
    assert swings[1] / swings[0] == pytest.approx(left, abs=0.05)


def test_exaggerating_keeps_the_feet_planted():
    bigger = edit("smooth", STEP, gains="1.4,1.4,1.4,1,1")
    assert np.ptp(bigger.position("pelvis")[:, 0]) > 1.2 * np.ptp(STEP.position("pelvis")[:, 0])
    assert dragged(bigger) < dragged(STEP) + 0.03


def test_retime():
    assert apart(edit("retime", STEP, speed=0.5)[::2], STEP).max() < 1e-9
    assert edit("retime", STEP, duration="3s").duration == pytest.approx(3)
    keyed = edit("retime", STEP, key=["1s=2s", "2s=2.5s"])
    assert length(keyed.world.positions[[120, 150]] - STEP.world.positions[[60, 120]]).max() < 1e-6
    assert keyed.duration == pytest.approx(5.3)
    slow = edit("retime", STEP, fps=24)
    assert (slow.frame_time, len(slow)) == (1 / 24, 116) and apart(
        slow[::2], STEP[::5]
    ).max() < 0.01
    with pytest.raises(ArchiveError, match="backwards"):
        run("retime", STEP, key=["1s=2s", "2s=1s"])
    with pytest.raises(ArchiveError, match="over the limit"):
        run("retime", STEP, speed=0.01, fps=10_000)


def test_resampling_does_not_fold_fast_motion_into_slow():
    slow = edit("retime", wave(stand_in("greeting"), 22), fps=20)
    assert np.abs(quat.yaw_of(slow.rotations[10:-10, slow.skeleton["head"]])).max() < 0.002


def test_blend_aligns_takes_in_time_before_it_mixes_them():
    lunge = stand_in("lunge")
    late = edit("retime", lunge, key=["2s=2.7s"], duration="6.6s")
    mixed = edit("blend", lunge, late)
    assert mixed.duration == pytest.approx(6.2, abs=0.02)
    assert length(mixed.world.positions[141] - lunge.world.positions[120]).max() < 0.03
    assert dragged(mixed) < dragged(lunge) + 0.02


@pytest.mark.parametrize("timing", ["stretch", "loop"])
def test_arms_of_one_clip_go_over_the_legs_of_another(timing):
    arms = stand_in("run")
    result = run("blend", STEP, arms, part="arms", timing=timing)
    elbow = STEP.skeleton["left-elbow"]
    assert result.motion.rotations[0, elbow] == pytest.approx(arms.rotations[0, elbow])
    assert np.array_equal(result.motion.position("left-toe"), STEP.position("left-toe"))
    assert bool(result.warnings) == (timing == "stretch")
    assert max(stretch.last for stretch in result.time_map) == len(STEP) - 1


def test_the_legs_bring_the_travel():
    mixed = edit("blend", stand_in("greeting"), STEP, part="legs")
    assert length(
        (mixed.position("pelvis")[-1] - mixed.position("pelvis")[0]) * FLAT
    ) == pytest.approx(2.4, abs=0.01)


@pytest.mark.parametrize("shape", ["circle", "eight"])
def test_a_closed_shape_is_filled_by_repeating_the_step(shape):
    result = run("path", STEP, shape=shape, radius=1.2, fill=True)
    pelvis = result.motion.position("pelvis") * FLAT
    assert length(pelvis[-1] - pelvis[0]) < 0.12
    turned = result.motion.facing[-1] - result.motion.facing[0]
    assert turned == pytest.approx({"circle": 2 * np.pi, "eight": 0}[shape], abs=0.4)
    assert (
        result.report["stride_scaled_by"] == pytest.approx(1, abs=0.01)
        and faults(result.motion) == []
    )
    assert max(stretch.last for stretch in result.time_map) == len(result.motion) - 1


def test_a_path_at_its_drawn_size_changes_the_stride_within_a_bound():
    result = run("path", STEP, through="0,0 0,2.7", drawn_size=True)
    assert result.report["ends_from_last_point_m"] < 0.05
    assert dragged(result.motion) < dragged(STEP) + 0.02
    with pytest.raises(ArchiveError, match="Use 'fill'"):
        run("path", STEP, through="0,0 0,4", drawn_size=True)


def test_a_low_level_takes_the_sway_for_path():
    sways = [
        np.ptp(edit("path", STEP, through="0,0 0,9", level=n).position("pelvis")[60:-60, 0])
        for n in (1, 5)
    ]
    assert sways[0] < 0.7 * sways[1]


@pytest.mark.parametrize("name, request_", [("repeat", {"times": 8}), ("path", {"arc": 3})])
def test_a_tilted_floor_does_not_become_a_ramp(name, request_):
    run = stand_in("run")
    uphill = run.moved(quat.between(UP, unit(np.array([0.015, 1, 0.015]))), np.zeros(3))
    floor = find_contacts(made := edit(name, uphill, **request_)).floor
    assert np.ptp(find_contacts(uphill).floor.under(uphill.position("pelvis"))) > 0.05
    assert np.ptp(floor.under(made.position("pelvis"))) < 0.03
