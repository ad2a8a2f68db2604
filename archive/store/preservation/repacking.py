"""Moves motions that an older release stored whole into shared pieces. No digest changes."""

from dataclasses import dataclass

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.models.history import ChunkRow, PieceRow, RecipeRow
from archive.models.versions import VersionRow
from archive.store.db import content, pieces
from archive.store.db.clearance import clearance
from archive.store.db.content import Blob
from archive.store.db.database import Database
from archive.store.graph.versions import Progress


@dataclass(frozen=True)
class Repacked:
    motions: int
    bytes_before: int
    bytes_after: int
    """Of all stored content. The tables' own overhead is not counted."""
    damaged: tuple[str, ...]
    """The digests of the motions that could not be read, and were left as they are."""


def _stored_bytes(session: Session) -> int:
    sizes = (select(func.sum(func.length(table.data))) for table in (ChunkRow, PieceRow, RecipeRow))
    return sum(session.scalar(size) or 0 for size in sizes)


def repack(database: Database, progress: Progress) -> Repacked:
    """Store whole motions again as shared pieces.

    Each motion moves in a transaction of its own, so this may be stopped at any moment.
    """
    with database.read() as session:
        if not clearance(session).personal:
            raise ArchiveError("archivist-only", "Only an archivist can repack.")
        whole = select(ChunkRow.digest).where(ChunkRow.digest.in_(select(VersionRow.motion)))
        digests, before = session.scalars(whole.distinct()).all(), _stored_bytes(session)
    damaged, moved = [], 0
    for done, digest in enumerate(digests):
        progress(done, len(digests))
        with database.read() as session:
            data = content.get_many(session, [digest]).get(digest)
        blob = Blob.of_motion(data) if data else None
        with database.write() as writer:
            session, chunks = writer.session, ChunkRow.digest == digest
            if not session.scalar(select(func.count()).where(chunks)):
                continue  # withdrawn or repacked meanwhile
            if not (blob and blob.strips):
                damaged.append(digest)
                continue
            if not session.scalar(select(RecipeRow.id).filter_by(digest=digest)):
                pieces.put(session, digest, blob.strips)
            if dict(pieces.get(session, [digest])).get(digest) != data:
                raise ArchiveError(
                    "content-damaged",
                    "Content {digest} did not read back as it was, so it was left as it is. Run "
                    "'archive verify'.",
                    digest=digest[:12],
                )
            session.execute(delete(ChunkRow).where(chunks))
            writer.log("repack", None, {}, digest)
            moved += 1
    with database.write() as writer:
        writer.session.execute(delete(PieceRow).where(~pieces.IS_NEEDED))
        after = _stored_bytes(writer.session)
    database.backend.scrub()
    return Repacked(moved, before, after, tuple(damaged))
