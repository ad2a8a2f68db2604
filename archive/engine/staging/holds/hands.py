"""Hand in hand: where two palms meet, and how they lie."""

import numpy as np

from archive.engine.kinematics.signals import blur, envelope
from archive.engine.kinematics.vectors import (
    FLAT,
    UP,
    Array,
    cross,
    dot,
    length,
    lerp,
    rejection,
    unit,
)
from archive.engine.staging.holds.body import ArmPose, Body, limited
from archive.engine.staging.holds.links import Arm

HANGING, FOLDED = 0.94, 0.6  # of an arm's reach: in a low hold, and at least in a high one
LONGEST, TRAILING = 0.97, 0.99  # of an arm's reach
SOFT_M = 0.06  # hands that are pulled level still hang by this much, or they would jerk up
SWING_S, CARRIAGE_S = 0.12, 1.0  # the dance's own hands are followed over these times
CARRIAGE = 0.15  # the share of where the dance keeps its hands that shows in the hold
SWING, SWING_M = 0.7, 0.14  # the share of their swing that shows, and its limit
CLEAR_M = 0.22  # from the middle of a trunk to the joined hands, at the reference height
THICK_M = 0.015  # from the plane in which the palms meet to the middle of a hand
DROP = 0.75  # how far the elbows of a high hold sink, towards straight down
CROSSED = 0.75  # the sine of the angle at which each hand crosses the middle
STIFF_WRISTS = 4.0  # how much a straight wrist counts, against the usual lie of the palms


def hands_reach_m(bodies: tuple[Body, Body], arms: tuple[Arm, Arm]) -> float:
    """Return how far apart the two shoulders can be."""
    return LONGEST * sum(body.reach_m(arm) for body, arm in zip(bodies, arms, strict=True))


def hand_in_hand(
    bodies: tuple[Body, Body], arms: tuple[Arm, Arm], raised: Array
) -> dict[Arm, ArmPose]:
    """Pose two arms whose palms meet. `raised` (frames,) is 0 in a low hold and 1 in a high one."""
    if not _is_first_below(bodies, arms):
        bodies, arms = bodies[::-1], arms[::-1]
    pairs = [*zip(bodies, arms, strict=True)]
    across = unit(bodies[1].shoulder(arms[1]) - bodies[0].shoulder(arms[0]))
    point = _joined_point(bodies, arms, across, raised)
    for body, arm in pairs:  # an arm that trails behind hangs straight
        shoulder, trails = body.shoulder(arm), body.behind(arm, point) * (1 - raised)
        point = lerp(
            point, shoulder + unit(point - shoulder) * TRAILING * body.reach_m(arm), trails
        )
    poles = [lerp(body.natural_pole(arm, point), -UP, DROP * raised) for body, arm in pairs]
    forearms = [
        body.forearm_to(arm, point, pole) for (body, arm), pole in zip(pairs, poles, strict=True)
    ]
    # The lower palm faces forward and up in a low hold, and up and back in a high one.
    thumbward = arms[0].sign * cross(across, UP)
    ahead = (bodies[0].forward + bodies[1].forward) / 2
    usual = lerp(
        thumbward + 0.6 * UP, UP + 0.3 * thumbward - 1.2 * rejection(ahead, across), raised
    )
    bending = sum(forearm[:, :, None] * forearm[:, None] for forearm in forearms)
    normal = unit(np.linalg.solve(np.eye(3) + STIFF_WRISTS * bending, usual[..., None])[..., 0])
    poses = {}
    for (body, arm), pole, forearm, way in zip(pairs, poles, forearms, (1, -1), strict=True):
        fingers = _fingers(body, arm, forearm, way * across, normal)
        wrist = point - body.palm_m * fingers - way * THICK_M * body.scale * normal
        poses[arm] = ArmPose(wrist, pole, fingers, way * normal)
    return poses


