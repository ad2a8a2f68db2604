"""Walks from a version up to the original files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import literal, select
from sqlalchemy.orm import Session

from archive.models import InputRow, VersionRow
from archive.store.values import Derivation, get_derivations


@dataclass(frozen=True)
class Lineage:
    start: UUID
    derivations: Mapping[UUID, Derivation]
    """By version id: the start and all that it was made from."""

    def walk(self) -> Iterator[tuple[int, Derivation, bool]]:
        """Depth first: the depth, the derivation, and whether it has come before."""
        seen: set[UUID] = set()
        pending = [(0, self.start)]
        while pending:
            depth, id = pending.pop()
            yield depth, self.derivations[id], id in seen
            if id not in seen:
                seen.add(id)
                sources = reversed(self.derivations[id].inputs)
                pending += [(depth + 1, source) for source in sources if source in self.derivations]


def ancestry(session: Session, id: UUID) -> dict[UUID, Derivation]:
    """A version and all that it was made from, however deep, in one query."""
    found = select(literal(id, VersionRow.id.type).label("id")).cte(recursive=True)
    made = (
        select(InputRow.version_id).select_from(found).join(VersionRow, VersionRow.id == found.c.id)
    )
    found = found.union(made.join(InputRow, InputRow.derivation_id == VersionRow.derivation_id))
    return get_derivations(session, session.scalars(select(found.c.id)).all())
