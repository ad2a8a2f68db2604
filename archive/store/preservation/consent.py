"""What a login may see, and withdrawing consent."""

from sqlalchemy.orm import Session

from archive.errors import ConflictError, InvalidError
from archive.store.access import restrictions
from archive.store.access.release import stated
from archive.store.catalog.clips import Clips
from archive.store.catalog.performers import Performers
from archive.store.db.clearance import ClosedError, clearance
from archive.store.db.database import Database
from archive.store.preservation.withdrawal import Sweep, Withdrawal


class Consent:
    def __init__(self, database: Database) -> None:
        self._database = database

    def closed(self) -> dict[str, int]:
        """How many entries of each kind the server keeps from this login."""
        with self._database.read() as session:
            return restrictions.closed_entries(session)

    def sees_personal_details(self) -> bool:
        with self._database.read() as session:
            return clearance(session).personal

    def withdraw(
        self,
        *,
        clip: str | None = None,
        performer: str | None = None,
        reason: str = "",
        dry_run: bool = False,
        expect: Withdrawal | None = None,
        keep_mentions: bool = False,
    ) -> Withdrawal:
        """Erase a clip or a performer for good. With `expect`, the result of a dry run, it
        refuses if anything else would go now."""
        if (clip is None) == (performer is None):
            raise InvalidError("Name one: a clip, or a --performer.")
        reason = stated(reason)

        def sweep(session: Session) -> Sweep:
            if not clearance(session).personal:
                raise ClosedError("Your database role may not withdraw anything. Ask an archivist.")
            row = Clips.find(session, clip) if clip else Performers.find(session, performer or "")
            return Sweep(session, [row.id], ())

        if dry_run:
            with self._database.read() as session:
                return (found := sweep(session)).describe(found.mentions())
        with self._database.write() as writer:
            mentions = (found := sweep(writer.session)).mentions()
            going = found.describe(mentions)
            if expect not in (None, going):
                raise ConflictError(
                    "The archive has changed since that list was made. Nothing was erased: "
                    "look at the list again."
                )
            found.erase(writer, reason, None if keep_mentions else mentions)
            self._database.backend.owe_scrub(writer.session.connection())
        self._database.backend.scrub()
        return going
