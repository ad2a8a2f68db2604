"""All that differs between SQLite and PostgreSQL, the migrations' triggers aside."""

import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, create_engine, event
from sqlalchemy.exc import DBAPIError

from archive.errors import ArchiveError
from archive.messages import Message, Phrase, Term
from archive.private_files import PRIVATE_FILE, make_private_folder
from archive.store.db import conninfo, sqlite_files
from archive.store.db.files import LONGEST_NAME, fitted, name_length
from archive.store.db.sqlite_busy import RetryingConnection
from archive.store.db.waiting import POLL_S, wait_limit
from archive.system_errors import explained

WRITE_LOCK = 0x64616E6365  # "dance"; any number will do that all writers share
CONNECT_TIMEOUT_S = 10
OLDEST_SERVER = 14  # the oldest PostgreSQL that .ci/run tests
LONGEST_ARCHIVE_NAME = LONGEST_NAME - len("-journal")  # SQLite writes that file beside it
# Set in each transaction, since behind a pooler the next one may get another session.
SETTINGS = {
    "extra_float_digits": "3",  # with fewer, a number comes back rounded and its digest fails
    "DateStyle": "ISO, YMD",
    "TimeZone": "UTC",
    "bytea_output": "hex",
    "standard_conforming_strings": "on",
    "row_security": "on",  # off turns the roles' policies into errors
    "jit": "off",  # compiling takes longer than our queries do
}
# Any other value already waits for the disk, and may also wait for a standby.
DURABLE = (
    "CASE current_setting('synchronous_commit') "
    "WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END"
)

DISK_FULL = Message(
    "disk-full", "The disk is full. Nothing was stored; free some space and try again."
)
DISK_FAILED = Message("disk-failed", "The disk failed or is full. Nothing was stored.")
DAMAGED = Message("archive-damaged", "The archive is damaged. Restore it from a backup.")
BUSY = Message(
    "archive-busy",
    "Another program holds the archive. Try again when it is done, or set ARCHIVE_WAIT to the "
    "seconds to wait.",
)
CUT_OFF = Message(
    "server-cut-off",
    "The server cut this off. Try again, or ask its administrator about its time limits.",
)
UNREACHABLE = Message(
    "server-unreachable",
    "Check that the server is running, and the URL's database, user and password. A new database "
    "is made with createdb, then 'archive init'.",
)
SQLITE_ADVICE = {
    sqlite3.SQLITE_NOTADB: Message(
        "not-an-archive", "This file is not an archive. Check `db` and ARCHIVE_DB."
    ),
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_READONLY: Message(
        "read-only", "The archive is read-only. Check its file's and folder's permissions."
    ),
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: DISK_FAILED,
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_CANTOPEN: Message(
        "archive-not-opened", "Check the permissions of the file and its folder."
    ),
}
SQLSTATE_ADVICE = {  # by the whole code, or else by its class, which is the first two characters
    "25006": Message("read-only", "The archive is read-only here."),
    "42501": Message(
        "role-may-not", "Your database role may not do this. Ask the archive's administrator."
    ),
    "53100": DISK_FULL,
    "55P03": BUSY,
    **dict.fromkeys(("25P03", "25P04", "57014"), CUT_OFF),
    "40P01": BUSY,
    "58030": DISK_FAILED,
    **dict.fromkeys(("XX001", "XX002"), DAMAGED),
    **dict.fromkeys(("08", "28", "3D", "53", "57"), UNREACHABLE),
}


