"""An edit of an ensemble keeps its dancers together."""

from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest

from archive.engine.edits.partners.relation import overlaps_in
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ik import reach
from archive.engine.kinematics.skeleton import ARM
from archive.engine.kinematics.vectors import length
from archive.engine.operations import TOGETHER, ensemble_operation
from archive.engine.operations.base import Inputs
from archive.errors import ArchiveError
from archive.replay.comparison import motion_difference, same_time_map
from tests.motions import (
    MODEL,
    apart,
    dragged,
    edit,
    gripping,
    joined,
    placed,
    read,
    sharpest,
    stand_in,
)
from tests.operations.test_rounding import rounded_otherwise

GRIP_M = 0.1


@cache
def hand_in_hand(name="sway-step", beside=0.75):
    """Two who take one step side by side, with the first's left hand in the second's right."""
    step = edit("retime", stand_in(name), fps=30)
    step = placed(step, -np.degrees(step.facing[0]), 0, 0)
    one, other = step, placed(step, 0, beside, 0)
    middle = (one.position("left-shoulder") + other.position("right-shoulder")) / 2
    middle = middle + np.array([0, -0.35, 0.15])
    half = np.array([GRIP_M / 2, 0, 0])
    return reach(one, "left", ARM, middle - half), reach(other, "right", ARM, middle + half)


def resized(motion, scale):
    skeleton = replace(motion.skeleton, offsets=motion.skeleton.offsets * scale)
    moves = {joint: rows * scale for joint, rows in motion.translations.items()}
    return replace(motion, skeleton=skeleton, translations=moves)


def run(name, *sources, chosen=None, **request):
    """Each dancer's result. The parameters go through JSON, as they do when stored."""
    entry, motions = ensemble_operation(name), [motion for each in sources for motion in each]
    inputs = Inputs(motions, mass_models=[MODEL] * len(sources[0]))
    told = replace(inputs, cast=tuple(map(len, sources)), chosen=chosen)
    parameters = entry.resolve(told, entry.request.of(request)).model_dump(mode="json")
    return [*entry.outputs(inputs, entry.parameters.of(parameters)).values()]


def edited(name, *sources, **request):
    return [result.motion for result in run(name, *sources, **request)]


def grip(couple, sides=("left", "right")):
    one, other = (m.position(f"{side}-hand") for m, side in zip(couple, sides, strict=True))
    return length(one - other)


def distance(couple):
    return length(couple[0].position("pelvis") - couple[1].position("pelvis"))


TILT = np.array([0.04, 0, 0])
EDITS = {
    "trim": lambda couple: run("trim", couple, from_="1s"),
    "revert": lambda couple: run("revert", couple),
    "retime": lambda couple: run("retime", couple, speed=0.8),
    "splice": lambda couple: run("splice", couple, [placed(m, 70, 2, 1) for m in couple]),
    "repeat": lambda couple: run("repeat", couple, times=3),
    "place": lambda couple: run("place", couple, position="2,1", facing=90),
    "path": lambda couple: run("path", couple, arc=3),
    "level": lambda couple: run("level", [m.moved(quat.from_vector(TILT), TILT) for m in couple]),
    "plant": lambda couple: run("plant", couple),
    "smooth": lambda couple: run("smooth", couple, gains="1.5,1.5,1,1,0"),
    "retarget": lambda couple: run(
        "retarget", couple, [resized(couple[0], 1.1)], [resized(couple[0], 0.8)]
    ),
    "push": lambda couple: run("push", couple, chosen=0, at="2s", joint="chest", impulse="0,0,15"),
    "pose": lambda couple: run("pose", couple, chosen=0, at="2s", joint="chest", rotate="0,0,12"),
    "drag": lambda couple: run(
        "drag", couple, chosen=1, joint="right-hand", at="2s", by="0,0.3,0.1", sigma="0.3s"
    ),
}


WITH_A_PROP = {"toss": {"at": "1.5s"}, "spin": {}, "swing": {}}


@pytest.mark.parametrize("name", WITH_A_PROP)
@pytest.mark.slow
def test_one_dancer_handles_a_prop_and_the_other_dances_on(name):
    dance = stand_in("sway-step")
    couple = [gripping(dance), placed(dance, 0, 3, 0)]
    first, second = run(name, couple, chosen=0, **WITH_A_PROP[name])
    assert apart(first.motion, couple[0]).max() > 0.2
    assert apart(second.motion, couple[1]).max() < 1e-9
    assert first.motion.props and not first.warnings


def test_every_edit_of_an_ensemble_has_an_example_here():
    assert TOGETHER.keys() - EDITS.keys() == {"mirror", "correct", "prop", "roll", *WITH_A_PROP}


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.slow
def test_hands_that_met_still_meet_and_no_one_is_inside_anyone(name):
    results = EDITS[name](hand_in_hand())
    couple = [result.motion for result in results]
    assert len(couple[0]) == len(couple[1])
    assert np.abs(grip(couple) - GRIP_M).max() < 0.025
    assert not overlaps_in(couple)
    assert not any(motion.tracks.keys() - {"gravity", "push/chest"} for motion in couple)
    assert not [w.code for result in results for w in result.warnings]
    assert max(map(sharpest, couple)) < 2 * max(map(sharpest, hand_in_hand())) + 10


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.slow
def test_rounding_decides_nothing_for_an_ensemble(name):
    here = EDITS[name](hand_in_hand())
    there = EDITS[name]([*map(rounded_otherwise, hand_in_hand())])
    for one, other in zip(here, there, strict=True):
        assert motion_difference(one.motion, other.motion) is None
        assert same_time_map(*([*map(asdict, result.time_map)] for result in (one, other)))


