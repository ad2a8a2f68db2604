"""Turns the joints of an arm into a hold, and takes it there from the dance and back."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import hand_of, with_palms_down
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import spans
from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.kinematics.vectors import LEFT, UP, Array, cross, rejection, unit
from archive.engine.staging.holds.body import ArmPose, Body, elbow_between, within_reach
from archive.engine.staging.holds.links import Arm
from archive.engine.staging.holds.spacing import arm_joints

FOREARM_ROLL = 0.6  # the share of a hand's roll that the forearm takes
WIDEST_ROLL = np.radians(115)  # from the thumb's being in line with the upper arm
WIDEST_BEND = np.radians(75)  # of the wrist
CURL = np.radians([40, 50, 30])  # of a closed finger's joints

_palms_down = lru_cache(16)(with_palms_down)
_hand_of = lru_cache(64)(hand_of)


def joints_of(skeleton: Skeleton, arm: Arm) -> list[int]:
    """Return the joints that a hold turns: from the shoulder to the palm, and then the fingers."""
    hand, shoulder = _hand_of(skeleton, arm.side), skeleton[f"{arm.side}-shoulder"]
    ends = [hand.palm, *(finger.joints[-1] for finger in hand.fingers.values())]
    joints = {joint for end in ends for joint in skeleton.chain(end) if joint >= shoulder}
    return sorted(joints - skeleton.end_sites)


def posed(body: Body, arm: Arm, pose: ArmPose, closed: float) -> Array:
    """Return local rotations (frames, joints, 4) of `joints_of`, with the fingers so far closed."""
    motion, skeleton = body.motion, _palms_down(body.motion.skeleton)
    shoulder, (upper, lower) = body.shoulder(arm), body.bones(arm)
    wrist = within_reach(shoulder, pose.wrist, upper + lower)
    elbow = elbow_between(shoulder, wrist, pose.pole, upper, lower)
    # In the T-pose an arm lies along X, and its elbow bends about the vertical.
    above = -arm.sign * unit(cross(pose.pole, wrist - shoulder))
    upper_arm = quat.from_axes(arm.sign * (elbow - shoulder), above)
    forearm = quat.from_axes(arm.sign * (wrist - elbow), above)
    hand = quat.from_axes(arm.sign * pose.fingers, -pose.palm)
    roll, bend = _roll_and_bend(quat.multiply(quat.inverse(forearm), hand))
    first, middle, end = arm_joints(motion.skeleton, arm.side)
    attitudes = {
        first: upper_arm,
        middle: quat.multiply(forearm, quat.about(LEFT, FOREARM_ROLL * roll)),
        skeleton[f"{arm.side}-hand"]: quat.multiply(forearm, quat.about(LEFT, roll)),
    }
    knuckles = [finger.joints[0] for finger in _hand_of(skeleton, arm.side).fingers.values()]
    attitudes |= dict.fromkeys(
        [end, *knuckles], quat.multiply(forearm, quat.about(LEFT, roll), bend)
    )
    joints = joints_of(motion.skeleton, arm)
    curls = _curls(skeleton, arm, closed)
    world = {skeleton.parents[first]: motion.world.rotations[:, skeleton.parents[first]]}
    for joint in joints:
        if joint not in attitudes:
            attitudes[joint] = attitudes[skeleton.parents[joint]]
        if joint in curls:
            attitudes[joint] = quat.multiply(attitudes[joint], curls[joint])
        world[joint] = quat.multiply(attitudes[joint], skeleton.t_pose[joint])
    local = [quat.multiply(quat.inverse(world[skeleton.parents[j]]), world[j]) for j in joints]
    return np.stack(local, 1)


def _roll_and_bend(turn: Array) -> tuple[Array, Array]:
    """Split a hand's turn into its roll about the forearm and its bend, as far as a wrist goes."""
    roll = np.unwrap(2 * np.arctan2(turn[:, 0], turn[:, 3]))
    roll = roll - 2 * np.pi * np.round(np.median(roll) / (2 * np.pi))
    bend = quat.multiply(quat.about(LEFT, -roll), turn)

    def within(angles: Array, widest: float) -> Array:
        return np.asarray((1 + (angles / widest) ** 8) ** (-1 / 8))

    return roll * within(roll, WIDEST_ROLL), quat.scaled(
        bend, within(quat.angle(bend), WIDEST_BEND)
    )


