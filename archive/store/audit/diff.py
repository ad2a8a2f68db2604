"""How two versions differ: in their joints, moment by moment, and in their physics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from archive.engine import limits, memory
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import debounce, spans
from archive.engine.kinematics.timeline import sample
from archive.engine.kinematics.vectors import Array, length
from archive.engine.operations.reporting import findings
from archive.engine.physics.check import check_of
from archive.engine.physics.partners.cast import Member
from archive.errors import ArchiveError
from archive.store.db.database import Database
from archive.store.editing.gathering import EditInputs, gather
from archive.store.editing.partners import member_of
from archive.store.graph.dancers import sides_of
from archive.store.graph.lineage import ancestry
from archive.store.graph.time_maps import Ancestry, follow, nodes_of
from archive.store.graph.versions import Ref, Version, meant_by, version_row

LEAST_TURN_DEG, LEAST_SHIFT_M = 0.1, 0.001
PAUSE_S = 0.25  # a shorter one does not end a span
Frames = NDArray[np.intp]
Members = Mapping[UUID, Member | None]


@dataclass(frozen=True)
class JointChange:
    joint: str
    spans_s: tuple[tuple[float, float], ...]
    """Times are those of the second version."""
    most_at_s: float
    turned_deg: float
    moved_cm: float
    """On the stage, so it includes what the joints above it did."""


@dataclass(frozen=True)
class Difference:
    first: Version
    second: Version
    matched_through: Version | None
    """The common ancestor through which moments were matched. With None, the clock did it."""
    frames_compared: int
    joints: tuple[JointChange, ...]
    physics: dict[str, dict[str, Any]]
    """The figures of `check`, as `before` and `after`. Empty unless both are bodies."""
    partners: tuple["Difference", ...] = ()
    """Of two ensembles, this is about the first dancer, and these about the others."""


def compare(database: Database, first: Ref, second: Ref) -> Difference:
    with database.read() as session:
        sides = sides_of(session, meant_by(session, first), meant_by(session, second))
        members: dict[UUID, Member | None] = {}
        for id in (*sides[0], *sides[1]):
            members[id] = member_of(session, id, known=members.values())
    found = [_difference(database, one, other, members) for one, other in zip(*sides, strict=True)]
    return replace(found[0], partners=tuple(found[1:]))


def _difference(database: Database, first: UUID, second: UUID, members: Members) -> Difference:
    with database.read() as session:
        rows = (version_row(session, ref) for ref in (first, second))
        memory.check_room(sum(limits.size_of(r.frames, r.joints) for r in rows), limits.MEASURING)
        all_inputs = gather(session, [first]), gather(session, [second])
        a, b = (inputs.sources[0] for inputs in all_inputs)
        above_a, above_b = ancestry(session, a.id), ancestry(session, b.id)
    one, other = above_a[a.id].version, above_b[b.id].version
    through, in_a, in_b = _matched(one, other, above_a, above_b)
    joints = _changes(sample(a.motion, in_a), b.motion, in_b)
    return Difference(one, other, through, len(in_b), joints, _physics(members, *all_inputs))


def _matched(
    a: Version, b: Version, above_a: Ancestry, above_b: Ancestry
) -> tuple[Version | None, Array, Frames]:
    common = {id: made for id, made in above_a.items() if id in above_b}
    older = {id for made in common.values() for id in made.inputs}
    for id in sorted(common.keys() - older, key=lambda id: common[id].version.created_at)[::-1]:
        of_a, of_b = follow(nodes_of(above_a), a.id, [id]), follow(nodes_of(above_b), b.id, [id])
        in_a = np.flatnonzero(of_a.source == list(above_a).index(id))
        in_b = np.flatnonzero(of_b.source == list(above_b).index(id))
        if np.array_equal(in_a, in_b) and np.array_equal(of_a.frame[in_a], of_b.frame[in_b]):
            pairs = in_a.astype(float), in_b
        elif len(in_a):
            known, places = np.unique(of_a.frame[in_a], return_index=True)
            nearest = np.searchsorted((known[1:] + known[:-1]) / 2, of_b.frame[in_b])
            step = np.median(np.diff(known)) if len(known) > 1 else 1
            both = np.abs(known[nearest] - of_b.frame[in_b]) <= 0.75 * step
            between = np.interp(of_b.frame[in_b], known, in_a[places])
            closest = in_a[places[nearest]]
            pairs = np.where(np.abs(between - closest) <= 1, between, closest)[both], in_b[both]
        else:
            continue
        if len(pairs[1]):
            return common[id].version, *pairs
    clock = np.arange(b.frames) * b.frame_time / a.frame_time
    return None, clock[clock < a.frames - 0.5], np.flatnonzero(clock < a.frames - 0.5)


def _changes(a: Motion, b: Motion, in_b: Frames) -> tuple[JointChange, ...]:
    same = (a.skeleton.names, a.skeleton.parents) == (b.skeleton.names, b.skeleton.parents)
    if same:
        named = {name: (j, j) for j, name in enumerate(b.skeleton.names)}
    else:
        shared = [role for role in b.skeleton.roles if role in a.skeleton.roles]
        named = {role: (a.skeleton[role], b.skeleton[role]) for role in shared}
    if not named:
        raise ArchiveError(
            "nothing-to-compare", "These skeletons have no joint or body role in common to compare."
        )
    changes = []
    for name, (i, j) in named.items():
        if j in b.skeleton.end_sites:
            continue
        old = a.rotations[:, i] if same else a.attitude(name)
        new = b.rotations[:, j] if same else b.attitude(name)
        turned = np.degrees(quat.angle(quat.multiply(quat.inverse(old), new[in_b])))
        moved = length(a.world.positions[:, i] - b.world.positions[in_b, j])
        shifted = length(a.translation(i) - b.translation(j)[in_b]) if same else moved
        size = np.zeros(len(b))
        size[in_b] = np.maximum(turned / LEAST_TURN_DEG, shifted / LEAST_SHIFT_M)
        if size.max() > 1:
            times, lasting = b.times.round(2).tolist(), debounce(size > 1, b.frames_in(PAUSE_S), 0)
            when = tuple((times[s.start], times[s.stop - 1]) for s in spans(lasting))
            most = round(float(turned.max()), 1), round(100 * float(moved.max()), 1)
            changes.append(JointChange(name, when, times[size.argmax()], *most))
    return tuple(changes)


def _physics(members: Members, *all_inputs: EditInputs) -> dict[str, dict[str, Any]]:
    if not all(inputs.sources[0].motion.skeleton.is_body for inputs in all_inputs):
        return {}
    found = {}
    for side, inputs in zip(("before", "after"), all_inputs, strict=True):
        member = members[inputs.sources[0].id]
        check = member.check if member else check_of(inputs.sources[0].motion, inputs.mass_model[1])
        found[side] = findings.figures(check)
    return found
