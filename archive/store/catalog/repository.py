"""Adding, reading and editing one kind of catalogue entry, with an event for every change."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar, cast
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Select, Uuid, inspect, select
from sqlalchemy.orm import Session

from archive.errors import ConflictError
from archive.models.base import Base, UtcTime
from archive.models.catalogue import EntryRow
from archive.store.access import restrictions
from archive.store.access.terms import Access
from archive.store.catalog.entries import Fields, InForce, Stamp
from archive.store.db.content import WithdrawnError
from archive.store.db.database import Database
from archive.store.db.events import Writer, json_value
from archive.store.db.lookup import find_named, is_taken

Row = TypeVar("Row", bound=EntryRow)
AnyRow = TypeVar("AnyRow", bound=Base)
Entry = TypeVar("Entry", bound=Stamp)


def snapshot(row: Base) -> dict[str, Any]:
    """A row and the rows that it owns, as events record them."""
    mapper, usual = inspect(type(row)), unstated(type(row))
    values = {column.key: getattr(row, column.key) for column in mapper.column_attrs}
    owned = {
        link.key: [snapshot(child) for child in getattr(row, link.key)]
        for link in mapper.relationships
        if link.cascade.delete_orphan
    }
    stated = (key for key in values if key not in usual or values[key] != usual[key])
    return {key: json_value(values[key]) for key in stated} | owned


@cache
def unstated(table: type[Base]) -> dict[str, Any]:
    """The columns that came after the first release, with the values that go without saying."""
    columns = inspect(table).columns.items()
    return {key: column.info["unstated"] for key, column in columns if "unstated" in column.info}


def row_from(table: type[AnyRow], values: dict[str, Any]) -> AnyRow:
    """The reverse of `snapshot`. What is there only for a human reader is left out."""
    mapper, row, values = inspect(table), table(), unstated(table) | values
    for key, column in mapper.columns.items():
        value = values[key]
        if value is not None and isinstance(column.type, Uuid):
            value = UUID(value)
        elif isinstance(column.type, UtcTime):
            value = datetime.fromisoformat(value).astimezone(UTC)
        setattr(row, key, value)
    for link in mapper.relationships:
        if link.cascade.delete_orphan:
            setattr(row, link.key, [row_from(link.mapper.class_, v) for v in values[link.key]])
    return row


def log_edit(writer: Writer, kind: str, row: EntryRow, old: Mapping[str, Any], **more: Any) -> bool:
    """Count and log a change to a row, whose snapshot was `old`. Returns whether there was one."""
    writer.session.flush()
    if snapshot(row) == old:
        return False
    row.revision += 1
    restrictions.entry_saved(writer.session, row)
    writer.log(f"edit {kind}", row.id, {"old": old, "new": snapshot(row), **more})
    return True


class Repository(Generic[Row, Entry]):
    """Its `kind` is public: it names events, commands and JSON keys.

    The class methods work inside a transaction, so that several edits can share one.
    """

    kind: ClassVar[str]
    table: ClassVar[type[EntryRow]]
    fields: ClassVar[type[Fields]]
    entry: ClassVar[type[Stamp]]
    refers_to: ClassVar[tuple[Select[*tuple[Any, ...]], ...]] = ()
    """Queries for all the rows that `read` looks up by id."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, **fields: Any) -> Entry:
        with self._database.write() as writer:
            return self.value(writer.session, self.insert(writer, {"name": name, **fields}))

    def get(self, name: str) -> Entry:
        with self._database.read() as session:
            return self.value(session, self.find(session, name))

    def list(self, retired: bool = False) -> tuple[Entry, ...]:
        """In order of name. With `retired`, those that are retired too."""
        with self._database.read() as session:
            rows = self.rows(session, select(self.table).order_by(self.table.name))
            return self.values(session, [row for row in rows if retired or not row.retired])

    def names(self, retired: bool = False, full: bool = False) -> tuple[str, ...]:
        """Quicker than `list`. With `full`, each is written so that it names only one entry."""
        query = select(self.table.name).distinct().order_by(self.table.name)
        with self._database.read() as session:
            return tuple(session.scalars(query if retired else query.where(~self.table.retired)))

    def update(self, entry: Entry | str, /, **changes: Any) -> Entry:
        """Given an entry and not a name, it refuses if someone has changed that entry since."""
        with self._database.write() as writer:
            row = self.current(writer.session, entry)
            self.edit(writer, row, changes)
            return self.value(writer.session, row)

    @classmethod
    def find(cls, session: Session, name: str) -> Row:
        return cast(Row, find_named(session, cls.table, cls.kind, name))

    @classmethod
    def rows(cls, session: Session, query: Select[Any]) -> Sequence[Row]:
        """Many rows, of which each can then be read with no further query."""
        # A session finds a row by id without a query, as long as something holds on to the row.
        session.info[cls.kind] = [session.execute(held).unique().all() for held in cls.refers_to]
        return session.scalars(query).all()

    @classmethod
    def current(cls, session: Session, entry: Entry | str) -> Row:
        if isinstance(entry, str):
            return cls.find(session, entry)
        row = session.get_one(cls.table, entry.id)
        if row.revision != entry.revision:
            raise ConflictError(
                f"Someone else has changed the {cls.kind} '{row.name}' since you opened it. "
                "Nothing was saved: open it again and repeat your change."
            )
        return cast(Row, row)

    @classmethod
    def value(cls, session: Session, row: Row) -> Entry:
        return cls.values(session, [row])[0]

    @classmethod
    def values(cls, session: Session, rows: Sequence[Row]) -> tuple[Entry, ...]:
        has_terms, levels = issubclass(cls.entry, InForce), dict[UUID, Access]()
        if has_terms:
            levels = restrictions.in_force(session, [row.id for row in rows])
        entries = []
        for row in rows:
            fields = cls.read(session, row) | cls.fixed(session, row)
            if has_terms:
                fields |= {"own_access": fields["access"], "access": levels[row.id]}
            entries.append(cast(Entry, cls.entry.of(fields)))
        return tuple(entries)

    @classmethod
    def insert(
        cls, writer: Writer, values: Mapping[str, Any], id: UUID | None = None, **fixed: Any
    ) -> Row:
        row = cast(Row, cls.table(id=id or uuid4(), revision=1, withdrawn=False, **fixed))
        cls._fill(writer.session, row, values)
        writer.add(row)
        restrictions.entry_saved(writer.session, row)
        writer.log(f"add {cls.kind}", row.id, {"new": snapshot(row)})
        cls.saved(writer, row)
        return row

    @classmethod
    def edit(cls, writer: Writer, row: Row, changes: Mapping[str, Any]) -> bool:
        """Returns whether anything changed."""
        if row.withdrawn:
            raise WithdrawnError(f"This {cls.kind} was withdrawn, and cannot be changed.")
        old = snapshot(row)
        if own := changes.get("own_access"):  # all the fields of an entry that was read
            in_force = restrictions.in_force(writer.session, [row.id])[row.id]
            changes = {**changes, "access": own} if changes.get("access") == in_force else changes
        cls._fill(writer.session, row, cls.merged(cls.read(writer.session, row), changes))
        if changed := log_edit(writer, cls.kind, row, old):
            cls.saved(writer, row)
        return changed

    @classmethod
    def _fill(cls, session: Session, row: Row, values: Mapping[str, Any]) -> None:
        with session.no_autoflush:
            values = {key: value for key, value in values.items() if key != "own_access"}
            cls.write(session, row, cls.fields.of(values).model_dump(mode="json"))
            if is_taken(session, cls.table, row.name, cls.table.id != row.id, *cls.scope(row)):
                raise ConflictError(
                    f"There is already a {cls.kind} '{row.name}'. Pick another name."
                )

    # What a kind of entry may do differently.

    @classmethod
    def read(cls, session: Session, row: Row) -> dict[str, Any]:
        """The row's fields, with names where it holds ids."""
        return {name: getattr(row, name) for name in cls.fields.model_fields if hasattr(row, name)}

    @classmethod
    def fixed(cls, session: Session, row: Row) -> dict[str, Any]:
        """What its value has besides the fields that a user can set."""
        return {"id": row.id, "revision": row.revision}

    @classmethod
    def write(cls, session: Session, row: Row, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            setattr(row, name, value)

    @classmethod
    def merged(cls, old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        return {**old, **changes}

    @classmethod
    def scope(cls, row: Row) -> tuple[ColumnElement[bool], ...]:
        """The rows among which the name must be unique."""
        return ()

    @classmethod
    def saved(cls, writer: Writer, row: Row) -> None:
        """Bring whatever depends on the entry up to date."""


AnyRepository = type[Repository[Any, Any]]
