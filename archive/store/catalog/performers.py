"""The people who were captured."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select
from sqlalchemy.orm import Session, undefer_group

from archive.models.catalogue import ClipRow, PerformerRow
from archive.store.catalog import entries, search
from archive.store.catalog.entries import PERSONAL_DETAILS, Performer
from archive.store.catalog.repository import Repository
from archive.store.db.clearance import clearance
from archive.store.db.events import Writer


class Performers(Repository[PerformerRow, Performer]):
    kind, table, fields, entry = "performer", PerformerRow, entries.PerformerFields, Performer

    @classmethod
    def rows(cls, session: Session, query: Select[Any]) -> Sequence[PerformerRow]:
        whole = clearance(session).personal
        return super().rows(session, query.options(undefer_group("personal")) if whole else query)

    @classmethod
    def read(cls, session: Session, row: PerformerRow) -> dict[str, Any]:
        """To a login that is no archivist's, the personal details are empty."""
        return super().read(session, row) if clearance(session).personal else cls.impersonal(row)

    @classmethod
    def impersonal(cls, row: PerformerRow) -> dict[str, Any]:
        return {
            name: field.default if name in PERSONAL_DETAILS else getattr(row, name)
            for name, field in cls.fields.model_fields.items()
        }

    @classmethod
    def saved(cls, writer: Writer, row: PerformerRow) -> None:
        search.index(writer.session, ClipRow.performer_id == row.id)
