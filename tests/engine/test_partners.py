"""Joined dancers are judged together."""

from dataclasses import replace

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ik import reach
from archive.engine.kinematics.signals import ease_softly, spans
from archive.engine.kinematics.skeleton import ARM, SIDES
from archive.engine.kinematics.vectors import FORWARD, LEFT, UP, length
from archive.engine.operations.reporting.findings import figures
from archive.engine.physics.faults import find_faults
from archive.engine.physics.partners.cast import Cast, members_of
from archive.engine.physics.torques import joint_torques
from tests.couples import (
    abreast,
    kinds,
    leaning,
    leaning_in,
    leaning_out,
    lift,
    opposite,
    reaching,
    salsa,
    standing,
    together,
)
from tests.motions import MODEL, check, edit, faults, placed, stand_in

SOUND, OFF_BALANCE = [set(), set()], [{"balance"}, {"balance"}]


def shifted(motion, shift):
    return motion.moved(quat.IDENTITY, np.asarray(shift, float))


@pytest.mark.parametrize("couple", [leaning_out, pytest.param(leaning_in, marks=pytest.mark.slow)])
def test_two_who_lean_on_each_other_are_balanced_together_and_not_once_they_let_go(couple):
    assert [set(faults(motion)) for motion in couple()] == OFF_BALANCE
    company = together(*couple())
    assert kinds(company) == SOUND
    (group,) = company.groups
    assert group.dancers == (0, 1)
    assert not group.outside.any()
    assert kinds(together(*couple(gap=0.5))) == OFF_BALANCE


def test_the_pull_is_what_statics_asks_for_and_is_equal_and_opposite():
    company = together(*leaning_out(25))
    one, other = company.checks
    assert np.allclose(one.from_partners.force, -other.from_partners.force)
    heel = one.contacts.points[45, one.contacts.in_contact[45], 2].min()
    hands = next(touch for touch in company.touches if touch.is_grip).points[45, 1]
    needed = one.gravity * (heel - 0.025 - one.centre[45, 2]) / hands
    assert one.from_partners.force[45] == pytest.approx(needed * FORWARD, abs=0.1)


def test_two_who_fall_the_same_way_are_not_saved_by_holding_hands():
    company = together(*abreast(20))
    assert kinds(company) == OFF_BALANCE
    assert company.groups[0].outside.min() > 0.06


def test_a_hand_at_arm_s_length_cannot_carry_one_who_is_far_off_balance():
    faller, _ = abreast(26)
    hand = faller.position("left-hand")[0]
    upright = reaching(standing(), 1.0, 0.0, ["right"], width=0.5)
    company = together(faller, placed(upright, 0, 1.12, hand[2]))
    assert company.groups[0].outside.max() < 0.03  # as one rigid body they would stand
    assert kinds(company) == [{"balance"}, set()]
    assert 10 < length(company.forces[company.touches[0]][:, :3]).max() < 150


def test_trunks_that_touch_cannot_pull():
    one = leaning(standing(), -14)
    company = together(one, opposite(one, one.position("left-knee")[0, 2] + 0.06))
    assert company.touches
    assert kinds(company) == OFF_BALANCE


@pytest.mark.slow
def test_support_is_passed_on_through_a_third_dancer():
    one, other = leaning_out(20)
    hand = one.position("left-hand")[0]
    between = reaching(standing(), hand[1], 0.0, width=0.62)
    between = placed(between, 90, hand[0], hand[2] + 0.76)
    other = shifted(other, [2 * hand[0], 0, 1.4])
    company = together(one, between, other)
    assert [group.dancers for group in company.groups] == [(0, 1, 2)]
    assert kinds(company) == [set(), set(), set()]
    left, middle, _ = (length(each.from_partners.force[45]) for each in company.checks)
    assert middle < left / 4


def test_one_who_is_lifted_is_neither_in_flight_nor_floating_and_weighs_on_the_other():
    company = together(*lift())
    carrier, lifted = company.checks
    assert kinds(company) == SOUND
    assert lifted.partners.carried.all()
    assert not lifted.contacts.flight.any()
    assert carrier.load[45] == pytest.approx(2, abs=0.1)
    loaded, free = (length(joint_torques(c)["left-shoulder"][45]) for c in (carrier, carrier.alone))
    assert loaded > free + 80


@pytest.mark.slow
def test_one_who_is_picked_up_and_put_down_has_no_fault_in_between():
    carrier, lifted = standing(5), placed(standing(5), 180, 0, 0.3)
    rise = 0.4 * (ease_softly(carrier.times - 0.7) - ease_softly(carrier.times - 3.3))
    lifted, carrier = shifted(lifted, np.outer(rise, UP)), leaning(carrier, -6)
    for side, way in zip(SIDES, (LEFT, -LEFT), strict=True):
        carrier = reach(carrier, side, ARM, lifted.position("pelvis") + 0.14 * way - 0.08 * FORWARD)
    assert "unsupported" in faults(lifted)
    assert kinds(together(carrier, lifted)) == SOUND


