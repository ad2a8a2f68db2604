from dataclasses import replace

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.edits.keyframes import figure
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics import timeline
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ik import reach
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import lowpass, spans
from archive.engine.kinematics.skeleton import ARM, LEG
from archive.engine.kinematics.vectors import cross, dot, length
from tests.motions import CLEAN, DIALECTS, STAND_INS, apart, bone_lengths, dragged, read, stand_in


def test_lowpass_keeps_travel_and_ends_and_halves_its_cutoff():
    t = np.arange(601) / 60
    assert np.allclose(lowpass(3 * t + 1, 1 / 60, 0.5), 3 * t + 1)
    assert lowpass(np.sin(2 * np.pi * 5 * t), 1 / 60, 5).max() == pytest.approx(0.5, abs=0.01)


def test_the_t_pose_is_found_when_the_rest_pose_is_not_human():
    odd, plain = read(DIALECTS / "same/rest-bones-along-x.bvh").skeleton, read(CLEAN).skeleton
    limbs = [plain[f"{side}-{part}"] for side in ("left", "right") for part in LEG + ARM]
    assert length(odd.standing - plain.standing)[limbs].max() < 0.05


def test_a_wrong_joint_name_lists_the_right_ones():
    skeleton = figure()
    assert skeleton.find("Left_Wrist") == skeleton.find("lefthand") == skeleton["left-hand"]
    with pytest.raises(ArchiveError, match=r"left-hand.*LeftForeArm"):
        skeleton.find("paw")


@pytest.mark.parametrize("parts", [LEG, ARM])
def test_ik_reaches_and_keeps_bones_and_the_end_s_rotation(parts):
    motion = stand_in("lunge")
    upper, end = (motion.position(f"left-{part}") for part in parts[::2])
    target = upper + 0.8 * (end - upper) + [0.03, 0, 0.03]
    reached = reach(motion, "left", parts, target)
    assert length(reached.position(f"left-{parts[2]}") - target).max() < 1e-3
    assert np.allclose(bone_lengths(reached), bone_lengths(motion))
    turns = [m.attitude(f"left-{parts[2]}") for m in (motion, reached)]
    assert np.allclose(np.abs(dot(*turns)), 1)
    assert apart(reach(motion, "left", parts, end), motion).max() < 1e-7


def test_ik_bends_a_straight_knee_forwards_and_stops_at_full_reach():
    straight = Motion(figure(), 1 / 30, quat.identity(2, len(figure())), {0: np.zeros((2, 3))})
    targets = straight.position("left-foot") + np.array([[0, 0.2, 0], [0, -0.5, 0]])
    bent = reach(straight, "left", LEG, targets)
    hip, knee, foot = (bent.position(f"left-{part}") for part in LEG)
    assert cross(knee - hip, foot - knee)[0, 0] > 0.1
    assert np.allclose(foot[1], straight.position("left-foot")[1])


def test_sampling_and_joining_keep_frames_and_tracks():
    motion = stand_in("greeting")
    motion = replace(motion, tracks={"mark": motion.times[:, None]})
    assert apart(timeline.sample(motion, np.arange(len(motion), dtype=float)), motion).max() < 1e-9
    between = timeline.sample(motion[::2], np.arange(0.5, 100))
    assert apart(between, motion[1:201:2]).max() < 0.003
    joined = timeline.join([motion[:10], stand_in("greeting")[10:20]])
    assert joined.tracks["mark"][9:11, 0].tolist() == [motion.times[9], 0]


@pytest.mark.parametrize("name", STAND_INS)
def test_stand_ins_keep_their_feet_planted(name):
    motion = stand_in(name)
    for side in ("left", "right"):
        ball = motion.position(f"{side}-toe")
        down = ball[:, 1] < 0.0152
        assert down.mean() > 0.25 and ball[:, 1].min() > 0.012
    assert dragged(motion) < 0.09 * motion.duration  # what is left is lifting and landing


def test_contacts_find_the_floor_its_tilt_and_the_flight():
    jump = stand_in("jump").moved(quat.IDENTITY, np.array([0, 0.3, 0]))
    contacts = find_contacts(jump)
    assert contacts.floor.height == pytest.approx(0.3, abs=0.003)
    ((air,),) = [spans(contacts.flight)]
    assert (air.start / 60, air.stop / 60) == pytest.approx((1.55, 2.11), abs=0.05)
    uphill = stand_in("run").moved(quat.about(np.array([1.0, 0, 0]), -0.01), np.zeros(3))
    assert find_contacts(uphill).floor.slope == pytest.approx([0, 0, 0.01], abs=0.002)


def test_one_frame_stands_on_the_floor():
    assert find_contacts(stand_in("turn")[:1]).in_contact.any()
