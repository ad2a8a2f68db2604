"""The source of each engine that made a version, kept in the archive as content."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.models.history import ContentRow
from archive.models.versions import DerivationRow
from archive.replay import engines
from archive.store.db import content
from archive.store.db.batching import batches
from archive.store.db.content import Blob


@cache
def live_blob() -> Blob:
    return Blob.of(engines.live_source())


def store(session: Session, source: Blob) -> None:
    """Store the engine of a new version. A worker on another computer may have had another."""
    if source.digest == engines.live_digest():
        engines.check_unchanged()
        engines.keep_live()
    _put(session, source)


def _put(session: Session, source: Blob) -> None:
    with suppress(content.WithdrawnError):  # someone attached this very zip, and then withdrew it
        content.put(session, source)


def held(session: Session, digest: str) -> bytes | None:
    """Return an engine's source to be read or passed on, whether or not it may be run."""
    return engines.source_of(digest) or content.get_many(session, [digest]).get(digest)


def to_run(session: Session, digest: str, trusted: Collection[str]) -> bytes:
    """Return an engine's source. Code from the database is never run unless it is `trusted`."""
    if source := engines.source_of(digest):
        return source
    if source := content.get_many(session, [digest]).get(digest):
        if digest in trusted:
            return source
        raise ArchiveError(
            "engine-not-trusted",
            "Today's engine does not reproduce it. Its own is in the archive, but was neither "
            "shipped with this software nor kept on this machine. If you trust that code, run "
            "this again with `trust-engine` {digest}.",
            digest=digest,
        )
    if session.get(ContentRow, digest):
        raise ArchiveError(
            "engine-altered",
            "The archive's copy of its engine, {digest}, was altered, and so is not run. Restore "
            "the archive from a backup.",
            digest=digest[:12],
        )
    raise ArchiveError(
        "engine-missing",
        "Its engine, {digest}, is neither here nor in the archive, and today's does not reproduce "
        "it. Unpack a bag that has that engine, or update the software.",
        digest=digest[:12],
    )


def store_those_in_use(session: Session) -> None:
    """Give an archive from an older release each engine that its versions name."""
    named = set[str]()
    for some in batches(session.scalars(select(DerivationRow.record)).all()):
        records = content.get_records(session, some).values()
        named.update(record.get("engine", engines.FIRST_RELEASE) for record in records)
    for source in filter(None, map(engines.source_of, sorted(named))):
        _put(session, Blob.of(source))
