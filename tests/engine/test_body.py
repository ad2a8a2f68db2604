import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.names import read_names
from archive.engine.kinematics.body.rig import JointTree
from archive.engine.kinematics.body.roles import LIMB_ROLES, find_body
from archive.exports.writers.bvh import write_bvh
from tests import rigs
from tests.motions import run, stand_in

STUDIOS = [rigs.unreal, rigs.costumed, rigs.feet_on_the_root, rigs.limbs_on_the_root, rigs.mmd]


def found_in(rigging, names):
    """The roles that matter, under the rigging's own names, and whether they are in doubt."""
    body, own = (
        find_body(JointTree(rigging.motion(names.get))),
        {new: k for k, new in names.items()},
    )
    roles = {role: own[name] for role, name in body.roles.items() if role in rigging.body}
    return roles, bool(body.rivals or body.is_odd or body.sides_are_guessed)


def imported(motion, **request):
    return run("import", file=write_bvh(motion), unit="cm", first_frame="keep", **request)


@pytest.mark.parametrize("dress", STUDIOS)
@pytest.mark.parametrize("legs", [1, 0.5])
def test_the_body_is_found_in_studio_rigs_with_names_or_without(dress, legs):
    dress(rigging := rigs.Rigging(legs=legs, arms=legs**0.5))
    for names in (
        {k: k for k in rigging.parents},
        {k: f"j{i}" for i, k in enumerate(rigging.parents)},
    ):
        assert found_in(rigging, names) == (rigging.body, False)


@pytest.mark.slow
def test_under_random_chains_and_names_the_body_is_found_or_is_said_to_be_unsure():
    doubted = 0
    for seed in range(40):
        rigging, names = rigs.dressed_at_random(seed)
        roles, is_unsure = found_in(rigging, names)
        assert is_unsure or roles == rigging.body, seed
        doubted += is_unsure
    assert doubted <= 6


def test_of_limbs_in_one_place_those_that_carry_the_skin_are_the_body():
    rigs.doubled(rigging := rigs.Rigging(), ("A-", "B-"))
    motion = rigging.motion()
    weights = np.array([name.startswith("B-") or "Spine" in name for name in motion.skeleton.names])
    body = find_body(JointTree(motion, weights * 50.0))
    assert [body.roles[r] for r in LIMB_ROLES] == [f"B-{rigging.body[r]}" for r in LIMB_ROLES]
    assert not body.rivals


@pytest.mark.parametrize(
    ("name", "side", "part"),
    [
        ("mixamorig:LeftForeArm", 1, "elbow"),
        ("calf_r", -1, "knee"),
        ("J_Bip_L_UpperLeg", 1, "hip"),
        ("DEF-upper_arm.R", -1, "shoulder"),
        ("Bip01 L Foot", 1, "foot"),
        ("CC_Base_R_Upperarm", -1, "shoulder"),
        ("lThighBend", 1, "hip"),
        ("rtibia", -1, "knee"),
        ("左ひじ", 1, "elbow"),
        ("右足首", -1, "foot"),
        ("左足", 1, "hip"),
        ("右小腿", -1, "knee"),
        ("左足ＩＫ", 1, None),
        ("ik_hand_l", 1, None),
        ("J_Sec_L_SkirtFront1", 1, None),
        ("RightHandIndex1", -1, None),
        ("HeadTop_End", 0, None),
    ],
)
def test_names_are_read_in_each_studio_s_spelling(name, side, part):
    read, *_ = read_names([name, "x", "y"])
    fitting = [
        p for p in ("hip", "knee", "foot", "shoulder", "elbow", "hand", "head") if read.fit(p) > 0
    ]
    assert (read.side, next(iter(fitting), None)) == (side, part)


def test_shape_overrules_names_for_the_other_side_with_a_warning():
    def swapped(name):
        return name.replace("Left", "R").replace("Right", "Left")

    result = imported(rigs.Rigging().motion(swapped))
    assert result.report["body"]["left_leg"] == ["RUpLeg", "RLeg", "RFoot", "RToeBase"]
    assert "contradict the names" in result.warnings[0]


@pytest.mark.parametrize("dress", STUDIOS[2:])
def test_joints_that_hang_apart_join_the_body_and_move_as_before(dress):
    dress(rigging := rigs.Rigging())
    result = imported(rigging.motion())
    skeleton, at = result.motion.skeleton, result.motion.world.positions
    for joint, name in enumerate(skeleton.names):
        assert joint in skeleton.end_sites or np.abs(at[:, joint] - rigging.at[name]).max() < 1e-4
    assert skeleton.carries[skeleton["pelvis"], list(skeleton.roles.values())].all()
    assert skeleton.carries[skeleton["left-knee"], skeleton["left-foot"]]
    assert "hang apart" in result.warnings[0]
    assert imported(result.motion).report["body"]["left_leg"] == result.report["body"]["left_leg"]


def test_import_tells_what_it_left_over_and_the_user_may_choose_otherwise():
    rigs.costumed(rigging := rigs.Rigging())
    result = imported(motion := rigging.motion())
    assert "LeftSleeve0 +4" in result.report["body"]["left_over"] and not result.warnings
    sleeve = [f"left-{part}=LeftSleeve{i}" for i, part in enumerate(("shoulder", "elbow", "hand"))]
    skeleton = imported(motion, role=[*sleeve, "neck="]).motion.skeleton
    assert skeleton.names[skeleton["left-hand"]] == "LeftSleeve2"
    assert not {"neck", "left-fingertip"} & skeleton.roles.keys()
    with pytest.raises(ArchiveError, match="must hang from the left-knee"):
        imported(motion, role=["left-foot=Head"])


def test_a_hand_alone_is_not_taken_for_a_body_in_silence():
    (rigging := rigs.Rigging()).fingers()
    rigging.parents = {k: p for k, p in rigging.parents.items() if k.startswith("LeftHand")}
    rigging.parents["LeftHand"] = None
    assert any("No body" in w or "unsure" in w for w in imported(rigging.motion()).warnings)


@pytest.mark.parametrize(("pitch", "height"), [(-90, 0.12), (90, 0.12), (180, 0.72)])
def test_a_dancer_who_never_stands_is_not_stood_up(pitch, height):
    motion = stand_in("greeting")[:20]
    turn = quat.about(np.array([1.0, 0, 0]), np.radians(pitch))
    laid = motion.with_pelvis(np.tile([0, height, 0], (20, 1)), np.tile(turn, (20, 1)))
    result = imported(laid)
    assert result.report["up"] == "y" and "only a guess for up" in result.warnings[0]
    assert not imported(laid, up="y").warnings
