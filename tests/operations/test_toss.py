"""`toss`, and the throw and the catch that it is made of."""

from functools import cache

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.edits.technique.flight import flight_between
from archive.engine.edits.technique.throwing import caught, throwing_point, thrown
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import ball_depth
from archive.engine.kinematics.prop_tracks import props_on_stage, track_of
from archive.engine.kinematics.prop_turns import turns_between
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FORWARD, LEFT, length
from tests.motions import apart, edit, faults, gripping, placed, read, run, stand_in


@cache
def holding(name="sway-step", **more):
    return gripping(stand_in(name), **more)


def ball_of(motion):
    return track_of(motion, motion.props[0])


def assert_served(made, source):
    """The ball is outside the body, a hand that bears it is on it, and the feet have stayed."""
    ball = ball_of(made)
    radius = ball.prop.radius_m
    assert ball_depth(made, ball.centres, radius).max() < 0.01
    for side in SIDES:
        gaps = length(made.position(f"{side}-hand") - ball.centres) - radius
        bears = ball.holders.get(f"{side}-hand", np.zeros(len(made))) > 0.4
        assert np.abs(gaps[bears] - 0.03).max(initial=0) < 0.03
        assert length(made.position(f"{side}-foot") - source.position(f"{side}-foot")).max() < 0.01


def test_a_toss_leaves_on_time_and_flies_freely_to_its_height():
    source = holding()
    result = run("toss", source, at="1.5s", height=0.6, spin=1)
    made, ball, dt = result.motion, ball_of(result.motion), source.frame_time
    air = np.flatnonzero(ball.holders["stage"] > 0.5)
    release = source.frames_in(1.5)
    assert air[0] == release + 1
    assert result.report["caught_at_s"] == pytest.approx((air[-1] + 1) * dt, abs=0.01)
    flight = slice(release, air[-1] + 2)
    assert np.diff(ball.centres[flight], 2, axis=0) / dt**2 == pytest.approx(
        np.tile([0, -9.81, 0], (len(air), 1)), abs=1e-6
    )
    assert ball.centres[:, 1].max() - ball.centres[release, 1] == pytest.approx(0.6, abs=0.002)
    assert length(turns_between(ball.rotations[flight])) / dt == pytest.approx(2 * np.pi)
    assert length(np.diff(ball.centres, 2, axis=0)).max() / dt**2 < 40
    looks = quat.rotate(made.attitude("head"), FORWARD)[int(air.mean())]
    assert looks[1] > 0.4
    assert_served(made, source)
    assert not apart(made, source)[[0, -1]].any()
    assert not result.warnings


@pytest.mark.slow
@pytest.mark.parametrize("name", ["turn", "carry"])
@pytest.mark.parametrize("on", ["both-hands", "left-hand"])
def test_it_comes_down_where_the_dancer_has_got_to(name, on):
    source = holding(name, on=on)
    made = edit("toss", source, at="1.5s")
    assert_served(made, source)
    assert not [fault for fault in faults(made) if fault.startswith("prop")]


@pytest.mark.slow
def test_a_heavy_ball_takes_longer_and_deeper_and_is_beyond_anyone():
    results, depths, starts = [], [], []
    for mass in (2, 50):
        results.append(run("toss", holding(mass=mass), at="1.6s"))
        sunk = (holding().position("pelvis") - results[-1].motion.position("pelvis"))[:, 1]
        release = holding().frames_in(1.6)
        depths.append(np.array([sunk[:release].max(), sunk[release:].max()]))
        starts.append((sunk > 0.01).argmax() * holding().frame_time)
    assert (depths[1] > depths[0] + 0.1).all()
    assert starts[1] < starts[0] - 0.3
    assert not results[0].warnings
    (warning,) = results[1].warnings
    assert warning.code == "technique-beyond-strength"
    assert warning.values["peak_n_m"] > 2 * warning.values["strength_n_m"]


@pytest.mark.slow
def test_a_throw_and_a_catch_make_one_ball_between_two_dancers():
    giver, taker = holding(), placed(holding(), 180, 0, 3)
    (prop,), release, arrival = giver.props, giver.frames_in(1.2), giver.frames_in(2.1)
    start, end = throwing_point(giver, prop, release), throwing_point(taker, prop, arrival)
    flight = flight_between(giver, release, start, arrival, end, 3 * LEFT)
    threw = thrown(giver, prop, flight, empty_handed=stand_in("sway-step"))
    took = caught(taker, prop, flight, ball_of(threw).rotations[release])
    (ball,) = props_on_stage([threw, took])
    assert length(np.diff(ball.centres, 2, axis=0)).max() / giver.frame_time**2 < 60
    assert length(turns_between(ball.rotations)).max() / giver.frame_time < 4
    assert apart(threw, stand_in("sway-step"))[-1].max() < 1e-9
    assert_served(threw, giver)
    assert_served(took, taker)


@pytest.mark.slow
def test_refusals_say_what_is_lacking():
    two = edit("prop", holding(), prop="fan", mass=1, size=0.1, on="head")
    on_the_head = edit("prop", stand_in("sway-step"), mass=1, size=0.3, on="head")
    for source, request, code in (
        (stand_in("sway-step"), {}, "no-prop"),
        (two, {}, "which-prop"),
        (holding(), {"prop": "fan"}, "which-prop"),
        (on_the_head, {}, "prop-not-held"),
        (holding(), {"at": "0.2s"}, "no-time-for-wind-up"),
        (holding()[: holding().frames_in(2)], {}, "no-time-for-catch"),
        (holding()[: holding().frames_in(2.5)], {}, "no-time-for-catch"),
    ):
        with pytest.raises(ArchiveError) as refusal:
            run("toss", source, **{"at": "1.5s"} | request)
        assert refusal.value.code == code


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "size", "height"),
    [
        ("vietnamese-dance/ChanQuaTram.bvh", 0.5, 0.8),
        ("vietnamese-dance/Bay.bvh", 0.7, 1.5),
        ("vietnamese-dance/ChanXien.bvh", 0.6, 1.2),  # a crouch on crossing legs
        ("cmu/05_02.bvh", 0.3, 0.4),
    ],
)
def test_real_dancers_toss_soundly(captures, path, size, height):
    source = gripping(read(captures / path), size=size)
    result = run("toss", source, at="3s", height=height)
    assert_served(result.motion, source)
    assert not result.warnings
