"""The versions that sequences pin."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from archive.errors import InvalidError
from archive.models.sequences import SequenceRow
from archive.store.db.refs import find_versions, whole_ref_of


def places_of_pins(fields: Mapping[str, Any]) -> Iterator[tuple[Any, str]]:
    """Yield each dict and key under which a sequence names a version.

    In a stored sequence, the values there are ids.
    """
    parts = [part for section in fields.get("sections") or () for part in section["parts"]]
    danced = [*parts, *(step for part in parts for step in part.get("steps", ()))]
    places = [(fields, "body"), *((each, key) for each in danced for key in ("ref", "arms"))]
    return ((holder, key) for holder, key in places if holder.get(key))


def note_ensembles(session: Session, fields: Mapping[str, Any]) -> None:
    """Write into each part of a sequence how many dancers its ensemble has, if it is one."""
    meant = cache(partial(find_versions, session))
    for holder, key in places_of_pins(fields):
        found, is_part = meant(holder[key]), key == "ref" and "ensemble" in holder
        if is_part:
            holder["ensemble"] = len(found.rows) if found.is_whole_ensemble else 0
        elif found.is_whole_ensemble and key != "body":
            raise InvalidError(
                "ensemble-is-a-whole-part",
                "{ref} is an ensemble. It can be the movement of a part, in a section with counts, "
                "but not a step in a list or a part's arms. One dancer of it can, such as "
                "{ref}/1.",
                ref=whole_ref_of(session, found.row.id),
            )


def pinned_by(row: SequenceRow) -> set[UUID]:
    return {UUID(holder[key]) for holder, key in places_of_pins(row.options)}


def all_sequences(session: Session) -> Sequence[SequenceRow]:
    whole = selectinload(SequenceRow.dancers)
    return session.scalars(select(SequenceRow).options(whole).order_by(SequenceRow.name)).all()


def sequences_with(session: Session, versions: Collection[UUID]) -> tuple[str, ...]:
    """Return the names of the sequences that pin any of these versions."""
    return tuple(r.name for r in all_sequences(session) if not pinned_by(r).isdisjoint(versions))
