"""Walks from a version up to the original files, and down to all that was made from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from uuid import UUID

from sqlalchemy import CTE, ColumnElement, Select, select
from sqlalchemy.orm import Session, aliased

from archive.models.versions import InputRow, VersionRow
from archive.store.graph.versions import Derivation, get_derivations

Walk = Iterator[tuple[int, Derivation, bool]]
"""Depth first: the depth, the derivation, and whether it has come before."""


@dataclass(frozen=True)
class Lineage:
    start: UUID
    derivations: Mapping[UUID, Derivation]
    """By version id, oldest first: the start, all that it came from and all that came from it."""

    def walk(self) -> Walk:
        """Walk up the lineage, to the original files."""
        return self._walk(lambda id: self.derivations[id].inputs)

    def walk_down(self) -> Walk:
        below: dict[UUID, list[UUID]] = {}
        for id, made in self.derivations.items():
            for source in set(made.inputs):
                below.setdefault(source, []).append(id)
        return self._walk(lambda id: below.get(id, ()))

    def _walk(self, beyond: Callable[[UUID], Sequence[UUID]]) -> Walk:
        seen: set[UUID] = set()
        pending = [(0, self.start)]
        while pending:
            depth, id = pending.pop()
            yield depth, self.derivations[id], id in seen
            if id not in seen:
                seen.add(id)
                pending += [(depth + 1, n) for n in reversed(beyond(id)) if n in self.derivations]


def ancestors(ids: Iterable[UUID] | Select[UUID]) -> Select[UUID]:
    """Select these versions and all that they were made from, however deep."""
    found = select(VersionRow.id).where(VersionRow.id.in_(ids)).cte(recursive=True)
    made = aliased(VersionRow)
    step = select(InputRow.version_id).select_from(found).join(made, made.id == found.c.id)
    return select(found.union(step.join(InputRow, InputRow.derivation_id == made.derivation_id)))


def with_ancestors(which: ColumnElement[bool]) -> CTE:
    """Pair some versions, as `start` and its `clip`, with their own `id` and each ancestor's."""
    own = select(VersionRow.id.label("start"), VersionRow.clip_id.label("clip"), VersionRow.id)
    found, made = own.where(which).cte(recursive=True), aliased(VersionRow)
    step = select(found.c.start, found.c.clip, InputRow.version_id).select_from(found)
    step = step.join(made, made.id == found.c.id)
    return found.union(step.join(InputRow, InputRow.derivation_id == made.derivation_id))


def descendants(ids: Iterable[UUID] | Select[UUID]) -> Select[UUID]:
    """Select these versions and all that was made from them."""
    found = select(VersionRow.id).where(VersionRow.id.in_(ids)).cte(recursive=True)
    made = aliased(VersionRow)
    step = select(made.id).select_from(found).join(InputRow, InputRow.version_id == found.c.id)
    return select(found.union(step.join(made, InputRow.derivation_id == made.derivation_id)))


def made_together(ids: Iterable[UUID] | Select[UUID]) -> Select[UUID]:
    """Select these versions, and the others that their derivations made."""
    given = aliased(VersionRow)
    derivations = select(given.derivation_id).where(given.id.in_(ids))
    return select(VersionRow.id).where(VersionRow.derivation_id.in_(derivations))


def with_all_that_binds(ids: Iterable[UUID] | Select[UUID]) -> Select[UUID]:
    """Select these versions, all that they were made from, and all that were made with any of them.

    A version takes its terms from all of those.
    """
    return made_together(ancestors(ids))


def ancestry(session: Session, *ids: UUID) -> dict[UUID, Derivation]:
    return get_derivations(session, session.scalars(ancestors(ids)).all())


def lineage_of(session: Session, id: UUID, up: bool = True, down: bool = True) -> Lineage:
    ids = {id}
    for wanted, query in ((up, ancestors), (down, descendants)):
        ids.update(session.scalars(query([id])) if wanted else ())
    found = get_derivations(session, [*ids]).values()
    in_order = sorted(found, key=attrgetter("version.created_at", "version.number", "output"))
    return Lineage(id, {made.version.id: made for made in in_order})
