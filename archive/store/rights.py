"""Whose a version is. It carries the performers and the terms of all that it was made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.models import ClipRow, PerformerRow, VersionRow
from archive.records import Record, Text
from archive.store.database import Database
from archive.store.entries import ACCESS_LEVELS, Access
from archive.store.lineage import ancestors


@dataclass(frozen=True)
class Rights:
    access: Access = "open"
    """The strictest."""
    performers: tuple[str, ...] = ()
    rights_holders: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()
    licences: tuple[str, ...] = ()


class _Reason(Record):
    reason: Text


def of_versions(session: Session, ids: Iterable[UUID] | Select[UUID]) -> Rights:
    clips = select(VersionRow.clip_id).where(VersionRow.id.in_(ancestors(ids)))
    return of_clips(session, clips)


def of_clip(session: Session, id: UUID) -> Rights:
    own = select(VersionRow.id).filter_by(clip_id=id)
    clips = select(VersionRow.clip_id).where(VersionRow.id.in_(ancestors(own)))
    return of_clips(session, select(ClipRow.id).where((ClipRow.id == id) | ClipRow.id.in_(clips)))


def of_clips(session: Session, ids: Select[UUID]) -> Rights:
    terms = select(
        ClipRow.access, PerformerRow.name, ClipRow.rights_holder, ClipRow.credit, ClipRow.licence
    )
    rows = session.execute(
        terms.outerjoin(PerformerRow).where(ClipRow.id.in_(ids)).distinct()
    ).all()
    if not rows:
        return Rights()
    levels, *others = zip(*rows, strict=True)
    access = max(levels, key=ACCESS_LEVELS.index)
    return Rights(access, *(tuple(sorted(set(filter(None, column)))) for column in others))


def need_reason(rights: Rights, reason: str) -> str:
    reason = _Reason.of({"reason": reason}).reason
    if rights.access == "restricted" and not reason:
        raise ArchiveError(
            "This is restricted, or was made from something that is. Say why it leaves the "
            "archive with --reason, which is logged."
        )
    return reason


def release(
    database: Database,
    rights: Rights,
    kind: str,
    subjects: Sequence[UUID | None],
    reason: str,
    details: Mapping[str, Any],
    digest: str,
) -> bool:
    """Log that a file is about to leave. Returns False if the archive cannot be written to.

    What is restricted never leaves unlogged.
    """
    details = {**details, "reason": need_reason(rights, reason), "access": rights.access}
    try:
        with database.write() as writer:
            for subject in subjects:
                writer.log(kind, subject, details, digest)
    except ArchiveError as error:
        if rights.access == "restricted":
            raise ArchiveError(
                f"This is restricted, and its export cannot be logged. {error}"
            ) from None
        return False
    return True
