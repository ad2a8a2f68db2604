"""Keeps the index of words by which clips are found, alike on both databases."""

from sqlalchemy import ColumnElement, delete, insert, select
from sqlalchemy.orm import Session

from archive.models import ClipRow, DanceSetRow, MovementRow, PerformerRow, SearchTermRow
from archive.store.words import terms, whole


def index(session: Session, which: ColumnElement[bool]) -> None:
    """Make the search terms of some clips again."""
    session.execute(
        delete(SearchTermRow).where(SearchTermRow.clip_id.in_(select(ClipRow.id).where(which)))
    )
    for clip in session.scalars(select(ClipRow).where(which, ~ClipRow.withdrawn)).all():
        related: dict[str, DanceSetRow | MovementRow | PerformerRow | None] = {
            "set": session.get(DanceSetRow, clip.set_id) if clip.set_id else None,
            "movement": session.get(MovementRow, clip.movement_id) if clip.movement_id else None,
            "performer": session.get(PerformerRow, clip.performer_id)
            if clip.performer_id
            else None,
        }
        own = [clip.description, clip.place, clip.capture_system, clip.credit, clip.licence]
        fields = {"": [clip.name, clip.rights_holder, *own, *clip.tags, *clip.notes]}
        for field, row in related.items():
            if row:
                fields[field] = [row.name, row.name_zh, row.name_pinyin, row.name_en, *row.variants]
                fields[""] += [
                    *fields[field],
                    getattr(row, "region", ""),
                    getattr(row, "group", ""),
                ]
        found = {f"{f}:{term}" for f, texts in fields.items() for t in texts for term in terms(t)}
        found |= {f"tag:{whole(tag)}" for tag in clip.tags}
        if found:
            session.execute(insert(SearchTermRow), [{"term": t, "clip_id": clip.id} for t in found])