class Backend(ABC):
    engine: Engine
    name: str
    """Where the archive is, with no password."""
    address: str
    """The same in full, for a worker to open."""

    @abstractmethod
    def begin(self, connection: Connection, write: bool) -> AbstractContextManager[str | None]:
        """Take the one write lock, or a steady view for reading. Gives the database role."""

    @abstractmethod
    def advice(self, error: BaseException | None) -> Message | None:
        """What a user can do about an error. It goes by code, as servers translate their text."""

    def prepare(self, create: bool) -> None:  # noqa: B027 (a server needs nothing)
        """Make sure that there is something to connect to."""

    def owe_scrub(self, connection: Connection) -> None:  # noqa: B027 (as for `scrub`)
        """Note, in the transaction that erases, that a scrub must follow."""

    def scrub(self, only_if_owed: bool = False) -> None:  # noqa: B027 (on a server, that is the administrator's job)
        """Leave no trace of deleted rows, where that is in our power."""

    def back_up(self) -> Path | None:
        """Copy the archive before an upgrade, where that is in our power."""
        return None


def copy_path(archive: Path, time: str) -> Path:
    """Return where an upgrade at that time puts its copy of a SQLite archive."""
    longest = LONGEST_ARCHIVE_NAME - len(sqlite_files.UNFINISHED)
    return archive.with_name(fitted(archive.name, f".before-{time}", longest))


class SQLite(Backend):
    def __init__(self, path: Path) -> None:
        self.path, self.name, self.address = path, str(path), str(path)
        self.engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=NullPool, hide_parameters=True
        )

        @event.listens_for(self.engine, "begin")
        def _begin(connection: Connection) -> None:
            writes = connection.get_execution_options().get("writes")
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            sqlite_files.address_of(self.path),
            timeout=min(POLL_S, wait_limit()),
            isolation_level=None,
            factory=RetryingConnection,
            uri=True,
        )
        for pragma in ("foreign_keys", "recursive_triggers", "secure_delete"):
            connection.execute(f"PRAGMA {pragma} = ON")
        return connection

    def begin(self, connection: Connection, write: bool) -> AbstractContextManager[None]:
        connection.execution_options(writes=write).begin()
        return nullcontext()

    def advice(self, error: BaseException | None) -> Message | None:
        return SQLITE_ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)  # its primary code

    def prepare(self, create: bool) -> None:
        with explained(Phrase("{path} cannot be used", path=self.path)):
            self._prepare(create)

    def _prepare(self, create: bool) -> None:
        if self.path.is_dir():
            raise ArchiveError(
                "is-a-folder", "{path} is a folder. Name the archive's file.", path=self.path
            )
        if not self.path.exists():
            if not create:
                raise ArchiveError(
                    "no-archive",
                    "There is no archive at {path}. Make one with 'archive init', or check `db` "
                    "and ARCHIVE_DB.",
                    path=self.path,
                )
            if name_length(self.path.name) > LONGEST_ARCHIVE_NAME:
                raise ArchiveError(
                    "name-too-long",
                    "An archive's name has at most {longest} bytes. Pick a shorter name.",
                    longest=LONGEST_ARCHIVE_NAME,
                )
            make_private_folder(self.path.parent)
            self.path.touch(PRIVATE_FILE)

    def owe_scrub(self, connection: Connection) -> None:
        sqlite_files.owe_scrub(connection)

    def scrub(self, only_if_owed: bool = False) -> None:
        try:
            with closing(self._connect()) as connection:
                if not only_if_owed or sqlite_files.scrubs_owed(connection):
                    sqlite_files.scrub(connection)
        except sqlite3.Error as error:
            raise ArchiveError(
                "not-vacuumed",
                "It is done, but what was deleted may be left in the file ({error}). Close other "
                "programs, free as much disk space as the archive takes, and run VACUUM in "
                "sqlite3.",
                error=Term(str(error)),
            ) from None

    def back_up(self) -> Path:
        copy = copy_path(self.path, f"{datetime.now(UTC):%Y%m%dT%H%M%S}")
        try:
            with (
                explained(Phrase("{path} cannot be written", path=copy)),
                closing(self._connect()) as source,
            ):
                sqlite_files.copy_to(source, copy)
        except sqlite3.Error as error:
            if (advice := self.advice(error)) is None:
                raise
            raise ArchiveError(
                "not-copied",
                "{name} could not be copied: {error}. {advice}",
                name=self.name,
                error=Term(str(error)),
                advice=advice,
            ) from None
        return copy


