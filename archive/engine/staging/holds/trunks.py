"""The trunk's share in a hold: the shoulders settle, and the chest turns and leans to the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur
from archive.engine.kinematics.skeleton import SIDES, Skeleton
from archive.engine.kinematics.vectors import FLAT, UP, Array, cross, dot, length, unit
from archive.engine.staging.holds.body import Body, limited
from archive.engine.staging.holds.links import Link
from archive.engine.staging.holds.reach import Tether, least_moves, tethers_of
from archive.engine.staging.holds.spacing import Stance

SETTLED = 0.75  # the share of the dance's shrug that a holding arm gives up
# How far the chest turns, in radians, to bring a shoulder round to a dancer straight ahead.
FOR_A_HAND, FOR_AN_ARM = 0.28, 0.45
TWIST_S, LEAN_S = 0.15, 0.15
HEADS_M = 0.3  # between the middles of two heads, at the reference height
STEEPEST, WIDEST_TWIST = np.radians(25), np.radians(50)


def _chest(skeleton: Skeleton) -> int:
    """Return the last joint that carries both arms."""
    shoulders = [skeleton[f"{side}-shoulder"] for side in SIDES]
    return int(np.flatnonzero(skeleton.carries[:, shoulders].all(1))[-1])


def _back(skeleton: Skeleton) -> list[int]:
    """Return the joints that carry both arms and no leg. Some rigs have none."""
    hips = [skeleton[f"{side}-hip"] for side in SIDES]
    return [j for j in skeleton.chain(_chest(skeleton)) if not skeleton.carries[j, hips].any()]


def with_shoulders_settled(motion: Motion, holding: Mapping[str, Array]) -> Motion:
    """Lower the collarbones that the dance's own arms had raised. `holding` is by side."""
    skeleton, rotations = motion.skeleton, np.array(motion.rotations)
    resting = skeleton.local(skeleton.t_pose)
    for side, share in holding.items():
        hips = [skeleton[f"{each}-hip"] for each in SIDES]
        held = np.flatnonzero(share)
        for joint in skeleton.chain(skeleton[f"{side}-shoulder"])[:-1]:
            if joint > _chest(skeleton) and not skeleton.carries[joint, hips].any():
                own = rotations[held, joint]
                rotations[held, joint] = quat.slerp(own, resting[joint], SETTLED * share[held])
    return replace(motion, rotations=rotations)


def turned_to_each_other(links: Mapping[Link, Stance], bodies: Sequence[Body]) -> list[Body]:
    """Turn each chest towards the arms that hold. The pulls of two neighbours mostly cancel."""
    twists = np.zeros((len(bodies), len(bodies[0].motion)))
    for link, stance in links.items():
        for arm in link.holding:
            own, other = bodies[arm.dancer], bodies[link.other(arm).dancer]
            frames = link.frames(own.motion)
            way = unit((other.middle("hip") - own.middle("hip"))[frames] * FLAT)
            if link.is_on_body and stance != "beside":
                askew = dot(own.left[frames], way)
            else:
                askew = -arm.sign * dot(own.forward[frames], way)
            share = (FOR_A_HAND if link.by == "hands" else FOR_AN_ARM) * link.grip(own.motion.times)
            twists[arm.dancer, frames] += share[frames] * blur(
                askew, own.motion.frame_time, TWIST_S
            )
    return [
        _bent(body, limited(body.up * twist[:, None], WIDEST_TWIST))
        for body, twist in zip(bodies, twists, strict=True)
    ]


def leaning(links: Mapping[Link, Stance], bodies: Sequence[Body]) -> list[Body]:
    """Lean each trunk by as much as the arms fall short."""
    tethers = [t for link, stance in links.items() for t in tethers_of(link, stance, bodies, 0)]
    tethers += [_heads_apart(link, bodies) for link in links]
    leant = []
    for body, move in zip(bodies, least_moves(tethers, bodies, (LEAN_S,)), strict=True):
        back = _back(body.motion.skeleton)
        if back and move.any():
            pivots = body.motion.world.positions[:, back].mean(1)
            lever = np.maximum(length(body.middle("shoulder") - pivots), 0.1)
            body = _bent(body, limited(cross(UP, move) / lever[:, None], STEEPEST))
        leant.append(body)
    return leant


def _heads_apart(link: Link, bodies: Sequence[Body]) -> Tether:
    first, second = (bodies[arm.dancer] for arm in link.arms)
    frames = link.frames(first.motion)
    own, other = (
        capsules_of(body.motion.skeleton).anchors(body.motion[frames].world)[:, -1]
        for body in (first, second)
    )
    grip, least = link.grip(first.motion.times[frames]), HEADS_M * (first.scale + second.scale) / 2
    return Tether(link.dancers, frames, grip, other - own, least)


def _bent(body: Body, turns: Array) -> Body:
    """Spread world turns (frames, 3) over the back. The head goes on looking where it did."""
    motion, skeleton = body.motion, body.motion.skeleton
    back, frames = _back(skeleton), np.flatnonzero(turns.any(1))
    if not back:
        return body
    shares = dict.fromkeys(back, 1 / len(back))
    if (head := skeleton.roles.get("head")) is not None:
        neck = [j for j in skeleton.chain(head) if j > back[-1] and j not in skeleton.end_sites]
        shares |= dict.fromkeys(neck, -1 / max(len(neck), 1))
    rotations = np.array(motion.rotations)
    for joint, share in shares.items():
        own = quat.rotate(quat.inverse(motion.world.rotations[frames, joint]), turns[frames])
        rotations[frames, joint] = quat.multiply(
            rotations[frames, joint], quat.from_vector(share * own)
        )
    return Body(replace(motion, rotations=rotations))