def test_a_mirrored_couple_changes_sides_and_twice_mirrored_is_itself():
    couple = hand_in_hand()
    mirrored = edited("mirror", couple)
    assert np.abs(grip(mirrored, ("right", "left")) - GRIP_M).max() < 0.005
    assert np.abs(distance(mirrored) - distance(couple)).max() < 0.005
    assert mirrored[0].position("pelvis")[0, 0] == pytest.approx(0.75, abs=0.01)
    for again, motion in zip(edited("mirror", mirrored), couple, strict=True):
        assert apart(again, motion).max() < 0.005


def test_an_ensemble_is_placed_by_its_middle_or_by_the_chosen_dancer():
    whole = edited("place", hand_in_hand(), position="2,1", facing=90)
    middle = np.mean([motion.position("pelvis")[0, ::2] for motion in whole], 0)
    assert middle == pytest.approx([2, 1])
    by_second = edited("place", hand_in_hand(), chosen=1, position="2,1", facing=90)
    assert by_second[1].position("pelvis")[0, ::2] == pytest.approx([2, 1])
    assert distance(by_second) == pytest.approx(distance(hand_in_hand()))


def test_a_partner_s_hand_follows_a_drag_and_nothing_else_changes():
    couple = hand_in_hand()
    first, second = EDITS["drag"](couple)
    at = couple[0].frames_in(2)
    lifted = [
        made.motion.position(hand)[at] - was.position(hand)[at]
        for made, was, hand in zip(
            (first, second), couple, ("left-hand", "right-hand"), strict=True
        )
    ]
    assert lifted[1] == pytest.approx([0, 0.3, 0.1], abs=0.003)
    assert lifted[0] == pytest.approx([0, 0.3, 0.1], abs=0.015)
    untouched = [slice(s.first, s.last + 1) for s in first.time_map if not s.changed]
    assert untouched
    for frames in untouched:
        assert np.array_equal(first.motion.rotations[frames], couple[0].rotations[frames])


def test_a_pose_of_a_whole_ensemble_asks_whose_it_is():
    with pytest.raises(ArchiveError, match="which of the 2 dancers"):
        run("pose", hand_in_hand(), at="2s", joint="head", rotate="0,20,0")


@pytest.mark.slow
def test_a_hand_that_is_dragged_beyond_the_partner_s_reach_is_warned_of():
    request = {"joint": "right-hand", "at": "2s", "by": "0.72,0.3,0.07", "sigma": "0.3s"}
    results = run("drag", hand_in_hand(beside=0.95), chosen=1, **request)
    assert "hands-parted" in [warning.code for warning in results[0].warnings]


@pytest.mark.slow
def test_a_partner_gives_way_to_one_who_is_bent_into_them():
    couple = hand_in_hand("greeting", beside=0.45)
    request = {"at": "2s", "joint": "spine", "rotate": "0,0,-40", "fade": "1s"}
    alone = [edit("pose", couple[0], **request), couple[1]]
    assert overlaps_in(alone)[0, 1].max() > 0.05
    together = edited("pose", couple, chosen=0, **request)
    before = max([0, *(depth.max() for depth in overlaps_in(couple).values())])
    assert max([0, *(depth.max() for depth in overlaps_in(together).values())]) < before + 0.02
    assert apart(together[0], alone[0])[:, couple[0].skeleton["head"]].max() < 1e-6


@pytest.mark.slow
def test_a_child_keeps_up_with_an_adult_on_planted_feet():
    couple = hand_in_hand()
    adult, child = edited("retarget", couple, [resized(couple[0], 1.1)], [resized(couple[0], 0.75)])
    assert child.skeleton.height < 0.7 * adult.skeleton.height
    assert np.ptp(distance([adult, child])) < 0.1
    for motion in (adult, child):
        floor = find_contacts(motion).floor.height
        assert abs(floor) < 0.02
        assert dragged(motion) < dragged(couple[0]) + 0.04


@pytest.mark.slow
def test_only_the_chosen_dancer_gets_the_new_body():
    couple = hand_in_hand()
    first, second = edited("retarget", couple, [resized(couple[0], 0.9)], chosen=1)
    assert first.skeleton.matches(couple[0].skeleton)
    assert second.skeleton.height == pytest.approx(0.9 * first.skeleton.height)
    with pytest.raises(ArchiveError, match="one for each of the 2 dancers, and not 3"):
        run("retarget", couple, *[[couple[0]]] * 3)


@pytest.mark.slow
def test_a_seam_between_other_formations_is_warned_of():
    couple = hand_in_hand()
    results = run("splice", couple, [couple[0], placed(couple[1], 0, 1.5, 0)])
    (warning,) = (each for each in results[0].warnings if each.code == "places-differ-at-seam")
    assert warning.dancers == ("1", "2")


def test_the_salsa_keeps_its_hands_and_its_back_on_two_other_bodies(captures):
    files = sorted((captures / "salsa-duet").glob("*.bvh"))
    couple = [result.motion for result in joined(*map(read, files))]
    bodies = [[read(captures / name)] for name in ("cmu/16_15.bvh", "vietnamese-dance/Bay.bvh")]
    moved = edited("retarget", couple, *bodies)
    for sides in (("left", "right"), ("right", "left"), ("left", "left"), ("right", "right")):
        met = grip(couple, sides) < 0.2
        assert (grip(moved, sides) - grip(couple, sides))[met].max() < 0.04
    # The first dancer's pelvis flips in the capture, at 2.6 s, while the chest stays upright.
    turn = quat.multiply(quat.inverse(couple[0].attitude("chest")), moved[0].attitude("chest"))
    assert np.degrees(quat.angle(turn)).max() < 25