class PostgreSQL(Backend):
    """It leaves nothing in a session: no setting, prepared statement or lock."""

    def __init__(self, address: str) -> None:
        given = conninfo.parse(address)
        self.address, self.name = address, conninfo.public_url(given)
        self._parameters: dict[str, Any] = {
            "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or CONNECT_TIMEOUT_S,
            "fallback_application_name": f"archive {os.getpid()}",
            **given,
            "client_encoding": "utf8",
            "prepare_threshold": None,
            "autocommit": True,  # we send BEGIN ourselves, in one round trip with the settings
        }
        self.engine = create_engine(
            "postgresql+psycopg://",
            connect_args=self._parameters,
            pool_pre_ping=True,
            max_overflow=-1,  # or a thread would wait in silence for the others' connections
            hide_parameters=True,
            use_native_hstore=False,
        )
        event.listen(self.engine, "begin", self._begin)

    def _begin(self, connection: Connection) -> None:
        from psycopg import Error

        # SQLAlchemy took this from the session's standard_conforming_strings, on first connect.
        connection.dialect._backslash_escapes = False  # type: ignore[attr-defined]
        writes = connection.get_execution_options().get("writes", True)
        settings = {**SETTINGS, "lock_timeout": f"{max(round(wait_limit() * 1000), 1)}ms"}
        statements = [
            f"BEGIN ISOLATION LEVEL {'READ COMMITTED' if writes else 'REPEATABLE READ'}",
            *(f"SET LOCAL {name} = '{value}'" for name, value in settings.items()),
            f"SELECT pg_backend_pid(), {DURABLE}",
        ]
        driver: Any = connection.connection.driver_connection
        try:
            cursor = driver.execute("; ".join(statements))
        except Error as error:  # SQLAlchemy wraps only what it sent itself
            connection.invalidate()
            raise DBAPIError(None, None, error) from error
        while cursor.nextset():
            pass
        connection.info["pid"] = cursor.fetchone()[0]  # libpq would give a pooler's own

    @contextmanager
    def begin(self, connection: Connection, write: bool) -> Iterator[str | None]:
        import psycopg

        from archive.store.db.lock_watch import LockWatch

        watched: Any = connection.connection.driver_connection
        if (version := watched.info.server_version // 10_000) < OLDEST_SERVER:
            raise ArchiveError(
                "server-too-old",
                "{name} is on PostgreSQL {version}, and this program needs {oldest_server} or "
                "later. Upgrade the server, or move the database to a newer one with pg_dump.",
                name=self.name,
                version=version,
                oldest_server=OLDEST_SERVER,
            )
        connection.execution_options(writes=write).begin()
        connect = partial(psycopg.connect, **self._parameters)
        watch = LockWatch(watched, connection.info["pid"], wait_limit(), connect)
        watch.start()
        try:
            lock = f"SELECT session_user, pg_advisory_xact_lock({WRITE_LOCK})"
            yield str(connection.exec_driver_sql(lock).scalar()) if write else None
        except DBAPIError as error:
            if watch.holder and isinstance(error.orig, psycopg.errors.LockNotAvailable):
                error.add_detail(Phrase("It is held by {holder}.", holder=watch.holder))
            raise
        finally:
            watch.ended.set()

    def advice(self, error: BaseException | None) -> Message | None:
        from psycopg import DataError

        if (state := getattr(error, "sqlstate", None)) is None:  # it never reached the server
            return None if isinstance(error, DataError) else UNREACHABLE
        return SQLSTATE_ADVICE.get(state) or SQLSTATE_ADVICE.get(state[:2])


def open_backend(location: str | Path) -> Backend:
    if conninfo.is_conninfo(location):
        return PostgreSQL(str(location))
    return SQLite(Path(os.path.expanduser(location)).absolute())  # noqa: PTH111 (pathlib's raises)
