"""A hand that lies on another dancer's shoulder or waist."""

from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.signals import blur, interpolate
from archive.engine.kinematics.vectors import Array, cross, length, lerp, rejection, unit
from archive.engine.staging.holds.body import ArmPose, Body
from archive.engine.staging.holds.links import Arm, Link
from archive.engine.staging.holds.spacing import Kind, Stance, build_of

LONGEST = 0.98  # of an arm's reach
SLIDE_S = 0.7  # a hand shifts its place no faster
RAISED = 0.2  # of the trunk: how much higher a high hold by the waist is
THICK_M = 0.016  # from the skin to the middle of a hand that lies on it


class Place(NamedTuple):
    """A place on the skin. Lengths are for the reference height."""

    aside: float
    """Towards the side that is held, as a share of the way to that shoulder joint."""
    rise_m: float
    away_m: float
    """From the middle of the trunk, to the back or the front: wherever the arm comes from."""
    normal: tuple[float, float, float]
    """Out of the skin, by the same three ways."""


class Hold(NamedTuple):
    level: float
    """From 0 at the hips to 1 at the shoulders."""
    places: tuple[Place, ...]
    """From the nearest to the farthest that a hand goes."""
    pole: tuple[float, float, float]
    """Where the elbow points: out, up, and the way that the arm passes the other's trunk."""
    stretch: float = 0.93
    """The arm goes on round the other dancer until it spans this share of its reach."""


ROUND_THE_WAIST = (
    Place(0.6, 0, 0.075, (0.5, 0, 0.85)),
    Place(0.2, 0, 0.095, (0.1, 0, 1)),
    Place(-0.2, 0, 0.095, (0, 0, 1)),
    Place(-0.55, 0, 0.08, (-0.35, 0, 0.9)),
    Place(-0.78, 0, 0.04, (-0.75, 0, 0.65)),
)
OVER_THE_SHOULDERS = (
    Place(0.95, 0.045, 0.015, (0.2, 0.95, 0.2)),
    Place(0.55, 0.055, 0.04, (0.1, 0.8, 0.6)),
    Place(0, 0.04, 0.08, (0, 0.45, 0.9)),
    Place(-0.5, 0.05, 0.055, (-0.1, 0.75, 0.65)),
    Place(-0.9, 0.045, 0.025, (-0.3, 0.9, 0.3)),
)
BEHIND_THE_SHOULDERS = (
    Place(0.95, 0, 0.06, (0.2, 0.35, 0.9)),
    Place(0.5, -0.02, 0.08, (0.1, 0.25, 0.95)),
    Place(0, -0.04, 0.088, (0, 0.1, 1)),
    Place(-0.4, -0.04, 0.085, (-0.1, 0.1, 1)),
    Place(-0.75, -0.035, 0.075, (-0.3, 0.15, 0.95)),
)
ON_A_SHOULDER = (Place(0.8, 0.048, 0.015, (0.15, 0.95, 0.25)),)
BESIDE_A_SHOULDER = (Place(1.27, -0.04, 0.01, (1, 0.1, 0.1)),)
AT_THE_WAIST = (Place(0.78, 0, 0.035, (0.9, 0, 0.4)),)

# Two arms that go the same way need room: the first of each pair lies over the second.
HOLDS: dict[tuple[Kind, bool], tuple[Hold, Hold]] = {
    ("shoulders", True): (
        Hold(1, OVER_THE_SHOULDERS, (0, -0.15, 1)),
        Hold(1, BEHIND_THE_SHOULDERS, (0, -1, 0.5)),
    ),
    ("shoulders", False): (
        Hold(1, ON_A_SHOULDER, (0.35, -1, 0)),
        Hold(1, BESIDE_A_SHOULDER, (0.9, -1, 0)),
    ),
    ("waist", True): (
        Hold(0.5, ROUND_THE_WAIST, (0, 0.1, 1), 0.87),
        Hold(0.28, ROUND_THE_WAIST, (-0.3, -1, 0.1), 0.87),
    ),
    ("waist", False): (
        Hold(1, ON_A_SHOULDER, (0.8, -0.6, 0)),
        Hold(0.42, AT_THE_WAIST, (0.5, -1, 0)),
    ),
}
"""By kind, and by whether the dancers stand side by side."""


def _hold_of(link: Link, arm: Arm, stance: Stance) -> Hold:
    over, under = HOLDS[link.by, stance == "beside"]
    if link.one_way:
        return over if link.by == "shoulders" else under
    if link.by == "waist" and stance == "facing":
        # Four arms find no room at two waists, so the later dancer's go up to the shoulders.
        return over if arm.dancer > link.other(arm).dancer else under
    return over if link.is_over(arm) else under


def _passes_behind(link: Link, stance: Stance) -> bool:
    """Whether the arms come to the other's back. Those who face opposite ways hold the front."""
    return stance == "behind" or (stance == "beside" and link.arms[0].side != link.arms[1].side)


def places_for(
    link: Link, arm: Arm, other: Body, stance: Stance, raised: Array
) -> tuple[Array, Array]:
    """Return where the middle of a hand may lie, and the skin's normals, (places, frames, 3)."""
    hold, sign = _hold_of(link, arm, stance), link.other(arm).sign
    level = hold.level + RAISED * raised * (hold.level < 1)
    centre = lerp(other.middle("hip"), other.middle("shoulder"), level)
    left = unit(lerp(unit(other.across("hip")), other.left, level))
    away = cross(left, other.up) * (-1 if _passes_behind(link, stance) else 1)
    axes = np.stack([sign * left, other.up, away], 1)
    width = build_of(other.motion.skeleton).shoulder
    sizes = np.array([width, other.scale, other.scale])
    skin = np.einsum("pa,fax->pfx", [place[:3] for place in hold.places] * sizes, axes)
    normals = unit(np.einsum("pa,fax->pfx", [place.normal for place in hold.places], axes))
    return centre + skin + THICK_M * other.scale * normals, normals


def hand_on_body(
    link: Link, arm: Arm, own: Body, other: Body, stance: Stance, raised: Array
) -> ArmPose:
    """Pose an arm whose hand lies on the other dancer, as far round them as it easily reaches."""
    places, normals = places_for(link, arm, other, stance, raised)
    hold = _hold_of(link, arm, stance)
    shoulder, dt = own.shoulder(arm), own.motion.frame_time
    distances = np.maximum.accumulate(length(places - shoulder), axis=0)
    steps = np.maximum(np.diff(distances, axis=0), 1e-3)

    def reached(share: float) -> Array:
        passed = (share * own.reach_m(arm) - distances[:-1]) / steps
        return np.asarray(np.clip(passed, 0, 1).sum(0))

    # The hand stays in its place while the dancers sway, unless it is pulled from there.
    rank = np.minimum(blur(reached(hold.stretch), dt, SLIDE_S), blur(reached(LONGEST), dt, 0.1))
    shares = interpolate(np.eye(len(places)), blur(rank, dt, 0.08))
    point, normal = (np.einsum("fp,pfx->fx", shares, each) for each in (places, normals))
    normal = unit(normal)
    out, up, past = hold.pole
    pole = own.way(arm, (out, up, -past if _passes_behind(link, stance) else past))
    fingers = unit(rejection(own.forearm_to(arm, point, pole), normal))
    return ArmPose(point - own.palm_m * fingers, pole, fingers, -normal)
