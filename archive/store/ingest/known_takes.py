"""A take that is imported again stays as it is, but takes any stricter terms that come with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from archive.models.versions import VersionRow
from archive.store.access.terms import Terms, strictest
from archive.store.catalog.entry import loosening
from archive.store.catalog.entry.entries import ClipFields
from archive.store.catalog.kinds.dance_sets import DanceSets
from archive.store.catalog.kinds.movements import Movements
from archive.store.catalog.kinds.performers import Performers
from archive.store.db.events import Writer
from archive.store.ingest.labels import Label
from archive.store.ingest.missing import performers_in


@dataclass(frozen=True)
class KnownTake:
    """A version that is here already, with the terms of the import that brings it again."""

    version: UUID
    stated: Terms
    """Those that were given for its clip."""
    implied: Terms
    """Those of its label, and of the set, the movement and the performers that were named."""

    @classmethod
    def of(
        cls, session: Session, version: UUID, fields: Mapping[str, Any], label: Label | None
    ) -> "KnownTake":
        asked = ClipFields.of({**fields, "name": "any"})
        dance = DanceSets.named(session, asked.set) if asked.set else None
        in_set = dance.id if dance else None
        movement = Movements.named(session, asked.movement, in_set) if asked.movement else None
        people = [Performers.named(session, name) for name in performers_in(session, fields)]
        implied = [Terms.of(entry) for entry in (dance, movement, *people) if entry]
        return cls(
            version, Terms.of(asked), strictest([*implied, label.terms if label else Terms()])
        )

    @property
    def has_terms(self) -> bool:
        return strictest([self.stated, self.implied]) != Terms()

    def tighten(self, writer: Writer) -> tuple[str, ...]:
        """Returns what the user is told."""
        clip = writer.session.get_one(VersionRow, self.version).clip_id
        edited = loosening.hold(writer, {clip: ("clip", self.stated)}, own_only=True)
        edited += loosening.hold(writer, {self.version: ("version", self.implied)})
        return tuple(
            f"'{row.name}' takes the stricter terms of this import." for _, row in edited[:1]
        )
