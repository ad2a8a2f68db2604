"""Caches look-ups by name during a bulk import. It needs the write lock."""

from typing import Any

from sqlalchemy import event, select
from sqlalchemy.orm import Session


class NameMemory:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._rows: dict[tuple[Any, str], Any] = {}
        self._keys: dict[Any, set[str]] = {}
        """By table, each key that any row has had. One that a row has lost only costs a query."""

    @classmethod
    def start(cls, session: Session) -> None:
        session.info[cls] = memory = cls(session)
        event.listen(session, "after_flush", memory._note_keys)

    @classmethod
    def of(cls, session: Session) -> "NameMemory | None":
        return session.info.get(cls)

    def _note_keys(self, session: Session, _context: object) -> None:
        for row in (*session.new, *session.dirty):
            if type(row) in self._keys:
                self._keys[type(row)].update(row.name_keys.split("\n"))

    def keep(self, row: Any) -> None:
        self._rows[type(row), row.name] = row

    def row(self, table: Any, name: str) -> Any:
        """Return the cached row of this name, unless it has been renamed or rolled back since."""
        row = self._rows.get((table, name))
        return row if row and row in self._session and row.name == name else None

    def may_have(self, table: Any, keys: list[str]) -> bool:
        """Whether any row may have one of these keys.

        This spares a query for the key, which no index serves and which would read the whole table.
        """
        if table not in self._keys:
            stored = self._session.scalars(select(table.name_keys))
            self._keys[table] = {key for own in stored for key in own.split("\n")}
        return any(key.strip("\n") in self._keys[table] for key in keys)
