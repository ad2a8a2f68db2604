"""Keeps dancers whose steps wander near enough to each other, by moving their footprints."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.footing import stand, track, without_knee_pops
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease, envelope
from archive.engine.kinematics.skeleton import SIDES, Pose
from archive.engine.kinematics.vectors import FLAT, Array, length, lerp
from archive.engine.physics.shaping import cleared
from archive.engine.staging.footprints import footprints_of
from archive.engine.staging.holds.body import Body
from archive.engine.staging.holds.links import Arm, Link, bearing_of
from archive.engine.staging.holds.reach import Tether, least_moves, tethers_of
from archive.engine.staging.holds.spacing import Stance, build_of, spacing_for
from archive.engine.staging.walking import BRUSH_M

LEAN_M = 0.03  # this much is left to the trunks
SWAY = 0.88  # of the spacing that is asked for, or the usual one: dancers may come so near
SMOOTH_S = (0.3, 1.2)
TURN_S = 0.8  # a turn that is too wide is taken back over this time
FRONT_S = 1.2  # over this time, the way that a dancer faces is their front
A_STEP = 0.15  # metres or radians: so much of a detour is made up by one step
WEIGHT_S = 0.2  # the body follows its feet over this time
# The bearings, in degrees, between which an arm can hold the other dancer.
BY_THE_HAND, BY_THE_ELBOW, AT_THE_SIDE, AHEAD = (-50, 215), (40, 130), (25, 140), (-30, 30)


class Detour(NamedTuple):
    """How one dancer must leave the way of their steps."""

    shift: Array
    """(frames, 3)"""
    turn: Array
    """(frames,)"""


def detours(
    links: Mapping[Link, Stance], bodies: Sequence[Body], asked_m: Mapping[Link, Array]
) -> list[Detour]:
    """Return the least that each dancer must move and turn, where arms and trunks fall short.

    `asked_m` has each link's spacing by the plan, (frames,).
    """
    tethers = []
    for link, stance in links.items():
        tethers += tethers_of(link, stance, bodies, spare_m=-LEAN_M)
        tethers += _in_their_places(link, links, bodies, asked_m[link])
    shifts = least_moves(tethers, bodies, SMOOTH_S)
    lacking = np.zeros((2, len(bodies), len(bodies[0].motion)))
    for link in links:
        for arm in link.holding:
            frames = link.frames(bodies[arm.dancer].motion)
            turn = turn_lacking(link, links, arm, bodies, shifts)
            for way, most in zip((1, -1), lacking[:, arm.dancer, frames], strict=True):
                np.maximum(most, way * turn, out=most)
    left, right = (envelope(each.T, bodies[0].motion.frame_time, TURN_S).T for each in lacking)
    return [Detour(*own) for own in zip(shifts, left - right, strict=True)]


def _in_their_places(
    link: Link, links: Mapping[Link, Stance], bodies: Sequence[Body], asked_m: Array
) -> list[Tether]:
    """Keep two from crowding each other, and each where the other's arm can go."""
    first, second = (bodies[dancer].motion for dancer in link.dancers)
    frames = link.frames(first)
    grip = link.grip(first.times[frames])
    gap = (second.position("pelvis") - first.position("pelvis"))[frames]
    builds = build_of(first.skeleton), build_of(second.skeleton)
    least, usual, _ = spacing_for(link.by, links[link], *builds)
    nearest = SWAY * np.clip(asked_m[frames], least, usual)
    tethers = []
    for arm, way in zip(link.holding, (1, -1), strict=False):
        own = bodies[arm.dancer].motion
        low, high = _bearings(link, links, own.times[frames])
        front = blur(own.facing, own.frame_time, FRONT_S)[frames]
        middle = front + arm.sign * (low + high) / 2
        dancers = arm.dancer, link.other(arm).dancer
        leeway = (high - low) / 2
        tethers.append(Tether(dancers, frames, grip, way * gap, nearest, np.inf, middle, leeway))
    return tethers


