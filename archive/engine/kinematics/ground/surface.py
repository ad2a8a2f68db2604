"""The points at which a body can touch the floor."""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.skeleton import SIDES, Pose, Skeleton
from archive.engine.kinematics.vectors import UP, Array, Indices, Mask

# Lengths below are for a body this tall, and scale with it.
REFERENCE_HEIGHT_M = 1.7
FLESH_M = {"hand": 0.04, "elbow": 0.045, "knee": 0.055, "hip": 0.1, "shoulder": 0.08}
HEAD_RADIUS_M, FINGER_RADIUS_M, TOE_RADIUS_M = 0.1, 0.015, 0.015
ANKLE_HEIGHTS_M = (0.05, 0.11)
ANKLE_TO_TIP_M = np.array([0, -0.06, 0.19])  # for skeletons that end at the ankle
PART_NAMES = {"hip": "seat", "shoulder": "back"}
FEET = tuple(f"{side}-foot" for side in SIDES)


@dataclass(frozen=True)
class Surface:
    """Points fixed to joints. A foot has three: ankle, ball and tip."""

    parts: tuple[str, ...]
    """The body part of each point, such as `left-foot`, `right-knee` or `seat`."""
    joints: Indices
    offsets: Array
    """(points, 3) in each joint's frame."""
    radii: Array
    """(points,): how far above the floor each is expected to be when it bears weight."""

    def of(self, *parts: str) -> Mask:
        return np.array([part in parts for part in self.parts], bool)

    def positions(self, pose: Pose) -> Array:
        """Return where the points are in the world, (frames, points, 3)."""
        turned = quat.rotate(pose.rotations[:, self.joints], self.offsets)
        return pose.positions[:, self.joints] + turned


def body_surface(skeleton: Skeleton) -> Surface:
    at = skeleton.standing
    scale = skeleton.height / REFERENCE_HEIGHT_M
    points: list[tuple[str, int, Array, float]] = []
    for side in SIDES:
        ankle = skeleton[f"{side}-foot"]
        toe = skeleton.roles.get(f"{side}-toe", ankle)
        if f"{side}-toe-tip" in skeleton.roles:
            tip = at[skeleton[f"{side}-toe-tip"]]
        elif toe != ankle:
            tip = at[toe] + [0, 0, 0.05 * scale]
        else:
            tip = at[ankle] + ANKLE_TO_TIP_M * scale
        ball = at[toe] if toe != ankle else at[ankle] + (tip - at[ankle]) * [0.7, 1, 0.7]
        drop = at[ankle, 1] - min(ball[1], tip[1]) + TOE_RADIUS_M * scale
        sole = at[ankle, 1] - np.clip(drop / scale, *ANKLE_HEIGHTS_M) * scale
        for joint, place in ((ankle, at[ankle]), (toe, ball), (toe, tip)):
            points.append(
                (f"{side}-foot", joint, place, max(place[1] - sole, TOE_RADIUS_M * scale))
            )
    for side in SIDES:
        for part, flesh in FLESH_M.items():
            joint = skeleton[f"{side}-{part}"]
            points.append((PART_NAMES.get(part, f"{side}-{part}"), joint, at[joint], flesh * scale))
        if (finger := skeleton.roles.get(f"{side}-fingertip")) is not None:
            points.append((f"{side}-hand", finger, at[finger], FINGER_RADIUS_M * scale))
    points.append(("head", *head_centre(skeleton), HEAD_RADIUS_M * scale))

    parts, carriers, places, radii = zip(*points, strict=True)
    joints = np.array(carriers)
    offsets = quat.rotate(quat.inverse(skeleton.t_pose[joints]), np.array(places) - at[joints])
    return Surface(parts, joints, offsets, np.array(radii))


def head_centre(skeleton: Skeleton) -> tuple[int, Array]:
    """Return the joint that carries the head, and the head's centre in the T-pose."""
    joint = skeleton.roles.get("head", skeleton.roles.get("chest", skeleton["pelvis"]))
    shoulders = skeleton.midpoint("shoulder")
    base = skeleton.standing[joint] if "head" in skeleton.roles else shoulders
    return joint, base + UP * (shoulders[1] + 0.125 * skeleton.height - base[1])
