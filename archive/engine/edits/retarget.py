"""Moves a motion to another skeleton. Each body part turns from its T-pose as the source's does."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from archive.engine.edits.costume import shared_joints, shifts_of
from archive.engine.edits.gestures import hand_attitudes
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.hands import with_palms_down
from archive.engine.kinematics.body.ik_helpers import resting_helpers, with_helpers_following
from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.contacts import Contacts, find_contacts
from archive.engine.kinematics.ground.footing import Footing, gripping, stand
from archive.engine.kinematics.ground.surface import FEET, body_surface
from archive.engine.kinematics.ik import reach, turn_joint
from archive.engine.kinematics.motion import STAGE, Motion
from archive.engine.kinematics.props import is_axis_track, is_prop_track, turned_track
from archive.engine.kinematics.signals import blur, ease, envelope
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES, Pose, Skeleton
from archive.engine.kinematics.vectors import FLAT, UP, Array, dot, length, lerp, unit
from archive.engine.physics.shaping import cleared
from archive.engine.physics.terms.collision import between_hands, hands_meet

NEAR_FLOOR_M = 0.12  # a foot higher than this need not match the source's clearance
MEETING_S = 0.15
SHOULDERS = [f"{side}-shoulder" for side in SIDES]
BACK_GIVES = 0.15  # of the leg's length, at the shoulders; more would be another pose
SHUFFLE_M_S = 0.3  # a foot that slides this fast is travelling, and scales like the rest
LIKE_FEET_M = 0.01  # feet whose shapes differ by less stand on the floor in the same way


def retarget(motion: Motion, skeleton: Skeleton) -> Footing:
    scale = skeleton.leg_length / motion.skeleton.leg_length
    contacts = find_contacts(motion)
    hips = (motion.position("left-hip") + motion.position("right-hip")) / 2
    anchor = hips[0] * FLAT + UP * contacts.floor.under(hips[0])

    def scaled(points: Array) -> Array:
        return lerp(anchor, points, scale)

    is_same_rig = _is_same_rig(motion.skeleton, skeleton, scale)
    posed = _copied(motion, skeleton, scale) if is_same_rig else _posed(motion, skeleton, scale)
    tracks: dict[str, Array] = {}
    for name, rows in motion.tracks.items():
        kind, _, holder = name.rpartition("/")
        if holder in ("head", "chest") and holder not in skeleton.roles:
            # The pelvis stands in, with the prop as high above it as it was.
            above = motion.skeleton.standing[motion.skeleton[holder]]
            name = f"{kind}/pelvis"
            rows = rows + rows[:, :1] * np.insert(above, 0, 0)
        if is_prop_track(name) and holder in skeleton.roles:  # a wrist may lie otherwise
            turn = quat.multiply(quat.inverse(posed.attitude(holder)), motion.attitude(holder))
            rows = turned_track(rows, turn)
        # Over the floor only: what rests on it keeps its height.
        if name.endswith(STAGE) and not is_axis_track(name):
            shift = (scale - 1) * (rows[:, 1:] - rows[:, :1] * anchor) * FLAT
            rows = np.hstack([rows[:, :1], rows[:, 1:] + shift])
        tracks[name] = tracks.get(name, 0) + rows
    posed = _point_limbs(replace(posed, tracks=tracks, props=motion.props), motion)
    own_hips = (posed.position("left-hip") + posed.position("right-hip")) / 2
    place = scaled(hips) - own_hips + posed.position("pelvis")
    posed = posed.with_pelvis(place)

    # Feet differ in size, so match the soles' heights and not the ankles'.
    surface = body_surface(skeleton)
    points = surface.positions(posed.world)
    heights = (
        points[..., 1]
        - surface.radii
        - contacts.floor.under(anchor + (points - anchor) / scale) * scale
    )
    heights -= anchor[1] * (1 - scale) + scale * _standing_heights(motion, skeleton, scale)
    lifts = np.stack(
        [scale * contacts.clearance(f) - heights[:, surface.of(f)].min(1) for f in FEET], 1
    )
    near = np.stack([1 - ease(contacts.clearance(foot) / NEAR_FLOOR_M) for foot in FEET], 1)
    dt = motion.frame_time
    rise = blur((lifts * (near + 1e-3)).sum(1), dt, 0.1) / blur((near + 1e-3).sum(1), dt, 0.1)
    posed = posed.with_pelvis(place + np.outer(rise, UP))

    feet = {}
    for index, (side, foot) in enumerate(zip(SIDES, FEET, strict=True)):
        positions, rotations = _footfalls(posed, side, points[:, surface.of(foot)], contacts, scale)
        lift = (lifts[:, index] - rise) * near[:, index]
        feet[side] = Pose(positions + np.outer(lift, UP), rotations)
    footing = stand(_hands_as_near(posed, motion), feet)
    made = _with_limbs_clear(footing.motion, depths(motion) * min(scale, 1))
    if not is_same_rig:
        made = with_helpers_following(made, resting_helpers(skeleton))
    return replace(footing, motion=made)


def _with_limbs_clear(motion: Motion, allowed: Array) -> Motion:
    """Take the limbs out of the body. The back gives way a little, or else not at all.

    Where a capture's pelvis flips, the back would be bent double to make room.
    """
    made = cleared(motion, allowed)
    bent = max(length(made.position(r) - motion.position(r)).max() for r in SHOULDERS)
    if bent < BACK_GIVES * motion.skeleton.leg_length:
        return made
    roles = motion.skeleton.roles
    return cleared(motion, allowed, [roles[role] for role in ("spine", "chest") if role in roles])


def _is_same_rig(source: Skeleton, skeleton: Skeleton, scale: float) -> bool:
    """Tell whether two skeletons are the same but for their size."""
    return replace(source, offsets=source.offsets * scale).matches(skeleton)


def _copied(motion: Motion, skeleton: Skeleton, scale: float) -> Motion:
    """Copy every joint's motion as it is, to a skeleton of the same rig.

    A T-pose that was read from another take would only add error.
    """
    translations = {joint: rows * scale for joint, rows in motion.translations.items()}
    return Motion(skeleton, motion.frame_time, motion.rotations, translations)


def _standing_heights(motion: Motion, skeleton: Skeleton, scale: float) -> Array:
    """Return how far above the guess each point of a sole stands, (points,).

    This is known for a foot that is shaped like the source's.

    Only a take shows that, and it says nothing of a foot of another shape.
    """
    contacts = find_contacts(motion)
    surface = body_surface(skeleton)
    guess = contacts.surface.radii + contacts.floor.under(contacts.points[0])
    heights = np.zeros(len(surface.parts))
    for foot in FEET:
        ours = _foot_shape(skeleton, foot)
        theirs = scale * _foot_shape(motion.skeleton, foot)
        likeness = ease(2 - length(ours - theirs).max() / LIKE_FEET_M)
        heights[surface.of(foot)] = (
            likeness * (contacts.levels[0] - guess)[contacts.surface.of(foot)]
        )
    return heights


def _foot_shape(skeleton: Skeleton, foot: str) -> Array:
    """Return a foot's points (3, 3) from its ankle, in the T-pose."""
    surface = body_surface(skeleton)
    points = surface.positions(Pose(skeleton.standing[None], skeleton.t_pose[None]))
    return np.asarray(points[0, surface.of(foot)] - skeleton.standing[skeleton[foot]])


