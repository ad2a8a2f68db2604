"""Where a ball touches the body's capsules, and how it turns if it does not slip on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which loads its parts on first use, so the terminal UI opens sooner

from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.ground.surface import REFERENCE_HEIGHT_M
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.prop_turns import turns_between
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import TINY, Array, cross, dot, length, lerp, unit

SHOULDERS_M, UPPER_ARM_M = 0.055, 0.04  # radii at the reference height
SOFT_M = 0.005  # a ball goes from one capsule to the next over about this much of a gap
CREASE_S = 0.04  # and it takes this long to, so that its speed does not jump
FAR_M, STEPS = 0.8, 24  # a ball is brought in along a ray from this far off, in so many steps


@dataclass(frozen=True)
class Capsule:
    ends: tuple[Array, Array]
    """(frames, 3) each."""
    radius: float
    roles: tuple[str, str]
    """The parts of the body that its two ends move with."""


def capsules_named(motion: Motion, parts: Sequence[str]) -> list[Capsule]:
    """Return some of: trunk, head, shoulders, upper arm, forearm, thigh, shank and knees.

    `knees` spans the gap between them, into which a ball would otherwise sink.
    """
    skeleton = motion.skeleton
    chest = "chest" if "chest" in skeleton.roles else "pelvis"
    head = "head" if "head" in skeleton.roles else chest
    roles = {"trunk": ("pelvis", chest), "head": (head, head)}
    for side in SIDES:
        for part, joint in (("forearm", "elbow"), ("thigh", "hip"), ("shank", "knee")):
            roles[f"{side} {part}"] = (f"{side}-{joint}", f"{side}-{joint}")
    known = capsules_of(skeleton)
    axes = known.axes(motion.world)
    found = [
        (name.split()[-1], Capsule((axes[:, i, 0], axes[:, i, 1]), known.radii[i], roles[name]))
        for i, name in enumerate(known.names)
    ]

    def between(first: str, second: str, radius: float, moves: tuple[str, str]) -> Capsule:
        return Capsule((motion.position(first), motion.position(second)), radius, moves)

    scale = skeleton.height / REFERENCE_HEIGHT_M
    shoulders, knees = (tuple(f"{side}-{part}" for side in SIDES) for part in ("shoulder", "knee"))
    shank = known.radii[known.names.index("left shank")]
    found.append(
        ("shoulders", between(shoulders[0], shoulders[1], SHOULDERS_M * scale, (chest, chest)))
    )
    found.append(("knees", between(knees[0], knees[1], shank, (knees[0], knees[1]))))
    for side, shoulder in zip(SIDES, shoulders, strict=True):
        upper = between(shoulder, f"{side}-elbow", UPPER_ARM_M * scale, (shoulder, shoulder))
        found.append(("upper arm", upper))
    return [capsule for part, capsule in found if part in parts]


@dataclass(frozen=True)
class Touch:
    """How a ball lies to some capsules."""

    gap: Array
    """(frames,): to the nearest, and negative inside."""
    normals: Array
    """(capsules, frames, 3): from each towards the ball."""
    shares: Array
    """(capsules, frames): how much of the touch is each one's. They add up to 1."""
    along: Array
    """(capsules, frames): where on each axis, from 0 to 1."""

    @property
    def normal(self) -> Array:
        return unit((self.shares[..., None] * self.normals).sum(0))


def touch_of(capsules: Sequence[Capsule], centres: Array, radius: float) -> Touch:
    starts, stops = (np.stack([capsule.ends[end] for capsule in capsules]) for end in range(2))
    axes = stops - starts
    along = np.clip(dot(centres - starts, axes) / (dot(axes, axes) + TINY), 0, 1)
    apart = centres - lerp(starts, stops, along)
    gaps = length(apart) - np.array([capsule.radius + radius for capsule in capsules])[:, None]
    gap = -SOFT_M * scipy.special.logsumexp(-gaps / SOFT_M, axis=0)
    return Touch(gap, unit(apart), np.exp((gap - gaps) / SOFT_M), along)


def resting(
    capsules: Sequence[Capsule], origins: Array, ways: Array, radius: float, frame_time: float
) -> Array:
    """Return the centres (frames, 3) of a ball that comes in along rays until it touches."""
    distance = np.full(len(origins), FAR_M + radius)
    for _ in range(STEPS):
        gap = touch_of(capsules, origins + ways * distance[:, None], radius).gap
        distance = np.maximum(distance - gap, 0)
    return np.asarray(origins + ways * blur(distance, frame_time, CREASE_S)[:, None])


def outside(capsules: Sequence[Capsule], centres: Array, radius: float, frame_time: float) -> Array:
    """Return the centres (frames, 3), moved smoothly out of the capsules where they are inside."""
    for _ in range(6):
        touch = touch_of(capsules, centres, radius)
        push = touch.normal * np.maximum(-touch.gap, 0)[:, None]
        centres = centres + blur(push, frame_time, CREASE_S)
    return centres


def borne_by(capsules: Sequence[Capsule], touch: Touch) -> dict[str, Array]:
    """Return the share (frames,) of a touch that falls to each role."""
    shares: dict[str, Array] = {}
    for capsule, share, along in zip(capsules, touch.shares, touch.along, strict=True):
        for role, own in zip(capsule.roles, (1 - along, along), strict=True):
            shares[role] = shares.get(role, 0) + share * own
    return shares


def turns_on(motion: Motion, capsules: Sequence[Capsule], centres: Array, radius: float) -> Array:
    """Return the rotation vectors (frames - 1, 3) by which a ball rolls on the capsules.

    Its point of touch moves with the body's, and it does not twist about that point.
    """
    touch = touch_of(capsules, centres, radius)
    normal = unit(touch.normal[1:] + touch.normal[:-1])
    points = (centres[1:] + centres[:-1]) / 2 - radius * normal
    moves, twists = np.zeros_like(points), np.zeros_like(points)
    for role, share in borne_by(capsules, touch).items():
        at, attitude = motion.position(role), motion.attitude(role)
        turn = turns_between(attitude)
        weight = (share[1:] + share[:-1])[:, None] / 2
        moves += weight * (np.diff(at, axis=0) + cross(turn, points - (at[1:] + at[:-1]) / 2))
        twists += weight * turn
    rolled = cross(normal, np.diff(centres, axis=0) - moves) / radius
    return np.asarray(rolled + normal * dot(twists, normal)[:, None])
