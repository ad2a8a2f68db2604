"""Finds which joint is which part of the body, from shape, motion, skin and names together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from archive.engine.kinematics.body.extremities import digits, find_head, foot_roles, head_roles
from archive.engine.kinematics.body.limbs import find_bodies
from archive.engine.kinematics.body.rig import STILL, JointTree
from archive.engine.kinematics.skeleton import ARM, LEG, SIDES
from archive.engine.kinematics.vectors import Array, Indices, cross, dot, least, length, unit

LIMB_ROLES = [f"{side}-{part}" for parts in (LEG, ARM) for side in SIDES for part in parts]
BODIES_COMPARED = 60
NO_BODY, POOR_BODY = -22.0, -6.0  # scores. A plain body that is nameless and still has about 0.
CLEAR_LEAD = 2.5  # over the best body that has a limb elsewhere: odds of about 12 to 1
ELSEWHERE = 0.08  # of the leg's length; nearer than this, a joint is the other's double
CLEAR_BEND = 0.3  # the mean sine of a knee's bend that shows as much as a foot does
CLEAR_SIDES, FAINT_SIDES = 0.8, 0.3  # of about 4 from two feet and two knees that all agree
NEAR_HIPS, FAR_FROM_HIPS, FIXED = 0.3, 0.7, 0.05  # of the leg's length


@dataclass(frozen=True)
class Body:
    """The body that was found in a rig. Its joints are given by name."""

    roles: dict[str, str] = field(default_factory=dict)
    """Empty if the rig has no two arms and two legs."""
    rivals: dict[str, str] = field(default_factory=dict)
    """Other joints that would do almost as well, by role."""
    is_odd: bool = False
    """Whether even the best choice is hardly shaped like a person."""
    sides_are_guessed: bool = False


def find_body(rig: JointTree) -> Body:
    found = find_bodies(rig, BODIES_COMPARED)
    scores = found.scores + [find_head(rig, limbs)[1] for limbs in found.joints]
    if not len(scores) or scores.max() < NO_BODY:
        return Body()
    best = int(least(-scores))
    limbs, sides_are_guessed = _left_first(rig, found.joints[best])
    leg = float(rig.apart(limbs[0, :2], limbs[0, 1:]).sum())
    names = rig.skeleton.names
    rivals = dict[str, str]()
    for other in np.argsort(-scores.round(6), kind="stable"):
        if other != best and not rivals and scores[other] > scores[best] - CLEAR_LEAD:
            joints = _left_first(rig, found.joints[other])[0].ravel()
            in_line = (rig.carries | rig.carries.T)[joints, limbs.ravel()]
            is_wrist = np.char.endswith(LIMB_ROLES, "hand") & in_line
            near = np.where(is_wrist, 2 * ELSEWHERE, ELSEWHERE) * leg  # CMU's has two joints
            differs = np.flatnonzero(rig.apart(joints, limbs.ravel()) > near)
            rivals = {LIMB_ROLES[i]: names[joints[i]] for i in differs}
    roles = roles_around(rig, [names[joint] for joint in limbs.ravel()])
    is_adrift = rig.apart(names.index(roles["pelvis"]), limbs[0, 0]) > FAR_FROM_HIPS * leg
    return Body(roles, rivals, bool(scores[best] < POOR_BODY or is_adrift), sides_are_guessed)


def roles_around(rig: JointTree, limb_joints: Sequence[str]) -> dict[str, str]:
    """Return the joint of every role, given those of `LIMB_ROLES`."""
    names = rig.skeleton.names
    limbs = np.reshape([names.index(name) for name in limb_joints], (4, 3))
    leg = float(rig.apart(limbs[0, :2], limbs[0, 1:]).sum())
    roles = _trunk(rig, limbs, leg) | head_roles(rig, limbs)
    forward = cross(*_axes(rig.at, limbs))
    for side, own_leg, arm in zip(SIDES, limbs[:2], limbs[2:], strict=True):
        parts = dict(zip(LEG + ARM, [*own_leg, *arm], strict=True))
        if fingers := digits(rig, arm):
            parts["fingertip"] = fingers[0][-1]
        parts |= foot_roles(rig, own_leg, forward)
        roles |= {f"{side}-{part}": joint for part, joint in parts.items()}

    return {role: names[joint] for role, joint in roles.items()}


def _axes(at: Array, limbs: Indices) -> tuple[Array, Array]:
    """Return two directions for each pose: second hip to first, and hips to shoulders."""
    hips, shoulders = at[:, limbs[:2, 0]], at[:, limbs[2:, 0]]
    return unit(hips[:, 0] - hips[:, 1]), unit(shoulders.mean(1) - hips.mean(1))


def _left_first(rig: JointTree, limbs: Indices) -> tuple[Indices, bool]:
    """Put the left limbs first.

    Toes point forwards and knees bend forwards, and names decide where that hardly shows.

    It also returns whether nothing told the sides apart.
    """
    legs = limbs[:2]
    arms = limbs[2:]
    at = rig.at

    rising = unit(rig.rest[0, legs[:, 0]] - rig.rest[0, legs[:, 2]])
    if dot(rising, _axes(rig.rest, limbs)[1]).min() > 0.9:  # an upright rest pose counts for half
        at = np.concatenate([at, np.broadcast_to(rig.rest, at.shape)])
    across, up = _axes(at, limbs)
    if dot(unit(at[:, arms[0, 0]] - at[:, arms[1, 0]]), across).mean() < 0:
        arms = arms[::-1]
    shown = 0.0
    for leg in legs:
        hip, knee, ankle = (at[:, joint] for joint in leg)
        bend = dot(cross(unit(knee - hip), unit(ankle - knee)), across).mean()
        shown += float(np.clip(bend / CLEAR_BEND, -1, 1))
        tips = unit(at[:, [toe[-1] for toe in digits(rig, leg)]] - ankle[:, None])
        ahead = dot(tips, cross(across, up)[:, None]).mean(0)
        if len(ahead) and ahead.min() * ahead.max() > 0:  # or else one is a heel, but which?
            shown += float(ahead.mean())
    limbs = np.concatenate([legs, arms])
    named = sum(rig.names[j].side * (-1) ** i for i, limb in enumerate(limbs) for j in limb)
    verdict = named if named and abs(shown) < CLEAR_SIDES else shown
    return limbs[[1, 0, 3, 2]] if verdict < 0 else limbs, abs(verdict) < FAINT_SIDES


def _trunk(rig: JointTree, limbs: Indices, leg: float) -> dict[str, int]:
    """Find the pelvis, the spine and the chest.

    The pelvis carries the whole body: it is the highest joint that is fixed to the limbs' fork.
    """
    skeleton = rig.skeleton
    starts = list(limbs[:, 0])
    pelvis, seat, chest = rig.fork(starts), rig.fork(starts[:2]), rig.fork(starts[2:])
    # MMD hangs the lower and the upper body side by side, from a joint that is neither.
    is_aloof = (
        rig.apart(pelvis, seat) > NEAR_HIPS * leg or rig.strays(starts[0], pelvis) > FIXED * leg
    )
    if (
        is_aloof
        and seat != pelvis
        and rig.strays(rig.branch(chest, seat), seat) < STILL * rig.radius
    ):
        pelvis = seat
    while (parent := skeleton.parents[pelvis]) >= 0 and skeleton.names[pelvis] not in rig.moved:
        if not rig.carries[pelvis, chest]:
            break
        bone = rig.motion.translation(pelvis)
        if np.ptp(bone, axis=0).max() >= FIXED * leg or length(bone).max() > NEAR_HIPS * leg:
            break
        pelvis = parent
    back = [joint for joint in skeleton.chain(chest) if not rig.carries[joint, seat]]
    return {"pelvis": pelvis} | ({"spine": back[0], "chest": chest} if back else {})
