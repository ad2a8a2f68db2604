"""Bags: the archive as a folder of plain files, for keeping and for merging."""

from pathlib import Path
from typing import TYPE_CHECKING

from archive.store.database import Database
from archive.store.values import Progress, unwatched

if TYPE_CHECKING:
    from archive.store.packing import Packed
    from archive.store.unpacking import Unpacked


class Bags:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pack(
        self,
        folder: str | Path,
        *,
        set: str | None = None,
        reason: str = "",
        progress: Progress = unwatched,
    ) -> "Packed":
        """Write the whole archive, or one set with its ancestry, into a new folder."""
        from archive.store.packing import pack

        return pack(self._database, Path(folder), set, reason, progress)

    def unpack(
        self,
        folder: str | Path,
        *,
        erase: bool = False,
        dry_run: bool = False,
        progress: Progress = unwatched,
    ) -> "Unpacked":
        """Merge a bag in. Without `erase`, it refuses one whose withdrawals reach what is here."""
        from archive.store.unpacking import unpack

        return unpack(self._database, Path(folder), erase, dry_run, progress)
