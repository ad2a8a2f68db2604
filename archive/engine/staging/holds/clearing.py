"""Moves the arms of a link out of each other, and out of both dancers' bodies."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.capsules import RADII_M, capsules_of, overlaps_of
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, ease, interpolate
from archive.engine.kinematics.vectors import Array, length, lerp, unit
from archive.engine.staging.holds.arms import bent_to
from archive.engine.staging.holds.body import Body, elbow_between, limited
from archive.engine.staging.holds.links import Arm, Link
from archive.engine.staging.holds.spacing import arm_joints

TICK_S, SMOOTH_S, PASSING_S = 1 / 30, 0.06, 0.11
FARTHEST_M = 0.3  # no point of an arm is pushed further
ROUNDS = 12
FLANK_M, FLANK_RADIUS_M = 0.045, 0.09  # a trunk is two capsules side by side
UPPER_ARM_M = 0.038
SLEEVE = 0.3  # an upper arm counts from this far down, as above that it is part of the shoulder
SETTING_OUT = 0.2  # from this share of the way into a hold, an arm is cleared in full
WRIST_GIVE = {"hands": 0.0, "elbows": 1.0, "shoulders": 0.3, "waist": 0.3}
"""How freely a wrist moves aside once it has hold."""


class Solids(NamedTuple):
    axes: Array
    """(frames, capsules, 2 ends, 3)"""
    radii: Array


def cleared(
    link: Link,
    motions: Mapping[Arm, Motion],
    shares: Mapping[Arm, Array],
    others: Mapping[Arm, Motion],
) -> dict[Arm, Motion]:
    """Clear the holding arms in a link's frames. One that is still in the dance is left alone.

    `shares` say how far each is in the hold. `others` are arms in the way, which stay as they are.
    """
    dt = motions[link.arms[0]].frame_time
    stride = max(round(TICK_S / dt), 1)
    seen = {arm: motion[::stride] for arm, motion in motions.items()}
    solids = {arm: _solids(Body(motion)) for arm, motion in seen.items()}
    scale = Body(seen[link.arms[0]]).scale
    fixed = [_sleeves(_points(motion[::stride], arm), scale) for arm, motion in others.items()]
    give = {arm: 1 - (1 - WRIST_GIVE[link.by]) * share**8 for arm, share in shares.items()}
    plain = {arm: _points(seen[arm], arm) for arm in link.holding}
    shifts = {arm: np.zeros_like(points) for arm, points in plain.items()}
    for _ in range(ROUNDS):
        now = {arm: _shifted(plain[arm], shifts[arm], give[arm][::stride]) for arm in plain}
        pushes = {}
        for arm, points in now.items():
            theirs = [solids[link.other(arm)], *fixed]
            theirs += [_sleeves(each, scale) for other, each in now.items() if other != arm]
            pushes[arm] = _pushes(_sleeves(points, scale), solids[arm], theirs)
        if not any(push.any() for push in pushes.values()):
            break
        for arm, push in pushes.items():
            shifts[arm] = shifts[arm] + blur(push, stride * dt, SMOOTH_S)
    found = {arm: motions[arm] for arm in plain}
    for arm, shift in shifts.items():
        if shift.any():
            share = shares[arm]
            fine = interpolate(limited(shift, FARTHEST_M), np.arange(len(share)) / stride)
            # On its way, an arm may be pushed one way and then the other, and would snap across.
            passing, held = blur(fine, dt, PASSING_S), blur(fine, dt, SMOOTH_S)
            fine = (
                lerp(passing, held, share[:, None] ** 8) * ease(share / SETTING_OUT)[:, None, None]
            )
            points = _shifted(_points(motions[arm], arm), fine, give[arm])
            found[arm] = bent_to(motions[arm], arm, points[:, 1], points[:, 2])
    return found


def _points(motion: Motion, arm: Arm) -> Array:
    """Return the shoulder, the elbow and the wrist, (frames, 3, 3)."""
    return np.array(motion.world.positions[:, list(arm_joints(motion.skeleton, arm.side))])


def _solids(body: Body) -> Solids:
    """Return the trunk, the head and the thighs."""
    capsules = capsules_of(body.motion.skeleton)
    axes = capsules.axes(body.motion.world)
    others = [capsules.names.index(name) for name in ("head", "left thigh", "right thigh")]
    trunk = axes[:, capsules.names.index("trunk")]
    aside = FLANK_M * body.scale * np.stack([unit(body.across("hip")), body.left], 1)
    flanks = np.stack([trunk + aside, trunk - aside], 1)
    radii = np.append([FLANK_RADIUS_M * body.scale] * 2, capsules.radii[others])
    return Solids(np.concatenate([flanks, axes[:, others]], 1), radii)


def _sleeves(points: Array, scale: float) -> Solids:
    """Return an upper arm and a forearm."""
    shoulder, elbow, wrist = points.swapaxes(0, 1)
    upper = np.stack([lerp(shoulder, elbow, SLEEVE), elbow], 1)
    axes = np.stack([upper, np.stack([elbow, wrist], 1)], 1)
    return Solids(axes, np.array([UPPER_ARM_M, RADII_M["forearm"]]) * scale)


def _pushes(arm: Solids, own: Solids, theirs: Sequence[Solids]) -> Array:
    """Return how an arm's three points must move (frames, 3, 3), to leave what they are in."""

    def out_of(bone: int, obstacles: Sequence[Solids]) -> tuple[Array, Array]:
        axes = np.concatenate([each.axes for each in obstacles], 1)
        radii = np.concatenate([each.radii for each in obstacles]) + arm.radii[bone]
        pairs = np.stack([np.broadcast_to(arm.axes[:, bone, None], axes.shape), axes], 2)
        depth, normal, (along, _) = overlaps_of(pairs, radii)
        return normal * np.maximum(depth, 0)[..., None], along[..., None]

    upper, along = out_of(0, theirs)
    upper = upper / np.maximum(SLEEVE + (1 - SLEEVE) * along, 0.6)  # the elbow is on a longer lever
    lower, along = out_of(1, [*theirs, own])
    elbow, wrist = upper.sum(1) + (lower * (1 - along)).sum(1), (lower * along).sum(1)
    return np.stack([np.zeros_like(elbow), elbow, wrist], 1)


def _shifted(points: Array, shifts: Array, give: Array) -> Array:
    """Move an arm's points, and keep its bones' lengths. The wrist moves by its `give`."""
    shoulder, elbow, wrist = points.swapaxes(0, 1)
    upper, lower = length(elbow - shoulder), length(wrist - elbow)
    free_elbow = shoulder + unit(elbow + shifts[:, 1] - shoulder) * upper[:, None]
    free_wrist = free_elbow + unit(wrist + shifts[:, 2] - free_elbow) * lower[:, None]
    wrist = lerp(wrist, free_wrist, give)
    elbow = elbow_between(shoulder, wrist, free_elbow - shoulder, upper, lower)
    return np.stack([shoulder, elbow, wrist], 1)
