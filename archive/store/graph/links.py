"""Which clips and attachments belong to an entry, and which performers are one person."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from archive.models.attachments import AttachmentRow, ShownRow
from archive.models.catalogue import ClipPerformerRow, ClipRow, PerformerRow
from archive.models.versions import VersionRow
from archive.store.db.batching import SOME, rows_for

IN_CLIP = VersionRow.clip_id == ClipRow.id
"""Joins versions to their clips. A clip also names a version: the one that is published."""
_OTHERS = (
    select(ClipPerformerRow.clip_id, ClipPerformerRow.performer_id)
    .where(ClipPerformerRow.clip_id.in_(SOME))
    .order_by(ClipPerformerRow.position)
)
_ALIKE = select(PerformerRow.id, PerformerRow.merged_into, PerformerRow.twin_of).where(
    PerformerRow.merged_into.is_not(None) | PerformerRow.twin_of.is_not(None)
)


def clips_of(kind: str, ids: Any) -> ColumnElement[bool]:
    """Match the clips of some sets, movements or performers. `ids` is a list or a query."""
    first = getattr(ClipRow, f"{kind}_id")
    if kind != "performer":
        return first.is_not(None) & first.in_(ids)  # type: ignore[no-any-return]
    others = select(ClipPerformerRow.clip_id).where(ClipPerformerRow.performer_id.in_(ids))
    return ClipRow.id.in_(
        others.union_all(select(ClipRow.id).where(first.in_(ids)).correlate(None))
    )


def other_performers(session: Session, clips: Collection[UUID]) -> dict[UUID, list[UUID]]:
    """Return the performers after the first, for each clip that has several."""
    found = dict[UUID, list[UUID]]()
    for clip, performer in rows_for(session, _OTHERS, clips):
        found.setdefault(clip, []).append(performer)
    return found


def attachments_of(kind: str, ids: Collection[UUID]) -> ColumnElement[bool]:
    """Match the attachments that these entries own, and those that show these performers."""
    owned: ColumnElement[bool] = getattr(AttachmentRow, f"{kind}_id").in_(ids)
    shown = select(ShownRow.attachment_id).where(ShownRow.performer_id.in_(ids))
    return owned | AttachmentRow.id.in_(shown) if kind == "performer" else owned


def same_people(session: Session) -> dict[UUID, set[UUID]]:
    """Return, for each performer with a twin or a merged duplicate, all entries of that person."""
    same: dict[UUID, set[UUID]] = {}
    for links in session.execute(_ALIKE):
        person = set[UUID]().union(*(same.get(id, {id}) for id in links if id))
        same |= dict.fromkeys(person, person)
    return same
