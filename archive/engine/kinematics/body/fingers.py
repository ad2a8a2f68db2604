"""Finds a hand's fingers, by the skeleton's shape and by names."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from archive.engine.kinematics.skeleton import FINGERS, Skeleton
from archive.engine.kinematics.vectors import FORWARD, LEFT, Array, dot, length, rejection, unit

NAMED = dict(
    zip(
        FINGERS,
        ("thumb|拇|親指", "index|食指", "mid|中指", "ring|无名", "pink|little|小指"),
        strict=True,
    )
)
HELPER_JOINT = re.compile(
    r"twist|roll|weapon|prop|attach|socket|hold|sleeve|cloth|袖|(?<![a-z])ik(?![a-z])", re.I
)
SAME_PLACE = 0.002  # of the body's height
KNUCKLE_FROM = 0.36  # of a finger's reach: knuckles are near 0.5, and metacarpals start near 0.2
THUMB_WITHIN = 0.7  # a thumb starts nearer the wrist than this share of the way to the knuckles
THUMB_ASIDE = np.radians(20)  # or, beside one finger, it points this far from the forearm's line
LONGEST_HAND = 0.2  # of the body's height, where a real one is 0.11; a sleeve or a sword is longer


@dataclass(frozen=True)
class Finger:
    joints: tuple[int, ...]
    """One to three that bend it, from the knuckle out. A thumb's first is at the wrist."""
    tip: int | None
    """Where it ends, if the file says."""
    metacarpal: int | None = None

    @property
    def end(self) -> int:
        return self.joints[-1] if self.tip is None else self.tip


def find_fingers(skeleton: Skeleton, side: str) -> tuple[int, dict[str, Finger]]:
    """Return the joint that turns the palm, and the fingers in the order of `FINGERS`."""
    wrist = skeleton[f"{side}-hand"]
    outward = LEFT if side == "left" else -LEFT
    chains = _chains(skeleton, wrist)
    palm = wrist
    if len(chains) > 1:
        palm = max(set.intersection(*map(set, chains)), default=wrist)
        chains = [[joint for joint in chain if joint > palm] for chain in chains]
    thumb = _thumb(skeleton, chains, palm, outward)
    others = [chain for chain in chains if chain is not thumb]
    if thumb and len(others) == 1 and _together(skeleton, thumb[0], others[0][0]):
        first, *beyond = others[0]  # Acclaim's rig: the palm is a bone beside the thumb
        if set(beyond) - skeleton.end_sites:
            palm = first
            others = [beyond]
    fingers = {"thumb": _finger(skeleton, thumb, None)} if thumb else {}
    found = [_finger(skeleton, chain, palm) for chain in others]
    fingers |= _in_order(skeleton, found, fingers.get("thumb"))
    return palm, fingers


def _together(skeleton: Skeleton, a: int, b: int) -> bool:
    return bool(length(skeleton.standing[a] - skeleton.standing[b]) < SAME_PLACE * skeleton.height)


def _chains(skeleton: Skeleton, wrist: int) -> list[list[int]]:
    """List the chains from the wrist to each leaf that may be fingers.

    Helpers are left out, as are the twigs that some rigs put on fingers.
    """
    leaves = set(np.flatnonzero(skeleton.carries[wrist]).tolist()) - set(skeleton.parents)
    chains = [[j for j in skeleton.chain(leaf) if j > wrist] for leaf in sorted(leaves)]
    reach = length(skeleton.standing - skeleton.standing[wrist]) / skeleton.height
    chains = [
        chain
        for chain in chains
        if set(chain) - skeleton.end_sites
        and reach[max(set(chain) - skeleton.end_sites)] < LONGEST_HAND
        and not HELPER_JOINT.search(skeleton.names[chain[-1]].rpartition(":")[2])
        and not _together(skeleton, wrist, chain[-1])
    ]
    kept: list[list[int]] = []
    for chain in sorted(chains, key=len, reverse=True):
        own = set(chain).difference(skeleton.end_sites, *kept)
        # Beside fingers of three joints, a branch with one is no finger.
        if own and (
            len(own) > 1
            or not kept
            or len(set(kept[0]) - skeleton.end_sites) < 3
            or _name(skeleton, sorted(own)) == "thumb"
        ):
            kept.append(chain)
    return sorted(kept)


def _name(skeleton: Skeleton, joints: list[int]) -> str | None:
    name = skeleton.names[joints[-1]].rpartition(":")[2]
    return next((f for f, pattern in NAMED.items() if re.search(pattern, name, re.I)), None)


def _thumb(
    skeleton: Skeleton, chains: list[list[int]], palm: int, outward: Array
) -> list[int] | None:
    for chain in chains:
        if _name(skeleton, [*_finger(skeleton, chain, None).joints]) == "thumb":
            return chain
    at = skeleton.standing - skeleton.standing[palm]
    if len(chains) == 2:
        aside = np.arccos(np.clip(dot(unit(at[[chain[-1] for chain in chains]]), outward), -1, 1))
        return chains[int(aside.argmax())] if np.ptp(aside) > THUMB_ASIDE else None
    if len(chains) > 2:
        starts = length(at[[_finger(skeleton, chain, None).joints[0] for chain in chains]])
        if len(chains) >= len(FINGERS) or starts.min() < THUMB_WITHIN * np.median(starts):
            return chains[int(starts.argmin())]
    return None


def _finger(skeleton: Skeleton, chain: list[int], palm: int | None) -> Finger:
    """Make a finger of a chain. If the palm is given, joints that lie within it are metacarpals."""
    at, metacarpal = skeleton.standing, None
    # Of joints in one place, the last turns the next bone; but an End Site turns nothing.
    if chain[-1] in skeleton.end_sites and _together(skeleton, *chain[-2:]):
        chain = chain[:-1]
    places = [a for a, b in pairwise(chain) if not _together(skeleton, a, b)] + chain[-1:]
    if palm is not None:
        within = KNUCKLE_FROM * length(at[chain[-1]] - at[palm])
        while len(places) > 2 and length(at[places[0]] - at[palm]) < within:
            metacarpal, *places = places
    if places[-1] in skeleton.end_sites or len(places) > 3:
        return Finger(tuple(places[-4:-1]), places[-1], metacarpal)
    return Finger(tuple(places), None, metacarpal)


def _in_order(skeleton: Skeleton, found: list[Finger], thumb: Finger | None) -> dict[str, Finger]:
    """Name the fingers: by their joints' names if those tell all apart, or else from the thumb."""
    named = {_name(skeleton, [*finger.joints]): finger for finger in found}
    if len(named) == len(found) and set(named) <= set(FINGERS[1:]):
        return {name: named[name] for name in FINGERS if name in named}
    found = sorted(found, key=lambda finger: -len(finger.joints))[:4]
    at = skeleton.standing
    knuckles = at[[finger.joints[0] for finger in found]]
    across = FORWARD
    if thumb and len(found) > 1:
        across = np.linalg.svd(knuckles - knuckles.mean(0))[2][0]
        ends = at[[thumb.joints[-1], thumb.end]]
        wrist = at[skeleton.parents[thumb.joints[0]]]
        aside = rejection(ends.mean(0) - wrist, unit(knuckles.mean(0) - wrist))
        across = across * np.sign(dot(aside, across))
    order = np.argsort(-dot(knuckles, across), kind="stable")
    names = FINGERS[1:] if len(found) > 1 else ("middle",)
    return {name: found[index] for name, index in zip(names, order, strict=False)}
