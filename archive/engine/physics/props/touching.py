"""What a prop is near in each frame: the floor, hands, and the other parts of a body."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.between import parts_of
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.surface import FEET, body_surface
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.prop_tracks import PropTrack, track_of
from archive.engine.kinematics.props import ON_STAGE
from archive.engine.kinematics.signals import spans
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import TINY, Array, Mask, dot, length, lerp

HANDS = tuple(f"{side}-hand" for side in SIDES)
NEAR_M = 0.1  # capsules are slim, and a capture seldom has true fingers
IN_HAND_M = 0.06  # a hand this near the surface is on the ball
ON_FLOOR_M = 0.03
FOOT_RADIUS_M = 0.04
BENEATH = 0.5  # a part can bear a ball alone if it is within 60° of straight below it
HELD = 0.5  # of its weight, on the body
SAME_M = 1e-6


class Gaps(NamedTuple):
    """From a ball's surface to one body. Each is (frames,), and infinite if the ball is absent."""

    hands: dict[str, Array]
    body: Array
    """To the nearest part of any kind."""
    beneath: Array
    """To the nearest part that is under the ball."""


def gaps_to(motion: Motion, centres: Array, radius: float) -> Gaps:
    rows = np.full((4, len(motion)), np.inf)
    in_reach = length(centres - motion.position("pelvis")) < radius + motion.skeleton.height
    for near in spans(in_reach):
        rows[:, near] = _gaps(motion[near], centres[near], radius)
    return Gaps(dict(zip(HANDS, rows[:2], strict=True)), rows[2], rows[3])


def _gaps(motion: Motion, centres: Array, radius: float) -> Array:
    parts, surface = parts_of(motion), body_surface(motion.skeleton)
    points = surface.positions(motion.world)
    feet = np.stack([points[:, surface.of(foot)][:, [0, -1]] for foot in FEET], 1)
    axes = np.concatenate([parts.axes, feet], 1) - centres[:, None, None]
    starts, ends = axes[:, :, 0], axes[:, :, 1]
    along = -dot(starts, ends - starts) / (dot(ends - starts, ends - starts) + TINY)
    nearest = lerp(starts, ends, np.clip(along, 0, 1))
    gaps = length(nearest) - np.append(parts.radii, [FOOT_RADIUS_M] * len(FEET)) - radius
    is_beneath = nearest[..., 1] < -BENEATH * length(nearest)
    hands = [gaps[:, parts.names.index(f"{side} hand")] for side in SIDES]
    return np.array([*hands, gaps.min(1), np.where(is_beneath, gaps, np.inf).min(1)])


def above_floor(cast: Sequence[Motion], centres: Array, radius: float) -> Array:
    """Return how far a ball is above the floor, (frames,). It is negative inside the floor.

    A floor is known only where its dancer stands. Further off it may tilt on, or be level, and a
    ball anywhere between those heights counts as on it.
    """
    heights = []
    for motion in cast:
        floor, pelvis = find_contacts(motion).floor, motion.position("pelvis")
        heights += [floor.under(centres), floor.under(pelvis)]
    bottom = centres[:, 1] - radius
    return np.asarray(bottom - np.clip(bottom, np.min(heights, 0), np.max(heights, 0)))


def carried_share(track: PropTrack) -> Array:
    """Return the share of a prop's weight (frames,) that is said to be on the body."""
    shares = (own for role, own in track.holders.items() if role != ON_STAGE)
    return sum(shares, np.zeros(len(track.centres)))


def own_frames(motion: Motion, track: PropTrack) -> Mask:
    """Mark the frames in which a prop on the stage is in this dancer's motion."""
    if track.prop not in motion.props:
        return np.zeros(len(motion), bool)
    return np.asarray(length(track_of(motion, track.prop).centres - track.centres) < SAME_M)


@dataclass(frozen=True)
class Bearing:
    """What accounts for a prop in each frame. Each array is (frames,)."""

    height: Array
    """Above the floor."""
    touched: Mask
    """Some part of someone is near enough to push it."""
    borne: Mask
    """It is in a hand, rests on a body, or is against the part that is said to hold it."""
    carried: Mask
    """It is borne, and its weight is said to be on the body."""

    @property
    def on_floor(self) -> Mask:
        return np.asarray(self.height < ON_FLOOR_M)

    @property
    def in_air(self) -> Mask:
        return np.asarray((self.height >= ON_FLOOR_M) & ~self.borne)


def bearing_of(track: PropTrack, cast: Sequence[Motion]) -> Bearing:
    """Find what bears a prop. A holder that is not near it bears nothing."""
    radius = track.prop.radius_m
    touched, borne, said = np.zeros((3, len(track.centres)), bool)
    for motion in cast:
        gaps = gaps_to(motion, track.centres, radius)
        touched |= gaps.body < NEAR_M
        borne |= np.min([*gaps.hands.values(), gaps.beneath], 0) < NEAR_M
        if (is_own := own_frames(motion, track)).any():
            own = track_of(motion, track.prop)
            said |= is_own & (carried_share(own) > HELD)
            borne |= is_own & (gaps.body < NEAR_M) & _is_at_a_holder(motion, own)
    return Bearing(above_floor(cast, track.centres, radius), touched, borne, said & borne)


def _is_at_a_holder(motion: Motion, track: PropTrack) -> Mask:
    """Mark the frames in which a ball is within a limb's length of a holder that is no hand."""
    found = np.zeros(len(motion), bool)
    within = track.prop.radius_m + motion.skeleton.leg_length * 2 / 3
    for role in track.holders.keys() - {ON_STAGE, *HANDS}:
        is_near = length(motion.position(role) - track.centres) < within
        found |= is_near & (track.holders[role] > HELD / 4)
    return found