def _bearings(link: Link, links: Mapping[Link, Stance], times: Array) -> tuple[Array, Array]:
    """Return, for each time, the bearings between which a link's arms can hold."""
    if link.is_on_body:
        limits = AT_THE_SIDE if links[link] == "beside" else AHEAD
    else:
        limits = BY_THE_HAND if link.by == "hands" else BY_THE_ELBOW
    low, high = np.radians(limits)[:, None] * np.ones(len(times))
    for other in links:
        is_other_hand = set(other.dancers) == set(link.dancers) and link.arms[0] not in other.arms
        if is_other_hand and link.by == other.by == "hands":
            narrowed = np.radians(np.subtract(AHEAD, BY_THE_HAND))[:, None] * other.grip(times)
            low, high = low + narrowed[0], high + narrowed[1]
    return low, high


def turn_lacking(
    link: Link, links: Mapping[Link, Stance], arm: Arm, bodies: Sequence[Body], shifts: Array
) -> Array:
    """Return how far a dancer must turn left in a link's frames, to have the other within reach."""
    frames = link.frames(bodies[0].motion)
    times = bodies[0].motion.times[frames]
    own, other = (bodies[each.dancer].motion[frames] for each in (arm, link.other(arm)))
    apart = (shifts[link.other(arm).dancer] - shifts[arm.dancer])[frames]
    bearing = bearing_of(own, other.with_pelvis(other.position("pelvis") + apart), arm)
    (low, high), grip = _bearings(link, links, times), link.grip(times)
    closed = int(np.argmax(grip > 0.9))
    bearing = bearing - 2 * np.pi * np.round((bearing - (low + high) / 2)[closed] / (2 * np.pi))
    return np.asarray(arm.sign * (bearing - np.clip(bearing, low, high)) * grip**4)


def stepped_aside(motion: Motion, detour: Detour, holding: Array) -> Motion:
    """Make a detour by the dancer's own steps: a foot moves only while it is on its way anyhow.

    `holding` (frames,) says when the detour matters, from 0 to 1.
    """
    pelvis = motion.position("pelvis")
    wanted = np.column_stack([detour.shift, detour.turn, pelvis * FLAT])
    feet, followed = {}, []
    for side, foot, prints in zip(SIDES, FEET, footprints_of(motion), strict=True):
        stances = np.array(
            [np.average(wanted[p.frames], 0, holding[p.frames] + 1e-3) for p in prints]
        )
        _spread(stances[:, :4], [holding[each.frames].max() < 0.5 for each in prints])
        rows = np.zeros_like(wanted)
        for each, stance in zip(prints, stances, strict=True):
            rows[each.frames] = stance
        for before, after in pairwise(prints):
            lift, fall = before.frames.stop - 1, after.frames.start
            share = ease(np.linspace(0, 1, fall - lift + 1))
            rows[lift : fall + 1] = lerp(rows[lift], rows[fall], share)
        shift, turn, pivot = rows[:, :3], quat.yaw(rows[:, 3]), rows[:, 4:]
        at, rotations = track(motion, foot)
        feet[side] = Pose(
            pivot + shift + quat.rotate(turn, at - pivot), quat.multiply(turn, rotations)
        )
        followed.append(rows[:, :4])
    body = blur(np.mean(followed, axis=0), motion.frame_time, WEIGHT_S)
    turned = quat.multiply(quat.yaw(body[:, 3]), track(motion, "pelvis").rotations)
    moved = motion.with_pelvis(pelvis + body[:, :3], turned)
    return without_knee_pops(stand(moved, feet).motion, moved, np.ones(len(motion)))


def with_legs_apart(stepped: Motion, own: Motion) -> Motion:
    """Let no limb be further inside another, after a detour, than the steps had it."""
    usual = depths(own)
    return cleared(stepped, np.full_like(usual, max(BRUSH_M, float(usual.max()))))


def _spread(detours: Array, is_free: Sequence[bool]) -> None:
    """Let a foot take several steps into and out of a hold's detour. They are (stances, 4)."""
    stances = range(len(detours))
    for last, own in [*pairwise(stances), *pairwise(reversed(stances))]:
        size = float(length(detours[last]))
        if is_free[own] and size - A_STEP > length(detours[own]):
            detours[own] = detours[last] * (1 - A_STEP / size)
