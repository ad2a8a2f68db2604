"""Brings edited dancers back into their relation: with the arms first, and then the whole body."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from archive.engine.edits.partners.relation import (
    overlap_before,
    overlaps_in,
    ties_of,
    without_relation,
)
from archive.engine.kinematics.capsules import depths
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.ik import reach
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import spans, widen
from archive.engine.kinematics.skeleton import ARM, SIDES
from archive.engine.kinematics.vectors import Array, Mask, length
from archive.engine.physics.check import Check
from archive.engine.physics.dofs import Dofs, choose_dofs
from archive.engine.physics.partners.ties import kept_apart
from archive.engine.physics.problem import Goals, Problem
from archive.engine.physics.shaping import GIVE_WAY_S
from archive.engine.physics.span import solve_bodies
from archive.engine.physics.terms.base import PairTerm
from archive.engine.physics.terms.points import BodyPoint, PointToPoint
from archive.engine.physics.typical import typical_body

ROUNDS = 2  # in the second, an arm makes up for what its partner's could not reach
FREE, HELD = 1e-4, 1e4  # how a hand that may move, and one that may not, keep their places
SLIPPED_M, DEEPER_M = 0.015, 0.01  # what the arms alone may leave
LEAN_M = 0.2  # a hand that is further out of reach is let go, or the body would be pulled over
ON_THE_BODY = 0.1  # a hand may slide on a shoulder or a back ten times as far as in a hand


@dataclass(frozen=True)
class Leader:
    """A dancer who was just posed or dragged, and whom the others follow."""

    dancer: int
    posed_sides: Collection[str]
    """The arms that were changed. Another still gives way, as the partners' do."""


@dataclass(frozen=True)
class Kept:
    motions: list[Motion]
    parted: Array
    """(dancers, frames): how far a hand of each stays from the hand that it held."""
    inside: Array
    """(frames,): how much deeper than before any two bodies are in each other."""
    changed: Mask
    """(frames,)"""


def keep_relation(edited: Sequence[Motion], leader: Leader | None = None) -> Kept:
    """Restore the relation that the dancers' tracks hold, and take those tracks out."""
    ties = ties_of(edited)
    cast = [without_relation(motion) for motion in edited]
    fixed = _hands(cast, leader.dancer, leader.posed_sides) if leader else []
    hands = [hand for dancer in range(len(cast)) for hand in _hands(cast, dancer, SIDES)]
    # A hand that was moved on purpose leaves the shoulder on which it lay.
    ties = [tie for tie in ties if tie.first in hands or tie.second not in fixed]
    ties = _reconciled(cast, ties, hands, fixed)
    allowed = [depths(motion) for motion in cast]
    changed = np.zeros(len(cast[0]), bool)
    for _ in range(ROUNDS):
        moves = _hand_moves(cast, ties, hands, fixed)
        cast = _reached(cast, moves)
        changed |= moves.any((1, 2))
    grips = [tie for tie in ties if tie.first in hands]
    parted, inside = _parted(cast, grips), _inside(cast, edited)
    faulty = (parted.max(0) > SLIPPED_M) | (inside > DEEPER_M)
    for motion, depth in zip(cast, allowed, strict=True):
        faulty |= (depths(motion) > depth + DEEPER_M).any(1)
    if faulty.any():
        solved = widen(faulty, cast[0].frames_in(GIVE_WAY_S))
        terms: list[PairTerm] = [_for_the_body(cast, tie, tie in grips) for tie in ties]
        for dancers in combinations(range(len(cast)), 2):
            terms.append(kept_apart(dancers, cast, overlap_before(edited, *dancers)[:, None]))
        cast = _solved(cast, terms, allowed, solved, leader)
        parted, inside = _parted(cast, grips), _inside(cast, edited)
        changed |= solved
    return Kept(cast, parted, inside, changed)


def _hands(cast: Sequence[Motion], dancer: int, sides: Collection[str]) -> list[BodyPoint]:
    return [BodyPoint(dancer, cast[dancer].skeleton[f"{side}-hand"]) for side in sides]


def _for_the_body(cast: Sequence[Motion], tie: PointToPoint, is_grip: bool) -> PointToPoint:
    """Return what is left of a tie for the bodies to make up, which is no more than a lean."""
    miss = _miss(cast, tie)
    beyond = miss * (1 - LEAN_M / np.maximum(length(miss), LEAN_M))[:, None]
    weights = tie.weights * (1 if is_grip else ON_THE_BODY)
    return replace(tie, offsets=tie.offsets - beyond, weights=weights)


