"""`correct` of an ensemble, and of a dancer whose hands are held."""

from dataclasses import replace

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FLAT, FORWARD, LEFT, length
from archive.errors import InvalidError
from archive.replay.comparison import motion_difference
from tests.couples import (
    abreast,
    kinds,
    leaning,
    leaning_in,
    leaning_out,
    lift,
    opposite,
    salsa,
    standing,
    together,
)
from tests.motions import apart, dragged, edit, faults, placed, sharpest
from tests.operations.test_ensemble_edits import edited, run
from tests.operations.test_rounding import rounded_otherwise

slow = pytest.mark.slow
FAULTY = {
    "falling together": lambda: abreast(20),
    "a line of five": lambda: abreast(20, dancers=5),
    "chest in chest": lambda: [standing(), opposite(standing(), 0.05)],
    "head in head": lambda: leaning_in(gap=-0.12),
    "a lift too far out": lambda: lift(distance=0.55, lean=8),
}


def parted(before, after):
    """The most that any two neighbours' wrists that met have moved from each other."""
    most = 0.0
    for k in range(len(before) - 1):
        was, now = (
            np.array(
                [
                    length(cast[k].position(f"{one}-hand") - cast[k + 1].position(f"{other}-hand"))
                    for one in SIDES
                    for other in SIDES
                ]
            )
            for cast in (before, after)
        )
        most = max(most, np.abs(now - was)[was < 0.2].max(initial=0))
    return most


@pytest.mark.parametrize("couple", [leaning_out, leaning_in, lift])
def test_a_couple_that_is_sound_together_is_left_alone(couple):
    for motion, result in zip(couple(), run("correct", couple()), strict=True):
        assert not apart(motion, result.motion).any()
        assert result.report["before"]["faults"] == 0
        assert not any(stretch.changed for stretch in result.time_map)


@slow
@pytest.mark.parametrize("name", FAULTY)
def test_faults_are_mended_with_hands_together_and_once_is_enough(name):
    before = FAULTY[name]()
    results = run("correct", before)
    after = [result.motion for result in results]
    assert results[0].report["before"]["faults"] > 0
    assert [result.report["after"]["faults"] for result in results] == [0] * len(before)
    assert not any(kinds(together(*after)))
    assert parted(before, after) < 0.01
    assert max(map(dragged, after)) < 0.02
    for once, twice in zip(after, edited("correct", after), strict=True):
        assert not apart(once, twice).any()


@slow
@pytest.mark.parametrize("name", FAULTY)
def test_rounding_decides_nothing(name):
    here = edited("correct", FAULTY[name]())
    there = edited("correct", [*map(rounded_otherwise, FAULTY[name]())])
    assert [*map(motion_difference, here, there)] == [None] * len(here)


@slow
def test_dancers_who_are_apart_get_what_they_would_get_alone():
    cast = [leaning(standing(), 20), placed(leaning(standing(), -14), 30, 4, 0)]
    for motion, result in zip(cast, edited("correct", cast), strict=True):
        assert np.array_equal(result.rotations, edit("correct", motion).rotations)


@slow
def test_only_the_faults_of_a_dancer_who_is_named_are_corrected():
    cast = [leaning(standing(), 20), placed(leaning(standing(), 20), 0, 4, 0)]
    first, second = run("correct", cast, chosen=1)
    assert not apart(first.motion, cast[0]).any()
    assert [fault["cure"] for fault in first.report["not_corrected"]] == [{"operation": "correct"}]
    assert not faults(second.motion)


def test_a_contact_must_be_one_dancer_s():
    with pytest.raises(InvalidError, match="Name that dancer"):
        run("correct", leaning_out(), contact=["left-knee=on"])
    first, second = edited("correct", leaning_out(), chosen=1, contact=["left-foot=on"])
    assert ([*first.tracks], [*second.tracks]) == ([], ["contact/left-foot"])


@slow
def test_one_who_would_pass_through_a_partner_goes_round():
    one = standing()
    other = placed(one, 180, 0, 0).moved(quat.IDENTITY, np.outer(0.6 * (one.times - 1.5), FORWARD))
    after = edited("correct", [one, other])
    assert all("inside a partner" not in each for each in kinds(together(*after)))
    assert max(map(sharpest, after)) < 15


@slow
def test_a_hand_in_a_staged_hold_stays_where_it_is_when_its_dancer_is_corrected_alone():
    free = abreast(20)[0]
    holding = replace(free, tracks={"hold/left": np.ones((len(free), 1))})
    wrist = free.skeleton["left-hand"]
    assert apart(free, edit("correct", free))[:, wrist].max() > 0.05
    corrected = edit("correct", holding)
    assert apart(free, corrected)[:, wrist].max() < 0.01
    assert not faults(corrected)


@slow
def test_a_spike_is_left_if_its_repair_would_part_a_staged_hold():
    still = standing()
    jolted = still.moved(quat.IDENTITY, np.outer(0.5 * (np.arange(len(still)) >= 45), LEFT))
    holding = replace(jolted, tracks={"hold/left": np.ones((len(still), 1))})
    wrist = still.skeleton["left-hand"]
    assert apart(jolted, edit("correct", jolted))[:, wrist].max() > 0.1
    assert apart(jolted, edit("correct", holding))[:, wrist].max() < 0.01


@slow
@pytest.mark.parametrize("spoilt", ["too close", "tipped"])
def test_a_spoilt_salsa_is_mended_with_its_hands_together(captures, spoilt):
    one, other = (motion[450:750] for motion in salsa(captures))
    if spoilt == "too close":
        between = (one.position("pelvis") - other.position("pelvis")) * FLAT
        other = other.moved(quat.IDENTITY, 0.6 * between[60:150].mean(0))
    else:
        feet = (other.position("left-foot") + other.position("right-foot")) / 2
        pivot = blur(feet, other.frame_time, 0.4) * FLAT
        angles = np.radians(14) * np.exp(-(((other.times - 2) / 1.1) ** 4))
        turn = quat.from_vector(np.outer(angles, LEFT))
        other = other.moved(turn, pivot - quat.rotate(turn, pivot))
    assert "inside a partner" in kinds(together(one, other))[1]
    after = edited("correct", [one, other])
    assert set().union(*kinds(together(*after))) <= {"sinking", "foot skate"}
    assert parted([one, other], after) < 0.015
