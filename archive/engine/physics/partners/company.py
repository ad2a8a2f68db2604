"""Checks dancers who have the same frames, each with what their partners do for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from archive.engine.kinematics.between import Parts, gaps_between, parts_of, solid_pairs
from archive.engine.kinematics.capsules import capsules_of
from archive.engine.kinematics.ground.contacts import contacts_on
from archive.engine.kinematics.signals import blur, debounce, spans, widen
from archive.engine.kinematics.vectors import Array, Mask, cross, length
from archive.engine.physics.check import LOADED, Check, Partners
from archive.engine.physics.dynamics import Wrench
from archive.engine.physics.partners.forces import find_forces
from archive.engine.physics.partners.touches import SHORTEST_S, Touch, find_touches, groups_of
from archive.engine.physics.support import SOLE_RADIUS_M, gap_to_support

BORNE, UNMET = 0.5, 0.25  # of a carried dancer's weight: what partners bear, and what may be left
CARRY_SIGMA_S = 0.1
BLOCK = 64  # frames at a time, as a ring has many points on the floor
ABOVE_FLOOR_M = 0.15  # two dancers' own floors differ by less, if both stand on one


@dataclass(frozen=True)
class Group:
    """Dancers who are joined for some frames, directly or through others, as one body."""

    dancers: tuple[int, ...]
    frames: slice
    zmp: Array
    """(its frames, 3), from all their masses."""
    points: Array
    in_contact: Mask
    """(its frames, all their points)."""
    loaded: Mask

    @property
    def outside(self) -> Array:
        """How far the zero moment point is outside their support polygon, while it is loaded."""
        blocks = (slice(first, first + BLOCK) for first in range(0, len(self.zmp), BLOCK))
        gaps = [gap_to_support(self.zmp[f], self.points[f], self.in_contact[f]) for f in blocks]
        distance = np.concatenate([gap.distance for gap in gaps])
        return np.asarray(np.maximum(distance - SOLE_RADIUS_M, 0)[self.loaded])


@dataclass(frozen=True)
class Company:
    checks: Sequence[Check]
    """One who never comes near another has just the check that they have alone."""
    forces: Mapping[Touch, Array] = field(default_factory=dict)
    """Each touch, with its force in N and its couple in N·m on its first dancer."""
    overlaps: Mapping[tuple[int, int], Array] = field(default_factory=dict)
    """For two dancers who ever overlap: how deep, (frames,)."""

    @property
    def touches(self) -> list[Touch]:
        return [*self.forces]

    @cached_property
    def groups(self) -> list[Group]:
        ends = {end for touch in self.touches for end in (touch.frames.start, touch.frames.stop)}
        found = []
        for start, stop in pairwise(sorted(ends)):
            pairs = [t.dancers for t in self.touches if t.frames.start <= start < t.frames.stop]
            found += [_group(self.checks, each, slice(start, stop)) for each in groups_of(pairs)]
        return found


def company_of(alone: Sequence[Check]) -> Company:
    """Judge dancers together, given the check of each alone."""
    if len(alone) < 2:
        return Company(alone)
    motions = [check.motion for check in alone]
    if any(motion.props for motion in motions):
        alone = [
            check if check.others else replace(check, others=(*motions[:k], *motions[k + 1 :]))
            for k, check in enumerate(alone)
        ]
    bodies = [parts_of(motion) for motion in motions]
    touches = find_touches(motions, bodies)
    overlaps = dict(_overlaps(alone, bodies))
    alone = [_on_one_floor(dancer, alone, touches) for dancer in range(len(alone))]
    nowhere = [np.zeros(len(motion), bool) for motion in motions]
    forces = find_forces(alone, touches, nowhere)
    partners = [_partners(dancer, check, forces, overlaps) for dancer, check in enumerate(alone)]
    # One who hangs still, and whom no partner could carry, stands on something.
    propped = [
        check.contacts.raised & own.joined & ~own.carried
        for check, own in zip(alone, partners, strict=True)
    ]
    if np.any(propped):
        forces = find_forces(alone, touches, propped)
        partners = [_partners(k, check, forces, overlaps) for k, check in enumerate(alone)]
    checks = [
        check.among(own) if own.joined.any() or own.overlap.any() else check
        for check, own in zip(alone, partners, strict=True)
    ]
    return Company(checks, forces, overlaps)


def _overlaps(
    checks: Sequence[Check], bodies: Sequence[Parts]
) -> Iterator[tuple[tuple[int, int], Array]]:
    pairs = solid_pairs(capsules_of(checks[0].motion.skeleton))
    for first, second in combinations(range(len(bodies)), 2):
        deepest = np.abs(gaps_between(bodies[first], bodies[second], pairs, 0.0).min(1))
        if deepest.any():
            yield (first, second), deepest


def _joined(dancer: int, frames: int, touches: Sequence[Touch]) -> Mask:
    joined = np.zeros(frames, bool)
    for touch in touches:
        joined[touch.frames] |= dancer in touch.dancers
    return joined


def _on_one_floor(dancer: int, checks: Sequence[Check], touches: Sequence[Touch]) -> Check:
    """Give a partner's floor to one who is carried so long that their own was found in the air."""
    check = checks[dancer]
    contacts = check.contacts
    joined = _joined(dancer, len(check.motion), touches)
    standing = contacts.in_contact.any(1)
    if 2 * (standing & joined).sum() <= standing.sum():
        return check
    partners = sorted({other for t in touches if dancer in t.dancers for other in t.dancers})
    floors = [checks[partner].contacts.floor for partner in partners]
    floor = min(floors, key=lambda each: each.under(check.centre).mean())
    if (check.floor_height - floor.under(check.centre)).mean() < ABOVE_FLOOR_M:
        return check
    levels = floor.under(contacts.points) + contacts.surface.radii
    return replace(check, contacts=contacts_on(check.motion, floor, levels))