def _fingers(body: Body, arm: Arm, forearm: Array, across: Array, normal: Array) -> Array:
    """Return the way that a hand points. The wrist gives, so that the grip does not slip."""
    across = unit(rejection(across, normal))
    slant, hanging = dot(forearm, across), rejection(rejection(forearm, normal), across)
    # A rig with a second wrist, half way up the forearm, needs more of that.
    cuff = body.cuff_m(arm) / body.palm_m
    sine = np.clip(CROSSED - cuff * (slant - CROSSED / 2), 0.1, 0.9)
    onwards = np.maximum(length(hanging) * sine / np.sqrt(1 - sine**2), slant / (1 + 2.5 * cuff))
    return unit(hanging + across * onwards[:, None])


def _is_first_below(bodies: tuple[Body, Body], arms: tuple[Arm, Arm]) -> bool:
    """A right hand lies below a left one, but one that reaches back lies on top."""
    way = unit(bodies[1].middle("hip") - bodies[0].middle("hip"))
    ahead = float(np.mean(dot(bodies[0].forward + bodies[1].forward, way)))
    if abs(ahead) > 0.7:
        return ahead > 0
    return arms[0].side == "right" or arms[1].side == "left"


def _joined_point(
    bodies: tuple[Body, Body], arms: tuple[Arm, Arm], across: Array, raised: Array
) -> Array:
    """Return where the palms meet, (frames, 3): within both reaches, and clear of both bodies."""
    pairs, dt = [*zip(bodies, arms, strict=True)], bodies[0].motion.frame_time
    first, second = (body.shoulder(arm) for body, arm in pairs)
    reaches = [body.reach_m(arm) for body, arm in pairs]
    reach, half = sum(reaches) / 2, length(second - first) / 2
    middle = lerp(first, second, reaches[0] / sum(reaches))

    def radius(share: float) -> Array:
        """Return how far from the middle the hands are, with arms stretched by this share."""
        squared = (share * reach) ** 2 - half**2
        return np.asarray(np.sqrt((squared + np.hypot(squared, 2 * SOFT_M**2)) / 2))[:, None]

    # There is room in front of dancers who stand side by side, and beside those face to face.
    room = np.sum([body.way(arm, (0.3, 0, 0.5)) for body, arm in pairs], axis=0)
    room = rejection(room * FLAT, across)
    down = rejection(-UP, across)
    # An arm reaches across the belly more easily than across the back.
    sides = [body.way(arm, (1, 0, 0)) * body.behind(arm, middle)[:, None] for body, arm in pairs]
    trailing = sides[0] + sides[1]
    low = unit(down + 0.15 * room + 0.3 * rejection(trailing, across)) * radius(HANGING)
    high = limited(3 * room, 1) * (radius(FOLDED) + 0.03) - 0.03 * reach * down
    rest = lerp(low, high, raised) + room * (raised * (1 - raised) * reach)[:, None]

    own = sum(body.motion.position(f"{arm.side}-hand") for body, arm in pairs) / 2
    away = blur(own - middle - rest, dt, SWING_S)
    kept = blur(away, dt, CARRIAGE_S)
    offset: Array = rest + limited(SWING * (away - kept) + CARRIAGE * kept, SWING_M)
    for body in bodies:
        from_trunk = rejection(middle + offset - body.middle("hip"), body.up)
        lacking = np.maximum(CLEAR_M * body.scale - length(from_trunk), 0)
        offset = offset + unit(from_trunk) * envelope(lacking, dt, 2 * SWING_S)[:, None]

    offset = blur(offset, dt, SWING_S / 2)

    # The point may go round the line between the shoulders, but along it only with slack arms.
    most = radius(LONGEST)
    along = dot(offset, across)[:, None]
    aside = offset - along * across
    aside = aside / (1 + (length(aside)[:, None] / most) ** 12) ** (1 / 12)
    slack = np.sqrt(np.maximum((LONGEST * reach) ** 2 - dot(aside, aside), 0)) - half
    slack = np.maximum(slack, 1e-3)[:, None]
    return np.asarray(middle + aside + across * slack * np.tanh(along / slack))
