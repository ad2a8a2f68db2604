"""Puts a hand's palm on a ball."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.t_pose import hinge_in_t_pose
from archive.engine.kinematics.ik import reach, turn_joint
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import envelope, spans
from archive.engine.kinematics.skeleton import ARM
from archive.engine.kinematics.timeline import mix
from archive.engine.kinematics.vectors import (
    FORWARD,
    LEFT,
    TINY,
    UP,
    Array,
    cross,
    dot,
    length,
    rejection,
    unit,
)

WRIST_M = 0.03  # from the ball's surface to the middle of the wrist
PALM_M = 0.06  # from the wrist to the middle of the palm
EASY_REACH = 0.88  # of an arm's length
SLIP = np.radians(35)  # how far a palm may go round towards its shoulder, to let the ball out
SLIP_S = 0.12
SMALL_M = 0.2  # on a ball of less radius, two hands must stay nearer to its sides
SPLAY = 0.3  # fingers turn out by this much, which settles them where a palm faces its shoulder
REACHING = unit(FORWARD - UP / 2)  # an arm can swing from here to anywhere but the opposite
OUTWARDS = {"left": LEFT, "right": -LEFT}


@dataclass(frozen=True)
class Palm:
    """When a hand is on a ball, and where."""

    on: Array
    """(frames,): 1 where it is on the ball, and 0 where the arm keeps its dance. Ease between."""
    way: Array
    """(frames, 3): the direction on the stage from the ball's centre to the palm."""
    centres: Array | None = None
    """(frames, 3): of an imagined ball, for a hand that follows through or waits."""
    slip: float = SLIP
    """How far the palm may go round towards its shoulder, before the trunk has to lean."""
    reach: float = EASY_REACH
    """The share of its length to which the arm stretches before the palm slips."""
    elbow: Array | None = None
    """(frames, 3): where the elbow points, if not down and out. Zero leaves it so."""

    def __getitem__(self, frames: slice) -> "Palm":
        centres = None if self.centres is None else self.centres[frames]
        elbow = None if self.elbow is None else self.elbow[frames]
        return replace(self, on=self.on[frames], way=self.way[frames], centres=centres, elbow=elbow)


def chest_of(motion: Motion) -> Array:
    """Return the chest's turn from the T-pose (frames, 4), or the pelvis's if there is no chest."""
    return motion.attitude("chest" if "chest" in motion.skeleton.roles else "pelvis")


def arm_length(motion: Motion, side: str) -> float:
    places = motion.skeleton.standing[list(motion.skeleton.limb(side, ARM))]
    return float(length(np.diff(places, axis=0)).sum())


def roominess(radius: float) -> float:
    """Return how far two palms may go towards each other on a ball, from 0 to 1."""
    return min(1, radius / SMALL_M) ** 2


def way_of(motion: Motion, side: str, centres: Array) -> Array:
    """Return the direction (frames, 3) from a ball's centre to where a palm is now."""
    fingers = quat.rotate(motion.attitude(f"{side}-hand"), OUTWARDS[side])
    return unit(motion.position(f"{side}-hand") + PALM_M * fingers - centres)


def slipped(way: Array, back: Array, angle: Array | float) -> Array:
    """Turn directions towards `back` by an angle, and no further than that."""
    apart = np.arccos(np.clip(dot(way, back), -1, 1))
    return quat.rotate(quat.about(unit(cross(way, back)), np.minimum(angle, apart)), way)


def with_palm(motion: Motion, side: str, palm: Palm, centres: Array, radius: float) -> Motion:
    """Pose one arm for a ball with these centres (frames, 3). The rest of the body stays."""
    holding = _holding(motion, side, palm, centres, radius)
    if (palm.on >= 1).all():
        return holding
    arm = motion.skeleton.carries[motion.skeleton[f"{side}-shoulder"]]
    rotations = np.where((palm.on >= 1)[:, None, None], holding.rotations, motion.rotations)
    for part in spans((palm.on > 0) & (palm.on < 1)):  # each finds its own short way round
        rotations[part, arm] = mix(motion[part], holding[part], palm.on[part]).rotations[:, arm]
    return replace(motion, rotations=rotations)


def _holding(motion: Motion, side: str, palm: Palm, centres: Array, radius: float) -> Motion:
    shoulder, elbow, wrist = (f"{side}-{part}" for part in ARM)
    chest = chest_of(motion)
    asked = np.zeros_like(centres) if palm.elbow is None else palm.elbow
    usual = (1 - length(asked))[:, None]
    gap, hold = motion.position(shoulder) - centres, radius + WRIST_M
    away, back = length(gap), unit(gap)
    arm = palm.reach * arm_length(motion, side)
    behind = np.arctan(PALM_M / hold)
    wanted = np.arccos(np.clip(dot(unit(palm.way), back), -1, 1)) - behind
    most = np.arccos(np.clip((away**2 + hold**2 - arm**2) / (2 * away * hold + TINY), -1, 1))
    slip = envelope(np.clip(wanted - most, 0, palm.slip), motion.frame_time, SLIP_S)
    way = slipped(unit(palm.way), back, slip)
    splay = asked + usual * quat.rotate(chest, OUTWARDS[side] + UP / 2)
    fingers = unit(rejection(SPLAY * splay - back, way))
    target = centres + hold * (way * np.cos(behind) - fingers * np.sin(behind))
    motion = reach(_bent(motion, side), side, ARM, target)

    # The elbow points down and out, and away from the ball. It swings with the arm from there.
    axis = unit(motion.position(wrist) - motion.position(shoulder))
    now = unit(rejection(motion.position(elbow) - motion.position(shoulder), axis))
    swung = quat.multiply(quat.between(quat.rotate(chest, REACHING), axis), chest)
    pole = quat.rotate(swung, unit(rejection(0.5 * OUTWARDS[side] - UP, REACHING))) + 0.6 * way
    pole = unit(rejection(asked + usual * pole, axis))
    swivel = np.arctan2(dot(cross(now, pole), axis), dot(now, pole))
    motion = turn_joint(motion, motion.skeleton[shoulder], quat.about(axis, swivel))
    joint = motion.skeleton[wrist]
    if joint in motion.skeleton.end_sites:
        return motion
    # In a T-pose the fingers point outwards, and the back of the hand is up.
    hand = quat.multiply(
        quat.from_axes(fingers * OUTWARDS[side][0], way), motion.skeleton.t_pose[joint]
    )
    turns = motion.world.rotations[:, joint]
    return turn_joint(motion, joint, quat.multiply(hand, quat.inverse(turns)))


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