def _partners(
    dancer: int,
    check: Check,
    forces: Mapping[Touch, Array],
    overlaps: Mapping[tuple[int, int], Array],
) -> Partners:
    """Sum what the others do to one dancer, by the joint that it acts on."""
    count, skeleton = len(check.motion), check.motion.skeleton
    by_joint: dict[int, Array] = {}
    for touch, wrenches in forces.items():
        for part, sign in zip(touch.parts, (1, -1), strict=True):
            if part.dancer == dancer:
                own = sign * wrenches / check.body.mass_kg
                own[:, 3:] += cross(touch.points - check.ground.origin[touch.frames], own[:, :3])
                by_joint.setdefault(part.joint(skeleton), np.zeros((count, 6)))[touch.frames] += own
    wrenches = np.array([*by_joint.values()]).reshape(-1, count, 6).swapaxes(0, 1)
    joined = _joined(dancer, count, [*forces])
    depths = [deepest for pair, deepest in overlaps.items() if dancer in pair]
    return Partners(
        joints=np.array([*by_joint], int),
        forces=wrenches[..., :3],
        moments=wrenches[..., 3:],
        joined=joined,
        carried=_carried(check, wrenches[..., :3].sum(1), joined),
        overlap=np.max([np.zeros(count), *depths], axis=0),
    )


def _carried(check: Check, force: Array, joined: Mask) -> Mask:
    """Mark the frames in which a dancer is off the floor, and partners bear their weight."""
    dt = check.motion.frame_time
    aloft = joined & ~check.contacts.in_contact.any(1)
    shortest = check.motion.frames_in(SHORTEST_S)
    carried = np.zeros(len(aloft), bool)
    for span in spans(aloft):
        judged = check.judged[span]
        if judged.any():
            # Frames at a clip's ends go by the nearest that is judged.
            at = np.clip(np.arange(span.start, span.stop), *np.flatnonzero(check.judged)[[0, -1]])
            borne = blur(force[at, 1], dt, CARRY_SIGMA_S) / check.gravity
            unmet = length(blur(check.ground.force[at] - force[at], dt, CARRY_SIGMA_S))
            carried[span] = (borne > BORNE) & (unmet < UNMET * check.gravity)
    # It takes a moment to pick someone up, and to put them down.
    return widen(debounce(carried, shortest, shortest), shortest) & aloft


def _group(checks: Sequence[Check], dancers: tuple[int, ...], frames: slice) -> Group:
    members = [checks[dancer] for dancer in dancers]
    masses = np.array([check.body.mass_kg for check in members])
    shares = (masses / masses.sum())[:, None, None]
    needs = [check.alone.ground for check in members]
    origins = np.array([need.origin[frames] for need in needs])
    forces = shares * np.array([need.force[frames] for need in needs])
    moments = shares * np.array([need.moment[frames] for need in needs])
    origin = (shares * origins).sum(0)
    whole = Wrench(origin, forces.sum(0), (moments + cross(origins - origin, forces)).sum(0))
    floor_height = np.mean([check.contacts.floor.under(origin) for check in members], axis=0)
    points = np.concatenate([check.contacts.points[frames] for check in members], 1)
    in_contact = np.concatenate([check.contacts.in_contact[frames] for check in members], 1)
    loaded = whole.force[:, 1] > LOADED * members[0].gravity
    loaded &= members[0].judged[frames] & in_contact.any(1)
    return Group(dancers, frames, whole.zero_moment_point(floor_height), points, in_contact, loaded)
