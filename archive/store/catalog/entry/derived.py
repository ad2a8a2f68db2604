"""The columns by which entries are found and sorted. They follow every change to a row."""

from typing import Any

from sqlalchemy import event

from archive.models.catalogue import ClipRow, EntryRow, PerformerRow
from archive.office.dates import bounds
from archive.store.db.names import names_of, sort_key, stored_keys


def derive(row: EntryRow) -> None:
    of_person = isinstance(row, PerformerRow)
    row.sort_key = sort_key(row.name, of_person)
    row.name_keys = stored_keys(names_of(row), of_person)
    if isinstance(row, ClipRow):
        row.not_before, row.not_after = bounds(row.captured_on)


@event.listens_for(EntryRow, "before_insert", propagate=True)
@event.listens_for(EntryRow, "before_update", propagate=True)
def _before_writing(mapper: Any, connection: Any, row: EntryRow) -> None:
    derive(row)