def _curls(skeleton: Skeleton, arm: Arm, closed: float) -> dict[int, Array]:
    """Return each finger joint's turn in the T-pose. The thumb stays as it rests."""
    hand = _hand_of(skeleton, arm.side)
    hinge = unit(cross(UP, hand.along))
    return {
        joint: quat.about(hinge, closed * angle)
        for name, finger in hand.fingers.items()
        for joint, angle in zip(finger.joints, CURL, strict=False)
        if name != "thumb"
    }


def on_its_way(body: Body, arm: Arm, reach: tuple[float, float, float]) -> ArmPose:
    """Return an easy pose with the wrist so far out, up and forward, in lengths of the arm."""
    wrist = body.shoulder(arm) + sum(body.bones(arm)) * body.way(arm, reach)
    pole = body.falling_pole(arm, wrist)
    elbow = elbow_between(body.shoulder(arm), wrist, pole, *body.bones(arm))
    palm = arm.sign * unit(cross(pole, wrist - body.shoulder(arm)))
    return ArmPose(wrist, pole, unit(wrist - elbow), unit(rejection(palm, unit(wrist - elbow))))


def taken(danced: Array, via: Array, held: Array, share: Array) -> Array:
    """Go from the dance's rotations (frames, joints, 4) to the hold's, on a curve towards `via`."""
    rotations = np.where(share[:, None, None] < 1, danced, held)
    for span in spans((share > 0) & (share < 1)):
        leaving = _towards(danced[span], via[span], share[span])
        arriving = _towards(via[span], held[span], share[span])
        rotations[span] = _towards(leaving, arriving, share[span])
    return rotations


def _towards(a: Array, b: Array, share: Array) -> Array:
    """Mix rotations. Each joint keeps one way round, or at a half turn it would flip sides."""
    b = quat.continuous(quat.multiply(quat.inverse(a), b))
    b = b * np.where((share * (1 - share)) @ b[..., 3] < 0, -1.0, 1.0)[:, None]
    whole = 2 * np.arctan2(np.linalg.norm(b[..., :3], axis=-1), b[..., 3])
    return quat.multiply(a, quat.about(unit(b[..., :3]), whole * share[:, None]))


def with_rotations(motion: Motion, arm: Arm, rotations: Array) -> Motion:
    changed = np.array(motion.rotations)
    changed[:, joints_of(motion.skeleton, arm)] = rotations
    return replace(motion, rotations=changed)


def bent_to(motion: Motion, arm: Arm, elbow: Array, wrist: Array) -> Motion:
    """Move an elbow and a wrist a little, to these places. The hand keeps its attitude."""
    skeleton, (at, turns) = motion.skeleton, motion.world
    first, middle, end = arm_joints(motion.skeleton, arm.side)
    upper, lower = at[:, middle] - at[:, first], at[:, end] - at[:, middle]
    swing = quat.between(upper, elbow - at[:, first])
    # The upper arm rolls, so that the elbow still bends about its hinge. A straight one need not.
    axis = unit(elbow - at[:, first])
    was, now = (rejection(unit(each), axis) for each in (quat.rotate(swing, lower), wrist - elbow))
    roll = np.arctan2((cross(was, now) * axis).sum(-1), (was * now).sum(-1) + 0.05)
    swing = quat.multiply(quat.about(axis, roll), swing)
    bend = quat.multiply(quat.between(quat.rotate(swing, lower), wrist - elbow), swing)
    rotations = np.array(motion.rotations)
    changes = {
        first: swing,
        middle: quat.multiply(quat.inverse(swing), bend),
        end: quat.inverse(bend),
    }
    for joint, change in changes.items():
        if joint not in skeleton.end_sites:
            own = quat.multiply(quat.inverse(turns[:, joint]), change, turns[:, joint])
            rotations[:, joint] = quat.multiply(rotations[:, joint], own)
    return replace(motion, rotations=unit(rotations))
