"""Which clips belong to a set, a movement or some performers."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from archive.models.catalogue import ClipPerformerRow, ClipRow
from archive.store.db.batching import SOME, rows_for

_OTHERS = (
    select(ClipPerformerRow.clip_id, ClipPerformerRow.performer_id)
    .where(ClipPerformerRow.clip_id.in_(SOME))
    .order_by(ClipPerformerRow.position)
)


def clips_of(kind: str, ids: Any) -> ColumnElement[bool]:
    """`ids` is a list, or a query for them."""
    first = getattr(ClipRow, f"{kind}_id")
    if kind != "performer":
        return first.is_not(None) & first.in_(ids)  # type: ignore[no-any-return]
    others = select(ClipPerformerRow.clip_id).where(ClipPerformerRow.performer_id.in_(ids))
    return ClipRow.id.in_(
        others.union_all(select(ClipRow.id).where(first.in_(ids)).correlate(None))
    )


def other_performers(session: Session, clips: Collection[UUID]) -> dict[UUID, list[UUID]]:
    """For each clip that has several, those after the first."""
    found = dict[UUID, list[UUID]]()
    for clip, performer in rows_for(session, _OTHERS, clips):
        found.setdefault(clip, []).append(performer)
    return found
