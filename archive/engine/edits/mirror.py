"""Swaps left and right. It works from the T-pose, so the rest pose need not be symmetric."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import hand_of, with_fingers, with_palms_down
from archive.engine.kinematics.ground.footing import Footing, stand
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import is_prop_track, reflected_track, turned_track
from archive.engine.kinematics.pushes import PUSH
from archive.engine.kinematics.skeleton import SIDES, Pose, Skeleton, other_side
from archive.engine.kinematics.vectors import FLAT, Array, length

ACROSS = np.array([-1.0, 1, 1])
ACROSS_TURN = np.array([1.0, -1, -1, 1])
PAIR_M, PAIR_SHARE = 0.01, 0.3  # how far from each other's reflection twins may rest
NO_PAIR_M = 100.0  # further than any two joints


def twins(skeleton: Skeleton) -> dict[int, int]:
    """Map each joint to its twin on the other side.

    A joint on the middle line is its own twin, and a stray one has none.
    """
    roles = skeleton.roles
    carried = skeleton.carries / skeleton.carries.sum(1, keepdims=True)
    at = skeleton.standing
    middles = carried @ skeleton.standing
    children = [np.flatnonzero(np.equal(skeleton.parents, j)) for j in range(len(skeleton))]
    found = {skeleton["pelvis"]: skeleton["pelvis"]}
    by_role = {j: roles[other_side(role)] for role, j in roles.items() if other_side(role) in roles}
    is_body = np.asarray(skeleton.carries[:, [*by_role]].any(1))
    sizes = skeleton.carries.sum(1)
    for joint in range(len(skeleton)):
        if joint in by_role:
            found[joint] = by_role[joint]
        if joint not in found:
            continue
        own, other = children[joint], children[found[joint]]
        ours, theirs = (
            np.stack([at[below], middles[below]], 1) - at[above]
            for below, above in ((own, joint), (other, found[joint]))
        )
        apart = length(ours[:, None] * ACROSS - theirs).sum(2)
        # A body's two sides may differ. A sword and a pouch, one on each hip, are no pair.
        alike = apart < PAIR_M + PAIR_SHARE * length(ours).sum(1)[:, None]
        alike &= (sizes[own, None] == sizes[other]) & ~is_body[own, None] & ~is_body[other]
        alike |= is_body[own, None] & is_body[other]
        rows, columns = linear_sum_assignment(np.where(alike, apart, NO_PAIR_M))
        found |= {
            int(own[r]): int(other[c]) for r, c in zip(rows, columns, strict=True) if alike[r, c]
        }
    return {joint: twin for joint, twin in found.items() if found.get(twin) == joint}


def _evening(skeleton: Skeleton, pairs: dict[int, int]) -> Array:
    """Return turns (joints, 4) that lay each foot or finger bone along its twin's reflection.

    The T-pose straightens arms and legs, but leaves these as the file has them.
    """
    at = skeleton.standing
    turns = quat.identity(len(skeleton))
    for side in SIDES:
        roles = (f"{side}-{part}" for part in ("foot", "toe", "toe-tip"))
        chains = [[skeleton[role] for role in roles if role in skeleton.roles]]
        chains += [[*f.joints, f.end] for f in hand_of(skeleton, side).fingers.values()]
        for joint, end in (bone for chain in chains for bone in pairwise(dict.fromkeys(chain))):
            if joint in pairs and end in pairs:
                reflection = (at[pairs[end]] - at[pairs[joint]]) * ACROSS
                turns[joint] = quat.between(at[end] - at[joint], reflection)
    return turns


def _twin_track(name: str) -> str:
    kind, slash, part = name.rpartition("/")
    return kind + slash + other_side(part)


def _has_a_side(name: str) -> bool:
    return is_prop_track(name) or name.startswith(PUSH)


def mirror(motion: Motion) -> Footing:
    """Mirror a motion in the upright plane through the dancer's first position and facing."""
    return mirror_in(motion, motion.position("pelvis")[0] * FLAT, motion.facing[0])


def mirror_in(motion: Motion, start: Array, facing: float) -> Footing:
    """Mirror a motion in the upright plane that runs from a point on the floor along a facing."""
    turn = quat.yaw(facing)
    centred = motion.moved(quat.inverse(turn), -quat.rotate(quat.inverse(turn), start))
    skeleton = with_fingers(motion.skeleton)
    pairs = twins(skeleton)
    pelvis = skeleton["pelvis"]
    t_pose = with_palms_down(skeleton).t_pose
    at, turns = centred.world
    evening = _evening(replace(skeleton, t_pose=t_pose), pairs)

    def reflected(joint: int, twin: int) -> Array:
        attitude = quat.multiply(turns[:, twin], quat.inverse(t_pose[twin]))
        return quat.multiply(attitude * ACROSS_TURN, evening[joint], t_pose[joint])

    world = turns.copy()
    translations = {j: t for j, t in centred.translations.items() if j not in pairs}
    for joint in np.flatnonzero(skeleton.carries[pelvis]).tolist():
        parent = skeleton.parents[joint]
        twin = pairs.get(joint)
        if twin is None:
            world[:, joint] = quat.multiply(world[:, parent], centred.rotations[:, joint])
            continue
        world[:, joint] = reflected(joint, twin)
        if twin != pelvis and twin in centred.translations:
            give = centred.translations[twin] - skeleton.offsets[twin]
            give = quat.rotate(t_pose[skeleton.parents[twin]], give) * ACROSS
            translations[joint] = skeleton.offsets[joint] + quat.rotate(
                quat.inverse(t_pose[parent]), give
            )
    tracks = {
        _twin_track(name): reflected_track(name, rows) if _has_a_side(name) else rows
        for name, rows in centred.tracks.items()
    }
    flipped = replace(
        centred, rotations=skeleton.local(world), translations=translations, tracks=tracks
    )
    # The hips' middle, not the pelvis joint, is what stands on the plane of symmetry.
    flipped = flipped.with_pelvis(at[:, pelvis] * ACROSS, world[:, pelvis])
    hips = [skeleton[f"{side}-hip"] for side in SIDES]
    off = at[:, hips].mean(1) * ACROSS - flipped.world.positions[:, hips].mean(1)
    flipped = flipped.with_pelvis(flipped.position("pelvis") + off)

    # Real legs differ a little in length, so the feet are put where the other foot was.
    feet = {}
    for side in SIDES:
        foot, twin = skeleton[f"{side}-foot"], skeleton[other_side(f"{side}-foot")]
        feet[side] = Pose(at[:, twin] * ACROSS, reflected(foot, twin))
    footing = stand(flipped, feet, may_crouch=0.0)
    return replace(footing, motion=_with_props_true(footing.motion, centred).moved(turn, start))


def _with_props_true(mirrored: Motion, source: Motion) -> Motion:
    """Put each prop at its exact reflection from its holder, though two hands may rest unalike."""
    tracks = dict(mirrored.tracks)
    for name in filter(is_prop_track, mirrored.tracks):
        if (role := name.rpartition("/")[2]) in source.skeleton.roles:
            exact = source.attitude(other_side(role)) * ACROSS_TURN
            turn = quat.multiply(quat.inverse(mirrored.attitude(role)), exact)
            tracks[name] = turned_track(tracks[name], turn)
    return replace(mirrored, tracks=tracks) if mirrored.props else mirrored
