"""`check` finds what no ball could do, and `correct` mends it."""

from dataclasses import replace

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.prop_tracks import with_prop
from archive.engine.kinematics.signals import ease
from archive.engine.kinematics.timeline import mix
from archive.engine.kinematics.vectors import length
from archive.engine.physics.correct import correct_together
from archive.engine.physics.dofs import choose_dofs
from archive.engine.physics.problem import CorrectionOptions
from archive.engine.physics.torques import joint_torques
from archive.engine.staging.incidents import prop_incidents
from archive.piece.layout import Layout
from archive.store.editing.staging.cautions import of_props
from tests import balls
from tests.balls import ball, bowled, changed, held, prop_faults, thrown
from tests.motions import check, edit, faults, placed, run, stand_in

slow = pytest.mark.slow
FRAMES = np.arange(len(stand_in("sway-step")))[:, None]


def given(**asked):
    return edit("prop", stand_in("sway-step"), **{"mass": 2, "size": 0.4} | asked)


def lying():
    return given(on="floor", offset="3,0,3")


def shifted(motion, by):
    return changed(motion, centres=ball(motion).centres + by)


def hanging_at_the_top():
    return shifted(
        thrown(), np.exp(-(((FRAMES - 138) / 8) ** 4)) * [0, 0.25, 0] * ease(FRAMES / 138)
    )


def twisted():
    turns = quat.yaw(1.5 * (FRAMES[:, 0] > 100))
    return changed(held(), rotations=quat.multiply(turns, ball(held()).rotations))


def pressed_into_the_chest():
    inwards = held().position("chest") - ball(held()).centres
    return shifted(held(), np.exp(-(((FRAMES - 120) / 25) ** 2)) * inwards / 2)


def rising_unaided():
    return balls.as_released(mix(given(on="floor"), held(), ease((FRAMES[:, 0] - 100) / 24)))


SPOILT = {
    "far from its holder": ("prop floats", lambda: given(on="head", offset="0,1,0")),
    "between distant hands": ("prop floats", lambda: given(size=0.3)),
    "hovering": ("prop floats", lambda: shifted(lying(), [0, 1, 0])),
    "off its arc": ("prop floats", hanging_at_the_top),
    "sliding": ("prop slips", lambda: shifted(lying(), FRAMES * [0.007, 0, 0])),
    "setting off": (
        "prop slips",
        lambda: edit("prop", lying(), on="floor", offset="4,0,3", from_="3s"),
    ),
    "rising": ("prop slips", rising_unaided),
    "a glitch": ("prop jumps", lambda: shifted(held(), (FRAMES == 100) * [0.3, 0, 0])),
    "a leap": ("prop jumps", lambda: shifted(lying(), (FRAMES > 100) * [0.4, 0, 0])),
    "twisted": ("prop jumps", twisted),
    "sunk": ("prop in the floor", lambda: shifted(lying(), [0, -0.15, 0])),
    "in the chest": ("prop in the body", pressed_into_the_chest),
    "in the hips": ("prop in the body", lambda: given(size=0.7, on="pelvis", offset="0,0.1,0.1")),
    "underfoot": ("prop in the body", lambda: given(on="floor", offset="0.1,0,0.1")),
}


@pytest.mark.parametrize(
    "name", [name if name == "sliding" else pytest.param(name, marks=slow) for name in SPOILT]
)
def test_each_fault_is_found_and_mended(name):
    kind, spoil = SPOILT[name]
    motion = spoil()
    assert kind in faults(motion)
    result = run("correct", motion)
    assert faults(result.motion) == [] and not result.warnings


@slow
@pytest.mark.parametrize("make", [held, thrown, bowled])
def test_a_sound_ball_passes_with_a_capture_s_noise_and_is_left_alone(make):
    noisy = balls.with_noise(make(), 0.004)
    assert prop_faults(make()) == prop_faults(noisy) == prop_faults(noisy[::2]) == []
    assert np.array_equal(ball(edit("correct", noisy)).centres, ball(noisy).centres)


