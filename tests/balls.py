"""Dances with a ball whose motion is known exactly, and the measures of it."""

from dataclasses import replace
from functools import cache

import numpy as np

from archive.engine.edits.props.free import Path
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.prop_tracks import track_of, with_prop
from archive.engine.kinematics.prop_turns import rolling_turns, turns_between
from archive.engine.kinematics.props import is_axis_track
from archive.engine.kinematics.vectors import UP, length
from archive.engine.physics.faults import faults_of_props
from archive.engine.physics.props.following import with_hands_on
from archive.engine.physics.props.touching import HANDS, carried_share
from tests.motions import edit, stand_in

RADIUS = 0.2


def ball(motion):
    return track_of(motion, motion.props[0])


def changed(motion, **fields):
    return with_prop(motion, replace(ball(motion), **fields))


@cache
def held(name="sway-step", mass=2):
    return edit("prop", stand_in(name), mass=mass, size=2 * RADIUS, grip=True)


@cache
def thrown(name="sway-step", mass=2):
    """The ball flies from 2 s to 2.6 s, and spins as it does."""
    motion = held(name, mass)
    track, air = ball(motion), slice(motion.frames_in(2), motion.frames_in(2.6))
    in_hand = np.ones(len(motion), bool)
    in_hand[air] = False
    wrists = {
        h: np.where(in_hand[:, None], motion.position(h) - track.centres, np.nan) for h in HANDS
    }
    path = Path.of(track, motion.frame_time, in_hand)
    path.turns[air] = [3 * motion.frame_time, 0, 0]
    path.fly(air, 9.81)
    flown = replace(path.finished(), holders=dict.fromkeys(HANDS, in_hand / 2))
    return with_prop(with_hands_on(motion, path.centres, wrists), flown)


@cache
def bowled(name="sway-step"):
    """The ball is put down, and rolls away until 3.5 s."""
    return edit("prop", held(name), on="floor", offset="0.5,0,2", from_="3.5s")


def as_released(motion):
    """The same motion with no stored orientation, as the releases have it."""
    return replace(motion, tracks={n: r for n, r in motion.tracks.items() if not is_axis_track(n)})


def with_noise(motion, metres=0.002):
    rng, track = np.random.default_rng(0), ball(motion)
    noise = rng.normal(0, metres, (2, len(motion), 3))
    rotations = quat.multiply(quat.from_vector(noise[1] / RADIUS), track.rotations)
    return changed(motion, centres=track.centres + noise[0], rotations=rotations)


def prop_faults(motion, *others):
    return [fault.kind for _, fault in faults_of_props([motion, *others], [0])[0]]


def wrist_gaps(motion):
    """How far the wrists are from the surface, in the frames in which they bear the ball."""
    track = ball(motion)
    gaps = [length(motion.position(hand) - track.centres) - RADIUS for hand in HANDS]
    return np.array(gaps)[:, carried_share(track) > 0.999]


def accelerations(motion):
    return np.diff(ball(motion).centres, 2, axis=0) / motion.frame_time**2


def off_free_fall(motion):
    """The most by which the ball's acceleration is not gravity, where nothing bears it."""
    return length(accelerations(motion) + 9.81 * UP)[carried_share(ball(motion))[1:-1] == 0].max()


def spins(motion):
    return turns_between(ball(motion).rotations) / motion.frame_time


def slip(motion):
    """The most speed of the ball's lowest point, where it lies on the floor."""
    track = ball(motion)
    missed = (turns_between(track.rotations) - rolling_turns(track.centres, RADIUS))[:, ::2]
    lies = carried_share(track) == 0
    return np.linalg.norm(missed, axis=1)[lies[1:] & lies[:-1]].max() * RADIUS / motion.frame_time
