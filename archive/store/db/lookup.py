"""Finds the row that a name or a reference means."""

import difflib
import itertools
import re
import unicodedata
from typing import Any, TypeVar
from uuid import UUID, uuid5

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from archive.errors import NotFoundError
from archive.models.catalogue import ClipRow, EntryRow
from archive.models.versions import VersionRow
from archive.records import LONGEST_NAME
from archive.store.db.clearance import ASK, ClosedError, closed_name, name_is_closed

Row = TypeVar("Row", bound=EntryRow)

STARTER_NAMESPACE = UUID("5d0c1f0e-6f0b-4c53-9a55-0d6a3c1b7e21")
SHORTEST_ID = 4


def starter_id(name: str) -> UUID:
    return uuid5(STARTER_NAMESPACE, name)


def tidy(name: str) -> str:
    """A name as it would have been stored."""
    text = name.encode(errors="replace").decode().replace("\0", "?")
    return unicodedata.normalize("NFC", text).strip()


def name_of(session: Session, table: type[EntryRow], id: UUID | None) -> str | None:
    if id is None:
        return None
    return row.name if (row := session.get(table, id)) else closed_name(id)


def find_named(
    session: Session, table: type[Row], kind: str, name: str, *conditions: ColumnElement[bool]
) -> Row:
    rows = session.scalars(select(table).where(table.name == tidy(name), *conditions)).all()
    if len(rows) == 1:
        return rows[0]
    if rows:
        raise NotFoundError(f"Several sets have a {kind} '{name}'. Name the set too.")
    is_stand_in = re.fullmatch("closed-[0-9a-f]{12}", name)
    if is_stand_in or (not conditions and name_is_closed(session, table.__tablename__, tidy(name))):
        raise ClosedError(f"The {kind} '{name}' is closed to your login. {ASK}", kind)
    known = session.scalars(select(table.name).where(*conditions).limit(20_000))
    folded = {other.casefold(): other for other in known}
    close = [f"'{folded[match]}'" for match in difflib.get_close_matches(name.casefold(), folded)]
    listing = "archive list" if kind == "clip" else f"archive {kind} list"
    hint = f"Did you mean {' or '.join(close)}?" if close else f"'{listing}' shows them all."
    raise NotFoundError(f"There is no {kind} '{name}'. {hint}", kind)


def free_name(
    session: Session,
    table: type[EntryRow],
    stem: str,
    suffix: str = "",
    *scope: ColumnElement[bool],
) -> str:
    """The name, or else the first of name-2, name-3... that no other entry has."""
    stem = stem.replace("@", "-")[: LONGEST_NAME - 20].strip() or "unnamed"
    if not is_taken(session, table, stem + suffix, *scope):
        return stem + suffix
    taken = set(session.scalars(select(table.name).where(starts_with(table.name, stem), *scope)))
    names = (name for n in itertools.count(2) if (name := f"{stem}-{n}{suffix}") not in taken)
    return next(name for name in names if not is_taken(session, table, name, *scope))


def is_taken(
    session: Session, table: type[EntryRow], name: str, *scope: ColumnElement[bool]
) -> bool:
    """An entry that is closed to this login holds its name too."""
    if session.scalar(select(table.id).where(table.name == name, *scope).limit(1)):
        return True
    is_seen = select(table.id).filter_by(name=name).limit(1)
    return name_is_closed(session, table.__tablename__, name) and not session.scalar(is_seen)


def starts_with(column: InstrumentedAttribute[str], start: str) -> ColumnElement[bool]:
    """As a range, which uses the column's index on both databases."""
    return (column >= start) & (column <= start + "\U0010ffff")


def id_starts_with(column: InstrumentedAttribute[Any], prefix: str) -> ColumnElement[bool] | None:
    """None if the text cannot be the start of an id."""
    digits = prefix.strip().lower().replace("-", "")
    if not re.fullmatch(f"[0-9a-f]{{{SHORTEST_ID},32}}", digits):
        return None
    return column.between(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f")))


def find_version(session: Session, ref: str) -> VersionRow:
    """The version that `name`, `name@3` or the start of an id means. A name wins over an id."""
    name, at, number = ref.partition("@")
    is_id = id_starts_with(VersionRow.id, ref)
    if is_id is not None and not session.scalar(select(ClipRow.id).filter_by(name=tidy(ref))):
        rows = session.scalars(select(VersionRow).where(is_id).limit(2)).all()
        if len(rows) > 1:
            raise NotFoundError(f"Several versions' ids start with {ref}. Give more of it.")
        if rows:
            return rows[0]
    clip = find_named(session, ClipRow, "clip", name)
    versions = select(VersionRow).filter_by(clip_id=clip.id)
    latest = session.scalar(versions.order_by(VersionRow.number.desc()).limit(1))
    if latest is None:
        raise NotFoundError(f"The clip '{clip.name}' has no motion yet. Import a file for it.")
    if not at:
        return latest
    if not (re.fullmatch("[0-9]{1,9}", number.strip()) and 1 <= int(number) <= latest.number):
        raise NotFoundError(f"'{ref}' is no version: '{clip.name}' has 1 to {latest.number}.")
    return session.scalars(versions.filter_by(number=int(number))).one()


def ref_of(session: Session, version_id: UUID) -> str:
    version = session.get_one(VersionRow, version_id)
    return f"{name_of(session, ClipRow, version.clip_id)}@{version.number}"
