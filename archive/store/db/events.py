"""The append-only log. Each event's digest covers the one before it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.models.history import EventRow
from archive.models.versions import CompanionRow, DerivationRow, InputRow, MassModelRow, VersionRow
from archive.store.db import content
from archive.store.db.batching import batches
from archive.store.db.content import Blob, canonical, digest_of

REDACT = "redact"
TERMS = "terms"
"""The kind of the event that gives a performer's terms, and nothing personal."""
_HEAD = (
    select(EventRow)
    .where(EventRow.position.is_not(None))
    .order_by(EventRow.position.desc())
    .limit(1)
)


def json_value(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")
    return str(value) if isinstance(value, UUID) else value


def _digest(**fields: object) -> str:
    return digest_of(canonical({name: json_value(value) for name, value in fields.items()}))


def event_digest(event: EventRow) -> str:
    return _digest(
        previous=event.previous,
        kind=event.kind,
        subject=event.subject_id,
        seal=event.seal,
        details=event.details,
        actor=event.actor,
        database_role=event.database_role,
        at=event.at,
    )


def version_seal(
    version: VersionRow,
    derivation: DerivationRow,
    inputs: list[InputRow],
    companions: list[CompanionRow],
) -> str:
    """Return the digest of all that is frozen about a version.

    Its clip and its number are left out, as they may differ between archives.
    """
    later: dict[str, object] = {"output": version.output} if version.output else {}
    if version.dancer:
        later |= {"dancer": version.dancer, "own_mass_model": version.mass_model_id}
    return _digest(
        **later,
        id=version.id,
        origin=version.origin,
        motion=version.motion,
        frames=version.frames,
        joints=version.joints,
        frame_time=version.frame_time.hex(),
        operation=derivation.operation,
        revision=derivation.revision,
        inputs=[[row.position, row.name, str(row.version_id)] for row in inputs],
        file=derivation.file,
        companions=[row.file for row in companions],
        take=derivation.take,
        mass_model=derivation.mass_model_id,
        record=derivation.record,
        actor=derivation.actor,
        at=derivation.created_at,
    )


def mass_model_seal(model: MassModelRow) -> str:
    return _digest(id=model.id, record=model.record, at=model.created_at)


def version_label(version: VersionRow) -> dict[str, Any]:
    return {"clip": str(version.clip_id), "number": version.number}


def mass_model_label(model: MassModelRow) -> dict[str, Any]:
    return {"performer": model.performer_id and str(model.performer_id)}


def tombstones_seal(digests: Iterable[str]) -> str:
    return digest_of(canonical(sorted(digests)))


def head(session: Session) -> EventRow | None:
    return session.scalar(_HEAD)


def details_of(session: Session, events: Iterable[Any]) -> dict[str, dict[str, Any]]:
    """Return the details of those events that can be read, by each event's digest.

    Details that named a withdrawn performer are erased. A later `redact` event, whose seal is the
    first event's digest, then holds them without the name.
    """
    events = list(events)
    records = content.get_records(session, [event.details for event in events])
    found = {e.digest: records[e.details] for e in events if e.details in records}
    copies = select(EventRow).filter_by(kind=REDACT).order_by(EventRow.position.nulls_first())
    for erased in batches(e.digest for e in events if e.digest not in found):
        later = session.scalars(copies.where(EventRow.seal.in_(erased))).all()
        told = details_of(session, later)
        found |= {str(copy.seal): told[copy.digest] for copy in later if copy.digest in told}
    return found


@dataclass(frozen=True)
class Writer:
    """A transaction that holds the write lock."""

    session: Session
    actor: str
    database_role: str | None
    now: datetime

    def log(
        self,
        kind: str,
        subject_id: UUID | None,
        details: Mapping[str, Any],
        seal: str | None = None,
    ) -> EventRow:
        last = head(self.session)
        event = EventRow(
            position=(last.position or 0) + 1 if last else 1,
            previous=last.digest if last else None,
            kind=kind,
            subject_id=subject_id,
            seal=seal,
            details=content.put(self.session, Blob.salted(details)),
            actor=self.actor,
            database_role=self.database_role,
            at=self.now,
        )
        event.digest = event_digest(event)
        self.add(event)
        return event

    def add(self, *rows: object) -> None:
        """Insert rows in the order given, which the triggers insist on."""
        for row in rows:
            self.session.add(row)
            self.session.flush()
