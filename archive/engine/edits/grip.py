"""Makes the arms hold a ball, clear of the body and as near to the dance as they can stay."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.t_pose import hinge_in_t_pose
from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ik import reach, turn_joint
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, envelope
from archive.engine.kinematics.skeleton import ARM
from archive.engine.kinematics.vectors import (
    FLAT,
    FORWARD,
    LEFT,
    UP,
    Array,
    cross,
    dot,
    length,
    lerp,
    rejection,
    unit,
)

WRIST_M = 0.03  # from the ball's surface to the middle of the wrist
PALM_M = 0.06  # from the wrist to the middle of the palm
CLEAR_M = 0.03  # between the ball and the body's capsules, which are slim
EASY_REACH, SHORTEST_REACH = 0.88, 0.45  # of an arm's length
WIDEST_TWO, WIDEST_ONE = np.radians(30), np.radians(75)  # from straight ahead, to the side
LOWEST, HIGHEST = np.radians(-45), np.radians(65)
SLIP = np.radians(35)  # how far a palm may go round towards its shoulder, to let the ball out
HEAVY_S, MAKE_WAY_S = 0.12, 0.4  # a ball follows the hands over this time, and the body over that
OUTWARDS = {"left": LEFT, "right": -LEFT}


@dataclass(frozen=True)
class Gripped:
    motion: Motion
    centres: Array
    """(frames, 3): of the ball."""


def gripped(motion: Motion, radius: float, sides: tuple[str, ...]) -> Gripped:
    """Move the arms to hold a ball: between the palms of two hands, or on the palm of one."""
    chest = motion.attitude("chest" if "chest" in motion.skeleton.roles else "pelvis")
    centres = _centres(motion, radius, sides, chest)
    for side in sides:
        outwards = quat.rotate(chest, OUTWARDS[side])
        if len(sides) == 2:  # across the line from the chest, so that the palms face each other
            ideal = unit(rejection(outwards, unit(centres - _middle(motion, sides, "shoulder"))))
        else:
            ideal = np.broadcast_to(-UP, centres.shape)
        motion = _holding(motion, side, centres, radius, ideal, outwards)
    return Gripped(motion, centres)


def _middle(motion: Motion, sides: tuple[str, ...], part: str) -> Array:
    return np.asarray(np.mean([motion.position(f"{side}-{part}") for side in sides], axis=0))


def _arm_length(motion: Motion, side: str) -> float:
    places = motion.skeleton.standing[list(motion.skeleton.limb(side, ARM))]
    return float(length(np.diff(places, axis=0)).sum())


def _centres(motion: Motion, radius: float, sides: tuple[str, ...], chest: Array) -> Array:
    """Return the ball's centres (frames, 3), on a ray from the shoulders to the dance's hands.

    It goes out along that ray until it is clear. Where the arms are too short for that, or the
    floor is in the way, the ray swings towards straight ahead.
    """
    dt = motion.frame_time
    origin = _middle(motion, sides, "shoulder")
    hold = radius + WRIST_M
    arm = _arm_length(motion, sides[0])
    hands = _middle(motion, sides, "hand")
    if len(sides) == 1:  # the ball rests on top of the one hand
        hands = hands + UP * hold
    own = quat.rotate(quat.inverse(chest), hands - origin)
    x, y, z = blur(own, dt, HEAVY_S).T
    z = np.hypot(np.maximum(z, 0), hold)  # hands at the sides or behind still carry it in front
    widest = WIDEST_TWO if len(sides) == 2 else WIDEST_ONE
    middle, half = (HIGHEST + LOWEST) / 2, (HIGHEST - LOWEST) / 2
    aside = widest * np.tanh(np.arctan2(x, z) / widest)
    up = middle + half * np.tanh((np.arctan2(y, np.hypot(x, z)) - middle) / half)
    danced = quat.rotate(quat.multiply(chest, quat.yaw(aside), quat.about(-LEFT, up)), FORWARD)
    ahead = unit(
        quat.rotate(chest, FORWARD) * FLAT + quat.rotate(quat.yaw(motion.facing), FORWARD) / 2
    )
    farthest = hold * np.sin(SLIP) + np.sqrt(
        max((EASY_REACH * arm) ** 2 - (hold * np.cos(SLIP)) ** 2 / 2, 0)
    )
    balls, radii = capsules_of(motion.skeleton).spheres(motion.world)
    balls = balls - origin[:, None]
    floor = find_contacts(motion).floor.under(origin)

    def needed(way: Array) -> Array:
        along = dot(balls, way[:, None])
        inside = (radii + radius + CLEAR_M) ** 2 - dot(balls, balls) + along**2
        return np.asarray(np.where(inside > 0, along + np.sqrt(np.abs(inside)), 0).max(1))

    swing: Array = np.ones(len(motion))
    for share in np.linspace(1, 0, 11):  # the least swing from which on all is well
        way = unit(lerp(danced, ahead, share))
        fits = (needed(way) < farthest) & (origin[:, 1] + way[:, 1] * farthest > floor + radius)
        swing = np.where(fits & (swing < share + 0.15), share, swing)
    way = unit(lerp(danced, ahead, envelope(swing, dt, MAKE_WAY_S)))
    wanted = np.clip(np.sqrt(x**2 + y**2 + z**2), SHORTEST_REACH * arm, farthest)
    distance: Array = blur(wanted, dt, HEAVY_S)
    distance += envelope(np.maximum(needed(way) - distance, 0.0), dt, MAKE_WAY_S)
    return origin + way * distance[:, None]


def _holding(
    motion: Motion, side: str, centres: Array, radius: float, ideal: Array, outwards: Array
) -> Motion:
    """Put one hand's palm on the ball.

    `ideal` points from the centre to where the palm would be, if the arm were long enough.
    """
    shoulder, elbow, wrist = (f"{side}-{part}" for part in ARM)
    gap, hold = motion.position(shoulder) - centres, radius + WRIST_M
    away = length(gap)
    back = unit(gap)
    arm = EASY_REACH * _arm_length(motion, side)
    onwards = unit(rejection(ideal, back))
    behind = np.arctan(PALM_M / hold)
    wanted = np.arccos(np.clip(dot(ideal, back), -1, 1)) - behind
    most = np.arccos(np.clip((away**2 + hold**2 - arm**2) / (2 * away * hold), -1, 1))
    angle = wanted - envelope(np.maximum(wanted - most, 0), motion.frame_time, HEAVY_S)

    def around(turn: Array) -> Array:
        return np.asarray(back * np.cos(turn)[:, None] + onwards * np.sin(turn)[:, None])

    # In a T-pose the fingers point outwards, and the back of the hand is up.
    fingers = around(angle + behind + np.pi / 2) * OUTWARDS[side][0]
    hand = quat.multiply(
        quat.from_axes(fingers, around(angle + behind)),
        motion.skeleton.t_pose[motion.skeleton[wrist]],
    )
    motion = reach(_bent(motion, side), side, ARM, centres + hold * around(angle))

    # The elbow points down and out, away from the ball.
    axis = unit(motion.position(wrist) - motion.position(shoulder))
    now = unit(rejection(motion.position(elbow) - motion.position(shoulder), axis))
    pole = unit(rejection(unit(rejection(onwards, axis)) + outwards / 2 - UP, axis))
    swivel = np.arctan2(dot(cross(now, pole), axis), dot(now, pole))
    motion = turn_joint(motion, motion.skeleton[shoulder], quat.about(axis, swivel))
    if motion.skeleton[wrist] in motion.skeleton.end_sites:
        return motion
    turns = motion.world.rotations[:, motion.skeleton[wrist]]
    return turn_joint(motion, motion.skeleton[wrist], quat.multiply(hand, quat.inverse(turns)))


def _bent(motion: Motion, side: str) -> Motion:
    """Put an arm in one easy pose throughout, so that none of the dance's twist is left in it."""
    skeleton = motion.skeleton
    rotations = motion.rotations.copy()
    upper, middle, end = skeleton.limb(side, ARM)
    chain = [joint for joint in skeleton.chain(end) if joint >= upper]
    rotations[:, chain] = skeleton.local(skeleton.t_pose[None])[0, chain]
    for joint, turn in (
        (upper, cross(OUTWARDS[side], FORWARD)),
        (middle, hinge_in_t_pose(side, ARM)),
    ):
        own = quat.rotate(quat.inverse(skeleton.t_pose[joint]), turn)
        rotations[:, joint] = quat.multiply(rotations[:, joint], quat.from_vector(own))
    return replace(motion, rotations=rotations)
