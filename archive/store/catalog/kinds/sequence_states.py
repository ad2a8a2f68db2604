"""The saved states of a sequence, which are in the log, and their differences in words."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import NotFoundError
from archive.formatting import inline
from archive.models.history import EventRow
from archive.models.sequences import SequenceRow
from archive.piece.sequence import SequenceFields
from archive.store.catalog.entry.snapshots import row_from
from archive.store.catalog.kinds.sequence_rows import SequenceRepository
from archive.store.db.events import details_of
from archive.store.graph.captions import who

NAMING = "name state"
LISTS = {"sections": "section", "dancers": "dancer", "steps": "step", "parts": "part"}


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
    found, names = list[tuple[EventRow, dict[str, Any]]](), dict[str, int]()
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
    dancers = [dancer | {"clip_id": None} for dancer in snapshot["dancers"]]
    return {**snapshot, "revision": None, "dancers": dancers}


def fields_in(session: Session, snapshot: dict[str, Any]) -> SequenceFields:
    return SequenceFields.of(SequenceRepository.read(session, row_from(SequenceRow, snapshot)))


def states_of(session: Session, row: SequenceRow) -> tuple[State, ...]:
    found, before = [], None
    for number, (event, snapshot, name) in enumerate(saved_states(session, row), 1):
        now = fields_in(session, snapshot)
        changes = differences(before, now) if before else ("started",)
        found.append(State(number, name, event.at, event.actor, changes, event.database_role))
        before = now
    return tuple(found)


def find_state(session: Session, row: SequenceRow, state: int | str) -> tuple[int, SequenceFields]:
    """Find a saved state by its number or its name."""
    saved, wanted = saved_states(session, row), str(state).strip().casefold()
    for number, (_, snapshot, name) in enumerate(saved, 1):
        if wanted in (str(number), name and name.casefold()):
            return number, fields_in(session, snapshot)
    names = "".join(f", or '{name}'" for _, _, name in saved if name)
    raise NotFoundError(
        "no-such-state",
        "'{name}' has no state '{state}'. Use 1 to {count}{names}.",
        name=row.name,
        state=state,
        count=len(saved),
        names=names,
    )


def differences(old: SequenceFields, new: SequenceFields) -> tuple[str, ...]:
    """Describe each change between two states, such as "section 3: 16 to 24 counts"."""
    only = set(SequenceFields.model_fields)
    return tuple(_changes("", *(each.model_dump(mode="json", include=only) for each in (old, new))))


def _changes(where: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    lead = f"{where}: " if where else ""
    for key in dict.fromkeys([*old, *new]):
        a, b, words = old.get(key), new.get(key), key.strip("_").replace("_", " ")
        if a == b:
            continue
        if key in LISTS:
            yield from _in_list((f"{where}, " if where else "") + LISTS[key], a or [], b or [])
        elif isinstance(a, dict) and isinstance(b, dict):
            yield from _changes((f"{where}, " if where else "") + words, a, b)
        elif key == "formation":
            yield f"{lead}formation {'added' if b else 'removed'}"
        elif key == "counts" and a and b:
            yield f"{lead}{a:g} to {b:g} counts"
        elif key == "marks" and a and b and len(a) == len(b):
            moved = sum(first != second for first, second in zip(a, b, strict=True))
            yield f"{lead}{moved} of {len(a)} marks moved"
        elif key == "ref":
            yield f"{lead}{a} to {b}"
        else:
            yield f"{lead}{words} {_shown(a)} to {_shown(b)}"


def _shown(value: Any) -> str:
    return (
        "none"
        if value in (None, "", [])
        else f"({inline(value)})"
        if isinstance(value, list)
        else inline(value)
    )


def _in_list(what: str, old: list[Any], new: list[Any]) -> Iterator[str]:
    def title(items: list[Any], index: int) -> str:
        name = items[index].get("name") or items[index].get("ref")
        if what == "dancer":
            return f"dancer {name}"
        return f"{what} {index + 1}" + (f" ({name})" if name else "")

    a, b = ([json.dumps(item) for item in items] for items in (old, new))
    for kind, i, i_stop, j, j_stop in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        paired = min(i_stop - i, j_stop - j) if kind != "equal" else i_stop - i
        for k in range(paired if kind == "replace" else 0):
            where = title(new, j + k) if what == "dancer" else f"{what} {j + k + 1}"
            yield from _changes(where, old[i + k], new[j + k])
        for index in range(i + paired, i_stop):
            if a[index] not in b or len(a) != len(b):
                yield f"{title(old, index)} removed"
        for index in range(j + paired, j_stop):
            moved = b[index] in a and len(a) == len(b)
            yield f"{title(new, index)} {'moved here' if moved else 'added'}"
