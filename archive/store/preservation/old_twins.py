"""Finds the performers whom an earlier release renamed in a merge, before there were twins."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.models.catalogue import PerformerRow
from archive.models.history import EventRow
from archive.store.db.events import details_of
from archive.store.db.lookup import is_live

Told = Callable[[UUID], Mapping[str, Any]]
"""Gives details that are not stored yet of the events about an entry, by the event's digest."""


def renamed_by_a_merge(
    session: Session, rows: Iterable[PerformerRow], told: Told | None = None
) -> Iterator[tuple[PerformerRow, UUID]]:
    """Yield each NAME-2 that a merge named so, with the id of the performer who has NAME."""
    for row in filter(is_live, rows):
        taken = re.sub(r"-\d+$", "", row.name)
        holder = session.scalar(select(PerformerRow).filter_by(name=taken))
        if holder and holder is not row and not _was_named_by_a_person(session, row, told):
            yield row, holder.id


def _was_named_by_a_person(session: Session, row: PerformerRow, told: Told | None) -> bool:
    typed = EventRow.kind.in_(("add performer", "edit performer"))
    events = session.scalars(select(EventRow).where(typed, EventRow.subject_id == row.id)).all()
    details = {**details_of(session, events), **(told(row.id) if told else {})}
    changes = (details[event.digest] for event in events if event.digest in details)
    return any(
        change["new"]["name"] == row.name != change.get("old", {}).get("name") for change in changes
    )
