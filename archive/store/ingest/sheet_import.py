"""Moves the catalogue in and out as a spreadsheet. A sheet is applied whole or not at all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError, ConflictError, InvalidError
from archive.models.catalogue import DanceSetRow, EntryRow, MovementRow
from archive.store.access import restrictions
from archive.store.access.release import Leaving, stated, write_logged
from archive.store.access.rights import Rights, cautions
from archive.store.catalog.clips import Clips
from archive.store.catalog.movements import Movements
from archive.store.db.database import Database
from archive.store.db.events import Writer
from archive.store.db.lookup import tidy
from archive.store.editing.drafts import Draft, NewClip
from archive.store.graph.versions import Progress
from archive.store.ingest import importing
from archive.store.ingest.sheet_format import (
    FILE_COLUMNS,
    Line,
    cells_of,
    read_catalog,
    stamp_of,
    withheld,
    write_catalog,
)

MOST_FAULTS = 50


@dataclass(frozen=True)
class Change:
    row: str
    action: str
    """`add`, `edit` or `import`."""
    kind: str
    name: str
    fields: Mapping[str, tuple[Any, Any]]
    """Each field's old and new value."""


@dataclass(frozen=True)
class CatalogImport:
    changes: tuple[Change, ...]
    unchanged: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class CatalogExport:
    entries: int
    left_out: int
    """Restricted entries. They need a reason, and a login that may see them."""
    withheld: int
    """Performers whose personal details were left out. Those need a reason and an archivist."""
    warnings: tuple[str, ...]


class _Fault(ArchiveError):
    """Its message already says where it is."""


def _refuse(faults: list[str]) -> None:
    if faults:
        more = [f"And {len(faults) - MOST_FAULTS} more."] * (len(faults) > MOST_FAULTS)
        raise ArchiveError("\n".join(["Nothing was changed.", *faults[:MOST_FAULTS], *more]))


def _values(line: Line, faults: list[str]) -> dict[str, Any] | None:
    """The row's fields. An empty cell clears a field only in a row with an id, as exported."""
    record, cells, known = line.repo.fields, dict(line.cells), len(faults)
    if not cells.get("name"):  # a list of performers heads their names 'performer'
        cells["name"] = cells.pop(line.repo.kind, "")
    if not cells["name"] and not cells.get("file"):
        faults.append(f"{line.place('name')}: this {line.repo.kind} has no name.")
    values = {}
    for column, cell in cells.items():
        if not (field := record.model_fields.get(column)):
            if cell and column not in ("id", "stamp", *FILE_COLUMNS * (line.repo is Clips)):
                faults.append(f"{line.place(column)}: a {line.repo.kind} has no such field.")
        elif cell:
            least = {name: "any" for name, f in record.model_fields.items() if f.is_required()}
            try:
                values[column] = getattr(record.of({**least, column: cell}), column)
            except InvalidError as error:
                faults.append(f"{line.place(column)}: {error}")
        elif (
            cells.get("id") and not field.is_required() and column not in ("position", "reference")
        ):
            values[column] = field.default
    return values if len(faults) == known else None


def _existing(session: Session, line: Line, values: Mapping[str, Any]) -> EntryRow | None:
    table = line.repo.table
    if (id := _id(line)) and (row := session.get(table, id)):
        return row
    named = select(table).filter_by(name=values.get("name", ""))
    if line.repo is Movements:
        dance = select(DanceSetRow.id).filter_by(name=tidy(values.get("set", "")))
        named = named.where(MovementRow.set_id.in_(dance))
    return session.scalar(named)


def _id(line: Line) -> UUID | None:
    try:
        return UUID(line.cells["id"]) if line.cells.get("id") else None
    except ValueError:
        raise _Fault(f"{line.place('id')}: this is no id of ours. Empty the cell.") from None


