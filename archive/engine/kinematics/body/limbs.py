"""Scores every chain of three joints as a limb, limbs as pairs, and pairs as a body.

A score is a sum of evidence, each piece about the log of its odds. The proportions are an adult's,
with spreads that are wide enough for a child or a cartoon.
"""

from dataclasses import dataclass

import numpy as np

from archive.engine.kinematics.body.hierarchy import straying
from archive.engine.kinematics.body.rig import STILL, JointTree, misfit, ratio_misfit
from archive.engine.kinematics.skeleton import ARM, LEG
from archive.engine.kinematics.vectors import TINY, Array, Indices, cross, dot, length, unit

MOST_STEPS = 5  # joints along one bone: Rigify splits a bone, and others add twist joints
SHORTEST_BONE = 0.04  # of the rig's radius
NAME_WEIGHT = 1.5  # for each joint, so three names outweigh any one measure but not all of them
MOST_LIMBS, MOST_PAIRS = 800, 600  # the best go on, which bounds the work on a huge rig
HOPELESS = 16.0  # so far behind the best limb or pair, none can catch up


@dataclass(frozen=True)
class Candidates:
    joints: Indices
    """(n, 3) for limbs, (n, 2, 3) for pairs, and (n, 4, 3) for bodies, with the legs first."""
    scores: Array

    def best(self, count: int) -> "Candidates":
        order = np.argsort(-self.scores.round(6), kind="stable")[:count]
        order = order[self.scores[order] > self.scores.max(initial=-np.inf) - HOPELESS]
        order = order[np.isfinite(self.scores[order])]
        return Candidates(self.joints[order], self.scores[order])


def find_bodies(rig: JointTree, count: int) -> Candidates:
    """Return the likeliest choices of two legs and two arms, best first."""
    chains = _chains(rig)
    if not len(chains.scores):
        return Candidates(np.zeros((0, 4, 3), int), np.zeros(0))
    legs, arms = (_pairs(rig, _limbs(rig, chains, parts), parts) for parts in (LEG, ARM))
    scores = legs.scores[:, None] + arms.scores + _as_one_body(rig, legs.joints, arms.joints)
    best = Candidates(np.argwhere(np.isfinite(scores)), scores[np.isfinite(scores)]).best(count)
    joints = np.concatenate([legs.joints[best.joints[:, 0]], arms.joints[best.joints[:, 1]]], 1)
    return Candidates(joints, best.scores)


def _chains(rig: JointTree) -> Candidates:
    """Score each chain as two stiff, straight bones of about one length, with a hinge between."""
    steps = rig.depth - rig.depth[:, None]
    top, bottom = np.nonzero(rig.carries & (steps > 0) & (steps <= MOST_STEPS))
    long = rig.apart(top, bottom)
    kept = long > SHORTEST_BONE * rig.radius + TINY
    top, bottom, long = top[kept], bottom[kept], long[kept]
    along = rig.at[:, bottom] - rig.at[:, top]
    is_hub = rig.children >= 3  # such as a hand, which no bone runs through
    hubs = is_hub.astype(int) @ rig.carries
    cost = (
        2.0 * (hubs[bottom] - is_hub[bottom] > hubs[top])
        + misfit(straying(rig.seen_from(top, along)) / long, 0, 0.03)
        + misfit((rig.path[bottom] - rig.path[top]) / long, 1, 0.02)
        + 0.3 * (steps[top, bottom] - 1)
    )
    kept = cost < HOPELESS / 2
    top, bottom, long, cost, along = top[kept], bottom[kept], long[kept], cost[kept], along[:, kept]
    a, b = np.nonzero((bottom[:, None] == top) & (np.abs(np.log(long / long[:, None])) < 1))
    joints = np.stack([top[a], bottom[a], bottom[b]], 1)

    # A knee or an elbow bends one way about one axis. Cloth swings to and fro, or not at all.
    bend = rig.seen_from(top[a], cross(unit(along[:, a]), unit(along[:, b])))
    hinge = np.minimum(length(bend.mean(0)) / 0.3, 1) + np.minimum(straying(bend) / 0.1, 1)
    scores = 1.25 * hinge - cost[a] - cost[b] - ratio_misfit(long[b], long[a], 0.95, 0.2)
    scores -= rig.is_end[joints[:, 2]] + _likeness_to_a_strand(rig, joints, long[a], long[b])
    scores -= _looseness(rig)[joints[:, 1:]].sum(1)
    if rig.skinned is not None:  # a bone's weights may all be on the twist joints under it
        scores += 0.4 * rig.skinned[joints].sum(1)
        scores -= 1.5 * (~(rig.carries @ rig.skinned))[joints].sum(1)
    return Candidates(joints, scores)


