from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from archive import InvalidError
from archive.engine.operations.reporting.findings import figures
from archive.engine.operations.reporting.reports import limb_error_deg
from archive.exports.writers.bvh import write_bvh
from tests.extra_joints import hung
from tests.motions import CLEAN, DIALECTS, apart, check, dragged, edit, read, stand_in

BODIES = ("cmu/16_15.bvh", "vietnamese-dance/ChanQuaTram.bvh", "indian-dance/indian_13.bvh")


@pytest.mark.parametrize(
    "body",
    [CLEAN, DIALECTS / "same/rest-bones-along-x.bvh", DIALECTS / "same/zero-channel-root.bvh"],
    ids=lambda p: p.stem,
)
def test_limbs_point_the_same_way_on_any_rest_pose(body):
    step, moved = stand_in("sway-step"), edit("retarget", stand_in("sway-step"), read(body))
    assert moved.skeleton.names == read(body).skeleton.names and limb_error_deg(step, moved) < 2


def test_travel_scales_with_the_legs_and_the_feet_neither_slide_nor_float():
    child = edit("keyframes", file=b"height = 1.19\n[[key]]\nat = 0")
    step = stand_in("sway-step")
    small = edit("retarget", step, child)
    assert np.ptp(small.position("pelvis")[:, 2]) == pytest.approx(0.7 * 2.4, abs=0.01)
    assert np.percentile(small.position("left-toe")[:, 1], 30) == pytest.approx(
        0.7 * 0.015, abs=0.002
    )
    assert dragged(small, floor=-0.3 * 0.02) < dragged(step) + 0.01


@pytest.mark.slow
def test_conversions_are_versions_of_their_own_and_leave_the_capture_the_latest(stocked, tmp_path):
    other = edit("retime", edit("retarget", stand_in("lunge"), read(CLEAN)), fps=25)
    (tmp_path / "other.bvh").write_bytes(write_bvh(other))
    stocked.versions.import_file(tmp_path / "other.bvh", {"origin": "synthetic"})
    for name in ("splice", "blend"):
        stored = stocked.versions.derive(name, ["turn", "other"], name=name)
        assert [made.version.operation for made in stored] == [name, "retime", "retarget"]
        assert (
            stored[0].inputs[1] == stored[1].version.id and stored[0].version.frame_time == 1 / 60
        )
    assert stocked.versions.get("other").number == 1 and stocked.audit.verify(replay=True).ok
    with pytest.raises(InvalidError, match="in seconds"):
        stocked.versions.derive("splice", ["turn", "other"], {"enter": "30f"})


def test_trim_and_revert_keep_the_origin(archive):
    archive.versions.import_file(CLEAN)
    steps = [("trim", "clean", {"to": "5f"}), ("mirror", "clean", {}), ("revert", "clean@1", {})]
    made = [archive.versions.derive(*step)[0].version for step in steps]
    assert [version.origin for version in made] == ["captured", "edited", "captured"]
    assert (made[2].ref, made[2].digest) == ("clean@4", archive.versions.get("clean@1").digest)


@pytest.mark.parametrize(("source", "target"), list(permutations(BODIES, 2)))
def test_between_real_bodies(captures, source, target):
    before = read(captures / source)
    after = edit("retarget", before, read(captures / target))
    assert limb_error_deg(before, after) < 5
    assert figures(check(after))["foot_skate_cm_s"] <= figures(check(before))["foot_skate_cm_s"] + 1


@pytest.mark.parametrize("name", ["altered/walk.bvh", "exporters/mixamo.bvh", BODIES[2]])
def test_a_body_of_the_same_proportions_changes_nothing(captures, name):
    clip = read(captures / name)[:120]
    assert apart(edit("retarget", clip, clip[60:]), clip).max() < 1e-6
    other_rig = hung(clip, clip.skeleton["pelvis"], "stub", (0, 0.01, 0))
    assert apart(edit("retarget", other_rig, clip), clip).max() < 1e-6


def test_a_foot_that_rests_tilted_mirrors_and_retargets_like_a_level_one(captures):
    level, tilted = (
        read(captures / f"altered/{n}.bvh") for n in ("walk", "right-foot-rest-tilted")
    )
    assert apart(edit("mirror", tilted), edit("mirror", level)).max() < 0.002
    on_another = (edit("retarget", clip, stand_in("run")) for clip in (level, tilted))
    assert apart(*on_another).mean(0).max() < 0.015
    as_rested = replace(tilted, skeleton=replace(tilted.skeleton, t_pose=level.skeleton.t_pose))
    assert apart(edit("mirror", as_rested), edit("mirror", level)).max() < 0.002
