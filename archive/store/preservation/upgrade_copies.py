"""Finds the copies that `upgrade` made of a SQLite archive, and tells them from look-alikes."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import select

from archive.models.history import EventRow
from archive.store.db.database import Database, UnavailableError
from archive.store.db.dialects import SQLite, copy_path
from archive.store.db.files import DATABASE_MAGIC
from archive.store.db.sqlite_files import UNFINISHED, address_of

COPY = re.compile(
    rf"(?s).*\.before-(?P<time>\d{{8}}T\d{{6}})(?P<unfinished>{re.escape(UNFINISHED)}(-journal)?)?"
)


def find_copies(database: Database) -> tuple[list[Path], list[Path]]:
    """Return the files that are certainly this archive's copies, and those that only may be.

    A whole copy is certain if it has our name and holds no event that the archive lacks.
    """
    if not isinstance(database.backend, SQLite):
        return [], []
    named = database.backend.path  # an upgrade may have been given a link, or the file itself
    archives = {named.parent.resolve() / named.name, named.resolve()}
    certain, doubtful = [], []
    beside = {path for archive in archives for path in archive.parent.glob("*.before-*")}
    for path in sorted(beside):
        found = COPY.fullmatch(path.name)
        if not found or not os.path.isfile(path) or path.resolve() in archives:  # noqa: PTH113 (pathlib's raises)
            continue
        whole = path.with_name(path.name.removesuffix(found["unfinished"] or ""))
        has_our_name = any(whole == copy_path(archive, found["time"]) for archive in archives)
        if found["unfinished"]:
            has_our_content = has_our_name and _is_unfinished_copy(path)
        else:
            has_our_content = _is_earlier_state(database, path)
        if has_our_name and has_our_content and not path.is_symlink():
            certain.append(path)
        elif has_our_name or has_our_content:
            doubtful.append(path)
    return certain, doubtful


def _is_unfinished_copy(path: Path) -> bool:
    """Whether a file looks like a copy that was cut off.

    SQLite writes a copy's first page last, so the file may still begin with zeros.
    """
    if path.name.endswith("-journal"):
        return True
    try:
        with path.open("rb") as file:
            start = file.read(len(DATABASE_MAGIC))
    except OSError:
        return False
    return start == DATABASE_MAGIC or not any(start)


def _is_earlier_state(database: Database, path: Path) -> bool:
    last_event = "SELECT digest FROM events WHERE position = (SELECT max(position) FROM events)"
    try:
        with closing(sqlite3.connect(address_of(path, "ro"), uri=True)) as copy:
            digests = [digest for (digest,) in copy.execute(last_event)]
        with database.read() as session:
            own = select(EventRow.position).where(EventRow.digest.in_(digests))
            return session.scalar(own) is not None
    except (sqlite3.Error, UnavailableError):
        return False