def _apply(
    writer: Writer,
    line: Line,
    values: dict[str, Any],
    file: Draft | importing.Imported | None,
    seen: dict[UUID, str],
    notes: list[str],
) -> list[Change]:
    session, repo = writer.session, line.repo
    changes = [
        Change(line.row, "add", kind, name[1:-1], {})
        for kind, _, name in (a.partition(" ") for a in importing.add_missing(writer, values))
    ]
    row, old, action = _existing(session, line, values), dict[str, Any](), "add"
    if isinstance(file, Draft):
        assert isinstance(file.clip, NewClip)
        clip = replace(file.clip, id=_id(line) or file.clip.id) if not row else file.clip
        file = importing.store(writer, file.into(clip))
        notes += [f"{line.row}: {w}" for w in file.derivation.warnings if file.is_new]
        notes += [f"{line.row}: {text}" for text in file.terms]
    if file:
        name = file.derivation.version.clip
        if row and row.name != name:
            raise ConflictError(f"This file is already in the archive, as '{name}'.")
        row, action = Clips.find(session, name), "import"
    if row and row.id in seen:
        raise _Fault(f"{line.place('name')}: {seen[row.id]} is about the same {repo.kind}.")
    if not row:
        row = repo.insert(writer, values, _id(line))
    elif not (file and file.is_new):
        old, action = cells_of(repo, session, row), "edit"
        stamp, was_edited = line.cells.get("stamp"), row.revision > 1
        if stamp and values.get("access") == restrictions.in_force(session, [row.id])[row.id]:
            del values["access"]  # as exported: the one in force, which need not be its own
        is_stale = stamp and stamp not in (stamp_of(repo, c) for c in (old, withheld(repo, old)))
        if repo.edit(writer, row, values) and was_edited and is_stale:
            raise _Fault(
                f"{line.place('stamp')}: someone has changed this {repo.kind} since the sheet was "
                "exported. Export it again, or empty this cell to overwrite their change."
            )
    seen[row.id], new = line.row.lower(), cells_of(repo, session, row)
    fields = {
        key: (old.get(key, ""), cell) for key, cell in new.items() if cell != old.get(key, "")
    }
    return [*changes, Change(line.row, action, repo.kind, row.name, fields)] if fields else changes


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def export(self, path: str | Path, *, force: bool = False, reason: str = "") -> int:
        """As `write`, but it returns only the number of entries."""
        return self.write(path, force=force, reason=reason).entries

    def write(self, path: str | Path, *, force: bool = False, reason: str = "") -> CatalogExport:
        """Write sets, performers, movements and clips as .csv or .xlsx."""
        with self._database.read() as session:
            sheet = write_catalog(session, Path(path).suffix, bool(stated(reason)))
            leaving = Leaving.of(session, sheet.ids)
        counts = {"entries": len(sheet.ids), "left_out": sheet.left_out, "withheld": sheet.withheld}
        how: dict[str, Any] = {"subjects": [None], "force": force, "reason": reason} | counts
        write_logged(self._database, leaving, Path(path), sheet.data, **how)
        # Each performer's scope is in the sheet itself.
        return CatalogExport(**counts, warnings=cautions(Rights(leaving.rights.access)))

    def import_file(
        self,
        path: str | Path,
        *,
        kind: str | None = None,
        encoding: str = "utf-8",
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> CatalogImport:
        """Apply a sheet, and import the captures that it names. With any fault, nothing changes."""

        path = Path(path)
        try:
            lines, notes = read_catalog(path, kind, encoding)
        except ArchiveError as error:
            raise type(error)(f"{path}: {error}") from None
        faults: list[str] = []
        rows = [(line, values) for line in lines if (values := _values(line, faults)) is not None]
        heights = {
            v["name"]: v.get("height_m") for line, v in rows if line.repo.kind == "performer"
        }
        files: dict[int, Draft | importing.Imported] = {}
        for index, (line, values) in enumerate(rows):
            if name := line.cells.get("file"):
                if progress:
                    progress(index, len(rows))
                options: dict[str, Any] = {
                    key: line.cells.get(key) or None for key in FILE_COLUMNS[1:]
                }
                options["height"] = heights.get(values.get("performer"))
                file = path.parent / name.replace("\\", "/")
                try:
                    work = importing.prepare(self._database, "import", file, values, options, "")
                    files[index] = work() if callable(work) else work
                except ArchiveError as error:
                    faults.append(f"{line.place(error.field or 'file')}: {error}")
        _refuse(faults)

        changes, seen, unchanged = list[Change](), dict[UUID, str](), 0
        with self._database.write(keep=not dry_run) as writer:
            for index, (line, values) in enumerate(rows):
                try:
                    with writer.session.begin_nested():
                        own = _apply(writer, line, values, files.get(index), seen, notes)
                    changes, unchanged = changes + own, unchanged + (not own)
                except _Fault as error:
                    faults.append(str(error))
                except ArchiveError as error:
                    faults.append(f"{line.place(error.field or 'name')}: {error}")
            _refuse(faults)
        return CatalogImport(tuple(changes), unchanged, tuple(dict.fromkeys(notes)))
