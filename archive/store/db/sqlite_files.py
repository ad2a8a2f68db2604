"""A SQLite archive's file: its address, its copies, and what deleted rows leave in it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath
from urllib.parse import quote

from sqlalchemy import Connection

from archive.private_files import PRIVATE_FILE

UNFINISHED = ".partial"  # not hidden, as one that is left behind holds what may be withdrawn


def address_of(path: PurePath, mode: str = "rw") -> str:
    """Return SQLite's URI for a file.

    SQLite takes no host in a URI, so the server of a UNC path stays part of the path.
    """
    text = path.as_posix()
    if path.drive.startswith("\\\\?\\"):  # Windows knows a long path only by its backslashes
        text = str(path)
    elif not text.startswith("/"):
        text = f"/{text}"  # before a drive letter
    no_host = "//" if text.startswith("/") else ""
    return f"file:{no_host}{quote(os.fsencode(text), '/:')}?mode={mode}"


def scrubs_owed(connection: sqlite3.Connection) -> int:
    """Count the withdrawals since the file was last rebuilt.

    The count is in the file's header, so it outlasts a process that is killed.
    """
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def owe_scrub(connection: Connection) -> None:
    owed = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
    connection.exec_driver_sql(f"PRAGMA user_version = {owed + 1}")


def scrub(connection: sqlite3.Connection) -> None:
    # secure_delete has zeroed the rows, but pages that were split earlier can hold copies.
    owed = scrubs_owed(connection)
    connection.execute("VACUUM")
    connection.execute("BEGIN IMMEDIATE")
    if owed and scrubs_owed(connection) == owed:  # or more was erased meanwhile
        connection.execute("PRAGMA user_version = 0")
    connection.execute("COMMIT")


def copy_to(source: sqlite3.Connection, copy: Path) -> None:
    """Copy the database to a private file, which gets its name only once it is whole."""
    source.execute("BEGIN")  # take the lock here, as backup() would wait for ever
    source.execute("SELECT count(*) FROM sqlite_master").fetchall()
    partial = copy.with_name(copy.name + UNFINISHED)
    partial.unlink(missing_ok=True)  # one that was left behind would keep its own mode
    try:
        partial.touch(PRIVATE_FILE, exist_ok=False)
        with closing(sqlite3.connect(partial)) as target:
            source.backup(target)
        partial.replace(copy)
    finally:
        partial.unlink(missing_ok=True)
