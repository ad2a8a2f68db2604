"""Moves the whole catalogue in and out as a spreadsheet."""

from pathlib import Path
from typing import TYPE_CHECKING

from archive.store.catalog_sheets import write_catalog
from archive.store.database import Database
from archive.store.rights import hand_out
from archive.store.values import Progress

if TYPE_CHECKING:
    from archive.store.catalog_import import CatalogImport


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def export(self, path: str | Path, *, force: bool = False) -> int:
        """Write sets, performers, movements and clips as .csv or .xlsx. Returns their number."""
        with self._database.read() as session:
            data, count = write_catalog(session, Path(path).suffix)
        hand_out(self._database, Path(path), data, force)
        return count

    def import_file(
        self,
        path: str | Path,
        *,
        kind: str | None = None,
        encoding: str = "utf-8",
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> "CatalogImport":
        """Apply a sheet, and import the captures that it names. With any fault, nothing changes."""
        from archive.store.catalog_import import import_catalog

        return import_catalog(self._database, Path(path), kind, encoding, dry_run, progress)
