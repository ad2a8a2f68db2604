"""After any edit a flight is a parabola, a ball on the floor rolls, and hands are still on it."""

from dataclasses import replace

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.props import is_track_of
from archive.engine.kinematics.vectors import length
from tests import balls
from tests.balls import as_released, ball, bowled, held, prop_faults, spins, thrown
from tests.motions import edit, run, stand_in

slow = pytest.mark.slow
EDITS = [
    ("retime", {"speed": 0.7}),
    ("retime", {"speed": 1.5}),
    ("path", {"arc": 2}),
    ("smooth", {}),
    ("mirror", {}),
    ("repeat", {}),
    ("pose", {"joint": "chest", "at": "1.9s", "rotate": "-8,10,0"}),
    ("drag", {"joint": "left-hand", "at": "1.9s", "by": "0,0.15,0"}),
]


def resized(motion, scale):
    skeleton = replace(motion.skeleton, offsets=motion.skeleton.offsets * scale)
    moves = {joint: rows * scale for joint, rows in motion.translations.items()}
    return replace(motion, skeleton=skeleton, translations=moves)


def assert_thrown_well(result):
    motion = result.motion
    assert not [each for each in result.warnings if "prop" in each.code]
    assert prop_faults(motion) == [] and balls.off_free_fall(motion) < 0.01
    assert np.abs(balls.wrist_gaps(motion) - 0.035).max() < 0.025
    assert length(balls.accelerations(motion)).max() < 100
    assert all(is_track_of(name, motion.props[0]) for name in motion.tracks)


def test_a_slower_throw_is_a_higher_parabola_from_hand_to_hand():
    result = run("retime", thrown(), speed=0.7)
    assert_thrown_well(result)
    assert ball(result.motion).centres[:, 1].max() > ball(thrown()).centres[:, 1].max() + 0.3


@slow
@pytest.mark.parametrize(("name", "asked"), EDITS)
def test_a_flight_and_a_roll_survive(name, asked):
    assert_thrown_well(run(name, thrown(), **asked))
    rolled = edit(name, bowled(), **asked)
    assert balls.slip(rolled) < 1e-6 and "prop jumps" not in prop_faults(rolled)


@slow
@pytest.mark.parametrize("scale", [0.7, 1.25])
def test_a_body_of_another_size_throws_the_same_ball(scale):
    assert_thrown_well(run("retarget", thrown(), resized(stand_in("sway-step"), scale)))


@slow
def test_the_ball_goes_with_a_dragged_hand_and_the_other_follows():
    motion, at = (
        edit("drag", held(), joint="left-hand", at="2s", by="0,0.15,0"),
        held().frames_in(2),
    )
    for hand in ("left-hand", "right-hand"):
        assert (motion.position(hand) - held().position(hand))[at, 1] == pytest.approx(
            0.15, abs=0.03
        )


@slow
def test_a_hand_that_cannot_follow_is_warned_of():
    result = run("retime", thrown(), speed=0.25)
    assert "hand-off-prop" in [warning.code for warning in result.warnings]


@slow
def test_twice_mirrored_is_the_same_ball_and_once_it_spins_the_other_way():
    once = edit("mirror", thrown())
    twice = ball(edit("mirror", once))
    assert np.allclose(twice.centres, ball(thrown()).centres, atol=1e-3)
    assert (
        quat.angle(quat.multiply(twice.rotations, quat.inverse(ball(thrown()).rotations))).max()
        < 0.01
    )
    assert np.allclose(length(spins(once)), length(spins(thrown())), atol=0.01)
    assert spins(once)[:100, 1] == pytest.approx(-spins(thrown())[:100, 1], abs=0.01)


@slow
def test_a_captured_flight_keeps_its_errors_where_an_edit_leaves_it_alone():
    noisy = balls.with_noise(thrown())
    posed = edit("pose", noisy, joint="head", at="4s", rotate="0,20,0")
    assert np.allclose(ball(posed).centres, ball(noisy).centres, atol=1e-9)


@slow
@pytest.mark.parametrize("name", ["splice", "blend"])
@pytest.mark.parametrize("is_released", [False, True])
def test_a_seam_or_a_mix_never_twists_the_ball(name, is_released):
    upset = quat.multiply(ball(held()).rotations, quat.yaw(np.pi))
    first = balls.changed(held(), rotations=upset)
    motion = edit(name, first, as_released(held()) if is_released else held())
    assert length(spins(motion)).max() < 1.5 * length(spins(held())).max()
    assert quat.angle(quat.multiply(ball(motion).rotations[0], quat.inverse(upset[0]))) < 1e-6


@slow
def test_a_lying_ball_stays_put_through_a_loop_and_is_picked_up_at_a_seam():
    lying = edit("prop", stand_in("run"), mass=2, size=0.4, on="floor", offset="3,0,0")
    assert np.ptp(ball(edit("repeat", lying, times=3)).centres, axis=0).max() < 1e-6
    joined = edit("splice", bowled(), held())
    assert prop_faults(joined) == [] and length(balls.accelerations(joined)).max() < 40


@slow
@pytest.mark.parametrize(("name", "asked"), [("retime", {"speed": 0.8}), ("smooth", {})])
def test_a_ball_that_leaves_a_dancer_keeps_its_orientation_for_the_next(name, asked):
    centres = ball(bowled()).centres.copy()
    centres[bowled().frames_in(4) + 1 :] = np.nan
    given = balls.changed(bowled(), centres=centres)
    before, after = ball(given), ball(edit(name, given, **asked))
    first, second = (each.rotations[each.is_present][-1] for each in (before, after))
    assert quat.angle(quat.multiply(first, quat.inverse(second))) < 1e-6