def _hands_as_near(posed: Motion, source: Motion) -> Motion:
    """Keep hands that meet in the source as near as they are there.

    Other shoulders and arms would part them, or cross them.
    """
    gaps = between_hands(source)
    dt = source.frame_time
    meet = hands_meet(gaps)
    if not meet.any():
        return posed
    half = (gaps - between_hands(posed)) * envelope(meet, dt, MEETING_S)[:, None] / 2
    for side, way in zip(SIDES, (1, -1), strict=True):
        posed = reach(posed, side, ARM, posed.position(f"{side}-hand") + way * half)
    return posed


def _footfalls(posed: Motion, side: str, points: Array, contacts: Contacts, scale: float) -> Pose:
    """Return a foot's track, in which the source's stillest point moves no more than it did."""
    own = contacts.surface.of(f"{side}-foot")
    steps = np.diff(contacts.points[:, own], axis=0)
    in_contact = contacts.in_contact[:, own]
    speeds = length(steps * FLAT) / posed.frame_time
    weights = (in_contact[1:] | in_contact[:-1]) / (speeds + 0.02) ** 3
    growth = min(scale, 1) + max(scale - 1, 0) * ease(speeds / SHUFFLE_M_S - 1)
    return gripping(
        posed, side, points, np.asarray(in_contact.any(1)), weights, steps * growth[..., None]
    )


