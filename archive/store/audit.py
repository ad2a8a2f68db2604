"""The auditor's part of the archive."""

from archive.store import verifying
from archive.store.database import Database
from archive.store.lineage import Lineage, ancestry
from archive.store.values import Progress, Ref, version_row
from archive.store.verifying import Verification


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def lineage(self, ref: Ref) -> Lineage:
        """How a version came from the original files."""
        with self._database.read() as session:
            id = version_row(session, ref).id
            return Lineage(id, ancestry(session, id))

    def verify(
        self, ref: Ref | None = None, *, replay: bool = False, progress: Progress | None = None
    ) -> Verification:
        """Check the log, the rows and the content: all of it, or that of one version's lineage.

        With `replay`, each version is also made again and compared.
        """
        return verifying.verify(self._database, ref, replay, progress)
