"""Finds where two motions are most alike, and how long the blend between them should be."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import rate
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import Array, length

SEARCH_S = 1.5
WINDOW_S = 0.25  # the thesis's 15 frames on each side
BLEND_S, LONGEST_BLEND_S = 0.33, 0.8  # on each side; the first is the thesis's 20 frames
BLEND_M_S2 = 6.0  # the acceleration that a blend may add to any joint
LIMB_WEIGHTS = {"hip": 1.0, "knee": 1.0, "shoulder": 1.0, "elbow": 1.0, "foot": 0.4, "hand": 0.3}
TRUNK_WEIGHTS = {"spine": 0.7, "chest": 0.5}
PELVIS_WEIGHT = 1.5
# What else counts, in radians of mean joint difference:
FOOT_MISMATCH = 0.05  # for a foot that is down in one clip and up in the other
SPEED_MISMATCH = 0.05  # for each metre a second between the two bodies
TRIED = 0.03  # for a frame that an earlier pair had, since the trouble may lie with it
A_TIE = 1e-6  # the arc cosine of nearly 1 magnifies rounding to about this
SECOND_LOST = 0.01  # among equals, keep more of the dance


@dataclass(frozen=True)
class Seam:
    leave: int
    """The frame of the first motion that meets..."""
    enter: int
    """...this frame of the second."""
    reach: int
    """The blend runs this many frames to each side."""
    turn: float | None = None
    """How far to turn the second motion. None turns it to face as the first one does."""
    shift: tuple[float, float, float] | None = None
    """Where it goes once it is turned. None sets it on the foot that carries the first."""


def pose_features(motion: Motion) -> tuple[Array, Array]:
    """Return the rotations (frames, joints, 4) by which poses are compared, and their weights."""
    roles = motion.skeleton.roles
    weights = {f"{side}-{part}": w for side in SIDES for part, w in LIMB_WEIGHTS.items()}
    weights |= {role: w for role, w in TRUNK_WEIGHTS.items() if role in roles}
    upright = quat.multiply(quat.yaw(-motion.facing), motion.attitude("pelvis"))
    rotations = motion.rotations[:, [roles[role] for role in weights]]
    shares = np.array([PELVIS_WEIGHT, *weights.values()])
    return np.concatenate([upright[:, None], rotations], 1), shares / shares.sum()


def pose_distances(a: Motion, b: Motion) -> Array:
    """Return the distance from each pose of `a` to each of `b`, (frames of a, frames of b).

    It is the weighted mean of arccos |w| over the joints.
    """
    (first, weights), (second, _) = pose_features(a), pose_features(b)
    total = np.zeros((len(a), len(b)))
    for joint, weight in enumerate(weights):
        total += weight * np.arccos(np.minimum(np.abs(first[:, joint] @ second[:, joint].T), 1))
    return total


def best_pairs(a: Motion, b: Motion, leave: range, enter: range) -> Iterator[tuple[int, int]]:
    """Yield pairs of alike frames, of `a` in `leave` and of `b` in `enter`, the best first."""
    return cheapest_pairs(seam_costs(a, b, leave, enter), leave, enter, a.frame_time)


def seam_costs(a: Motion, b: Motion, leave: range, enter: range) -> Array:
    """Return how unlike two motions are around each pair of frames, (leave, enter), in radians."""
    contacts = find_contacts(a), find_contacts(b)
    window = max(1, a.frames_in(WINDOW_S))
    rows = slice(max(leave.start - window, 0), min(leave.stop + window, len(a)))
    columns = slice(max(enter.start - window, 0), min(enter.stop + window, len(b)))
    cost = pose_distances(a[rows], b[columns])
    for foot in FEET:
        down = contacts[0].standing_on(foot)[rows], contacts[1].standing_on(foot)[columns]
        cost += FOOT_MISMATCH * (down[0][:, None] != down[1])
    cost += SPEED_MISMATCH * length(_own_velocity(a[rows])[:, None] - _own_velocity(b[columns]))
    taper = np.hanning(2 * window + 3)[1:-1]
    padded = np.pad(cost, window, "edge")
    high, wide = cost.shape
    along = (w * padded[k : k + high, k : k + wide] for k, w in enumerate(taper / taper.sum()))
    cost = np.asarray(sum(along))
    wanted = np.ix_(np.array(leave) - rows.start, np.array(enter) - columns.start)
    return np.asarray(cost[wanted])


def cheapest_pairs(
    cost: Array, leave: range, enter: range, frame_time: float
) -> Iterator[tuple[int, int]]:
    """Yield pairs of frames by their cost, with none near a pair that came before."""
    window = max(1, round(WINDOW_S / frame_time))
    cost = cost + SECOND_LOST * frame_time * (np.array(enter) - np.array(leave)[:, None])
    while np.isfinite(cost.min()):
        row, column = map(int, np.unravel_index((cost < cost.min() + A_TIE).argmax(), cost.shape))
        yield leave[row], enter[column]
        near = [slice(max(at - window, 0), at + window + 1) for at in (row, column)]
        cost[near[0]] += TRIED
        cost[:, near[1]] += TRIED
        cost[near[0], near[1]] = np.inf


def fade_time(a: Motion, b: Motion, leave: int, enter: int) -> float:
    """Return the seconds that a fade takes on each side, which grow with the gap between poses."""
    gap = length(_own_positions(a[leave : leave + 1]) - _own_positions(b[enter : enter + 1])).max()
    # An eased move of d over 2t peaks at an acceleration of 1.5 d / t².
    return float(np.clip(np.sqrt(1.5 * gap / BLEND_M_S2), BLEND_S, LONGEST_BLEND_S))


def _own_velocity(motion: Motion) -> Array:
    velocity = rate(motion.position("pelvis"), motion.frame_time)
    return quat.rotate(quat.yaw(-motion.facing), velocity)


def _own_positions(motion: Motion) -> Array:
    body = motion.world.positions[:, motion.skeleton.carries[motion.skeleton["pelvis"]]]
    return quat.rotate(quat.yaw(-motion.facing)[:, None], body - motion.position("pelvis")[:, None])
