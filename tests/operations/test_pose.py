import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import length
from tests.motions import edit, run, stand_in

CLIP = stand_in("greeting")


def change(edited, role):
    joint = CLIP.skeleton[role]
    turn = quat.multiply(quat.inverse(CLIP.rotations[:, joint]), edited.rotations[:, joint])
    return np.degrees(quat.to_vector(turn))


def feet_moved(edited):
    return max(
        length(edited.position(f) - CLIP.position(f)).max() for f in ("left-toe", "right-toe")
    )


def test_several_joints_and_keys_are_met_exactly_and_ease_between():
    keys = [
        "at=3s joint=LeftForeArm rotate=0,0,-20",
        {"at": "2s", "joint": "head", "rotate": (0, 30, 0)},
    ]
    edited = edit("pose", CLIP, joint="left-elbow", at="1s", rotate="0,0,40", fade="0.5s", key=keys)
    assert change(edited, "left-elbow")[[30, 45, 60, 120, 180, 210], 2] == pytest.approx(
        [0, 20, 40, 10, -20, 0], abs=1e-6
    )
    assert change(edited, "head")[120] == pytest.approx([0, 30, 0])


def test_the_pelvis_shifts_and_turns_over_planted_feet():
    edited = edit("pose", CLIP, at="2s", shift="0.05,-0.2,0", joint="pelvis", rotate="0,20,0")
    assert (edited.position("pelvis") - CLIP.position("pelvis"))[120] == pytest.approx(
        [0.05, -0.2, 0]
    )
    assert feet_moved(edited) < 0.002


def test_a_limb_takes_its_pose_from_another_clip():
    other = stand_in("lunge")
    edited = edit("pose", CLIP, other, at="1s", take="Right-Arm", take_at="2s")
    arm = [CLIP.skeleton[f"right-{part}"] for part in ("shoulder", "elbow", "hand")]
    assert np.abs((edited.rotations[60, arm] * other.rotations[120, arm]).sum(1)) == pytest.approx(
        1
    )
    assert np.abs(change(edited, "left-shoulder")).max() < 1e-9


def test_a_standing_leg_stays_unless_it_is_let_go():
    request = {"joint": "left-hip", "at": "2s", "rotate": "-60,0,0"}
    held = run("pose", CLIP, **request)
    assert feet_moved(held.motion) < 0.002 and held.warnings[0].code == "foot-kept"
    assert "'free-feet'" in held.warnings[0]
    assert feet_moved(edit("pose", CLIP, **request, free_feet=True)) > 0.5


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"joint": "tail", "at": "1s", "rotate": "0,0,1"}, "left-hand.*LeftHand"),
        ({"joint": "head", "at": "9s", "rotate": "0,0,1"}, "from 0s to 5.20s"),
        ({"joint": "head", "at": "9", "rotate": "0,0,1"}, "such as 1.5s"),
        ({"joint": "head", "at": "1s"}, "go together"),
        ({"at": "1s", "shift": "0,0.5,0"}, "out of reach"),
        ({"at": "1s", "take": "arms"}, "second clip"),
        ({"key": ["at='1s"]}, "quotation"),
        ({}, "Say what to change"),
    ],
)
def test_bad_requests(request_, message):
    with pytest.raises(ArchiveError, match=message):
        run("pose", CLIP, **request_)
