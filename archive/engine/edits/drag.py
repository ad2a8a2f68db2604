"""Drags a body part along an edited trajectory. The rest of the body follows by IK."""

from dataclasses import dataclass, replace

import numpy as np

from archive.engine.edits.similarity import Drag, displacement
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import Contacts, find_contacts
from archive.engine.kinematics.ground.footing import Footing, cut, held, keep_feet, track
from archive.engine.kinematics.ik import reach, turn_joint
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import ease, spans
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES, Pose
from archive.engine.kinematics.vectors import FLAT, UP, Array, cross, dot, length, rejection, unit
from archive.errors import ArchiveError
from archive.messages import Term

DRAGGABLE = (
    *(f"{s}-{part}" for s in SIDES for part in ("hand", "foot", "elbow", "knee")),
    "head",
    "pelvis",
)
STRAIGHT_KNEE_M = 0.03  # a knee this near the line from hip to ankle points nowhere
LIFTED_M = 0.02  # a planted foot that is dragged this far up is meant to leave the floor


@dataclass(frozen=True)
class Dragged:
    footing: Footing
    missed: Array
    """(frames,): how far the part stays from its new trajectory."""


def drag_part(motion: Motion, role: str, drag: Drag) -> Dragged:
    contacts = find_contacts(motion)
    side, _, part = role.rpartition("-")
    move = displacement(motion.position(role), drag)
    if part == "foot":
        move = _by_footprints(motion, role, contacts, move, drag)
    target = motion.position(role) + move
    skeleton = motion.skeleton
    if part in ("hand", "foot"):
        edited = reach(motion, side, ARM if part == "hand" else LEG, target)
    elif part in ("elbow", "knee"):
        upper = skeleton[f"{side}-{'shoulder' if part == 'elbow' else 'hip'}"]
        edited = _aim(motion, upper, role, target, 1.0)
    else:
        edited = motion
        back = [
            skeleton.roles[r] for r in ("spine", "chest") if part == "head" and r in skeleton.roles
        ]
        for index, joint in enumerate(back):  # each takes its share of the bend
            edited = _aim(edited, joint, role, target, 0.6 if index < len(back) - 1 else 1.0)
        edited = edited.with_pelvis(edited.position("pelvis") + target - edited.position(role))
    within = ease(length(move) / max(0.2 * float(length(drag.by)), 1e-9))
    kept = [other for other in SIDES if f"{other}-foot" != role]
    footing = keep_feet(motion, edited, contacts, kept, within)
    if part == "knee":
        footing = replace(footing, motion=_swivel(footing.motion, side, target))
    return Dragged(footing, length(footing.motion.position(role) - target))


def _aim(motion: Motion, joint: int, role: str, target: Array, share: float) -> Motion:
    pivot = motion.world.positions[:, joint]
    turn = quat.between(motion.position(role) - pivot, target - pivot)
    return turn_joint(motion, joint, quat.scaled(turn, share))


def _swivel(motion: Motion, side: str, target: Array) -> Motion:
    """Swing a knee towards a target, round the line from hip to ankle, so that the foot stays."""
    hip = motion.position(f"{side}-hip")
    foot = track(motion, f"{side}-foot")
    axis = unit(foot.positions - hip)
    now, then = (rejection(p - hip, axis) for p in (motion.position(f"{side}-knee"), target))
    angle = np.arctan2(dot(cross(now, then), axis), dot(now, then) + STRAIGHT_KNEE_M**2)
    turned = turn_joint(motion, motion.skeleton[f"{side}-hip"], quat.about(axis, angle))
    return turn_joint(turned, motion.skeleton[f"{side}-foot"], quat.about(axis, -angle))


def _by_footprints(motion: Motion, role: str, contacts: Contacts, move: Array, drag: Drag) -> Array:
    """Return a foot's move (frames, 3), changed so that the foot does not slide while planted.

    Its footprint moves as a whole, or the foot lifts.
    """
    foot = track(motion, role)
    planted = contacts.standing_on(role).copy()

    def is_inside(stance: slice) -> bool:
        after_first = stance.start > drag.first or drag.first == 0
        return after_first and (stance.stop <= drag.last or drag.last == len(motion) - 1)

    for stance in spans(planted):
        if stance.start <= drag.key < stance.stop:
            if drag.by[1] >= LIFTED_M:
                planted[stance] = False
            elif not is_inside(stance):
                dt = motion.frame_time
                raise ArchiveError(
                    "drag-planted",
                    "The {role} is planted from {from_s:.2f}s to {to_s:.2f}s, so it would slide. "
                    "Put `from` and `to` outside that span, or also drag it up by at least "
                    "{lifted_m} m.",
                    role=Term(role),
                    from_s=stance.start * dt,
                    to_s=(stance.stop - 1) * dt,
                    lifted_m=LIFTED_M,
                )

    def footprint(stance: slice, frames: slice) -> Pose:
        at = (
            drag.key
            if stance.start <= drag.key < stance.stop
            else (stance.start + stance.stop) // 2
        )
        positions, rotations = cut(foot, frames)
        if is_inside(stance):
            positions = positions + move[at] * FLAT
        return Pose(positions, rotations)

    free = Pose(foot.positions + move, foot.rotations)
    move = held(free, planted, motion.frame_time, footprint).positions - foot.positions
    under_floor = np.minimum(move[:, 1] + np.maximum(contacts.clearance(role), 0), 0)
    frames = np.arange(len(motion))
    span: Array = np.ones(len(motion))
    if drag.first > 0:
        span = span * ease((frames - drag.first) / 3)
    if drag.last < len(motion) - 1:
        span = span * ease((drag.last - frames) / 3)
    return np.asarray((move - np.outer(under_floor, UP)) * span[:, None])