def _miss(cast: Sequence[Motion], tie: PointToPoint) -> Array:
    """Return the move (frames, 3) that a tie asks of its hand."""
    place, hand = (point.positions(cast[point.body]) for point in (tie.first, tie.second))
    miss = tie.offsets - (hand - place)
    return np.asarray(miss * (length(miss) > 1e-9)[:, None])


def _parted(cast: Sequence[Motion], grips: Sequence[PointToPoint]) -> Array:
    parted = np.zeros((len(cast), len(cast[0])))
    for grip in grips:
        own = parted[grip.second.body]
        np.maximum(own, length(_miss(cast, grip)) * grip.weights, out=own)
    return parted


def _inside(cast: Sequence[Motion], edited: Sequence[Motion]) -> Array:
    deeper = [now - overlap_before(edited, *dancers) for dancers, now in overlaps_in(cast).items()]
    return np.asarray(np.max([np.zeros(len(cast[0])), *deeper], 0))


def _hand_moves(
    cast: Sequence[Motion],
    ties: Sequence[PointToPoint],
    hands: Sequence[BodyPoint],
    fixed: Collection[BodyPoint],
) -> Array:
    """Return the least moves (frames, hands, 3) that meet the ties, by least squares."""
    stays = np.diag([HELD if hand in fixed else FREE for hand in hands])
    matrix = np.tile(stays, (len(cast[0]), 1, 1))
    pulls = np.zeros((len(cast[0]), len(hands), 3))
    for tie in ties:
        ends = np.array([(hand == tie.second) - (hand == tie.first) for hand in hands], float)
        matrix += tie.weights[:, None, None] * np.outer(ends, ends)
        pulls += ends[:, None] * (tie.weights[:, None] * _miss(cast, tie))[:, None]
    is_free = np.array([hand not in fixed for hand in hands])
    return np.asarray(np.linalg.solve(matrix, pulls) * is_free[:, None])


def _reconciled(
    cast: Sequence[Motion],
    ties: Sequence[PointToPoint],
    hands: Sequence[BodyPoint],
    fixed: Collection[BodyPoint],
) -> list[PointToPoint]:
    """Return ties that agree with each other, so that only an arm's reach can leave one unmet."""
    moves = dict(zip(hands, _hand_moves(cast, ties, hands, fixed).swapaxes(0, 1), strict=True))
    reconciled = []
    for tie in ties:
        unmet = _miss(cast, tie) - moves[tie.second] + moves.get(tie.first, 0)
        reconciled.append(replace(tie, offsets=tie.offsets - unmet, weights=tie.weights**2))
    return reconciled


def _reached(cast: Sequence[Motion], moves: Array) -> list[Motion]:
    reached = []
    for motion, own in zip(cast, np.split(moves, len(cast), axis=1), strict=True):
        for side, move in zip(SIDES, own.swapaxes(0, 1), strict=True):
            if move.any():
                made = reach(motion, side, ARM, motion.position(f"{side}-hand") + move)
                moving = move.any(1)[:, None, None]  # the other frames keep their very bits
                motion = replace(made, rotations=np.where(moving, made.rotations, motion.rotations))
        reached.append(motion)
    return reached


def _dofs(motion: Motion, dancer: int, leader: Leader | None) -> Dofs:
    skeleton = motion.skeleton
    if leader is None or leader.dancer != dancer:
        return choose_dofs(motion)
    free = {j for s in SIDES if s not in leader.posed_sides for j in skeleton.limb(s, ARM)}
    return choose_dofs(motion, set(range(len(skeleton))) - free, may_shift=False)


def _solved(
    cast: Sequence[Motion],
    terms: Sequence[PairTerm],
    allowed: Sequence[Array],
    frames: Mask,
    leader: Leader | None,
) -> list[Motion]:
    """Lean and shift the dancers in some frames, with their feet where they are."""
    checks = [Check(m, typical_body(m.skeleton), find_contacts(m)) for m in cast]
    all_dofs = [_dofs(motion, dancer, leader) for dancer, motion in enumerate(cast)]
    goals = [Goals(np.zeros_like(frames), depth, dynamics=False) for depth in allowed]
    changes = [np.zeros((len(frames), len(dofs))) for dofs in all_dofs]
    for span in spans(frames):
        pins = span.start > 0, span.stop < len(frames)
        problems = [
            Problem(check[span], dofs, goal[span], pins)
            for check, dofs, goal in zip(checks, all_dofs, goals, strict=True)
        ]
        found = solve_bodies(problems, [term[span] for term in terms])
        for change, own in zip(changes, found, strict=True):
            change[span] = own
    return [
        dofs.displaced(motion, change)
        for motion, dofs, change in zip(cast, all_dofs, changes, strict=True)
    ]
