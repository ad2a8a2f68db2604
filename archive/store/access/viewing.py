"""Watching something restricted is a way out too, and is logged."""

from collections.abc import Collection
from contextlib import suppress
from uuid import UUID

from sqlalchemy import select

from archive.messages import Phrase
from archive.models.indexes import RestrictionRow
from archive.store.access import restrictions
from archive.store.access.release import ReasonNeededError, stated
from archive.store.db.batching import among
from archive.store.db.clearance import closes, subject_is_closed
from archive.store.db.database import Database, UnavailableError


class ViewingReasonNeededError(ReasonNeededError):
    def __init__(self, sources: frozenset[UUID]) -> None:
        super().__init__(
            "reason-needed", Phrase("This is restricted. Say why you watch it, which is logged.")
        )
        self.sources = sources


class Viewing:
    """Remembers the reasons given while one archive is open, so that each is asked for once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.needs_reason = False
        """Set by a program that shows motion to a person, and can ask them."""
        self._reasons: dict[UUID, str] = {}
        self._logged: set[UUID] = set()

    def allow(self, refusal: ViewingReasonNeededError, reason: str) -> None:
        """Accept a reason for viewing all that the same clips, sets or people restrict."""
        if not (reason := stated(reason)):
            raise refusal
        self._reasons |= dict.fromkeys(refusal.sources, reason)

    def show(self, ids: Collection[UUID], reason: str = "") -> None:
        """Call it before versions' motion or an attachment's bytes are handed out."""
        with self._database.read() as session:
            owners = restrictions.owners_of(session, ids)
            closing = select(RestrictionRow.subject_id, RestrictionRow.source_id).where(closes())
            rows = among(session, closing, RestrictionRow.subject_id, {*ids, *owners.values()})
            sources = {
                id: own
                for id in ids
                if (own := {source for subject, source in rows if subject in (id, owners.get(id))})
                and (reason or id not in self._logged)
                and not subject_is_closed(session, id)  # reading it is refused in any case
            }
        if not sources:
            return
        reason, unasked = stated(reason), set().union(*sources.values()) - self._reasons.keys()
        if unasked and self.needs_reason and not reason:
            raise ViewingReasonNeededError(frozenset(unasked))
        # A program may read what its login may, even where the log cannot be written.
        unlogged = () if self.needs_reason else (UnavailableError,)
        with suppress(*unlogged), self._database.write() as writer:
            for id, own in sources.items():
                given = "; ".join(sorted({self._reasons[s] for s in own if s in self._reasons}))
                writer.log("view", id, {"reason": reason or given, "access": "restricted"})
        self._logged.update(sources)
