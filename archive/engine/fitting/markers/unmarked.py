"""Poses what carries no marker, and would otherwise stay as in the T-pose."""

import numpy as np

from archive.engine.fitting.body import DOF_AXIS, DOF_JOINT, LOW, TEMPLATE, Physique, Poses
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.signals import blur, ease
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FORWARD, UP, length

HANGING = np.radians(78)
STANDING_PERCENTILE = 25  # of the lower ball of the foot's height, which is then on the floor
TOE_BLUR_S = 0.015


def _dof(role: str, axis: int) -> int:
    return int(np.flatnonzero((TEMPLATE[role] == DOF_JOINT) & (axis == DOF_AXIS))[0])


def with_unmarked_posed(body: Physique, poses: Poses, frame_time: float) -> Poses:
    """Pose the arms and toes that have no marker. An arm hangs.

    Toes bend where they would go through the floor, as when the heel lifts.
    """
    angles = poses.angles.copy()
    world = body.world(poses)
    is_marked = TEMPLATE.carries[:, body.carriers].sum(1) > 0
    balls = world.positions[:, [TEMPLATE[f"{side}-toe"] for side in SIDES], 1]
    above = balls - np.percentile(balls.min(1), STANDING_PERCENTILE)
    for side, height, down in zip(SIDES, above.T, (-HANGING, HANGING), strict=True):
        if not is_marked[TEMPLATE[f"{side}-shoulder"]]:
            angles[:, _dof(f"{side}-shoulder", 2)] = down
        if not is_marked[TEMPLATE[f"{side}-toe"]]:
            foot = world.rotations[:, TEMPLATE[f"{side}-foot"]]
            dof = _dof(f"{side}-toe", 0)
            ahead, instep = (quat.rotate(foot, axis)[:, 1] for axis in (FORWARD, UP))
            toes = length(body.skeleton.offsets[TEMPLATE[f"{side}-toe-tip"]])
            room = np.arcsin(np.clip(height / toes, 0, 1))
            bend = np.clip(np.arcsin(np.clip(ahead, -1, 1)) + room, LOW[dof], 0)
            # A foot that lies on its instep, as in kneeling, keeps its toes straight.
            angles[:, dof] = blur(bend * ease(1 + 2 * instep), frame_time, TOE_BLUR_S)
    return poses._replace(angles=angles)
