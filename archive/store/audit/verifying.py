"""Checks that the archive still is what its log says: the chain, rows, digests and replay."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.messages import Message, Phrase
from archive.models.attachments import AttachmentRow
from archive.models.history import ContentRow, TombstoneRow
from archive.models.versions import DerivationRow, MassModelRow, VersionRow
from archive.store.audit import chain
from archive.store.audit.replay_runs import NotReplayed, log_run, passed_before, replay_all
from archive.store.audit.seals import Seal, seal_faults
from archive.store.catalog.files.large_files import large_files
from archive.store.db import content
from archive.store.db.batching import batches
from archive.store.db.clearance import content_is_closed
from archive.store.db.database import Database
from archive.store.db.workers import Workers
from archive.store.graph.lineage import ancestors
from archive.store.graph.versions import (
    Progress,
    Ref,
    Version,
    companion_files,
    meant_by,
    select_versions,
    version_from,
)

REPLAY_WEIGHT = 10  # for the progress bar: one replay takes about as long as reading ten pieces


@dataclass(frozen=True)
class Verification:
    faults: tuple[Message, ...]
    notes: tuple[Phrase, ...]
    """What could be checked only in part, and why."""
    events: int
    versions: int
    contents: int
    replayed: int
    """How many versions were made again and came out the same."""
    logged: bool
    """False where the user may not write."""
    not_replayed: tuple[NotReplayed, ...] = ()
    closed_entries: int = 0
    """Entries and versions whose details the server keeps from this login."""
    closed_contents: int = 0
    """Pieces of content that it keeps back. They are not among `contents`."""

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
    known_faults: Sequence[Message] = (),
    trusted: Collection[str] = (),
) -> Verification:
    try:
        with database.read() as session:
            rows = [row for ref in refs or () for row in meant_by(session, ref).rows]
            starts = None if refs is None else [row.id for row in rows]
            log, closed = chain.whole_log(session), set[UUID]()
            faults = [
                *known_faults,
                *chain.chain_faults(log),
                *chain.row_faults(session, log, closed),
            ]
            outside = large_files(session) if starts is None else []
            if seal:
                faults += seal_faults(seal, log, set(session.scalars(select(VersionRow.id))))
            owners, live, count = _owners(session, starts, log)
            passed = passed_before(session, log) if resume else set()
            sizes = dict(session.execute(select(ContentRow.digest, ContentRow.size)).all())
    except (ValueError, TypeError, AttributeError):
        with database.read() as session:
            if not (unreadable := tuple(chain.malformed_columns(session))):
                raise  # the rows are sound, so the mistake is ours
        return Verification((*known_faults, *unreadable), (), 0, 0, 0, 0, logged=False)

    # Each piece has a transaction of its own, so that a long check never holds up a writer.
    live = [version for version in live if version.id not in closed]
    replays, done, unread = [v for v in live if replay and str(v.id) not in passed], 0, 0
    whole = len(owners) + REPLAY_WEIGHT * len(replays)
    for batch in content.batches_by_size({digest: sizes.get(digest, 0) for digest in owners}):
        with database.read() as session:
            held = content.get_many(session, batch)
            for digest in batch:
                whole_piece = digest in held and len(held[digest]) == sizes.get(digest)
                if whole_piece or session.get(TombstoneRow, digest) is not None:
                    continue
                if content_is_closed(session, digest):
                    unread += 1
                else:
                    faults.append(
                        Message(
                            "content-damaged",
                            "{owner} is damaged or missing.",
                            owner=owners[digest],
                        )
                    )
        done += len(batch)
        progress(done, whole)
    faults += filter(None, (file.fault() for file in outside))
    missed, passes = replay_all(
        database,
        replays,
        workers,
        trusted,
        lambda count: progress(done + REPLAY_WEIGHT * count, whole),
    )
    faults += [
        Message("not-replayed", "{ref} was not replayed. {reason}", ref=m.ref, reason=m.reason)
        for m in missed
        if m.is_fault
    ]
    notes = [
        Phrase("{ref} was checked by its digests alone. {reason}", ref=m.ref, reason=m.reason)
        for m in missed
        if not m.is_fault
    ]
    if closed or unread:
        notes.append(
            Phrase(
                "Closed to this login, and not read: entries and versions {count}, pieces of "
                "content {unread}. Their events and seals were checked.",
                count=len(closed),
                unread=unread,
            )
        )
    if replay and (skipped := len(live) - len(replays)):
        notes.append(
            Phrase(
                "Versions that passed in the run that was cut off, and were not made again: "
                "{skipped}.",
                skipped=skipped,
            )
        )
    counts = len(log), count, len(owners) - unread, len(replays) - len(missed)
    details: dict[str, Any] = {"faults": len(faults)}
    details |= zip(("events", "versions", "contents", "replayed"), counts, strict=True)
    if closed or unread:
        details |= {"closed_entries": len(closed), "closed_contents": unread}
    if replay:
        details |= {"not_replayed": [str(each.id) for each in missed], **passes}
    if trusted:
        details["trusted_engines"] = sorted(trusted)
    logged = log_run(
        database, starts[0] if starts and len(refs or ()) == 1 else None, details, seal
    )
    return Verification(
        tuple(faults), tuple(notes), *counts, logged, tuple(missed), len(closed), unread
    )


def _owners(
    session: Session, starts: list[UUID] | None, log: Mapping[str, chain.Logged]
) -> tuple[dict[str, Phrase], list[Version], int]:
    """The content that must be whole, in words; the versions not withdrawn; and how many in all."""
    owners: dict[str, Phrase] = {}
    wanted = {id for some in batches(starts or ()) for id in session.scalars(ancestors(some))}
    models = select(MassModelRow.record, MassModelRow.id)
    if starts is None:
        owners |= {
            d: Phrase("Content {digest}", digest=d)
            for d in session.scalars(select(ContentRow.digest))
        }
        owners |= {
            e.details: Phrase("Event {position}'s record", position=e.position)
            for e in log.values()
            if e.position
        }
        stored = select(AttachmentRow.sha256, AttachmentRow.name).where(AttachmentRow.stored)
        owners |= {
            d: Phrase("The attachment '{name}'", name=name) for d, name in session.execute(stored)
        }
    owners |= {
        digest: Phrase("The mass model {id}", id=id) for digest, id in session.execute(models)
    }
    made = select_versions().add_columns(DerivationRow.record, DerivationRow.file)
    versions = {}
    for *row, record, file in session.execute(made):
        if starts is not None and row[0] not in wanted:
            continue
        version = versions[row[0]] = version_from(row)
        owners[version.digest] = Phrase("The motion of {ref}", ref=version.ref)
        owners[record] = Phrase("The record of how {ref} was made", ref=version.ref)
        owners |= {file: Phrase("The original file of {ref}", ref=version.ref)} if file else {}
    beside = companion_files()
    for file, id in session.execute(beside):
        if id in versions:
            owners[file] = Phrase("A file that belongs with the original of version {id}", id=id)
    for digest in session.scalars(select(TombstoneRow.digest)):
        owners.pop(digest, None)
    return owners, [v for v in versions.values() if not v.withdrawn], len(versions)
