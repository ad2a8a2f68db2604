"""Checks that the archive still is what its log says: digests, the chain, rows and replay."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from archive.errors import ArchiveError
from archive.models import (
    ContentRow,
    DerivationRow,
    EventRow,
    MassModelRow,
    TombstoneRow,
    VersionRow,
)
from archive.store import content, events
from archive.store.catalogue import DanceSets, Movements, Performers
from archive.store.clips import Clips
from archive.store.database import Database
from archive.store.lineage import ancestry
from archive.store.sequences import Sequences
from archive.store.shelf import snapshot
from archive.store.values import Derivation, Progress, Ref, get_derivations, version_row

REPLAY_TOLERANCE_M = 1e-4  # floating point differs between machines
SHELVES = (Performers, DanceSets, Movements, Clips, Sequences)


@dataclass(frozen=True)
class Verification:
    faults: tuple[str, ...]
    notes: tuple[str, ...]
    """What could be checked only in part, and why."""
    events: int
    versions: int
    contents: int
    replayed: int

    @property
    def ok(self) -> bool:
        return not self.faults


def verify(
    database: Database, ref: Ref | None, replay: bool, progress: Progress | None
) -> Verification:
    with database.read() as session:
        log = session.scalars(select(EventRow).order_by(EventRow.position)).all()
        faults = [*_chain_faults(list(log)), *_row_faults(session, list(log))]
        if ref is None:
            made = get_derivations(session, session.scalars(select(VersionRow.id)).all())
            digests = set(session.scalars(select(ContentRow.digest)))
        else:
            made, digests = ancestry(session, version_row(session, ref).id), set()
        owners = _owners(session, made)
        withdrawn = set(session.scalars(select(TombstoneRow.digest)))
        digests, event_count = (digests | set(owners)) - withdrawn, len(log)

    # Each piece has a transaction of its own, so that a long check never holds up a writer.
    notes, replayed = [], 0
    replays = [d for d in made.values() if replay and d.version.digest not in withdrawn]
    for done, digest in enumerate(sorted(digests)):
        with database.read() as session:
            if not content.get_many(session, [digest]):
                faults.append(f"{owners.get(digest, f'Content {digest}')} is damaged or missing.")
        if progress:
            progress(done + 1, len(digests) + 10 * len(replays))
    for done, derivation in enumerate(replays):
        if note := _why_not_replayed(derivation):
            notes.append(f"{derivation.version.ref} {note}; only its digests were checked.")
        else:
            replayed += 1
            faults += _replay_faults(database, derivation)
        if progress:
            progress(len(digests) + 10 * (done + 1), len(digests) + 10 * len(replays))
    return Verification(tuple(faults), tuple(notes), event_count, len(made), len(digests), replayed)


def _chain_faults(log: list[EventRow]) -> Iterator[str]:
    known, last = {event.digest for event in log}, None
    for event in log:
        name = f"Event {event.position or event.digest[:12]} ({event.kind})"
        if events.event_digest(event) != event.digest:
            yield f"{name} was changed: it does not match its digest."
        if event.position is None:
            if event.previous and event.previous not in known:
                yield f"{name} follows an event that is missing."
            continue
        if (event.position, event.previous) != (
            ((last.position or 0) + 1, last.digest) if last else (1, None)
        ):
            yield f"{name} does not follow the one before it: the chain is broken there."
        last = event


def _row_faults(session: Session, log: list[EventRow]) -> Iterator[str]:
    """Every row must be what the last event about it says, and no row may come or go unlogged."""

    def latest(*kinds: str) -> dict[UUID | None, EventRow]:
        return {e.subject_id: e for e in log if e.kind in kinds and e.position is not None}

    def compare(
        kind: str, logged: dict[Any, Any], found: dict[Any, tuple[str, Any]]
    ) -> Iterator[str]:
        for id in logged.keys() - found.keys():
            yield f"The {kind} {id} is in the log, but its row is gone."
        for id, (name, state) in found.items():
            if id not in logged:
                yield f"The {kind} {name} is not in the log."
            elif logged[id] != state:
                yield f"The {kind} {name} is not what the log says it is."

    added = latest("add version")
    labels = content.get_records(session, [event.details for event in added.values()])
    names = dict(session.execute(select(Clips.table.id, Clips.table.name)).all())
    whole = selectinload(VersionRow.derivation).selectinload(DerivationRow.inputs)
    versions = {}
    for row in session.scalars(select(VersionRow).options(whole)):
        seal = row.derivation and events.version_seal(
            row, row.derivation, row.derivation.inputs, row.derivation.companions
        )
        label = {"clip": str(row.clip_id), "number": row.number}
        versions[row.id] = (f"{names.get(row.clip_id, row.clip_id)}@{row.number}", (seal, label))
    yield from compare(
        "version", {id: (e.seal, labels.get(e.details)) for id, e in added.items()}, versions
    )

    added = latest("add mass model")
    labels = content.get_records(session, [event.details for event in added.values()])
    yield from compare(
        "mass model",
        {id: (e.seal, labels.get(e.details)) for id, e in added.items()},
        {
            model.id: (
                str(model.id),
                (
                    events.mass_model_seal(model),
                    {"performer": model.performer_id and str(model.performer_id)},
                ),
            )
            for model in session.scalars(select(MassModelRow))
        },
    )
    for shelf in SHELVES:
        changes = latest(f"add {shelf.kind}", f"edit {shelf.kind}")
        details = content.get_records(session, [event.details for event in changes.values()])
        yield from compare(
            shelf.kind,
            {id: details.get(event.details, {}).get("new") for id, event in changes.items()},
            {
                entry.id: (f"'{entry.name}'", json.loads(json.dumps(snapshot(entry))))
                for entry in session.scalars(select(shelf.table))
            },
        )


def _owners(session: Session, made: dict[UUID, Derivation]) -> dict[str, str]:
    """What each piece of the versions' content is, in words."""
    owners = {}
    for batch in content.batches(made):
        records = select(VersionRow.id, DerivationRow.record).join(DerivationRow)
        for id, record in session.execute(records.where(VersionRow.id.in_(batch))):
            version, file = made[id].version, made[id].file_digest
            owners[version.digest] = f"The motion of {version.ref}"
            owners[record] = f"The record of how {version.ref} was made"
            if file:
                owners[file] = f"The original file of {version.ref}"
    return owners


