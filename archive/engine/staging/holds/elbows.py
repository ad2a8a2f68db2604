"""Linked elbows: two bent arms that hook through each other like the links of a chain."""

import numpy as np

from archive.engine.kinematics.vectors import UP, Array, cross, dot, length, lerp, rejection, unit
from archive.engine.staging.holds.body import ArmPose, Body
from archive.engine.staging.holds.links import Arm

# At the reference height, from where the arms cross to each elbow: on towards the other dancer,
# and back or forward. The arm that comes from behind lays its forearm over the other.
PAST_M, BEHIND_M = 0.06, 0.05
EASY, WIDEST = 0.8, 0.92  # of an upper arm: how far out an elbow goes, with ease and at most
# The way that a forearm points, as out, up and forward: low, and high. One that rose more steeply
# would slip out of the hook.
OVER = (-0.25, 0.35, 0.9), (-0.1, 0.6, 0.8)
UNDER = (-0.55, -0.1, 0.8), (-0.6, 0.25, 0.75)
SWINGING = (-0.05, -0.05, 1), (-0.05, 0.15, 1)  # for two who face opposite ways


def elbows_reach_m(bodies: tuple[Body, Body], arms: tuple[Arm, Arm]) -> float:
    """Return how far apart the two shoulders can be."""
    pairs = zip(bodies, arms, strict=True)
    return sum(EASY * body.bones(arm)[0] - PAST_M * body.scale for body, arm in pairs)


def arm_in_arm(
    bodies: tuple[Body, Body], arms: tuple[Arm, Arm], raised: Array
) -> dict[Arm, ArmPose]:
    """Pose two linked arms. A right arm comes from behind a left one."""
    if (arms[0].side, arms[1].side) == ("left", "right"):
        bodies, arms = bodies[::-1], arms[::-1]
    pairs = [*zip(bodies, arms, strict=True)]
    first, second = (body.shoulder(arm) for body, arm in pairs)
    uppers = [body.bones(arm)[0] for body, arm in pairs]
    middle = lerp(first, second, uppers[0] / sum(uppers))
    down = unit(rejection(-UP, unit(second - first)))
    # The hook lies square to the line of the two dancers, however each chest turns.
    across = unit(rejection(bodies[1].middle("shoulder") - bodies[0].middle("shoulder"), down))
    ahead = -arms[0].sign * cross(across, down)
    is_swing = arms[0].side == arms[1].side
    forearms = (SWINGING, SWINGING) if is_swing else (OVER, UNDER)
    poses = {}
    for (body, arm), way, (low, high) in zip(pairs, (1, -1), forearms, strict=True):
        shoulder, (upper, lower) = body.shoulder(arm), body.bones(arm)
        out = middle - shoulder + way * body.scale * (PAST_M * across - BEHIND_M * ahead)
        out = out / np.maximum(length(out) / (WIDEST * upper), 1)[:, None]
        elbow = shoulder + out + down * np.sqrt(upper**2 - dot(out, out))[:, None]
        axes = np.stack([way * across, -down, way * ahead if is_swing else ahead], 1)
        forearm = unit(np.einsum("fa,fax->fx", lerp(np.array(low), np.array(high), raised), axes))
        wrist = elbow + lower * forearm
        fingers = unit(forearm + body.way(arm, (-0.35, 0, -0.1)))
        palm = unit(rejection(body.way(arm, (-0.7, -0.4, -0.6)), fingers))
        poses[arm] = ArmPose(wrist, elbow - (shoulder + wrist) / 2, fingers, palm)
    return poses
