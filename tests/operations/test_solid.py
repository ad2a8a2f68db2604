"""No edit leaves a limb deeper in the body than its source had it."""

import numpy as np

from archive.engine.kinematics.capsules import depths, overlaps_of
from archive.engine.kinematics.vectors import length
from archive.engine.operations.reporting import reports
from tests.motions import apart, edit, faults, hand_in_the_trunk, read, run, stand_in


def test_overlaps_are_those_of_the_nearest_points():
    axes = np.random.default_rng(0).normal(size=(300, 2, 2, 3))
    axes[:20, 1] = axes[:20, 0] + 0.3  # parallel
    axes[20:40, 1, 1] = axes[20:40, 1, 0]  # a ball
    shares = np.linspace(0, 1, 120)[:, None]
    a, b = (axes[:, k, None, 0] * (1 - shares) + axes[:, k, None, 1] * shares for k in range(2))
    nearest = length(a[:, :, None] - b[:, None]).min((1, 2))
    assert np.allclose(overlaps_of(axes, np.ones(300)).depth, 1 - nearest, atol=0.01)


def test_check_finds_an_arm_in_the_trunk_and_correct_brings_it_out():
    sunk = hand_in_the_trunk()
    assert faults(sunk) == ["collision"] and depths(sunk).max() > 0.08
    fixed = edit("correct", sunk)
    assert faults(fixed) == [] and depths(fixed).max() < 0.04
    assert apart(fixed, sunk)[:, sunk.skeleton["left-foot"]].max() < 0.005


def test_what_is_left_inside_is_warned_of():
    sound, sunk = stand_in("greeting"), hand_in_the_trunk()
    assert "inside the body" in reports.collision_warnings(sunk, sound)[0]
    assert not reports.collision_warnings(sunk, sound, sunk)


def test_arms_over_other_legs_stay_out_of_them(captures):
    legs, arms = (read(captures / f"vietnamese-dance/{n}.bvh") for n in ("ChanLaoSay", "GatLua"))
    result = run("blend", legs, arms, part="arms", timing="loop")
    assert depths(result.motion).max() < max(depths(legs).max(), depths(arms).max()) + 0.005
    assert np.allclose(result.motion.position("left-foot"), legs.position("left-foot"))


def test_hands_that_meet_still_meet_on_another_body(captures):
    dance = read(captures / "vietnamese-dance/HoaSenNo.bvh")
    moved = edit("retarget", dance, read(captures / "cmu/16_35.bvh"))
    before, after = (
        length(m.position("left-hand") - m.position("right-hand")) for m in (dance, moved)
    )
    assert (meet := before < 0.15).sum() > 100 and np.abs(after - before)[meet].mean() < 0.01
    assert depths(moved).max() < depths(dance).max() + 0.005
