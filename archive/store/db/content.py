"""Bytes, stored once under their SHA-256."""

import hashlib
import json
import secrets
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sqlalchemy import bindparam, delete, exists, insert, select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.models.history import ChunkRow, ContentRow, TombstoneRow
from archive.store.db import pieces
from archive.store.db.batching import SOME, batches
from archive.store.db.clearance import ASK, ClosedError, content_is_closed

CHUNK_BYTES = 16 * 2**20
_WITHDRAWN_AND_KNOWN = select(
    exists().where(TombstoneRow.digest == bindparam("digest")),
    exists().where(ContentRow.digest == bindparam("digest")),
)
_CHUNKS = (
    select(ChunkRow.digest, ChunkRow.codec, ChunkRow.data)
    .where(ChunkRow.digest.in_(SOME))
    .order_by(ChunkRow.digest, ChunkRow.number)
)
_ADD_CONTENT, _ADD_CHUNK = insert(ContentRow), insert(ChunkRow)


class WithdrawnError(ArchiveError):
    """The content was erased on purpose, and a tombstone says so."""


def batches_by_size(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    """Yield digests in lists that are short enough to hold their content in memory."""
    for some in batches(sizes):
        batch, total = list[str](), 0
        for digest in some:
            if batch and total + sizes[digest] > 4 * CHUNK_BYTES:
                yield batch
                batch, total = [], 0
            batch.append(digest)
            total += sizes[digest]
        yield batch


def digest_of(*parts: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def canonical(value: object, sort_keys: bool = True) -> bytes:
    """Return the one spelling of a value in JSON, over which digests are taken.

    numpy's scalars are spelt as Python's.
    """
    style: dict[str, Any] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
    return json.dumps(value, sort_keys=sort_keys, default=lambda n: n.item(), **style).encode()


@dataclass(frozen=True)
class Blob:
    """Content that is hashed and compressed, so that storing it holds the lock only briefly."""

    digest: str
    size: int
    chunks: tuple[tuple[str, bytes], ...]
    strips: pieces.Strips = ()
    """A motion has these in place of chunks."""

    @property
    def chunk_count(self) -> int:
        """Return how many chunks content of this size has, even if it is stored otherwise."""
        return max(1, -(-self.size // CHUNK_BYTES))

    @classmethod
    def of_motion(cls, *parts: bytes | memoryview) -> "Blob":
        """Make a blob of a motion's bytes, which come whole or as `packed_parts` gives them."""
        from archive.store.db.strips import cut

        if strips := cut(*parts):
            return cls(digest_of(*parts), sum(map(len, parts)), (), strips)
        return cls.of(b"".join(parts))

    @classmethod
    def of(cls, data: bytes, compress: bool = True) -> "Blob":
        chunks = []
        for start in range(0, max(len(data), 1), CHUNK_BYTES):
            plain = data[start : start + CHUNK_BYTES]
            packed = zlib.compress(plain, 3) if compress else plain
            chunks.append(("zlib", packed) if len(packed) < len(plain) else ("none", plain))
        return cls(digest_of(data), len(data), tuple(chunks))

    @classmethod
    def salted(cls, record: Mapping[str, Any], salt: str | None = None) -> "Blob":
        """Make a blob of JSON with a random salt.

        The salt keeps the digest from giving anything away once the content is erased.
        """
        return cls.of(canonical({**record, "salt": salt or secrets.token_hex(16)}, False))


def refuse_if_withdrawn(session: Session, digest: str) -> None:
    _is_known(session, digest)


def _is_known(session: Session, digest: str) -> bool:
    """Whether the archive has this content. It raises if the content was withdrawn."""
    is_withdrawn, is_known = session.execute(_WITHDRAWN_AND_KNOWN, {"digest": digest}).one()
    if is_withdrawn:
        raise WithdrawnError(
            "withdrawn", "This content was withdrawn from the archive, and cannot come back."
        )
    return bool(is_known)


def put(session: Session, blob: Blob) -> str:
    if not _is_known(session, blob.digest):
        row = {"digest": blob.digest, "size": blob.size, "chunks": blob.chunk_count}
        session.connection().execute(_ADD_CONTENT, row)
        put_bytes(session, blob)
    return blob.digest


def put_bytes(session: Session, blob: Blob) -> None:
    if blob.strips:
        pieces.put(session, blob.digest, blob.strips)
    for number, (codec, data) in enumerate(blob.chunks):
        chunk = {"digest": blob.digest, "number": number, "codec": codec, "data": data}
        session.connection().execute(_ADD_CHUNK, chunk)


def get(session: Session, digest: str) -> bytes:
    """Return the bytes of some content, checked against their digest."""
    if (data := get_many(session, [digest]).get(digest)) is not None:
        return data
    if session.get(TombstoneRow, digest):
        raise WithdrawnError(
            "withdrawn", "This was withdrawn from the archive. Only its digest is left."
        )
    if content_is_closed(session, digest):
        raise ClosedError("closed", "This is closed to your login. {ask}", ask=ASK)
    raise ArchiveError(
        "content-damaged",
        "Content {digest} is damaged or missing. Run 'archive verify', and restore the archive "
        "from a backup.",
        digest=digest[:12],
    )


def get_many(session: Session, digests: Iterable[str]) -> dict[str, bytes]:
    """Return those of the contents that are there and whole, by digest."""
    found = {}
    for batch in batches(set(digests)):
        chunks = session.execute(_CHUNKS, {"some": batch})
        for digest, rows in groupby(chunks, key=lambda row: row.digest):
            try:
                data = b"".join(
                    zlib.decompress(d) if codec == "zlib" else d for _, codec, d in rows
                )
            except (zlib.error, TypeError):
                continue
            if digest_of(data) == digest:
                found[digest] = data
        if others := [digest for digest in batch if digest not in found]:
            found |= {d: data for d, data in pieces.get(session, others) if digest_of(data) == d}
    return found


def erase(session: Session, digests: Iterable[str]) -> None:
    """Delete the bytes of some content. The database allows it only if a tombstone names it."""
    for some in batches(digests):
        session.execute(delete(ChunkRow).where(ChunkRow.digest.in_(some)))
        pieces.erase(session, some)


def get_records(session: Session, digests: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return those of the salted records that are there and whole, without their salt."""
    records = {}
    for digest, data in get_many(session, digests).items():
        with suppress(ValueError):  # a row that was tampered with may name any content
            if isinstance(record := json.loads(data), dict):
                records[digest] = {key: value for key, value in record.items() if key != "salt"}
    return records
