"""The kinds of hold, and how far apart two dancers can stand in each."""

from functools import lru_cache
from typing import Literal, NamedTuple

from archive.engine.kinematics.body.hands import hand_of
from archive.engine.kinematics.skeleton import ARM, SIDES, Skeleton
from archive.engine.kinematics.vectors import length

Kind = Literal["hands", "both-hands", "elbows", "shoulders", "waist"]
Height = Literal["low", "high"]
Side = Literal["left", "right"]
Stance = Literal["beside", "facing", "behind"]
"""Side by side, face to face, or one behind the other."""


class Build(NamedTuple):
    """What decides a dancer's reach, in metres."""

    height: float
    shoulder: float
    """From the middle of the chest to a shoulder joint."""
    arm: float
    """From that joint to the wrist."""


ADULT = Build(height=1.7, shoulder=0.18, arm=0.54)


class Spacing(NamedTuple):
    """From one dancer's mark to the other's, in metres."""

    least: float
    usual: float
    greatest: float


# The least is a share of the height, as bodies need room. The usual and the greatest are shares of
# an arm. Side by side, the width of the shoulders adds to all three.
SHARES: dict[tuple[Kind, Stance], tuple[float, float, float]] = {
    ("hands", "beside"): (0.09, 0.82, 2.05),
    ("hands", "facing"): (0.27, 1.3, 2.1),
    ("hands", "behind"): (0.29, 1.3, 2.1),
    ("elbows", "beside"): (0.06, 0.32, 0.6),
    ("shoulders", "beside"): (0.06, 0.7, 1.1),
    ("shoulders", "facing"): (0.22, 0.92, 1.25),
    ("shoulders", "behind"): (0.23, 0.95, 1.25),
    ("waist", "beside"): (0.04, 0.25, 0.6),
    ("waist", "facing"): (0.21, 0.85, 1.1),
    ("waist", "behind"): (0.22, 0.85, 1.1),
}


@lru_cache(64)
def arm_joints(skeleton: Skeleton, side: str) -> tuple[int, int, int]:
    """Return the shoulder, the elbow and the wrist. Of two wrists, it is that at the palm."""
    shoulder, elbow, _ = skeleton.limb(side, ARM)
    return shoulder, elbow, hand_of(skeleton, side).palm


def build_of(skeleton: Skeleton) -> Build:
    arms = skeleton.standing[[list(arm_joints(skeleton, side)) for side in SIDES]]
    across = length(arms[0, 0] - arms[1, 0])
    bones = length(arms[:, 1:] - arms[:, :-1])
    return Build(skeleton.height, float(across / 2), float(bones.sum() / 2))


def spacing_for(
    by: Kind, stance: Stance = "beside", first: Build = ADULT, second: Build = ADULT
) -> Spacing:
    """Return how far apart two dancers can stand in a hold, to the centimetre.

    Both hands are always held face to face, and elbows are always linked side by side.
    """
    if by == "both-hands":
        by, stance = "hands", "facing"
    elif by == "elbows":
        stance = "beside"
    least, usual, greatest = SHARES[by, stance]
    height = (first.height + second.height) / 2
    shoulders = first.shoulder + second.shoulder if stance == "beside" else 0
    # A hand that lies on the other's body gets there by its own arm alone.
    is_on_body = by in ("shoulders", "waist")
    arm = min(first.arm, second.arm) if is_on_body else (first.arm + second.arm) / 2
    least_m = shoulders + least * height
    usual_m = max(shoulders + usual * arm, least_m + 0.03)
    greatest_m = max(shoulders + greatest * arm, usual_m + 0.03)
    return Spacing(round(least_m, 2), round(usual_m, 2), round(greatest_m, 2))
