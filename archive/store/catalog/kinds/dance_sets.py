"""Dances, each of which has its movements."""

from archive.models.catalogue import ClipRow, DanceSetRow
from archive.store.catalog.entry import entries, search
from archive.store.catalog.entry.entries import DanceSet
from archive.store.catalog.entry.repository import Repository
from archive.store.db.events import Writer


class DanceSets(Repository[DanceSetRow, DanceSet]):
    kind = "set"
    table = DanceSetRow
    fields = entries.DanceSetFields
    entry = DanceSet

    @classmethod
    def saved(cls, writer: Writer, row: DanceSetRow) -> None:
        search.index(writer.session, ClipRow.set_id == row.id)
