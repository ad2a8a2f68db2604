"""Joints that are not the body, through every operation."""

from functools import cache

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.edits.retarget import retarget
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.ik_helpers import find_helpers, resting_helpers
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import UP, length
from archive.engine.operations import OPERATIONS, operation
from tests.extra_joints import costumed, curls, fingered, hung, on_game_rig, sway
from tests.motions import CLEAN, apart, edit, gripping, joined, read, stand_in

NAMELESS = "goal_{part}_{side}_"
REQUESTS = {
    "splice": ("lunge", "turn", {}),
    "arrange": ("run", "jump", {"steps": [{}, {}]}),
    "blend": ("lunge", "greeting", {"part": "arms"}),
    "trim": ("run", {"from": "0.5s"}),
    "repeat": ("sway-step", {}),
    "retime": ("run", {"key": ["1s=0.7s"], "fps": 24}),
    "place": ("run", {"position": "1,2", "facing": 30}),
    "path": ("run", {"arc": 3}),
    "pose": ("turn", {"at": "1s", "joint": "left-shoulder", "rotate": "0,0,30"}),
    "drag": ("lunge", {"joint": "left-hand", "at": "1s", "by": "0,0.1,0"}),
    "push": ("greeting", {"joint": "chest", "at": "1s", "impulse": "0,0,20"}),
    "mirror": ("turn", {}),
    "smooth": ("sway-step", {"gains": "1.3,1,1,1,0"}),
    "retarget": ("sway-step", "other", {}),
    "revert": ("run", {}),
    "prop": ("turn", {"mass": 2, "size": 0.4, "grip": True}),
    "toss": ("laden", {"at": "0.9s", "height": 0.4}),
    "roll": ("laden", {"round": "waist"}),
    "spin": ("laden", {}),
    "swing": ("laden", {}),
    "level": ("run", {}),
    "plant": ("run", {}),
    "correct": ("bent", {}),
}


@cache
def rigged(name):
    if name == "bent":
        motion = edit("path", stand_in("run")[:100], arc=4)
    elif name == "laden":
        motion = gripping(stand_in("sway-step")[:170])
    elif name == "other":
        motion = edit("keyframes", file=b"height = 1.4\n[[key]]\nat = 0")
        motion = hung(motion, motion.skeleton["chest"], "badge", (0, 0, 0.1))
    else:
        motion = stand_in(name)[:150]
    return on_game_rig(costumed(fingered(motion, ["left-index", "right-index"])), NAMELESS)


def helper_misses(motion, stem=NAMELESS):
    """The farthest that a helper is from its joint in metres, and a hand's in radians."""
    skeleton, (at, turns), misses = motion.skeleton, motion.world, [0.0]
    for side in SIDES:
        for part in ("hand", "foot"):
            helper = skeleton.names.index(stem.format(part=part, side=side) + "1")
            joint = skeleton[f"{side}-{part}"]
            turn = quat.angle(quat.multiply(quat.inverse(turns[:, joint]), turns[:, helper]))
            misses += [length(at[:, helper] - at[:, joint]).max(), turn.max() * (part == "hand")]
    return max(misses)


def bend(motion, name):
    return np.degrees(quat.angle(motion.rotations[:, motion.skeleton.names.index(name)]))


@pytest.mark.parametrize(
    "name", [n for n in OPERATIONS if not operation(n).takes_file and n != "join"]
)
@pytest.mark.slow
def test_helpers_follow_and_costumes_and_fingers_keep_their_motion(name):
    *clips, request = REQUESTS[name]
    made = edit(name, *map(rigged, clips), **request)
    assert helper_misses(made) < 1e-6
    assert curls(made) == pytest.approx({"left-index": 80, "right-index": 80}, abs=1)
    for joint, degrees in (("braid2", 5), ("skirt1", 6), ("sword1", 8), ("pouch1", 2)):
        swing = bend(made, joint) / degrees  # from 0.5 to 2.5 as it was made
        assert swing.min() < 0.8 and 2.2 < swing.max() < 2.9


@pytest.mark.slow
def test_helpers_follow_in_an_ensemble():
    first = rigged("turn")
    second = edit("place", first, position="2,0")
    assert all(helper_misses(each.motion) < 1e-6 for each in joined(first, second))


def test_mirror_swaps_pairs_and_leaves_what_has_no_twin():
    before, after = rigged("turn"), edit("mirror", rigged("turn"))
    assert bend(after, "left_sleeve2") == pytest.approx(bend(before, "right_sleeve2"))
    assert bend(after, "sword1") == pytest.approx(bend(before, "sword1"))
    braid = before.skeleton.names.index("braid1")
    assert after.rotations[:, braid] == pytest.approx(quat.inverse(before.rotations[:, braid]))


@pytest.mark.parametrize(("part", "taken"), [("legs", "skirt1"), ("upper-body", "braid1")])
def test_a_skirt_goes_with_the_legs_and_a_braid_with_the_upper_body(part, taken):
    first, second = rigged("lunge")[:60], rigged("lunge")[30:90]
    made = edit("blend", first, second, part=part)
    for joint in ("skirt1", "braid1"):
        assert bend(made, joint) == pytest.approx(bend(second if joint == taken else first, joint))


def test_a_helper_that_strayed_as_captured_is_left_so_in_frames_that_are_not_edited():
    plain = stand_in("lunge")[:150]
    place = plain.position("left-hand") + np.outer(np.sin(9 * plain.times), 0.005 * UP)
    clip = hung(on_game_rig(plain), 0, "goal", place[0], shift=place)
    made = edit("drag", clip, joint="left-hand", at="2s", by="0,0.1,0", sigma="0.1s")
    assert apart(made, clip)[:30].max() < 1e-9 and edit("revert", clip) is clip
    goal = made.world.positions[:, clip.skeleton.names.index("goal1")]
    assert length(goal - made.position("left-hand")).max() < 0.006


def test_what_does_not_keep_step_with_a_limb_is_no_helper():
    still = on_game_rig(stand_in("run"), baked=False)
    path = stand_in("run").position("pelvis") * [1, 0, 1]
    assert not find_helpers(hung(still, 0, "camera", path[0], turn=sway(still, 9), shift=path))


@pytest.mark.parametrize("stem", ["ik_{part}_{side}_", "rig:{side}.{part}IK"])
def test_helpers_follow_on_a_skeleton_that_comes_with_no_motion(stem):
    skeleton = on_game_rig(stand_in("lunge")[:1], stem, baked=False).skeleton
    assert len(resting_helpers(skeleton)) == 4
    assert helper_misses(retarget(read(CLEAN), skeleton).motion, stem) < 1e-6


def test_a_helper_is_not_posed_on_its_own():
    with pytest.raises(ArchiveError, match="IK helper"):
        edit("pose", rigged("turn"), joint="goal_hand_left_1", at="1s", rotate="0,20,0")