def _looseness(rig: JointTree) -> Array:
    """Return each joint's cost for hanging apart in the file, most for an IK double of a hand."""
    is_loose = np.isin(rig.skeleton.names, list(rig.moved))
    parents = np.array(rig.skeleton.parents)
    is_real = ~is_loose & ((rig.carries @ rig.bones > rig.bones + STILL * rig.radius) | rig.turning)
    costs = is_loose.astype(float)
    for joint in np.flatnonzero(is_loose):
        beside = np.flatnonzero(is_real & (parents == parents[joint]))
        costs[joint] += 3 * (rig.apart([joint], beside) < SHORTEST_BONE * rig.radius).any()
    return costs


def _likeness_to_a_strand(rig: JointTree, joints: Indices, upper: Array, lower: Array) -> Array:
    """Return each chain's cost for looking like hair or cloth, whose links are of one length."""
    parents = np.maximum(rig.skeleton.parents, 0)
    even = np.abs(rig.bones - rig.bones[parents]) < 0.15 * rig.bones
    links = even.astype(float) @ rig.carries
    _, middle, end = joints.T
    goes_on = np.bincount(parents, even, len(even)) > 0
    # Twist joints halve both bones, so a limb too may have even links, but none beyond its end.
    is_even = links[end] - links[middle] >= rig.depth[end] - rig.depth[middle] - 1
    return np.asarray(1.0 * (goes_on[end] & is_even) + 0.5 * (np.abs(upper / lower - 1) < 0.01))


def _limbs(rig: JointTree, chains: Candidates, parts: tuple[str, str, str]) -> Candidates:
    """Score the chains as legs or as arms.

    A limb ends in a hand or foot, which turns, and which is much shorter than the limb.
    """
    upper, middle, end = chains.joints.T
    long = rig.apart(upper, middle) + rig.apart(middle, end)
    named = np.sum([rig.fits(part)[chains.joints[:, i]] for i, part in enumerate(parts)], axis=0)
    before = np.array(rig.skeleton.parents)[end]  # of a wrist and a hand, the first ends the arm
    named -= 1.5 * ((before != middle) & (rig.fits(parts[2])[before] == 1))
    is_leaf = rig.children == 0
    beyond = (rig.path[is_leaf] - rig.path[end, None]) / long[:, None]
    below = rig.carries[end][:, is_leaf]
    # The shortest branch counts, as a sword or a ribbon may hang from a hand beside its fingers.
    overhang = np.maximum(np.where(below, beyond, np.inf).min(1) - 0.45, 0)
    scores = (
        chains.scores + NAME_WEIGHT * named + 0.5 * rig.turning[end] - misfit(overhang, 0, 0.2) / 2
    )
    scores += np.minimum(np.log(long / (0.4 * rig.radius)), 0)  # fingers are limbs in small
    if parts == LEG:  # a foot stands out from the shank
        shank = unit(rig.at[:, end] - rig.at[:, middle])
        limb, leaf = np.nonzero(below & (beyond > 0.08) & (beyond < 0.7))
        foot = unit(rig.at[:, np.flatnonzero(is_leaf)[leaf]] - rig.at[:, end[limb]])
        angled = np.abs(dot(foot, shank[:, limb]).mean(0)) < 0.85
        scores += 1.5 * (np.bincount(limb, angled, len(end)) > 0)
    else:
        scores += 1.0 * ((rig.children[end] >= 3) & ((below & (beyond < 0.6)).sum(1) >= 3))
    return Candidates(chains.joints, scores).best(MOST_LIMBS)


