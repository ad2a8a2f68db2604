"""Checks that the archive still is what its log says: the chain, rows, digests and replay."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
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
    database: Database, ref: Ref | None, replay: bool, seal: Seal | None, progress: Progress
) -> Verification:
    try:
        with database.read() as session:
            start = None if ref is None else version_row(session, ref).id
            log = consistency.whole_log(session)
            faults = [*consistency.chain_faults(log), *consistency.row_faults(session, log)]
            if seal:
                faults += seal_faults(seal, log, set(session.scalars(select(VersionRow.id))))
            owners, live, count = _owners(session, start, log)
            sizes = dict(session.execute(select(ContentRow.digest, ContentRow.size)).all())
    except (ValueError, TypeError, AttributeError) as error:
        fault = f"A row holds a value that its column cannot: {error}."
        return Verification((fault,), (), 0, 0, 0, 0, logged=False)

    # Each piece has a transaction of its own, so that a long check never holds up a writer.
    replays, done, notes = live if replay else [], 0, []
    whole = len(owners) + REPLAY_WEIGHT * len(replays)
    for batch in content.batches_by_size({digest: sizes.get(digest, 0) for digest in owners}):
        with database.read() as session:
            held = content.get_many(session, batch)
            for digest in batch:
                sound = digest in held and len(held[digest]) == sizes.get(digest)
                if not sound and not session.get(TombstoneRow, digest):
                    faults.append(f"{owners[digest]} is damaged or missing.")
        progress(done := done + len(batch), whole)
    for found, why_not in _replayed(database, replays):
        faults += [found] if found else []
        notes += [f"{why_not}; only its digests were checked."] if why_not else []
        progress(done := done + REPLAY_WEIGHT, whole)

    counts = len(log), count, len(owners), len(replays) - len(notes)
    details = dict(zip(("events", "versions", "contents", "replayed"), counts, strict=True))
    try:
        with database.write() as writer:
            writer.log(
                "verify", start, {"faults": len(faults), **details}, seal.digest if seal else None
            )
    except ArchiveError:
        return Verification(tuple(faults), tuple(notes), *counts, logged=False)
    return Verification(tuple(faults), tuple(notes), *counts, logged=True)


def _replayed(database: Database, ids: list[UUID]) -> Iterator[tuple[str | None, str | None]]:
    for id in ids:
        from archive.store.replaying import replay  # late, as it needs the numerics

        yield replay(database, id)


def _owners(
    session: Session, start: UUID | None, log: Mapping[str, consistency.Logged]
) -> tuple[dict[str, str], list[UUID], int]:
    """The content that must be whole, in words; the versions not withdrawn; and how many in all."""
    owners: dict[str, str] = {}
    these = VersionRow.id.in_(ancestors([start]) if start else select(VersionRow.id))
    models = select(MassModelRow.record, MassModelRow.id)
    if start:
        models = models.join(DerivationRow).join(VersionRow).where(these)
    else:
        owners |= {d: f"Content {d}" for d in session.scalars(select(ContentRow.digest))}
        owners |= {e.details: f"Event {e.position}'s record" for e in log.values() if e.position}
        stored = select(AttachmentRow.sha256, AttachmentRow.name).where(AttachmentRow.stored)
        owners |= {d: f"The attachment '{name}'" for d, name in session.execute(stored)}
    owners |= {digest: f"The mass model {id}" for digest, id in session.execute(models)}
    made = select_versions().add_columns(DerivationRow.record, DerivationRow.file).where(these)
    versions = {}
    for *row, record, file in session.execute(made):
        version = versions[row[0]] = version_from(row)
        owners[version.digest] = f"The motion of {version.ref}"
        owners[record] = f"The record of how {version.ref} was made"
        owners |= {file: f"The original file of {version.ref}"} if file else {}
    beside = companion_files()
    for file, id in session.execute(beside.where(these)):
        owners[file] = f"A file that belongs with the original of version {id}"
    for digest in session.scalars(select(TombstoneRow.digest)):
        owners.pop(digest, None)
    return owners, [id for id, v in versions.items() if not v.withdrawn], len(versions)
