"""Reads the log: what happened, and which version a file came from."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.engine.records import Record, Text
from archive.errors import ArchiveError
from archive.models.attachments import AttachmentRow
from archive.models.catalogue import ClipRow
from archive.models.history import EventRow, TombstoneRow
from archive.models.versions import CompanionRow, DerivationRow, VersionRow
from archive.store.catalog.entry.entries import Date
from archive.store.catalog.kinds.clips import Clips
from archive.store.catalog.kinds.registry import REPOSITORIES
from archive.store.db.batching import batches
from archive.store.db.events import details_of
from archive.store.db.files import label_beside, read_file
from archive.store.graph.versions import Version, get_version, select_versions, version_from


@dataclass(frozen=True)
class Event:
    position: int | None
    """None for an event of another archive, which came in a bag."""
    digest: str
    at: datetime
    user: str
    database_role: str | None
    kind: str
    subject: str
    operation: str | None
    """What made the version that the event is about."""
    details: Mapping[str, Any]
    """Empty once withdrawn, and for a login to which they are closed."""


class LogFilter(Record):
    clip: Text | None = None
    """Only this clip, with its versions and attachments."""
    by: Text | None = None
    """Only this user or database role."""
    operation: Text | None = None
    """Only versions made by this operation, or events of this kind, such as export."""
    since: Date | None = None
    """From this day, month or year on, in UTC."""
    until: Date | None = None
    """Up to the end of this day, month or year."""


@dataclass(frozen=True)
class Identity:
    sha256: str
    originals: tuple[Version, ...]
    """The imports that read this very file."""
    exports: tuple[Event, ...]
    versions: tuple[Version, ...]
    """Those that it was exported from."""
    attachments: tuple[str, ...]
    withdrawn: bool
    label_names: str | None
    """For an unknown file, the version that a label beside it names. It proves nothing."""
    by_motion: bool = False
    """Whether its bytes are unknown, and `versions` were found by the motion in it."""

    @property
    def known(self) -> bool:
        by_bytes = self.originals or self.exports or self.attachments or self.withdrawn
        return bool(by_bytes or self.by_motion)


def _period(date: str) -> tuple[datetime, datetime]:
    year, month, day = [*map(int, date.split("-")), 1, 1][:3]
    start = datetime(year, month, day, tzinfo=UTC)
    if year == datetime.max.year:
        return start, datetime.max.replace(tzinfo=UTC)
    later = start + timedelta(days={4: 366, 7: 31, 10: 1}[len(date)])
    return start, later if len(date) == 10 else later.replace(day=1)


def read_log(session: Session, asked: LogFilter, limit: int) -> tuple[Event, ...]:
    query = select(EventRow)
    if asked.clip:
        clip = Clips.find(session, asked.clip).id
        own = select(VersionRow.id).filter_by(clip_id=clip)
        own_files = select(AttachmentRow.id).filter_by(clip_id=clip)
        ids = own.union(own_files, select(ClipRow.id).filter_by(id=clip))
        query = query.where(EventRow.subject_id.in_(ids))
    if asked.by:
        query = query.where((EventRow.actor == asked.by) | (EventRow.database_role == asked.by))
    if name := (asked.operation or "").lower():
        made = select(VersionRow.id).join(DerivationRow).where(DerivationRow.operation == name)
        kind = (EventRow.kind == name) | EventRow.kind.startswith(f"{name} ", autoescape=True)
        query = query.where(kind | (EventRow.kind == "add version") & EventRow.subject_id.in_(made))
    if asked.since:
        query = query.where(EventRow.at >= _period(asked.since)[0])
    if asked.until:
        query = query.where(EventRow.at < _period(asked.until)[1])
    newest = query.order_by(EventRow.at.desc(), EventRow.position.desc().nulls_last())
    return events_from(session, session.scalars(newest.limit(min(limit, 2**31 - 1))).all()[::-1])


def events_from(session: Session, rows: Sequence[EventRow]) -> tuple[Event, ...]:
    details = details_of(session, rows)
    subjects = _subjects(session, {row.subject_id for row in rows if row.subject_id})
    return tuple(
        Event(
            *(row.position, row.digest, row.at, row.actor, row.database_role, row.kind),
            *subjects.get(row.subject_id, (str(row.subject_id or "")[:8], None)),
            details.get(row.digest, {}),
        )
        for row in rows
    )


def _subjects(session: Session, ids: Iterable[UUID]) -> dict[UUID | None, tuple[str, str | None]]:
    names: dict[UUID | None, tuple[str, str | None]] = {}
    for batch in batches(ids):
        for row in session.execute(select_versions().where(VersionRow.id.in_(batch))):
            version = version_from(row)
            names[version.id] = version.ref, version.operation
        for table in (repo.table for repo in REPOSITORIES):
            found = session.execute(select(table.id, table.name).where(table.id.in_(batch)))
            names |= {id: (name, None) for id, name in found}
    return names


def label_of(path: Path) -> dict[str, str]:
    """Read the label that an archive wrote beside its export. With none, the result is empty."""
    with suppress(ArchiveError, ValueError, LookupError, TypeError, RecursionError):
        label = json.loads(read_file(label_beside(path)))
        return {key: str(label[key]) for key in ("ref", "origin", "sha256")}
    return {}


def identify(session: Session, path: Path, digest: str) -> Identity:
    beside = select(CompanionRow.derivation_id).filter_by(file=digest)
    read = select_versions().where((DerivationRow.file == digest) | DerivationRow.id.in_(beside))
    left = select(EventRow).filter_by(kind="export", seal=digest).order_by(EventRow.at)
    exports = session.scalars(left).all()
    subjects = dict.fromkeys(event.subject_id for event in exports)
    return Identity(
        sha256=digest,
        originals=tuple(map(version_from, session.execute(read))),
        exports=events_from(session, exports),
        versions=tuple(
            get_version(session, id) for id in subjects if id and session.get(VersionRow, id)
        ),
        attachments=tuple(session.scalars(select(AttachmentRow.name).filter_by(sha256=digest))),
        withdrawn=session.get(TombstoneRow, digest) is not None,
        label_names=None if exports else label_of(path).get("ref"),
    )
