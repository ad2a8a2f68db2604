"""`roll`: a ball on the body and on the floor."""

from functools import cache

import numpy as np
import pytest

from archive.engine.edits.technique.elbows import arm_in_ball
from archive.engine.edits.technique.rolling import velocity_to
from archive.engine.edits.technique.sending import letting_go_place, sent_off, taken_up
from archive.engine.edits.technique.touching import capsules_named, touch_of
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import ball_depth, depths
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.prop_tracks import track_of
from archive.engine.kinematics.prop_turns import turns_between
from archive.engine.kinematics.skeleton import ARM, SIDES
from archive.engine.kinematics.vectors import FLAT, FORWARD, UP, cross, heading, length
from archive.engine.operations import ensemble_operation
from archive.engine.operations.base import Inputs
from archive.engine.physics.props.laws import measures_of
from archive.errors import ArchiveError
from tests.motions import MODEL, apart, edit, placed, read, run, stand_in

slow = pytest.mark.slow
SPAN = {"from_": "1.5s", "to": "4s"}
PATH = "0,0 0,1.5 1,3"


@cache
def standing(mass=2, size=0.45, on="both-hands"):
    sketch = b"height = 1.65\n[[key]]\nat = 0\n[[key]]\nat = 5.5"
    still = edit("retime", edit("keyframes", file=sketch), fps=30)
    return edit("prop", still, mass=mass, size=size, on=on, grip=True)


@pytest.fixture
def walking(captures):
    return lambda size=0.5: edit(
        "prop", read(captures / "cmu/16_15.bvh"), mass=2, size=size, grip=True
    )


def ball_of(motion):
    return track_of(motion, motion.props[0])


def rolling(result):
    first, last = (
        result.motion.frames_in(result.report[f"rolls_{end}_s"]) for end in ("from", "to")
    )
    return slice(first + 1, last)


def hand_gaps(motion):
    """(sides, frames): from each wrist to the ball's surface."""
    ball = ball_of(motion)
    wrists = np.stack([motion.position(f"{side}-hand") for side in SIDES])
    return length(wrists - ball.centres) - ball.prop.radius_m


def floor_slip(motion, frames):
    """The most that the ball's lowest point moves in a frame."""
    ball = ball_of(motion[frames])
    lowest = cross(turns_between(ball.rotations), -ball.prop.radius_m * UP)
    return length((np.diff(ball.centres, axis=0) + lowest) * FLAT).max()


def assert_sound(motion):
    ball = ball_of(motion)
    radius = ball.prop.radius_m
    assert ball_depth(motion, ball.centres, radius).max() < 0.01
    for side in SIDES:
        arm = [motion.position(f"{side}-{part}") for part in ARM]
        assert arm_in_ball(*arm, ball.centres, radius).max() < 0.03
    for measure in measures_of(ball, [motion]):
        assert (measure.values <= measure.tolerances).all(), measure.kind


