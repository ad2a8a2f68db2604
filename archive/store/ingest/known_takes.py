"""A take that is imported again stays as it is, but takes any stricter terms that come with it.

It also takes any performer whom it lacks, so that their later refusal or withdrawal reaches it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from archive.messages import Message, listed
from archive.models.catalogue import ClipRow
from archive.models.versions import VersionRow
from archive.store.access import consent
from archive.store.access.terms import Terms, strictest
from archive.store.catalog.entry import loosening
from archive.store.catalog.entry.entries import ClipFields
from archive.store.catalog.kinds.clips import Clips
from archive.store.catalog.kinds.dance_sets import DanceSets
from archive.store.catalog.kinds.movements import Movements
from archive.store.catalog.kinds.performers import Performers
from archive.store.db.events import Writer
from archive.store.ingest.labels import Label
from archive.store.ingest.missing import add_missing, performers_in


@dataclass(frozen=True)
class KnownTake:
    """A version that is here already, with the terms of the import that brings it again."""

    version: UUID
    stated: Terms
    """Those that were given for its clip."""
    implied: Terms
    """Those of its label, and of the set and the movement that were named."""
    newcomers: tuple[str, ...]
    """The performers who were named, and whom its clip lacks."""

    @classmethod
    def of(
        cls, session: Session, version: UUID, fields: Mapping[str, Any], label: Label | None
    ) -> "KnownTake":
        asked = ClipFields.of({**fields, "name": "any"})
        dance = DanceSets.named(session, asked.set) if asked.set else None
        in_set = dance.id if dance else None
        movement = Movements.named(session, asked.movement, in_set) if asked.movement else None
        implied = [Terms.of(entry) for entry in (dance, movement) if entry]
        implied += [label.terms] if label else []
        known = _clip_of(session, version).performer_ids
        people = {name: Performers.named(session, name) for name in performers_in(session, fields)}
        newcomers = (name for name, row in people.items() if not (row and row.id in known))
        return cls(version, Terms.of(asked), strictest(implied), tuple(newcomers))

    @property
    def may_tighten(self) -> bool:
        return bool(self.newcomers) or strictest([self.stated, self.implied]) != Terms()

    def tighten(self, writer: Writer) -> tuple[Message, ...]:
        """Give the clip the new terms and performers, and return what the user is told."""
        clip = _clip_of(writer.session, self.version)
        said = [*self._add_newcomers(writer, clip)]
        edited = loosening.hold(writer, {clip.id: ("clip", self.stated)}, own_only=True)
        edited += loosening.hold(writer, {self.version: ("version", self.implied)})
        said += [
            Message(
                "terms-tightened",
                "'{name}' takes the stricter terms of this import.",
                name=row.name,
            )
            for _, row in edited[:1]
        ]
        return tuple(said)

    def _add_newcomers(self, writer: Writer, clip: ClipRow) -> Iterator[Message]:
        session = writer.session
        if not self.newcomers or clip.withdrawn:
            return
        add_missing(writer, {"performers": self.newcomers})
        if consent.nameless(session, [clip.id]):  # a name would open it
            loosening.hold_as_not_asked(writer, {clip.id: "clip"})
        performers = [*Clips.read(session, clip)["performers"], *self.newcomers]
        Clips.edit(writer, clip, {"performers": performers})
        yield Message(
            "performers-added",
            "'{name}' now also names these performers: {newcomers}.",
            name=clip.name,
            newcomers=listed(self.newcomers),
        )


def _clip_of(session: Session, version: UUID) -> ClipRow:
    return session.get_one(ClipRow, session.get_one(VersionRow, version).clip_id)
