"""Finds the row that a name means."""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar
from uuid import UUID, uuid5

from sqlalchemy import ColumnElement, Select, bindparam, or_, select, true
from sqlalchemy.orm import InstrumentedAttribute, Session

from archive.engine.records import LONGEST_NAME
from archive.entries import KINDS_IN_PLURAL
from archive.errors import NotFoundError
from archive.messages import Phrase, Term, all_of, one_of
from archive.models.catalogue import DanceSetRow, EntryRow, MovementRow
from archive.store.db.clearance import ASK, ClosedError, closed_name, name_is_closed
from archive.store.db.name_memory import NameMemory
from archive.store.db.names import wanted_keys

Row = TypeVar("Row", bound=EntryRow)

STARTER_NAMESPACE = UUID("5d0c1f0e-6f0b-4c53-9a55-0d6a3c1b7e21")
SHORTEST_ID = 4


class AmbiguousError(NotFoundError):
    """A name fits several entries."""


class NoMotionError(NotFoundError):
    """The clip is a tape, or was catalogued ahead of its capture."""


def starter_id(name: str) -> UUID:
    return uuid5(STARTER_NAMESPACE, name)


def tidy(name: str) -> str:
    """Return a name as it would have been stored."""
    text = name.encode(errors="replace").decode().replace("\0", "?")
    return unicodedata.normalize("NFC", text).strip()


def name_of(session: Session, table: type[EntryRow], id: UUID | None) -> str | None:
    if id is None:
        return None
    row = session.get(table, id)
    return row.name if row else closed_name(id)


def is_live(row: Any) -> bool:
    """Whether an entry has been neither withdrawn nor merged into another."""
    return not (row.withdrawn or getattr(row, "merged_into", None))


def not_merged(table: Any) -> ColumnElement[bool]:
    return table.merged_into.is_(None) if hasattr(table, "merged_into") else true()


def survivor(session: Session, row: Row) -> Row:
    """Return the entry itself, or the one that it was merged into."""
    id = getattr(row, "merged_into", None)
    return session.get_one(type(row), id) if id else row


@cache
def _by_name(table: type[EntryRow]) -> Select[Any]:
    return select(table).where(table.name == bindparam("name"))


def named(
    session: Session, table: type[Row], kind: str, name: str, *conditions: ColumnElement[bool]
) -> Row | None:
    """Return the one entry that has this among its names, or as its id. An exact `name` wins."""
    name, memory = tidy(name), NameMemory.of(session)
    if memory and not conditions and table is not MovementRow:  # whose names are not unique
        known: Row | None = memory.row(table, name)
        if known:
            return survivor(session, known)
    exact = _by_name(table).where(*conditions) if conditions else _by_name(table)
    found: Sequence[Row] = session.scalars(exact, {"name": name}).all()
    if found:
        if memory:
            memory.keep(found[0])
    else:
        is_stand_in = re.fullmatch("closed-[0-9a-f]{12}", name)
        if is_stand_in or (not conditions and name_is_closed(session, table.__tablename__, name)):
            raise ClosedError(
                "closed",
                "The {kind} '{name}' is closed to your login. {ask}",
                kind=Term(kind),
                name=name,
                ask=ASK,
            ).on_field(kind)
        rows = select(table).where(*conditions).order_by(table.name)
        for keys in wanted_keys(name) if name else ():
            if memory and not memory.may_have(table, keys):
                continue
            fits = or_(*(table.name_keys.contains(key, autoescape=True) for key in keys))
            found = found or session.scalars(rows.where(fits, not_merged(table))).all()
        if not found and re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name):
            found = session.scalars(rows.where(table.id == UUID(name))).all()
    if len(found) > 1:
        raise AmbiguousError(
            "ambiguous-name",
            "'{name}' fits several {kinds}: {names}. Use one of those names.",
            name=name,
            kinds=KINDS_IN_PLURAL[kind],
            names=all_of(_in_quotes(full_name(session, row)) for row in found[:5]),
        ).on_field(kind)
    return survivor(session, found[0]) if found else None


def _in_quotes(name: str) -> Phrase:
    return Phrase("'{name}'", name=name)


def full_name(session: Session, row: EntryRow) -> str:
    """Return a name for the entry that fits no other of its kind."""
    if isinstance(row, MovementRow):
        return f"{name_of(session, DanceSetRow, row.set_id)}/{row.name}"
    return row.name


def find_named(
    session: Session, table: type[Row], kind: str, name: str, *conditions: ColumnElement[bool]
) -> Row:
    if row := named(session, table, kind, name, *conditions):
        return row
    known = session.scalars(select(table.name).where(*conditions, not_merged(table)).limit(20_000))
    folded = {other.casefold(): other for other in known}
    close = [folded[match] for match in difflib.get_close_matches(name.casefold(), folded)]
    listing = "archive list" if kind == "clip" else f"archive {kind} list"
    hint = (
        Phrase("Did you mean {close}?", close=one_of(map(_in_quotes, close)))
        if close
        else Phrase("'{listing}' shows them all.", listing=listing)
    )
    raise NotFoundError(
        "not-found", "There is no {kind} '{name}'. {hint}", kind=Term(kind), name=name, hint=hint
    ).on_field(kind)


def free_name(
    session: Session,
    table: type[EntryRow],
    stem: str,
    suffix: str = "",
    *scope: ColumnElement[bool],
) -> str:
    """Return the name, or else the first of name-2, name-3... that no other entry has."""
    stem = stem.replace("@", "-")[: LONGEST_NAME - 20].strip() or "unnamed"
    if not is_taken(session, table, stem + suffix, *scope):
        return stem + suffix
    taken = set(session.scalars(select(table.name).where(starts_with(table.name, stem), *scope)))
    names = (name for n in itertools.count(2) if (name := f"{stem}-{n}{suffix}") not in taken)
    return next(name for name in names if not is_taken(session, table, name, *scope))


def is_taken(
    session: Session, table: type[EntryRow], name: str, *scope: ColumnElement[bool]
) -> bool:
    """Whether an entry has this name, even one that is closed to this login."""
    if session.scalar(select(table.id).where(table.name == name, *scope).limit(1)):
        return True
    is_seen = select(table.id).filter_by(name=name).limit(1)
    return name_is_closed(session, table.__tablename__, name) and not session.scalar(is_seen)


def starts_with(column: InstrumentedAttribute[str], start: str) -> ColumnElement[bool]:
    """Match text with this start. It is a range, so that both databases use the column's index."""
    return (column >= start) & (column <= start + "\U0010ffff")


def id_starts_with(column: InstrumentedAttribute[Any], prefix: str) -> ColumnElement[bool] | None:
    """Match ids with this start. Returns None if the text cannot be the start of an id."""
    digits = prefix.strip().lower().replace("-", "")
    if not re.fullmatch(f"[0-9a-f]{{{SHORTEST_ID},32}}", digits):
        return None
    return column.between(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f")))