def _pairs(rig: JointTree, limbs: Candidates, parts: tuple[str, str, str]) -> Candidates:
    """Score pairs of limbs, which should be alike, on two branches, and stay side by side."""
    upper, middle, end = limbs.joints.T
    bones = np.stack([rig.apart(upper, middle), rig.apart(middle, end)], 1)
    unlike = np.abs(np.log(bones / bones[:, None])).max(2)
    nested = rig.carries[np.ix_(upper, upper)]
    a, b = np.nonzero(np.triu((unlike < 0.35) & ~nested & ~nested.T))
    steps = rig.depth[limbs.joints]
    sides = np.sign(np.array([name.side for name in rig.names])[limbs.joints].sum(1))
    scores = limbs.scores[a] + limbs.scores[b] - misfit(unlike[a, b], 0, 0.06)
    scores -= 1.5 * (steps[a] != steps[b]).any(1) + sides[a] * sides[b]
    rough = Candidates(np.stack([a, b], 1), scores).best(20 * MOST_PAIRS)
    a, b = rough.joints.T

    widths = length(rig.at[:, upper[a]] - rig.at[:, upper[b]])
    width = widths.mean(0)
    long = bones[a].sum(1)
    usual, spread = (0.23, 0.4) if parts == LEG else (0.65, 0.4)
    scores = rough.scores - ratio_misfit(width, long, usual, spread)
    scores -= misfit(widths.std(0) / np.maximum(width, TINY), 0, 0.02 if parts == LEG else 0.06)
    scores -= misfit((rig.path[upper[a]] - rig.path[upper[b]]) / long, 0, 0.1)
    scores[width < 0.02 * long] = -np.inf  # a limb and its double
    return Candidates(limbs.joints[rough.joints], scores).best(MOST_PAIRS)


def _as_one_body(rig: JointTree, legs: Indices, arms: Indices) -> Array:
    """Score how well a trunk fits between legs and arms, (pairs of legs, pairs of arms)."""
    leg, arm = (rig.apart(p[..., :2], p[..., 1:]).sum(2).mean(1) for p in (legs, arms))
    hips, shoulders = (rig.apart(p[:, 0, 0], p[:, 1, 0]) for p in (legs, arms))
    trunk, moving = _carriage(rig.at, legs, arms)
    scores = -(
        np.minimum(moving, _carriage(rig.rest, legs, arms)[1] + 0.5)
        + ratio_misfit(trunk, leg[:, None], 0.62, 0.3)
        + ratio_misfit(arm, leg[:, None], 0.66, 0.22)
        + ratio_misfit(arm, trunk, 1.05, 0.25)
        + ratio_misfit(shoulders, trunk, 0.68, 0.3)
        + ratio_misfit(shoulders, hips[:, None], 1.8, 0.35)
    )
    nested = rig.carries | rig.carries.T
    shared = nested[legs[:, None, :, None, 0], arms[None, :, None, :, 0]].any((2, 3))
    return np.where(shared, -np.inf, scores)


def _carriage(at: Array, legs: Indices, arms: Indices) -> tuple[Array, Array]:
    """Return the trunk's length, and the cost of how the limbs are set on it, over these poses.

    Each vector holds all the poses, so that a matrix product compares every pair with every pair.
    """

    def rows(vectors: Array) -> Array:
        return np.asarray(vectors.transpose(1, 0, 2).reshape(-1, 3 * len(at)) / np.sqrt(len(at)))

    hips, shoulders = (rows(at[:, pair[:, :, 0]].mean(2)) for pair in (legs, arms))
    squared = dot(hips, hips)[:, None] + dot(shoulders, shoulders) - 2 * hips @ shoulders.T
    trunk = np.sqrt(np.maximum(squared, TINY))
    low, high = (unit(rows(at[:, p[:, 0, 0]] - at[:, p[:, 1, 0]])) for p in (legs, arms))
    down = unit(rows((at[:, legs[:, :, 2]] - at[:, legs[:, :, 0]]).mean(2)))

    def along_trunk(of_legs: Array) -> Array:
        return np.asarray((of_legs @ shoulders.T - dot(of_legs, hips)[:, None]) / trunk)

    cost = (
        misfit(along_trunk(low), 0, 0.12)
        + misfit((dot(high, shoulders) - hips @ high.T) / trunk, 0, 0.12)
        + misfit(np.abs(low @ high.T), 1, 0.08)
        + misfit(along_trunk(down), -1, 0.3)
    )
    return trunk, cost