@slow
def test_a_mend_stays_within_the_span_that_may_change():
    motion = shifted(lying(), [0, -0.15, 0])
    result = run("correct", motion, from_="2s")
    assert np.array_equal(ball(result.motion).centres, ball(motion).centres)
    assert [warning.code for warning in result.warnings] == ["not-corrected"]


@slow
def test_a_correction_moves_the_arms_and_keeps_the_grip_and_the_flight():
    heavy = thrown("carry", 70)
    assert "shoulder" in choose_dofs(heavy).parts and "balance" in faults(heavy)
    motion = edit("correct", heavy)
    assert faults(motion) == [] and balls.off_free_fall(motion) < 3
    assert np.abs(balls.wrist_gaps(motion) - balls.wrist_gaps(heavy)).max() < 0.005
    air = slice(heavy.frames_in(2), heavy.frames_in(2.6))
    assert np.allclose(ball(motion).centres[air], ball(heavy).centres[air])


@slow
def test_a_throw_loads_the_arms_by_its_acceleration_and_its_flight_does_not():
    motion = thrown("carry", 20)
    torques = length(joint_torques(check(motion))["left-shoulder"])
    holding, leaves = torques[motion.frames_in(1)], motion.frames_in(2)
    felt = length(balls.accelerations(motion) + np.array([0, 9.81, 0])).max() / 9.81
    assert 1.5 * holding < torques.max() < 1.2 * felt * holding
    assert torques[leaves : motion.frames_in(2.6)].max() < 0.3 * holding


@slow
def test_a_partner_may_bear_a_prop_or_be_inside_it():
    partner = placed(held(), 0, 3, 0)
    aside = with_prop(stand_in("sway-step"), replace(ball(partner), holders={}))
    empty_handed = replace(partner, tracks={}, props=())
    assert prop_faults(aside) == ["prop floats"] and prop_faults(aside, empty_handed) == []
    found = prop_incidents([given(on="floor", offset="3.1,0,0.1"), empty_handed])
    caution, *_ = of_props("ab", found, Layout((0.0, 5.0)))
    assert "Dancer b steps into a prop" in caution.text
    assert {(each.dancer, each.fault.kind, each.is_trodden) for each in found} == {
        (1, "prop in the body", True)
    }


@slow
def test_one_dancer_of_an_ensemble_gets_a_prop_and_all_are_judged_by_it(stocked):
    derive = stocked.versions.derive
    derive("place", "greeting", {"position": "3,0"}, name="beside")
    derive("join", ["greeting", "beside"], name="couple")
    derive("prop", "couple/1", {"mass": 2, "size": 0.4, "on": "floor", "offset": "3.1,0,0.1"})
    assert not stocked.versions.motion("couple/2").props
    (fault, *_) = stocked.versions.check("couple")["faults"]
    assert (fault["kind"], fault["dancer"][-2:]) == ("prop in the body", "/2")
    derive("prop", "couple/1", {"grip": True})
    derive("retime", "couple", {"speed": 0.9})
    assert not any(name.startswith("was/") for name in stocked.versions.motion("couple/2").tracks)
    assert not stocked.versions.check("couple")["faults"]
    assert stocked.audit.verify("couple", replay=True).ok


@slow
def test_the_solver_takes_a_dancer_out_of_a_partner_s_prop():
    dance = stand_in("carry")
    behind = dance.position("chest") - [0, 0, 0.24]
    partner = changed(placed(held("carry"), 0, 0, -0.7), centres=behind)
    alone = [check(dance), check(partner)]
    assert "prop in the body" in prop_faults(dance, partner)
    options = [CorrectionOptions(), CorrectionOptions(follows=True)]
    done, _ = correct_together(alone, options)
    assert done.changed and done.faults == []