def _posed(motion: Motion, target: Skeleton, scale: float) -> Motion:
    source, skeleton = with_palms_down(motion.skeleton), with_palms_down(target)
    attitudes = quat.multiply(motion.world.rotations, quat.inverse(source.t_pose))
    parts = ["pelvis", "head", *(f"{s}-{part}" for s in SIDES for part in (*LEG, *ARM, "toe"))]
    given = {
        skeleton[role]: attitudes[:, source[role]]
        for role in parts
        if role in skeleton.roles and role in source.roles
    }
    # Backs and necks have any number of joints. Each takes the source's bend at its own height.
    for low, high in (("pelvis", "chest"), ("chest", "head")):
        if all(role in body.roles for role in (low, high) for body in (source, skeleton)):
            theirs, marks = _between(source, low, high)
            ours, wanted = _between(skeleton, low, high)
            places = np.interp(wanted, marks, np.arange(len(marks)))
            for joint, place in zip(ours, places, strict=True):
                a, b = theirs[int(place)], theirs[min(int(place) + 1, len(theirs) - 1)]
                given.setdefault(joint, quat.slerp(attitudes[:, a], attitudes[:, b], place % 1))
    for side in SIDES:
        collar = skeleton.parents[skeleton[f"{side}-shoulder"]]
        given.setdefault(collar, attitudes[:, source.parents[source[f"{side}-shoulder"]]])
        given |= hand_attitudes(motion, attitudes, source, skeleton, side)

    shared = shared_joints(source, skeleton)
    turned = quat.identity(len(motion), len(skeleton))
    for joint, parent in enumerate(skeleton.parents):
        if joint in given:
            turned[:, joint] = given[joint]
        elif joint in shared:
            above, own = attitudes[:, source.parents[shared[joint]]], attitudes[:, shared[joint]]
            turned[:, joint] = quat.multiply(turned[:, parent], quat.inverse(above), own)
        elif joint > skeleton["pelvis"]:
            turned[:, joint] = turned[:, parent]
    rotations = skeleton.local(quat.multiply(turned, skeleton.t_pose))
    shifts = shifts_of(motion, target, {j: shared[j] for j in shared.keys() - given.keys()}, scale)
    return Motion(target, motion.frame_time, rotations, shifts)


def _between(skeleton: Skeleton, low: str, high: str) -> tuple[list[int], Array]:
    """Return the joints from one role up to another, and the share of the way that each is at."""
    joints = [joint for joint in skeleton.chain(skeleton[high]) if joint >= skeleton[low]]
    joints = joints or [skeleton[high]]
    way = np.append(0, np.cumsum(length(np.diff(skeleton.standing[joints], axis=0)) + 1e-3))
    return joints, way / max(way[-1], 1e-9)


def _point_limbs(posed: Motion, source: Motion) -> Motion:
    """Point each bone of the limbs as the source's points.

    Twist joints and stretching bones make a bone stray from its joint's attitude.
    """
    for side in SIDES:
        for parts in (LEG, ARM):
            for near, far in pairwise(f"{side}-{part}" for part in parts):
                ours, theirs = (m.position(far) - m.position(near) for m in (posed, source))
                if dot(unit(ours), unit(theirs)).min() < 1 - 1e-6:
                    posed = turn_joint(posed, posed.skeleton[near], quat.between(ours, theirs))
    return posed
