"""Checks the chain against itself, and today's rows against the chain."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from uuid import UUID

from sqlalchemy import LargeBinary, func, select
from sqlalchemy.orm import Session

from archive.messages import Message, Phrase, Term
from archive.models.base import Base
from archive.models.catalogue import ClipRow, PerformerRow
from archive.models.history import ChunkRow, EventRow, PieceRow, RecipeRow, TombstoneRow
from archive.models.versions import CompanionRow, DerivationRow, InputRow, MassModelRow, VersionRow
from archive.store.access import restrictions
from archive.store.catalog.entry.snapshots import AUDITED, audited_terms, snapshot
from archive.store.catalog.kinds.performers import Performers
from archive.store.catalog.kinds.registry import REPOSITORIES
from archive.store.db import events
from archive.store.db.batching import batches
from archive.store.db.clearance import clearance, subject_is_closed
from archive.store.db.older_sequences import snapshot_as_today
from archive.store.db.pieces import IS_NEEDED
from archive.store.db.refs import written

Logged = Any
"""A row of the events table, as a plain tuple with names."""


def whole_log(session: Session) -> dict[str, Logged]:
    """Return every event by its digest: other archives' first, and then ours in order."""
    rows = session.execute(select(EventRow.__table__).order_by(EventRow.position.nulls_first()))
    return {row.digest: row for row in rows}


def chain_faults(log: Mapping[str, Logged]) -> Iterator[Message]:
    last, vouched = None, set()
    pending = [event for event in log.values() if event.position is not None]
    while pending:
        if (event := pending.pop()).digest not in vouched:
            vouched.add(event.digest)
            pending += [log[digest] for digest in _rests_on(event) if digest in log]
    for event in log.values():
        name = Phrase(
            "Event {position} ({kind})",
            position=event.position or event.digest[:12],
            kind=event.kind,
        )
        if events.event_digest(event) != event.digest:
            yield Message(
                "event-changed", "{event} was changed: it does not match its digest.", event=name
            )
        if event.digest not in vouched:
            yield Message(
                "event-in-no-chain",
                "{event} belongs to no chain that was unpacked here.",
                event=name,
            )
        if event.position is not None:
            expected = (last.position + 1, last.digest) if last else (1, None)
            last = event
            if (event.position, event.previous) != expected:
                yield Message(
                    "chain-broken",
                    "{event} does not follow the one before it: the chain is broken there.",
                    event=name,
                )
                continue
        if not all(digest in log for digest in _rests_on(event)):
            yield Message("event-missing", "{event} follows an event that is missing.", event=name)
    if last is None:
        yield Message("empty-log", "The log is empty.")


def _rests_on(event: Logged) -> list[str]:
    return [digest for digest in (event.previous, event.kind == "unpack" and event.seal) if digest]


def tombstone_faults(tombstones: Iterable[Any], log: Mapping[str, Logged]) -> Iterator[Message]:
    """Check that each withdrawal's event seals the very tombstones that it left."""
    left = defaultdict(list)
    for tombstone in tombstones:
        left[tombstone.event].append(tombstone.digest)
    for event in log.values():
        ours = event.kind == "withdraw" and event.position is not None
        if ours and events.tombstones_seal(left.pop(event.digest, [])) != event.seal:
            yield Message(
                "tombstones-changed",
                "The tombstones of event {position} are not those that it left.",
                position=event.position,
            )
    for digests in left.values():
        yield Message(
            "stray-tombstones",
            "Tombstones from no withdrawal: {count}, such as {digest}.",
            count=len(digests),
            digest=digests[0][:12],
        )


