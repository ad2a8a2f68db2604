"""Moves a ball out of the body, and brings the hands that were on it along."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import ball_depth, capsules_of
from archive.engine.kinematics.ik import longest_reach, reach
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.prop_tracks import track_of, with_prop
from archive.engine.kinematics.signals import envelope, spans, widen, with_gaps_faded
from archive.engine.kinematics.skeleton import ARM
from archive.engine.kinematics.vectors import (
    TINY,
    UNDECIDED,
    Array,
    Mask,
    cross,
    dot,
    least,
    length,
    lerp,
    unit,
)
from archive.engine.physics.props.touching import HANDS, HELD, NEAR_M, carried_share

LET_GO_S, MAKE_WAY_S = 0.3, 0.4
SLIP, SLIP_S = np.radians(35), 0.12  # how far a hand may go round a ball, and how soon
RELEASE_S = 0.1  # this near a flight or the floor, a ball keeps its own path, and so its speed
UNSEEN_M = 0.001
TOO_DEEP_M = 0.005
WAYS = unit(np.array([way for way in product((0.0, 1, -1), (0, 1), (1, 0, -1)) if any(way)]))
"""In which a ball may leave the body, as the dancer faces. None is downwards, into the floor."""


def with_hands_on(motion: Motion, centres: Array, wrists: Mapping[str, Array]) -> Motion:
    """Put wrists at their places from a ball's centre (frames, 3), which are NaN off the ball."""
    for hand, places in wrists.items():
        side, wrist = hand.partition("-")[0], motion.position(hand)
        is_on = ~np.isnan((centres + places)[:, 0])
        if is_on.any() and length(centres + places - wrist)[is_on].max() > UNSEEN_M:
            fade = motion.frames_in(LET_GO_S)
            slip = with_gaps_faded(_slip(motion, side, centres, places), is_on, fade)
            turn = quat.from_vector(slip)
            shifts = with_gaps_faded(centres + quat.rotate(turn, places) - wrist, is_on, fade)
            turned = quat.multiply(turn, motion.world.rotations[:, motion.skeleton[hand]])
            motion = reach(motion, side, ARM, wrist + shifts, turned)
    return motion


def _slip(motion: Motion, side: str, centres: Array, places: Array) -> Array:
    """Return the turns (frames, 3) that take a hand round a ball until its arm is long enough."""
    back = motion.position(f"{side}-shoulder") - centres
    away, hold, arm = length(back), length(places), longest_reach(motion, side, ARM)
    most = np.arccos(np.clip((away**2 + hold**2 - arm**2) / (2 * away * hold + TINY), -1, 1))
    now = np.arccos(np.clip(dot(unit(places), unit(back)), -1, 1))
    angle = envelope(np.nan_to_num(np.clip(now - most, 0, SLIP)), motion.frame_time, SLIP_S)
    return unit(cross(places, back)) * np.minimum(angle, now)[:, None]


def misses_of(motion: Motion, centres: Array, wrists: Mapping[str, Array]) -> dict[str, Array]:
    """Return how far each wrist has left the ball (frames, 3), or zero where it was not on it."""
    found: dict[str, Array] = {}
    for hand, places in wrists.items():
        outwards = motion.position(hand) - centres
        found[hand] = np.nan_to_num(outwards - unit(outwards) * length(places)[:, None])
    return found


def with_free_paths_kept(moved: Motion, before: Motion) -> Motion:
    """After the solver, give each prop its old orientation, and its old path where it is let go.

    The solver's smooth change cannot quite follow arms that throw, so the hands make up the rest.
    """
    for prop in before.props:
        old, new = track_of(before, prop), track_of(moved, prop)
        is_free = ~old.is_present | (carried_share(old) < HELD)
        back = envelope(1.0 * widen(is_free, 1), before.frame_time, RELEASE_S)
        centres, wrists = lerp(new.centres, old.centres, back), {}
        for hand in sorted(old.holders.keys() & set(HANDS)):
            turn = quat.multiply(moved.attitude(hand), quat.inverse(before.attitude(hand)))
            places = quat.rotate(turn, before.position(hand) - old.centres)
            is_on = (old.holders[hand] > HELD / 2) & (length(places) < prop.radius_m + NEAR_M)
            wrists[hand] = np.where(is_on[:, None], places, np.nan)
        is_solved = (np.abs(moved.rotations - before.rotations) > UNDECIDED).any(
            (1, 2), keepdims=True
        )
        rotations = np.where(
            is_solved, with_hands_on(moved, centres, wrists).rotations, moved.rotations
        )
        moved = with_prop(replace(moved, rotations=rotations), replace(old, centres=centres))
    return moved


def clear_along(spheres: Array, reaches: Array, ways: Array) -> Array:
    """Return how far along each way (frames, 3) a point is past all spheres, (frames,).

    `spheres` (frames, spheres, 3) are from where the ways start, and `reaches` are their radii.
    """
    along = dot(spheres, ways[:, None])
    inside = reaches**2 - dot(spheres, spheres) + along**2
    return np.asarray(np.fmax(np.where(inside > 0, along + np.sqrt(np.abs(inside)), 0).max(1), 0))


def out_of_the_body(
    motion: Motion, centres: Array, radius: float, allowed: Array, is_held: Mask
) -> Array:
    """Return a ball's centres, no deeper in the body than `allowed` (frames,) while it is held."""
    too_deep = is_held & (ball_depth(motion, centres, radius) > allowed + TOO_DEEP_M)
    centres = centres.copy()
    for span in spans(widen(too_deep, 2 * motion.frames_in(MAKE_WAY_S))):
        spheres, radii = capsules_of(motion.skeleton).spheres(motion[span].world)
        spheres = spheres - centres[span, None]
        reaches = radii + radius - allowed[span, None]
        is_inside = is_held[span] & (length(spheres) < reaches).any(1)
        # One way for the whole span, or a ball that crosses the body would change sides at once.
        ways = quat.rotate(quat.yaw(motion.facing[span]), WAYS[:, None])
        needs = np.array([clear_along(spheres, reaches, way) * is_inside for way in ways])
        best = int(least(needs.max(1)))
        centres[span] += ways[best] * envelope(needs[best], motion.frame_time, MAKE_WAY_S)[:, None]
    return centres
