"""Rows as events and bags record them, and the events that log a change to one."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import Uuid, inspect

from archive.models.base import Base, UtcTime
from archive.models.catalogue import EntryRow, PerformerRow
from archive.store.access import restrictions
from archive.store.access.terms import Terms
from archive.store.db.events import TERMS, Writer, json_value
from archive.store.db.older_sequences import snapshot_as_today

AnyRow = TypeVar("AnyRow", bound=Base)
AUDITED = Terms()._asdict() | {"consent_scope": "", "merged_into": None, "twin_of": None}
"""The columns of a performer that decide what may leave, with their defaults."""


def snapshot(row: Base) -> dict[str, Any]:
    """Return a row and the rows that it owns as JSON, as events record them."""
    mapper = inspect(type(row))
    usual = unstated(type(row))
    values = {key: json_value(getattr(row, key)) for key in _stated_columns(type(row))}
    for link in mapper.relationships:
        if ids := link.info.get("ids"):
            values[ids] = [str(id) for id in getattr(row, ids)]
        elif link.cascade.delete_orphan:
            values[link.key] = [snapshot(child) for child in getattr(row, link.key)]
    return {key: value for key, value in values.items() if key not in usual or value != usual[key]}


@cache
def _stated_columns(table: type[Base]) -> dict[str, Any]:
    return {key: c for key, c in inspect(table).columns.items() if "derived" not in c.info}


def id_lists(table: type[Base]) -> list[Any]:
    return [link for link in inspect(table).relationships if "ids" in link.info]


@cache
def unstated(table: type[Base]) -> dict[str, Any]:
    """Return the columns that came after the first release, with the values that snapshots omit."""
    columns = inspect(table).columns.items()
    later = {key: column.info["unstated"] for key, column in columns if "unstated" in column.info}
    return later | {link.info["ids"]: [] for link in id_lists(table)}


def row_from(table: type[AnyRow], values: dict[str, Any]) -> AnyRow:
    """Make a row from a snapshot, ignoring what is there only for a human reader."""
    mapper = inspect(table)
    row = table()
    values = unstated(table) | snapshot_as_today(values)
    for key, column in _stated_columns(table).items():
        value = values[key]
        if value is not None and isinstance(column.type, Uuid):
            value = UUID(value)
        elif isinstance(column.type, UtcTime):
            value = datetime.fromisoformat(value).astimezone(UTC)
        setattr(row, key, value)
    for link in mapper.relationships:
        if ids := link.info.get("ids"):
            setattr(row, ids, map(UUID, values[ids]))
        elif link.cascade.delete_orphan:
            setattr(row, link.key, [row_from(link.mapper.class_, v) for v in values[link.key]])
    return row


def log_edit(writer: Writer, kind: str, row: EntryRow, old: Mapping[str, Any], **more: Any) -> bool:
    """Count and log a change to a row, whose snapshot was `old`. Returns whether there was one."""
    writer.session.flush()
    if snapshot(row) == old:
        return False
    row.revision += 1
    restrictions.entry_saved(writer.session, row)
    log_change(writer, f"edit {kind}", row, old, **more)
    return True


def log_change(
    writer: Writer, kind: str, row: EntryRow, old: Mapping[str, Any] | None, **more: Any
) -> None:
    """Log a row as it is now. Only archivists can read such an event about a performer, so a
    change of a performer's terms gets one more, which auditors can read."""
    new = snapshot(row)
    writer.log(kind, row.id, ({"old": old} if old else {}) | {"new": new, **more})
    if isinstance(row, PerformerRow):
        log_terms(writer, row.id, old or {}, new)


def audited_terms(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return what auditors follow of a performer, from a snapshot."""
    return {key: json_value(values.get(key, usual)) for key, usual in AUDITED.items()}


def log_terms(writer: Writer, id: UUID, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    if audited_terms(old) != audited_terms(new):
        writer.log(TERMS, id, {"old": audited_terms(old), "new": audited_terms(new)})
