"""Rows as a bag's JSON holds them."""

from datetime import UTC, datetime
from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import Uuid, inspect

from archive.models import Base
from archive.models.base import UtcTime

FORMAT = "dance-motion-archive bag 1"
Row = TypeVar("Row", bound=Base)


def row_from(table: type[Row], values: dict[str, Any]) -> Row:
    """The reverse of `snapshot`. What is there only for a human reader is left out."""
    mapper, row = inspect(table), table()
    for key, column in mapper.columns.items():
        value = values[key]
        if value is not None and isinstance(column.type, Uuid):
            value = UUID(value)
        elif isinstance(column.type, UtcTime):
            value = datetime.fromisoformat(value).astimezone(UTC)
        setattr(row, key, value)
    for link in mapper.relationships:
        if link.cascade.delete_orphan:
            setattr(row, link.key, [row_from(link.mapper.class_, v) for v in values[link.key]])
    return row