def test_a_lift_at_arm_s_length_topples_the_carrier():
    assert kinds(together(*lift(distance=0.55, lean=8))) == [{"balance"}, set()]


def test_one_who_floats_beside_a_partner_is_not_held_up_by_a_hand():
    one, other = (reaching(standing(), height, 0.0, width=0.5) for height in (1.35, 1.0))
    company = together(one, shifted(other, [1.12, 0.35, 0]))
    assert kinds(company) == [set(), {"unsupported"}]


def pulled_in_the_air(gap):
    """Two who jump hand in hand, and pull each other nearer while they are in the air."""
    jump = edit("correct", edit("retime", stand_in("jump"), fps=60))
    air = max(spans(check(jump).contacts.flight), key=lambda each: each.stop - each.start)
    start, stop = jump.times[[air.start, air.stop - 1]]
    inside = np.clip(jump.times, start, stop)
    bow = (inside - start) * (inside - stop) / 2  # its second derivative is 1 in the air
    centre = check(jump).centre
    pitch = quat.from_vector(np.outer(4 * bow, LEFT))  # as the pull is above the centre of mass
    jump = jump.moved(pitch, centre - quat.rotate(pitch, centre) + np.outer(4 * bow, FORWARD))
    middle = jump.position("pelvis")[air, 2].mean() + 0.4
    for side, way in zip(SIDES, (LEFT, -LEFT), strict=True):
        wrist = jump.position("pelvis") * [1, 1, 0] + 0.15 * way + 0.14 * UP
        jump = reach(jump, side, ARM, wrist + (middle - 0.06) * FORWARD)
    return jump, opposite(jump, middle + gap / 2)


@pytest.mark.slow
def test_a_partner_s_pull_is_no_fault_of_free_fall():
    assert "free fall" in kinds(together(*pulled_in_the_air(gap=1.0)))[0]
    assert kinds(together(*pulled_in_the_air(gap=0.0))) == SOUND


def test_one_body_inside_another_is_a_fault_of_both():
    assert kinds(together(standing(), opposite(standing(), 0.05))) == [{"inside a partner"}] * 2
    assert kinds(together(standing(), opposite(standing(), 0.11))) == SOUND


def test_a_touch_does_not_flicker_and_a_brush_is_none():
    one, other = abreast(0)
    jitter = 0.1 + 0.05 * np.sin(2 * np.pi * 1.2 * one.times)
    (touch,) = together(one, shifted(other, np.outer(jitter, LEFT))).touches
    assert touch.frames.stop - touch.frames.start > 0.7 * len(one)
    passing = np.outer(5 * (one.times - 1.5), FORWARD)
    assert not together(one, shifted(other, passing)).touches


def test_a_staged_hold_joins_hands_that_fall_a_little_short():
    one, other = abreast(0)
    other = shifted(other, 0.14 * LEFT)
    assert not together(one, other).touches
    holding = replace(one, tracks={"hold/left": (one.times > 1)[:, None] * 1.0})
    (touch,) = together(holding, other).touches
    assert [part.name for part in touch.parts] == ["left hand", "right hand"]
    assert touch.frames == slice(31, len(one))


@pytest.mark.slow
def test_where_and_which_way_a_couple_stands_changes_nothing():
    here = together(*lift(distance=0.55, lean=8))
    there = together(*(placed(each, 37, 3, -2) for each in lift(distance=0.55, lean=8)[::-1]))
    assert figures(there.checks[1]) == pytest.approx(figures(here.checks[0]), abs=0.05)


@pytest.mark.slow
def test_dancers_with_other_frame_rates_are_each_judged_in_their_own():
    one, other = leaning_out()
    cast = Cast((one, edit("retime", other, fps=50)), (MODEL, MODEL))
    for member, motion in zip(members_of(cast), cast.motions, strict=True):
        assert member.check.motion is motion
        assert not find_faults(member.check)


@pytest.mark.slow
def test_the_salsa_is_judged_as_before_while_apart_and_no_one_is_inside_anyone(captures):
    company = together(*salsa(captures))
    assert 5 < sum(len(group.zmp) for group in company.groups) / 60 < 12
    assert np.concatenate([group.outside for group in company.groups]).mean() < 0.01
    for found in company.checks:
        alone, joined = check(found.motion), found.partners.joined
        assert not joined[:420].any()
        assert np.array_equal(found.outside[~joined], alone.outside[~joined])
        assert length(found.outside[joined]).mean() < 0.6 * length(alone.outside[joined]).mean()
        assert find_faults(found) == find_faults(alone)