def _why_not_replayed(made: Derivation) -> str | None:
    from archive.operations import OPERATIONS, operation

    name = made.version.operation
    if name not in OPERATIONS:
        return f"was made by '{name}', which this release does not have"
    if (now := operation(name).revision) != made.revision:
        return f"was made by revision {made.revision} of '{name}', and this release has {now}"
    return None


def _replay_faults(database: Database, made: Derivation) -> Iterator[str]:
    import numpy as np

    from archive.operations import operation
    from archive.operations.base import Inputs
    from archive.store.drafts import load_source
    from archive.store.mass_models import load_model

    entry, ref = operation(made.version.operation), made.version.ref
    try:
        with database.read() as session:
            stored, *sources = (
                load_source(session, version_row(session, id.hex)).motion
                for id in (made.version.id, *made.inputs)
            )
            inputs = Inputs(
                sources,
                load_model(session, made.mass_model) if made.mass_model else None,
                content.get(session, made.file_digest) if made.file_digest else b"",
                tuple(content.get(session, digest) for _, digest in made.companions),
            )
        again = entry.run(inputs, entry.parameters.of(made.parameters)).motion
    except (ArchiveError, LookupError, ValueError) as error:  # tampered inputs may fit in no way
        yield f"{ref} cannot be made again: {error}"
        return
    if again.rotations.shape != stored.rotations.shape or again.frame_time != stored.frame_time:
        yield f"{ref} comes out with other frames or joints when it is made again."
    elif (
        apart := np.abs(again.world.positions - stored.world.positions).max()
    ) > REPLAY_TOLERANCE_M:
        yield f"{ref} comes out up to {apart * 1000:.2f} mm off when it is made again."
