"""Finds the head, the toes and the fingertips, once the limbs are known."""

import numpy as np

from archive.engine.kinematics.body.rig import JointTree, misfit
from archive.engine.kinematics.vectors import (
    TINY,
    Array,
    Indices,
    dot,
    least,
    length,
    rejection,
    unit,
)

SAME_PLACE = 0.02  # of the limb's length
TIP_SHARES = (0.11, 0.45)  # a hand or foot of another share of its limb is an exporter's guess
HEADLESS = -3.0  # the score of a body with no head. Hair that passes for arms has none above it.


def find_head(rig: JointTree, limbs: Indices) -> tuple[int | None, float]:
    """Return the joint over the middle of the shoulders, a neck's length up, and its score."""
    starts = limbs[:, 0]
    carries = rig.carries
    on_limb = carries[:, starts].sum(1) == 1
    free = ~carries[on_limb].any(0) & ~carries[:, starts].any(1) & ~rig.is_end
    free &= carries[rig.fork(list(starts))]
    hips, shoulders = rig.at[:, starts[:2]].mean(1), rig.at[:, starts[2:]].mean(1)
    trunk = max(float(length(shoulders - hips).mean()), TINY)
    up = unit(shoulders - hips)[:, None]
    away = (rig.at - shoulders[:, None]) / trunk
    above = dot(away, up).mean(0)
    named = rig.fits("head")
    free &= (above > 0) | (named > 0)
    if not free.any():
        return None, HEADLESS
    across = unit(rig.at[:, starts[2]] - rig.at[:, starts[3]])[:, None]
    scores = (
        4 * named
        - misfit(above, 0.33, 0.15)
        - misfit(length(rejection(away, up)).mean(0), 0, 0.2)
        - misfit(dot(away, across).mean(0), 0, 0.1)
        - 3 * ~carries[rig.fork(list(starts[2:]))]
        + 0.5 * (rig.children > 1)  # eyes, hair
        + (0 if rig.skinned is None else 1.5 * rig.skinned)
    )
    head = int(least(np.where(free, -scores, np.inf)))
    return head, max(min(float(scores[head]), 1), HEADLESS)


def head_roles(rig: JointTree, limbs: Indices) -> dict[str, int]:
    head, _ = find_head(rig, limbs)
    if head is None:
        return {}
    roles = {"head": head}
    starts = limbs[:, 0]
    neck = [j for j in rig.skeleton.chain(head) if not rig.carries[j, starts].any()]
    if neck[0] != head:
        roles["neck"] = neck[0]
    up = unit(rig.at[:, starts[2:]].mean(1) - rig.at[:, starts[:2]].mean(1))
    for top in np.flatnonzero(rig.is_end & (np.array(rig.skeleton.parents) == head)):
        if dot(rig.at[:, top] - rig.at[:, head], up).mean() > SAME_PLACE * rig.radius:
            roles["head-top"] = int(top)
    return roles


def digits(rig: JointTree, limb: Indices) -> list[list[int]]:
    """Return the chains from a wrist or ankle that may be fingers or toes, longest first."""
    end = limb[2]
    long = float(rig.apart(limb[:2], limb[1:]).sum())
    found = []
    for leaf in np.flatnonzero(rig.carries[end] & (rig.children == 0)):
        chain = [j for j in rig.skeleton.chain(int(leaf)) if j > end]
        if not chain or any(rig.names[j].is_extra for j in chain):
            continue
        # Exporters leave junk in a chain's last bone, so it counts for no more than the one before.
        bones = rig.bones[[end, *chain]]
        reach = bones[1:-1].sum() + bones[-2:].min()
        reach *= 0.5 if any(rig.names[j].is_thumb for j in chain) else 1
        if bones[-1] > 2 * long:
            chain.pop()
        places = _places(rig, chain, SAME_PLACE * long)
        is_real = places and TIP_SHARES[0] < rig.apart(end, places[-1]) / long < TIP_SHARES[1]
        if is_real:
            found.append((-round(float(reach / long), 5), places))
    return [places for _, places in sorted(found)]


def _places(rig: JointTree, chain: list[int], near: float) -> list[int]:
    """Return a chain with one joint for each place.

    Of joints in one place, the last turns the next bone; but an End Site turns nothing.
    """
    places: list[int] = []
    for joint in chain:
        if rig.bones[joint] > near:
            places.append(joint)
        elif places and not rig.is_end[joint]:
            places[-1] = joint
    return places


def foot_roles(rig: JointTree, leg: Indices, forward: Array) -> dict[str, int]:
    """Find a leg's toe and toe tip. `forward` is the way that the hips face in each pose.

    A heel or a spur points back.
    """

    def points_back(chain: list[int]) -> bool:
        return bool(dot(rig.at[:, chain[-1]] - rig.at[:, leg[2]], forward).mean() < 0)

    roles = {}
    chain = min(digits(rig, leg), key=points_back, default=[])
    if toes := [joint for joint in chain if not rig.is_end[joint]]:
        roles["toe"] = next((j for j in toes if rig.names[j].fit("toe") > 0), toes[0])
    if chain and chain[-1] != roles.get("toe"):
        roles["toe-tip"] = chain[-1]
    return roles
