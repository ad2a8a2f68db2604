from dataclasses import replace

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.spikes import find_spikes
from archive.engine.kinematics.vectors import FORWARD
from archive.exports.writers.bvh import write_bvh
from tests.motions import STAND_INS, apart, edit, faults, read, run, sharpest, stand_in


def glitched(frames):
    motion = edit("retime", stand_in("sway-step"), fps=120)
    rotations, joint = motion.rotations.copy(), motion.skeleton["left-shoulder"]
    rotations[frames, joint] = quat.multiply(rotations[frames, joint], quat.about(FORWARD, 1.2))
    return motion, replace(motion, rotations=rotations)


@pytest.mark.parametrize("frames", [slice(1, 2), slice(200, 201), slice(200, 204), slice(-1, None)])
def test_lost_frames_are_warned_of_found_and_bridged(frames):
    sound, spoiled = glitched(frames)
    assert "spikes (1)" in " ".join(run("import", file=write_bvh(spoiled)).warnings)
    assert faults(spoiled) == ["spike"]
    fixed = edit("correct", spoiled)
    assert faults(fixed) == [] and apart(fixed, sound).max() < 0.005
    assert apart(fixed, spoiled).any(1).sum() <= len(range(len(sound))[frames]) + 1


def test_a_leap_with_no_way_back_is_eased_and_the_feet_are_left():
    _, spoiled = glitched(slice(200, None))
    fixed = edit("correct", spoiled)
    assert "spike" not in faults(fixed) and sharpest(fixed) < sharpest(spoiled) / 3
    assert np.array_equal(fixed.position("left-foot"), spoiled.position("left-foot"))


def test_real_accents_are_no_spikes(captures):
    quick = [edit("retime", stand_in(name), speed=3) for name in STAND_INS if name != "run"]
    flips = map(read, [*(captures / "flips").glob("*.bvh"), captures / "cmu/16_03.bvh"])
    assert not any(map(find_spikes, [*quick, stand_in("run"), *flips]))


def test_a_real_first_frame_that_leaps(captures):
    result = run("import", file=(captures / "cmu/16_15.bvh").read_bytes())
    assert "spikes" in " ".join(result.warnings)
    assert "spike" not in faults(edit("correct", result.motion))
