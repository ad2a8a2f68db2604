"""Queries over any number of values."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import bindparam
from sqlalchemy.orm import Session

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Yield the items in lists that are short enough for one IN clause."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


SOME: Any = bindparam("some", expanding=True)
"""Stands for a batch in a query that is built once. Building one takes longer than running it."""


def rows_for(session: Session, query: Any, values: Iterable[Any]) -> list[Any]:
    """Run a query that has SOME in it, for any number of values, and return all its rows."""
    return [row for some in batches(values) for row in session.execute(query, {"some": some})]


def among(session: Session, query: Any, column: Any, values: Iterable[Any]) -> list[Any]:
    """Return the rows of a query whose column has one of any number of values."""
    return rows_for(session, query.where(column.in_(SOME)), values)
