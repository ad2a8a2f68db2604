"""Transactions. Every write holds one short lock and appends to the event chain."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from archive.crashes import Crash, without_passwords
from archive.errors import ArchiveError
from archive.messages import Message, Term, sentences
from archive.store.db.dialects import BUSY, Backend, open_backend
from archive.store.db.events import Writer

UNCHECKED = "unchecked loosening"
"""The key, in a session's `info`, of the subjects that have lost a term and await the check."""


class UnavailableError(ArchiveError):
    """The database is out of reach, full or damaged, or this user may not do that in it."""


class WaitedTooLongError(UnavailableError):
    """A lock or a worker did not come within ARCHIVE_WAIT. The next try would wait as long."""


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
        """Open a transaction that writes. With `keep` false it is a dry run, and stores nothing."""
        with self._transaction(write=True) as (session, role):
            yield Writer(session, self.user, role, datetime.now(UTC))
            session.flush()
            if session.info.get(UNCHECKED):
                raise RuntimeError("Terms of access were loosened without the check")
            if keep:
                session.connection().commit()

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[tuple[Session, str | None]]:
        try:
            with (
                self.backend.engine.connect() as connection,
                self.backend.begin(connection, write) as role,
                Session(connection, join_transaction_mode="rollback_only") as session,
            ):
                yield session, role
        except DBAPIError as error:
            if (advice := self.backend.advice(error.orig)) is None:
                raise Crash.of(error).reported() from error
            cause = str(error.orig).strip().partition("\n")[0].rstrip(".")
            message = Message(
                advice.code,
                "{cause}. {advice}",
                cause=Term(without_passwords(cause)),  # the catalogue has SQLite's own words
                advice=sentences(*error.detail, advice),
            )
            kind = WaitedTooLongError if advice.code == BUSY.code else UnavailableError
            raise kind(message.within(self.backend.name)) from error


@lru_cache(4)
def _in_worker(address: str, user: str) -> Database:
    return Database(open_backend(address), user)
