"""Transactions. Every write holds one short lock and appends to the event chain."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.store.dialects import Backend, open_backend
from archive.store.events import Writer

ADVICE = {  # a phrase of the database's own message, and what the user can do
    "not a database": "This file is not an archive. Check --db and ARCHIVE_DB.",
    "malformed": "The file is damaged. Restore it from a backup.",
    "readonly": "The archive is read-only. Check the permissions of its file and its folder.",
    "read-only": "The archive is read-only here.",
    "disk is full": "The disk is full. Nothing was stored; free some space and try again.",
    "No space left": "The disk is full. Nothing was stored; free some space and try again.",
    "disk I/O": "The disk failed or is full. Nothing was stored.",
    "locked": "Another program holds the archive. Close it and try again.",
    "unable to open": "Check the permissions of the file and its folder.",
    "permission denied": "Your database role may not do this. Ask the archive's administrator.",
    "row-level security": "Your database role may not do this. Ask the archive's administrator.",
    "must be owner": "Run this as the database's owner.",
    "does not exist": "Check the URL. A new database is made with createdb, then 'archive init'.",
    "password": "Check the user and the password.",
    "connect": "Check that the server is running and that the URL is right.",
}


class Database:
    def __init__(self, backend: Backend, user: str) -> None:
        self.backend, self.user = backend, user

    def __reduce__(self) -> tuple[object, ...]:
        return _in_worker, (self.backend.address, self.user)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self._transaction(write=False) as (session, _):
            yield session

    @contextmanager
    def write(self, keep: bool = True) -> Iterator[Writer]:
        """All or nothing. With `keep` false it is a rehearsal, and always nothing."""
        with self._transaction(write=True) as (session, role):
            yield Writer(session, self.user, role, datetime.now(UTC))
            session.flush()
            if keep:
                session.connection().commit()

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[tuple[Session, str | None]]:
        try:
            with self.backend.engine.connect() as connection:
                role = self.backend.begin(connection, write)
                with Session(connection, join_transaction_mode="rollback_only") as session:
                    yield session, role
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0].rstrip(".")
            advice = next((text for phrase, text in ADVICE.items() if phrase in cause), "")
            raise ArchiveError(f"{self.backend.name}: {cause}. {advice}".strip()) from error


@lru_cache(4)
def _in_worker(address: str, user: str) -> Database:
    return Database(open_backend(address), user)
