"""A SQLite connection that says when it waits. SQLite's own wait is silent, and deaf to Ctrl+C."""

import sqlite3
from collections.abc import Callable
from typing import Any, Self, TypeVar

from archive.messages import Phrase
from archive.store.db.waiting import Wait

Result = TypeVar("Result")


def _retry(step: Callable[..., Result], *arguments: Any) -> Result:
    """Repeat a step while another program holds the file.

    Only BEGIN, a first read, COMMIT and VACUUM can be busy here, and each may be repeated.
    """
    wait = Wait(Phrase("another program that holds the archive's file"))
    while True:
        try:
            return step(*arguments)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or wait.is_over():
                raise


class RetryingCursor(sqlite3.Cursor):
    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        return _retry(super().execute, sql, parameters)


class RetryingConnection(sqlite3.Connection):
    def cursor(self, factory: Any = RetryingCursor) -> Any:
        return super().cursor(factory)

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return self.cursor().execute(sql, parameters)

    def commit(self) -> None:
        _retry(super().commit)