def row_faults(session: Session, log: Mapping[str, Logged], closed: set[UUID]) -> Iterator[Message]:
    """Check that each row is what its last event says, and that none came or went unlogged.

    What the server keeps from this login cannot be compared, and is added to `closed`.
    """
    latest: dict[str, dict[Any, Logged]] = defaultdict(dict)
    for event in log.values():
        verb, _, kind = event.kind.partition(" ")
        if event.position is not None and verb in ("add", "edit", "merge", "withdraw"):
            latest[kind][event.subject_id] = event

    def is_closed(id: UUID) -> bool:
        if found := subject_is_closed(session, id):
            closed.add(id)
        return found

    def compare(kind: str, found: Iterable[tuple[Any, str, str | None, Any]]) -> Iterator[Message]:
        logged = latest[kind]
        for batch in batches(found):
            details = events.details_of(session, [logged[id] for id, *_ in batch if id in logged])
            for id, name, seal, state in batch:
                if (event := logged.pop(id, None)) is None:
                    yield Message(
                        "not-in-log",
                        "The {kind} {name} is not in the log.",
                        kind=Term(kind),
                        name=name,
                    )
                    continue
                said = details.get(event.digest, {})
                logged_state = snapshot_as_today(said.get("new", said))
                if event.seal != seal or (logged_state != state and not is_closed(id)):
                    yield Message(
                        "differs-from-log",
                        "The {kind} {name} is not what the log says it is.",
                        kind=Term(kind),
                        name=name,
                    )
        for id in logged:
            if not is_closed(id):
                yield Message(
                    "row-gone",
                    "The {kind} {id} is in the log, but its row is gone.",
                    kind=Term(kind),
                    id=id,
                )

    yield from compare("version", _versions(session))
    models = session.scalars(select(MassModelRow)).all()
    yield from compare(
        "mass model",
        ((m.id, str(m.id), events.mass_model_seal(m), events.mass_model_label(m)) for m in models),
    )
    sees_all = clearance(session).personal
    for repo in REPOSITORIES:
        rows = repo.rows(session, select(repo.table)) if sees_all or repo is not Performers else ()
        yield from compare(
            repo.kind,
            ((r.id, f"'{r.name}'", None, json.loads(json.dumps(snapshot(r)))) for r in rows),
        )
    if not sees_all:
        yield from _terms_faults(session, log)
    if sees_all and (count := restrictions.outdated(session)):
        yield (
            Message(
                "access-outdated",
                "The access in force is not what the catalogue says, for {count} of the "
                "entries and versions. 'archive upgrade' works it out again.",
                count=count,
            )
        )
    yield from tombstone_faults(session.scalars(select(TombstoneRow)), log)
    for held in (ChunkRow.digest, RecipeRow.digest):
        kept = select(held).where(held.in_(select(TombstoneRow.digest)))
        for digest in session.scalars(kept.distinct()):
            yield Message(
                "withdrawn-content-left",
                "Content {digest} was withdrawn, but is still there.",
                digest=digest[:12],
            )
    if strays := session.scalar(select(func.count(PieceRow.id)).where(~IS_NEEDED)):
        yield Message(
            "stray-pieces",
            "Pieces of motion that belong to no version: {count}. 'archive repack' erases them.",
            count=strays,
        )


def _terms_faults(session: Session, log: Mapping[str, Logged]) -> Iterator[Message]:
    """Compare performers' terms with the log, for a login that may not read their other events."""
    ours = [event for event in log.values() if event.position is not None]
    last = {event.subject_id: event for event in ours if event.kind == events.TERMS}
    known = {event.subject_id for event in ours if event.kind.endswith(" performer")}
    withdrawn = {event.subject_id for event in ours if event.kind == "withdraw performer"}
    told = events.details_of(session, last.values())
    columns = (getattr(PerformerRow, key) for key in ("id", "name", *AUDITED))
    for row in session.execute(select(*columns)):
        said = told.get(last[row.id].digest, {}).get("new") if row.id in last else AUDITED
        if row.id not in known:
            yield Message("not-in-log", "The performer '{name}' is not in the log.", name=row.name)
        elif row.id not in withdrawn and said != audited_terms(row._asdict()):
            yield Message(
                "differs-from-log",
                "The terms of the performer '{name}' are not what the log says they are.",
                name=row.name,
            )


def malformed_columns(session: Session) -> Iterator[Message]:
    """Yield a fault for each column that holds a value of the wrong type.

    SQLite lets another program put a value of any type into any column.
    """
    for table in Base.metadata.tables.values():
        for column in (c for c in table.columns if not isinstance(c.type, LargeBinary)):
            kind = getattr(column.type, "impl_instance", column.type).python_type
            try:
                values = session.scalars(select(column).where(column.is_not(None))).all()
                sound = kind is dict or all(isinstance(value, kind) for value in values)
            except (ValueError, TypeError, AttributeError):  # from decoding, as nothing else runs
                sound = False
            if not sound:
                yield Message(
                    "malformed-column",
                    "The column {table}.{column} holds a value that it cannot.",
                    table=table.name,
                    column=column.name,
                )


def _versions(session: Session) -> Iterator[tuple[Any, str, str | None, Any]]:
    names = dict(session.execute(select(ClipRow.id, ClipRow.name)).all())
    made: dict[Any, Any] = {row.id: row for row in session.execute(select(DerivationRow.__table__))}
    inputs: dict[Any, list[Any]] = defaultdict(list)
    companions: dict[Any, list[Any]] = defaultdict(list)
    for table, lists in ((InputRow, inputs), (CompanionRow, companions)):
        for link in session.execute(select(table.__table__).order_by(table.position)):
            lists[link.derivation_id].append(link)
    rows: Iterable[Any] = session.execute(select(VersionRow.__table__)).all()
    for row in rows:
        id = row.derivation_id
        seal = made.get(id) and events.version_seal(row, made[id], inputs[id], companions[id])
        name = written(names.get(row.clip_id, str(row.clip_id)), row.number, row.dancer)
        yield row.id, name, seal, events.version_label(row)