@pytest.mark.parametrize(
    ("ring", "side", "on"),
    [
        ("waist", "left", "both-hands"),
        pytest.param("waist", "right", "left-hand", marks=slow),
        pytest.param("neck", "right", "both-hands", marks=slow),
        pytest.param("knees", "left", "both-hands", marks=slow),
    ],
)
def test_it_goes_once_round_on_the_body_from_hand_to_hand(ring, side, on):
    before = standing(on=on)
    result = run("roll", before, round=ring, side=side, **SPAN)
    after, frames = result.motion, rolling(result)
    ball = ball_of(after)
    middle = {"waist": "pelvis", "neck": "neck", "knees": "left-knee"}[ring]
    angles = np.unwrap(heading(ball.centres - after.position(middle))[frames])
    assert np.degrees(angles[-1] - angles[0]) == pytest.approx(
        360 if side == "left" else -360, abs=10
    )
    body = capsules_named(after, ("trunk", "head", "shoulders", "thigh", "shank", "knees"))
    assert np.abs(touch_of(body, ball.centres, 0.225).gap[frames]).max() < 0.02
    gaps = hand_gaps(after)[:, frames]
    assert gaps.min(0).max() < 0.04
    assert gaps[SIDES.index(side), : len(angles) // 2].max() < 0.04
    assert gaps.max(1).min() > 0.2
    assert depths(after).max() < 0.02
    assert_sound(after)
    assert apart(before, after)[[0, 10, -10, -1]].max() == 0
    for foot in ("left-foot", "right-foot"):
        assert length(after.position(foot) - before.position(foot)).max() < 0.01
    assert not result.warnings


@slow
def test_it_does_not_slip_on_the_waist_and_keeps_the_turn_that_it_gained():
    result = run("roll", standing(), round="waist", turns=2, from_="1s", to="4.5s")
    after, frames = result.motion, rolling(result)
    ball = ball_of(after)
    normals = touch_of(capsules_named(after, ("trunk",)), ball.centres, 0.225).normal
    touching = (ball.centres - 0.225 * normals)[:-1]
    turns = turns_between(ball.rotations)
    of_ball = np.diff(ball.centres, axis=0) + cross(turns, touching - ball.centres[:-1])
    pelvis = after.position("pelvis")
    of_body = np.diff(pelvis, axis=0)
    of_body += cross(turns_between(after.attitude("pelvis")), touching - pelvis[:-1])
    way = length(np.diff(ball.centres, axis=0))[frames].sum()
    assert way > 3.5
    assert length(of_ball - of_body)[frames].sum() < 0.15 * way
    assert length(turns[frames.stop + 10 :]).max() < 0.02


@slow
@pytest.mark.parametrize(("side", "other"), [SIDES, SIDES[::-1]])
def test_it_rolls_from_palm_to_palm_on_top_of_the_arms_and_the_back(side, other):
    result = run("roll", standing(), along="arms", side=side, **SPAN)
    after, frames = result.motion, rolling(result)
    centres = ball_of(after).centres
    for hand, frame in ((side, frames.start), (other, frames.stop)):
        assert (centres - after.position(f"{hand}-hand"))[frame] == pytest.approx(
            0.25 * UP, abs=0.07
        )
    touch = touch_of(
        capsules_named(after, ("forearm", "upper arm", "shoulders", "trunk")), centres, 0.225
    )
    in_hand = sum(ball_of(after).holders[f"{each}-hand"] for each in SIDES) > 0.01
    assert np.abs(touch.gap[~in_hand]).max() < 0.01
    assert touch.normal[frames, 1].min() > 0.8
    assert_sound(after)


@slow
@pytest.mark.parametrize("way", [{"round": "waist"}, {"along": "arms"}])
def test_a_heavy_ball_bends_the_knees_and_may_be_beyond_anyone(way):
    light, heavy = (run("roll", standing(mass), **way, **SPAN) for mass in (2, 50))
    hips = [
        result.motion.position("pelvis")[rolling(result), 1].mean() for result in (light, heavy)
    ]
    assert hips[0] - hips[1] > 0.05
    assert not light.warnings
    if "along" in way:
        assert "technique-beyond-strength" in [warning.code for warning in heavy.warnings]


@slow
def test_a_ball_too_large_is_refused_with_a_size_that_does():
    with pytest.raises(ArchiveError) as refusal:
        run("roll", standing(size=2.2), round="waist", **SPAN)
    assert refusal.value.code == "roll-size"
    size = refusal.value.message.values["other_m"]
    assert hand_gaps(edit("roll", standing(size=size), round="waist", **SPAN)).min(0).max() < 0.07


@slow
def test_with_no_span_it_starts_and_ends_in_the_grip():
    result = run("roll", standing(), round="neck")
    assert (result.report["rolls_from_s"], result.report["rolls_to_s"]) == (0.8, 4.7)
    assert apart(standing(), result.motion)[[0, -1]].max() < 1e-6


@slow
@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ({"round": "waist", "turns": 2, **SPAN}, "roll-too-quick"),
        ({"along": "arms", "from_": "2s", "to": "2s"}, "roll-too-quick"),
        ({"along": "floor"}, "roll-without-travel"),
        ({"through": PATH}, "roll-without-travel"),
        ({"round": "waist", "prop": "drum"}, "which-prop"),
    ],
)
def test_a_roll_that_cannot_be_is_refused(request_, code):
    with pytest.raises(ArchiveError) as refusal:
        run("roll", standing(), **request_)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({}, "one of"),
        ({"round": "waist", "through": PATH}, "one of"),
        ({"along": "arms", "turns": 2}, "goes with"),
        ({"round": "neck", "leave_lying": True}, "goes with"),
    ],
)
def test_options_that_do_not_go_together_are_refused(request_, words):
    with pytest.raises(ArchiveError, match=words):
        run("roll", stand_in("run"), **request_)


