from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import hand_of, with_fingers
from archive.engine.kinematics.props import prop_positions
from archive.engine.kinematics.skeleton import FINGER_ROLES, SIDES
from archive.engine.kinematics.vectors import LEFT, dot, unit
from archive.exports.writers.bvh import write_bvh
from tests.extra_joints import curls, fingered, hung
from tests.motions import apart, edit, read, run, solo, stand_in

GESTURE = {"left-index": 80, "right-little": 80}  # the middle one of bones at 40°, 80° and 120°
NUMBERED = "{side}_digit{number}_"


@cache
def gesture():
    return fingered(stand_in("greeting")[:90], GESTURE)


@cache
def flat(count=3):
    return fingered(stand_in("lunge")[:90], stem=NUMBERED, count=count)


def imported(*roles):
    return edit("import", file=write_bvh(gesture()[:3]), role=list(roles)).skeleton


def test_an_import_has_finger_roles_and_is_the_same_skeleton_as_one_stored_without():
    new = imported()
    assert new.names[new["right-ring-2"]] == "right_ring2" and set(FINGER_ROLES) <= set(new.roles)
    old = replace(new, roles=new.body_roles)
    assert old.matches(new) and new.matches(old) and with_fingers(old).roles == new.roles


@pytest.mark.parametrize("k", [1, 2, 3])
def test_naming_one_joint_overrules_its_whole_finger(k):
    skeleton = imported(f"left-index-{k}=left_middle{k}")
    fingers = hand_of(skeleton, "left").fingers
    assert [skeleton.names[j] for j in fingers["index"].joints] == [
        f"left_middle{n}" for n in "123"
    ]
    assert skeleton.names[fingers["middle"].joints[0]] == "left_index1"


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        (["left-index-1=right_index1"], "hang from its hand"),
        (["left-index-2=left_index1"], "hang from its hand"),
        (["left-index-1=left_ring1", "left-ring-2=left_ring2"], "two fingers"),
    ],
)
def test_a_joint_that_cannot_be_that_finger_is_refused(roles, cause):
    with pytest.raises(ArchiveError, match=cause):
        imported(*roles)


def test_a_long_chain_on_the_hand_is_no_finger():
    four = fingered(stand_in("turn")[:1], names=("thumb", "index", "middle"))
    draped = hung(four, four.skeleton["left-hand"], "silk", (0.05, 0, 0), (0.2, 0, 0), 4)
    assert [*hand_of(draped.skeleton, "left").fingers] == ["thumb", "index", "middle"]


def test_pose_knows_a_finger_by_its_role_even_where_none_was_stored():
    posed = edit("pose", flat(), joint="left-ring-1", at="40f", rotate="0,0,-50")
    assert curls(posed, NUMBERED, 40) == {"left-ring": 50}


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_gesture_goes_to_fingers_of_other_names_and_numbers_of_joints(count):
    result = run("retarget", gesture(), flat(count))
    assert curls(result.motion, NUMBERED) == pytest.approx(GESTURE, abs=11 if count == 2 else 1)
    assert not result.warnings
    back = edit("retarget", result.motion, gesture())
    assert curls(back) == pytest.approx(GESTURE, abs=1)


def test_a_gesture_goes_to_a_hand_that_rests_palm_forward_with_a_prop_in_it():
    skeleton = flat().skeleton
    offsets, below = skeleton.offsets.copy(), skeleton.carries[skeleton["left-hand"]].copy()
    below[skeleton["left-hand"]] = False
    offsets[below] = quat.rotate(quat.about(LEFT, -np.pi / 2), offsets[below])
    target = replace(flat(), skeleton=replace(skeleton, offsets=offsets))
    holding = edit("prop", gesture(), on="left-hand", offset="0.1,-0.1,0", size=0.1, mass=1)
    moved = edit("retarget", holding, target)
    assert apart(moved, holding).max() < 1e-6
    assert prop_positions(moved, moved.props[0]) == pytest.approx(
        prop_positions(holding, holding.props[0]), abs=1e-6
    )


def test_a_mitten_takes_the_middle_finger_and_bends_all_four():
    mitten = fingered(stand_in("lunge")[:9], names=("thumb", "middle"))
    result = run("retarget", fingered(stand_in("turn")[:9], ["left-middle", "right-index"]), mitten)
    assert curls(result.motion, least=6) == pytest.approx({"left-middle": 80}, abs=1)
    assert "2 fingers on a hand where the clip has 5" in result.warnings[0]
    four = {f"left-{name}": 80 for name in ("index", "middle", "ring", "little")}
    assert curls(edit("retarget", result.motion, flat()), NUMBERED, least=6) == pytest.approx(
        four, abs=2
    )


def test_only_gestures_that_are_lost_are_warned_of():
    assert "has no fingers" in run("retarget", gesture(), stand_in("run")).warnings[0]
    assert not run("retarget", flat(), stand_in("run")).warnings


def test_mirror_swaps_the_hands():
    assert curls(edit("mirror", gesture())) == {"right-index": 80, "left-little": 80}


@pytest.mark.slow
def test_splices_blends_and_sequences_carry_a_gesture_to_the_first_rig(archive, tmp_path):
    for name, motion in (
        ("gesture", gesture()),
        ("flat", flat()),
        ("bare", stand_in("lunge")[:90]),
    ):
        (tmp_path / f"{name}.bvh").write_bytes(write_bvh(motion))
        archive.versions.import_file(tmp_path / f"{name}.bvh", {"origin": "synthetic"})
    for name, request, share in [
        ("splice", {}, 1),
        ("arrange", solo(2, [{}, {}]), 1),
        ("blend", {"part": "arms"}, 1),
        ("blend", {}, 0.5),
    ]:
        made = archive.versions.derive(name, ["flat", "gesture"], request)[0].version
        wanted = {finger: share * degrees for finger, degrees in GESTURE.items()}
        assert curls(archive.versions.motion(made.ref), NUMBERED) == pytest.approx(wanted, abs=1)
    stored = archive.versions.derive("splice", ["bare", "gesture"])
    assert any("has no fingers" in text for made in stored for text in made.warnings)


@pytest.mark.parametrize(("source", "target"), [("brekel", "unity"), ("axis-neuron", "mixamo")])
def test_real_finger_bones_point_as_the_source_s(captures, source, target):
    before = read(captures / f"exporters/{source}.bvh")[:60]
    after = edit("retarget", before, read(captures / f"exporters/{target}.bvh"))
    for side in SIDES:
        for name, finger in hand_of(before.skeleton, side).fingers.items():
            own = hand_of(after.skeleton, side).fingers[name]
            theirs, ours = (
                unit(np.diff(motion.world.positions[:, [*each.joints, each.tip]], axis=1))
                for motion, each in ((before, finger), (after, own))
            )
            assert np.median(dot(theirs, ours), axis=0).min() > np.cos(np.radians(3))
