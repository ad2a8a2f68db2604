"""Queries over any number of values."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy.orm import Session

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Few enough at a time for one IN clause."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def among(session: Session, query: Any, column: Any, values: Iterable[Any]) -> list[Any]:
    """The rows of a query whose column has one of any number of values."""
    return [r for some in batches(values) for r in session.execute(query.where(column.in_(some)))]
