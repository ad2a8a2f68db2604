"""Bags: the archive as a folder of plain files, for keeping and for merging."""

from pathlib import Path

from archive.store.db.clearance import ClosedError, clearance
from archive.store.db.database import Database
from archive.store.db.files import explained
from archive.store.graph.versions import Progress, no_progress
from archive.store.preservation.bag_reading import Bag
from archive.store.preservation.conflicts import open_conflicts
from archive.store.preservation.packing import Packed, PackOptions, pack
from archive.store.preservation.unpacking import Merge, Unpacked


class Bags:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pack(
        self,
        folder: str | Path,
        *,
        set: str | None = None,
        reason: str = "",
        share: bool = False,
        large_files: bool = False,
        progress: Progress = no_progress,
    ) -> Packed:
        """Write the whole archive, or one set with its ancestry, into a new folder.

        With `share` it is for a partner, and has no personal material. With `large_files` it
        also takes the attachments that are too large to store.
        """
        asked = PackOptions(set, reason, share, large_files)
        return pack(self._database, Path(folder), asked, progress)

    def unpack(
        self,
        folder: str | Path,
        *,
        erase: bool = False,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> Unpacked:
        """Merge a bag in. Without `erase`, it refuses one whose withdrawals reach what is here."""
        with explained(f"{folder} cannot be read"):
            bag = Bag(Path(folder))
            with self._database.write(keep=not dry_run) as writer:
                if not clearance(writer.session).personal:
                    raise ClosedError("Your database role may not unpack. Ask an archivist.")
                merge = Merge(writer, bag)
                merge.rows()
                merge.withdrawals(erase or dry_run)
                merge.contents(progress)
                conflicts = sum(1 for _ in open_conflicts(writer.session))
                if merge.erased:
                    self._database.backend.owe_scrub(writer.session.connection())
        if merge.erased and not dry_run:
            self._database.backend.scrub()
        added, known, updated = map(dict, merge.entries.counts)
        return Unpacked(added, known, tuple(merge.cases), updated, conflicts)
