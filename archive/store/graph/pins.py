"""The versions that sequences pin."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from archive.models.sequences import SequenceRow


def places_of_pins(fields: Mapping[str, Any]) -> Iterator[tuple[Any, str]]:
    """Yield each dict and key under which a sequence names a version.

    In a stored sequence, the values there are ids.
    """
    parts = [part for section in fields.get("sections") or () for part in section["parts"]]
    danced = [*parts, *(step for part in parts for step in part.get("steps", ()))]
    places = [(fields, "body"), *((each, key) for each in danced for key in ("ref", "arms"))]
    return ((holder, key) for holder, key in places if holder.get(key))


def pinned_by(row: SequenceRow) -> set[UUID]:
    return {UUID(holder[key]) for holder, key in places_of_pins(row.options)}


def all_sequences(session: Session) -> Sequence[SequenceRow]:
    whole = selectinload(SequenceRow.dancers)
    return session.scalars(select(SequenceRow).options(whole).order_by(SequenceRow.name)).all()


def sequences_with(session: Session, versions: Collection[UUID]) -> tuple[str, ...]:
    """Return the names of the sequences that pin any of these versions."""
    return tuple(r.name for r in all_sequences(session) if not pinned_by(r).isdisjoint(versions))