@slow
@pytest.mark.parametrize(("size", "leave"), [(0.5, False), (0.9, False), (0.6, True)])
def test_on_the_floor_it_goes_through_the_points_under_a_hand(walking, size, leave):
    result = run("roll", walking(size), through=PATH, leave_lying=leave)
    after, frames = result.motion, rolling(result)
    centres = ball_of(after).centres
    for point in ([0, 0], [0, 1.5], [1, 3]):
        assert length(centres[frames, ::2] - point).min() < 0.04
    above = centres[:, 1] - find_contacts(after).floor.under(centres) - size / 2
    assert np.abs(above[frames]).max() < 0.02
    assert floor_slip(after, frames) < 1e-4
    assert hand_gaps(after).min(0)[: frames.stop].max() < 0.07
    assert_sound(after)
    assert not result.warnings
    if leave:
        assert np.ptp(centres[frames.stop + 1 :], axis=0).max() < 1e-9
        assert after.position("left-hand")[-1, 1] < after.position("left-elbow")[-1, 1] - 0.1
    else:
        assert above[-1] > 0.4
        assert hand_gaps(after)[:, -1].max() < 0.04


@slow
def test_along_the_floor_the_dancer_keeps_their_own_steps(walking):
    before = walking()
    result = run("roll", before, along="floor", side="left")
    assert length(result.motion.position("left-foot") - before.position("left-foot")).max() < 0.02
    assert floor_slip(result.motion, rolling(result)) < 1e-4
    assert hand_gaps(result.motion)[0].max() < 0.07


@slow
@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ({"through": "0,0 0,0.3"}, "roll-path-short"),
        ({"through": "0,0 0,2 0.2,0"}, "roll-path-tight"),
        ({"through": PATH, "to": "2.5s"}, "roll-changes-stride"),
    ],
)
def test_a_path_that_cannot_be_followed_is_refused(walking, request_, code):
    with pytest.raises(ArchiveError) as refusal:
        run("roll", walking(), **request_)
    assert refusal.value.code == code


@slow
def test_in_an_ensemble_one_dancer_rolls_and_none_is_led_away():
    entry, other = ensemble_operation("roll"), placed(standing(), 0, 3, 0)
    inputs = Inputs([standing(), other], mass_models=[MODEL] * 2, cast=(2,), chosen=0)
    parameters = entry.resolve(inputs, entry.request.of({"round": "waist", **SPAN}))
    first, second = entry.outputs(inputs, parameters).values()
    assert apart(first.motion, standing()).max() > 0.3
    assert apart(second.motion, other).max() < 1e-9
    with pytest.raises(ArchiveError, match="away from the others"):
        entry.resolve(inputs, entry.request.of({"through": PATH}))


@slow
def test_a_ball_that_is_sent_off_arrives_on_time_and_is_taken_up():
    sender, receiver = standing(), placed(standing(), 180, 0, 3)
    prop, dt = sender.props[0], sender.frame_time
    start = letting_go_place(sender, prop.radius_m, 50, 3 * FORWARD)
    end = letting_go_place(receiver, prop.radius_m, 100, np.zeros(3))
    sent = sent_off(sender, prop, 50, start, velocity_to(start, end, 50 * dt))
    coming = ball_of(sent)
    assert coming.centres[100] == pytest.approx(end, abs=1e-3)
    assert (np.diff(length(np.diff(coming.centres[50:], axis=0))) < 0).all()
    assert floor_slip(sent, slice(45, None)) < 1e-6
    assert hand_gaps(sent)[:, :51].max() < 0.06
    taken = taken_up(receiver, coming, 100)
    ball = ball_of(taken)
    assert ball.centres[50:101] == pytest.approx(coming.centres[50:101])
    assert (
        quat.angle(quat.multiply(ball.rotations, quat.inverse(coming.rotations)))[50:100].max()
        < 1e-6
    )
    assert hand_gaps(taken)[:, 100:].max() < 0.06
    assert ball.centres[-1] == pytest.approx(ball_of(receiver).centres[-1])
    assert_sound(sent)


@slow
def test_hands_that_were_never_on_the_ball_are_told_to_grip_it():
    running = edit("repeat", stand_in("run"), times=4)
    loose, gripped = (
        run("roll", edit("prop", running, mass=2, size=0.9, grip=grip), along="floor").warnings
        for grip in (False, True)
    )
    assert [warning.code for warning in loose] == ["technique-without-grip"]
    assert not gripped
