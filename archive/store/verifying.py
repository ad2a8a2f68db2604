"""Checks that the archive still is what its log says: the chain, rows, digests and replay."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.models import (
    AttachmentRow,
    ContentRow,
    DerivationRow,
    MassModelRow,
    TombstoneRow,
    VersionRow,
)
from archive.store import consistency, content
from archive.store.database import Database
from archive.store.lineage import ancestors
from archive.store.seals import Seal, seal_faults
from archive.store.values import (
    Progress,
    Ref,
    companion_files,
    select_versions,
    version_from,
    version_row,
)
from archive.store.workers import Workers, run_all

NOTED_EVERY = 100  # versions; so that a long replay that is cut off can be taken up again
REPLAY_WEIGHT = 10  # for the progress bar: one replay takes about as long as reading ten pieces


@dataclass(frozen=True)
class Verification:
    faults: tuple[str, ...]
    notes: tuple[str, ...]
    """What could be checked only in part, and why."""
    events: int
    versions: int
    contents: int
    replayed: int
    logged: bool
    """False where the user may not write."""

    @property
    def ok(self) -> bool:
        return not self.faults


def verify(
    database: Database,
    refs: Sequence[Ref] | None,
    replay: bool,
    resume: bool,
    seal: Seal | None,
    workers: Workers,
    progress: Progress,
) -> Verification:
    try:
        with database.read() as session:
            starts = None if refs is None else [version_row(session, ref).id for ref in refs]
            log = consistency.whole_log(session)
            faults = [*consistency.chain_faults(log), *consistency.row_faults(session, log)]
            if seal:
                faults += seal_faults(seal, log, set(session.scalars(select(VersionRow.id))))
            owners, live, count = _owners(session, starts, log)
            passed = _passed_before(session, log) if resume else set()
            sizes = dict(session.execute(select(ContentRow.digest, ContentRow.size)).all())
    except (ValueError, TypeError, AttributeError) as error:
        fault = f"A row holds a value that its column cannot: {error}."
        return Verification((fault,), (), 0, 0, 0, 0, logged=False)

    # Each piece has a transaction of its own, so that a long check never holds up a writer.
    replays, done, notes = [id for id in live if replay and str(id) not in passed], 0, list[str]()
    whole = len(owners) + REPLAY_WEIGHT * len(replays)
    for batch in content.batches_by_size({digest: sizes.get(digest, 0) for digest in owners}):
        with database.read() as session:
            held = content.get_many(session, batch)
            for digest in batch:
                whole_piece = digest in held and len(held[digest]) == sizes.get(digest)
                if not whole_piece and not session.get(TombstoneRow, digest):
                    faults.append(f"{owners[digest]} is damaged or missing.")
        progress(done := done + len(batch), whole)
    sound: list[str] = []
    tasks = ((id, partial(_replay, database, id)) for id in replays)
    for id, outcome in run_all(database, tasks, len(replays), workers):
        found, why_not = (
            (f"Version {id}: {outcome}", None) if isinstance(outcome, ArchiveError) else outcome
        )
        faults += [found] if found else []
        notes += [f"{why_not}; only its digests were checked."] if why_not else []
        sound += [] if found or why_not else [str(id)]
        if len(sound) == NOTED_EVERY:
            _log(database, None, {"passed": sound}, None)
            sound = []
        progress(done := done + REPLAY_WEIGHT, whole)

    counts = len(log), count, len(owners), len(replays) - len(notes)
    if skipped := replay * (len(live) - len(replays)):
        notes.append(
            f"{skipped} versions passed in the run that was cut off, and were not made again."
        )
    details = dict(zip(("events", "versions", "contents", "replayed"), counts, strict=True))
    subject = starts[0] if starts and len(starts) == 1 else None
    logged = _log(database, subject, {"faults": len(faults), **details}, seal)
    return Verification(tuple(faults), tuple(notes), *counts, logged)


def _log(
    database: Database, subject: UUID | None, details: dict[str, Any], seal: Seal | None
) -> bool:
    try:
        with database.write() as writer:
            writer.log("verify", subject, details, seal.digest if seal else None)
    except ArchiveError:
        return False
    return True


def _passed_before(session: Session, log: Mapping[str, consistency.Logged]) -> set[str]:
    """The versions that were made again since the last run that came to its end."""
    passed = set()
    for event in reversed([e for e in log.values() if e.kind == "verify" and e.position]):
        details = content.get_records(session, [event.details]).get(event.details, {})
        if details.get("replayed"):
            break
        passed.update(details.get("passed", ()))
    return passed


def _replay(database: Database, id: UUID) -> tuple[str | None, str | None]:
    from archive.store.replaying import replay  # late, as it needs the numerics

    return replay(database, id)


def _owners(
    session: Session, starts: list[UUID] | None, log: Mapping[str, consistency.Logged]
) -> tuple[dict[str, str], list[UUID], int]:
    """The content that must be whole, in words; the versions not withdrawn; and how many in all."""
    owners: dict[str, str] = {}
    wanted = {
        id for some in content.batches(starts or ()) for id in session.scalars(ancestors(some))
    }
    models = select(MassModelRow.record, MassModelRow.id)
    if starts is None:
        owners |= {d: f"Content {d}" for d in session.scalars(select(ContentRow.digest))}
        owners |= {e.details: f"Event {e.position}'s record" for e in log.values() if e.position}
        stored = select(AttachmentRow.sha256, AttachmentRow.name).where(AttachmentRow.stored)
        owners |= {d: f"The attachment '{name}'" for d, name in session.execute(stored)}
    owners |= {digest: f"The mass model {id}" for digest, id in session.execute(models)}
    made = select_versions().add_columns(DerivationRow.record, DerivationRow.file)
    versions = {}
    for *row, record, file in session.execute(made):
        if starts is not None and row[0] not in wanted:
            continue
        version = versions[row[0]] = version_from(row)
        owners[version.digest] = f"The motion of {version.ref}"
        owners[record] = f"The record of how {version.ref} was made"
        owners |= {file: f"The original file of {version.ref}"} if file else {}
    beside = companion_files()
    for file, id in session.execute(beside):
        if id in versions:
            owners[file] = f"A file that belongs with the original of version {id}"
    for digest in session.scalars(select(TombstoneRow.digest)):
        owners.pop(digest, None)
    return owners, [id for id, v in versions.items() if not v.withdrawn], len(versions)
