"""What is closed today, and how much of it this login may see."""

from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, and_, bindparam, case, func, or_, select, text
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.models.catalogue import WithAnswers
from archive.models.indexes import RestrictionRow

OPEN, RESTRICTED, PERSONAL = range(3)
"""Who may read a piece of content: every login, cleared ones, or archivists."""
ASK = Phrase(
    "An archivist can see it. A cleared login sees what is restricted, but nothing personal."
)


class ClosedError(ArchiveError):
    """It is there, and the server keeps it from this login."""


class Clearance(NamedTuple):
    restricted: bool = True
    personal: bool = True


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def closes(day: Any = None) -> ColumnElement[bool]:
    """Whether a restriction makes its subject restricted, today or on the day that SQL gives."""
    day = bindparam("today", callable_=lambda: today(), unique=True) if day is None else day
    row = RestrictionRow
    refuses_all = and_(*(getattr(row, name) == "no" for name in WithAnswers.__annotations__))
    by_date = row.embargo_until >= day, row.consent_until < day
    return or_(row.access == "restricted", *by_date, refuses_all)


def access_in_force() -> ColumnElement[str]:
    """Aggregate rows of `restrictions` to the strictest access among them.

    MAX does this, because "restricted" sorts after "internal".
    """
    level = case((closes(), "restricted"), (RestrictionRow.access == "internal", "internal"))
    return func.coalesce(func.max(level), "open")


def closed_name(id: UUID) -> str:
    """Return what an entry is called for a login that may not see it."""
    return f"closed-{id.hex[:12]}"


def clearance(session: Session) -> Clearance:
    """Return what this login may see. Whoever holds a SQLite file or owns the tables sees all."""
    if session.get_bind().dialect.name != "postgresql":
        return Clearance()
    if "clearance" not in session.info:
        asked = text(
            "SELECT NOT row_security_active('clips') OR EXISTS (SELECT FROM pg_policy, "
            "unnest(polroles) AS holder WHERE polrelid = CAST('clips' AS regclass) AND polname = "
            "'cleared' AND pg_has_role(holder, 'USAGE')), "
            "has_column_privilege('performers', 'description', 'SELECT')"
        )
        session.info["clearance"] = Clearance(*session.execute(asked).one())
    found: Clearance = session.info["clearance"]
    return found


def _is_kept(session: Session, secrecy: ColumnElement[Any]) -> bool:
    may = clearance(session)
    return not may.personal and session.scalar(select(secrecy)) > (
        RESTRICTED if may.restricted else OPEN
    )


def content_is_closed(session: Session, digest: str) -> bool:
    return _is_kept(session, func.content_secrecy(digest))


def subject_is_closed(session: Session, id: UUID) -> bool:
    """Whether a version, a mass model or an entry is closed to this login.

    For a performer, the answer is about their personal details.
    """
    return _is_kept(session, func.subject_secrecy(id))


def name_is_closed(session: Session, table: str, name: str) -> bool:
    """Whether a name that this login does not find is held by an entry that is closed to it."""
    if clearance(session).personal:
        return False
    return bool(session.scalar(select(func.name_is_taken(table, name))))
