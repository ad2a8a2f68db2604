"""What a camera must keep in view, from moment to moment.

A shot is (frames, 6): a centre, and how far what it holds reaches from there along x, y and z.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import prop_positions
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FLAT, UP, Array, length, unit
from archive.exports.drawing.stage_props import HELD_M, ShownProp

# How long the camera takes to follow: a group drifts, and a hand darts.
GROUP_S, BODY_S, LIMB_S = 0.8, 0.4, 0.2
FLESH_M = 0.16  # the skin, the hair and a name lie beyond the joints
HAND, FOOT = 0.1, 0.13  # the room to leave around each, in body heights


def _eased(values: Array, frames: float) -> Array:
    return np.asarray(gaussian_filter1d(values, frames, axis=0, mode="nearest", truncate=2))


def _following(points: Array, frames: float, room: float) -> Array:
    """Return the centre and reach (frames, 6) of a shot that follows points (frames, points, 3).

    It widens before they spread, so that none ever leaves it.
    """
    centre = _eased((points.min(1) + points.max(1)) / 2, frames)
    reach = np.abs(points - centre[:, None]).max(1) + room
    widest = maximum_filter1d(reach, 2 * round(2 * frames) + 1, axis=0, mode="nearest")
    return np.hstack([centre, _eased(widest, frames)])


def _outline(motion: Motion, floor: float) -> Array:
    """Return the points (frames, points, 3) that a shot must hold.

    They are the joints, the floor under the pelvis, and the extremes of each prop that is held.
    """
    joints = motion.world.positions
    root = joints[:, motion.skeleton.roles.get("pelvis", 0), None]
    points = [joints, root * FLAT + floor * UP]
    for prop in motion.props:
        centre = prop_positions(motion, prop)[:, None]
        ends = centre + prop.radius_m * np.vstack([np.eye(3), -np.eye(3)])
        points.append(np.where(length((centre - root) * FLAT)[..., None] < HELD_M, ends, root))
    return np.concatenate(points, 1)


def group_shot(motions: Sequence[Motion], props: Sequence[ShownProp], floor: float) -> Array:
    """Return a shot of each dancer, in adjacent columns, on the frames of the longest motion.

    A prop that goes between dancers has one too.
    """
    longest = max(motions, key=lambda motion: motion.duration)
    times = np.arange(len(longest)) * longest.frame_time
    shots = []
    for motion in motions:
        frames = np.rint(times / motion.frame_time).astype(int).clip(max=len(motion) - 1)
        shots.append(
            _following(_outline(motion, floor), GROUP_S / motion.frame_time, FLESH_M)[frames]
        )
    for each in props:
        if len(each.dancers) > 1 and np.isfinite(each.centres).all():
            room = each.prop.radius_m + FLESH_M
            shots.append(_following(each.centres[:, None], GROUP_S / each.frame_time, room))
    return np.hstack(shots)


def _body_shot(motion: Motion, floor: float) -> Array:
    """Return a shot that follows the whole body.

    Its size and height stay the same, so that a crouch or a jump looks like one.
    """
    points = _outline(motion, floor)
    root = motion.world.positions[:, motion.skeleton.roles.get("pelvis", 0)]
    low, high = points[..., 1].min(), points[..., 1].max()
    centre = _eased(root, BODY_S / motion.frame_time) * FLAT + (low + high) / 2 * UP
    across = length((points - centre[:, None]) * FLAT).max() / np.sqrt(2)
    reach = np.array([across, (high - low) / 2, across]) + FLESH_M * np.array([0.5, 1, 0.5])
    return np.hstack([centre, np.broadcast_to(reach, centre.shape)])


def _hand(motion: Motion, side: str) -> Array:
    """Return the rough position (frames, 3) of the middle of the palm."""
    skeleton = motion.skeleton
    world = motion.world
    wrist, elbow = skeleton[f"{side}-hand"], skeleton[f"{side}-elbow"]
    along = unit(skeleton.standing[wrist] - skeleton.standing[elbow])
    palm = quat.rotate(motion.attitude(f"{side}-hand"), along * skeleton.height * HAND / 2)
    return np.asarray(world.positions[:, wrist] + palm)


def shots_of(motion: Motion, floor: float) -> dict[str, Array]:
    shots = {"body": _body_shot(motion, floor)}
    if motion.skeleton.is_body:
        frames = LIMB_S / motion.frame_time
        height = motion.skeleton.height
        hands = np.stack([_hand(motion, side) for side in SIDES], 1)
        feet = np.stack([motion.position(f"{side}-foot") for side in SIDES], 1)
        shots["hands"] = _following(hands, frames, HAND * height)
        for index, side in enumerate(SIDES):
            shots[f"{side}-hand"] = _following(hands[:, [index]], frames / 2, HAND * height)
        shots["feet"] = _following(feet, frames, FOOT * height)
    return shots
