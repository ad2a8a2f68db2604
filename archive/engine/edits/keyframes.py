"""Turns a sketch of key poses into a motion on a plain figure, with planted feet."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.footing import Footing, stand
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import ease, lowpass
from archive.engine.kinematics.skeleton import SIDES, Pose, Skeleton
from archive.engine.kinematics.vectors import FORWARD, LEFT, UP, Array, cross

FIGURE_HEIGHT_M = 1.7
TRUNK = (  # name, parent, role, offset
    ("Hips", None, "pelvis", (0, 0, 0)),
    ("Spine", "Hips", "spine", (0, 0.09, -0.01)),
    ("Spine1", "Spine", "chest", (0, 0.19, 0)),
    ("Neck", "Spine1", "neck", (0, 0.23, 0)),
    ("Head", "Neck", "head", (0, 0.09, 0.015)),
    ("Head.end", "Head", "head-top", (0, 0.17, 0)),
)
ARM = (
    ("Shoulder", "Spine1", None, (0.03, 0.19, 0)),
    ("Arm", "Shoulder", "shoulder", (0.145, -0.01, 0)),
    ("ForeArm", "Arm", "elbow", (0.28, 0, 0)),
    ("Hand", "ForeArm", "hand", (0.25, 0, 0)),
    ("Hand.end", "Hand", "fingertip", (0.16, 0, 0)),
)
LEG = (
    ("UpLeg", "Hips", "hip", (0.09, -0.04, 0)),
    ("Leg", "UpLeg", "knee", (0, -0.42, 0)),
    ("Foot", "Leg", "foot", (0, -0.42, 0)),
    ("ToeBase", "Foot", "toe", (0, -0.06, 0.13)),
    ("ToeBase.end", "ToeBase", "toe-tip", (0, 0, 0.06)),
)
STANDING_PELVIS_M, BALL_HEIGHT_M = 0.945, 0.015  # the knees stand a little bent
SOFTEN_HZ = 7.0  # rounds the corners in acceleration that the keys leave

RESTING: dict[str, tuple[float, ...]] = {
    "pelvis": (0, 0, 0),
    "turn": (0,),
    "lean": (0, 0),
    "chest": (0, 0, 0),
    "head": (0, 0, 0),
    **{f"{side}-arm": (8, 0, 0, 10) for side in SIDES},
    **{f"{side}-wrist": (0,) for side in SIDES},
    **{f"{side}-heel": (0,) for side in SIDES},
    "left-foot": (0.11, 0, 0.1),
    "right-foot": (-0.11, 0, 0.1),
    "left-toes": (8,),
    "right-toes": (-8,),
}
"""Every channel, with the value that it has where no key sets it. In metres and degrees."""


@dataclass(frozen=True)
class Sketch:
    duration: float
    frame_time: float
    height: float
    channels: Mapping[str, tuple[Array, Array]]
    """For some of `RESTING`: rising key times (keys,) and values (keys, columns)."""


def figure(height: float = FIGURE_HEIGHT_M) -> Skeleton:
    """Build a plain body whose rest pose is the T-pose."""
    rows: list[tuple[str, str | None, str | None, Array]] = [
        (name, parent, role, np.array(offset, float)) for name, parent, role, offset in TRUNK
    ]
    shared = {row[0] for row in TRUNK}
    for limb in (ARM, LEG):
        for side, sign in zip(SIDES, (1, -1), strict=True):
            prefix = side.title()
            rows += [
                (
                    prefix + name,
                    parent if parent in shared else prefix + parent,
                    role and f"{side}-{role}",
                    np.multiply(offset, [sign, 1.0, 1.0]),
                )
                for name, parent, role, offset in limb
            ]
    names = tuple(row[0] for row in rows)
    return Skeleton(
        names,
        parents=tuple(names.index(parent) if parent else -1 for _, parent, _, _ in rows),
        offsets=np.array([row[3] for row in rows]) * height / FIGURE_HEIGHT_M,
        end_sites=frozenset(j for j, name in enumerate(names) if name.endswith(".end")),
        roles={role: j for j, (_, _, role, _) in enumerate(rows) if role},
    )


def animate(sketch: Sketch) -> Footing:
    skeleton = figure(sketch.height)
    scale = sketch.height / FIGURE_HEIGHT_M
    times = np.arange(round(sketch.duration / sketch.frame_time) + 1) * sketch.frame_time

    def keyed(name: str) -> Array:
        """Return a channel's value in every frame.

        Monotone curves never overshoot, so a value that is keyed twice holds exactly.
        """
        at, values = sketch.channels.get(name, (np.zeros(1), np.array([RESTING[name]], float)))
        if len(at) == 1:
            return np.repeat(values, len(times), axis=0)
        return np.asarray(PchipInterpolator(at, values)(np.clip(times, at[0], at[-1])))

    def angles(name: str) -> Array:
        return np.radians(lowpass(keyed(name), sketch.frame_time, SOFTEN_HZ))

    def bend(name: str) -> Array:
        """Return a channel's rotations. Its angles are forwards, leftwards and turned left."""
        return quat.from_euler("YXZ", angles(name)[:, [2, 0, 1]] * [1, 1, -1])

    rotations = quat.identity(len(times), len(skeleton))
    facing = quat.yaw(angles("turn")[:, 0])
    pelvis = quat.multiply(facing, quat.from_euler("XZ", angles("lean") * [1, -1]))
    rotations[:, 0] = pelvis
    for name, roles in (("chest", ("spine", "chest")), ("head", ("neck", "head"))):
        rotations[:, [skeleton[role] for role in roles]] = quat.scaled(bend(name), 0.5)[:, None]

    feet = {}
    for side, mirror in zip(SIDES, ([1, 1, 1, 1], [1, -1, -1, 1]), strict=True):
        lift, towards, twist, elbow = angles(f"{side}-arm").T
        axis = cross(-UP, np.outer(np.cos(towards), LEFT) + np.outer(np.sin(towards), FORWARD))
        hanging = quat.about(FORWARD, -np.pi / 2)
        arm = {
            "shoulder": quat.multiply(quat.about(axis, lift), hanging, quat.about(-LEFT, twist)),
            "elbow": quat.about(-UP, elbow),
            "hand": quat.about(FORWARD, angles(f"{side}-wrist")[:, 0]),
        }
        for part, rotation in arm.items():
            rotations[:, skeleton[f"{side}-{part}"]] = rotation * mirror

        ball = keyed(f"{side}-foot") + UP * BALL_HEIGHT_M * scale
        heading, heel = (np.radians(keyed(f"{side}-{part}")[:, 0]) for part in ("toes", "heel"))
        foot = quat.multiply(quat.yaw(heading), quat.about(LEFT, heel))
        toe = skeleton[f"{side}-toe"]
        feet[side] = Pose(ball - quat.rotate(foot, skeleton.offsets[toe]), foot)
        on_floor = 1 - ease((ball[:, 1] - BALL_HEIGHT_M * scale) / 0.12)
        rotations[:, toe] = quat.about(LEFT, -heel * on_floor)
        # Start the leg slightly bent over its toes, and the IK keeps the knee pointing there.
        thigh = quat.multiply(quat.inverse(pelvis), quat.yaw(heading), quat.about(LEFT, -0.2))
        rotations[:, skeleton[f"{side}-hip"]] = thigh
        rotations[:, skeleton[f"{side}-knee"]] = quat.about(LEFT, 0.4)

    place = lowpass(keyed("pelvis"), sketch.frame_time, SOFTEN_HZ) + UP * STANDING_PELVIS_M * scale
    return stand(Motion(skeleton, sketch.frame_time, rotations, {0: place}), feet)
