"""The saved states of a sequence, which are in the log."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import NotFoundError
from archive.messages import Phrase, one_of
from archive.models.history import EventRow
from archive.models.sequences import SequenceRow
from archive.piece.differences import differences
from archive.piece.fields import SequenceFields
from archive.store.catalog.entry.snapshots import row_from
from archive.store.catalog.kinds.sequence_rows import SequenceRepository
from archive.store.db.events import details_of
from archive.store.db.older_sequences import snapshot_as_today
from archive.store.graph.captions import who

NAMING = "name state"


@dataclass(frozen=True)
class State:
    number: int
    name: str | None
    at: datetime
    user: str
    changes: tuple[str, ...]
    """From the state before it."""
    login: str | None = None

    @property
    def by(self) -> str:
        return who(self.user, self.login)


def saved_states(
    session: Session, row: SequenceRow
) -> list[tuple[EventRow, dict[str, Any], str | None]]:
    """Return each saved state's event, snapshot and name, in order. A render is no new state."""
    events = select(EventRow).filter_by(subject_id=row.id).order_by(EventRow.at, EventRow.position)
    found = list[tuple[EventRow, dict[str, Any]]]()
    names = dict[str, int]()
    kinds = "add sequence", "edit sequence", "merge sequence", NAMING
    rows = session.scalars(events.where(EventRow.kind.in_(kinds))).all()
    told = details_of(session, rows)
    for event in (event for event in rows if event.digest in told):
        said = told[event.digest]
        if event.kind == NAMING:
            names[said["name"]] = said["state"]
        elif not found or _planned(said["new"]) != _planned(found[-1][1]):
            found.append((event, said["new"]))
    named = {number: name for name, number in names.items()}
    return [(*each, named.get(number)) for number, each in enumerate(found, 1)]


def _planned(snapshot: Mapping[str, Any]) -> dict[str, Any]:
    snapshot = snapshot_as_today(snapshot)
    dancers = [dancer | {"clip_id": None} for dancer in snapshot["dancers"]]
    return {**snapshot, "revision": None, "dancers": dancers}


def fields_in(session: Session, snapshot: dict[str, Any]) -> SequenceFields:
    return SequenceFields.of(SequenceRepository.read(session, row_from(SequenceRow, snapshot)))


def states_of(session: Session, row: SequenceRow) -> tuple[State, ...]:
    found = []
    before = None
    for number, (event, snapshot, name) in enumerate(saved_states(session, row), 1):
        now = fields_in(session, snapshot)
        changes = differences(before, now) if before else (Phrase("started"),)
        found.append(State(number, name, event.at, event.actor, changes, event.database_role))
        before = now
    return tuple(found)


def find_state(session: Session, row: SequenceRow, state: int | str) -> tuple[int, SequenceFields]:
    """Find a saved state by its number or its name."""
    saved = saved_states(session, row)
    wanted = str(state).strip().casefold()
    for number, (_, snapshot, name) in enumerate(saved, 1):
        if wanted in (str(number), name and name.casefold()):
            return number, fields_in(session, snapshot)
    names = [f"'{name}'" for _, _, name in saved if name]
    raise NotFoundError(
        "no-such-state",
        "'{name}' has no state '{state}'. Use {known}.",
        name=row.name,
        state=state,
        known=one_of([Phrase("1 to {count}", count=len(saved)), *names]),
    )
