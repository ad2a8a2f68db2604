"""A seal is the chain's head, kept out of the staff's reach."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, ValidationError

from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages import Message, Phrase
from archive.store.audit.chain import Logged
from archive.store.db.files import read_file

Passphrase = str | Callable[[], str | None] | None
"""Of a private key. A function is called only if the key is encrypted."""
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Base64 = Annotated[
    str, Field(pattern="^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$")
]


class Seal(Record):
    """The chain's head, kept elsewhere. It vouches for every event up to then."""

    format: Literal["dance-motion-archive seal 1"] = "dance-motion-archive seal 1"
    position: int
    digest: Digest
    at: datetime
    """When the last event happened."""


class AttestedSeal(Seal):
    """Signed, stamped or both. Each covers a trace of the other, so neither can go unnoticed."""

    format: Literal["dance-motion-archive seal 2"] = "dance-motion-archive seal 2"  # type: ignore[assignment]
    signer: Digest | None = None
    """The SHA-256 of the public key, in DER."""
    nonce: Annotated[str, Field(pattern="^[0-9a-f]{16}$")] | None = None
    """Of the request for the stamp."""
    signature: Base64 | None = None
    stamp: Base64 | None = None
    """The authority's whole reply, in DER."""

    def signed_text(self) -> bytes:
        return self._lines("format", "position", "digest", "at", "signer", "nonce")

    def stamped_text(self) -> bytes:
        return self.signed_text() + self._lines("signature")

    def _lines(self, *keys: str) -> bytes:
        """Return some values, one to a line, as `jq -r` prints them from the file."""
        values = self.model_dump(mode="json")
        return "".join(f"{'null' if values[k] is None else values[k]}\n" for k in keys).encode()


def read_named(path: Path) -> bytes:
    """Read a file. An error names it, since a command takes several."""
    try:
        return read_file(path)
    except ArchiveError as error:
        raise error.within(path) from None


def read_seal(path: Path) -> Seal:
    data = read_named(path)
    for kind in (Seal, AttestedSeal):
        with suppress(ValidationError, UnicodeError):
            return kind.model_validate_json(data.decode("utf-8-sig"))
    raise ArchiveError(
        "not-a-seal", "{path} is not a seal. 'archive seal FILE' writes one.", path=path
    )


def seal_faults(seal: Seal, log: Mapping[str, Logged], versions: set[UUID]) -> Iterator[Message]:
    if (event := log.get(seal.digest)) is None:
        last = max((event.position or 0 for event in log.values()), default=0)
        how = Phrase("was cut short") if last < seal.position else Phrase("was rewritten")
        yield (
            Message(
                "sealed-event-missing",
                "The sealed event {position} of {at:%Y-%m-%d} is not in this log, which has "
                "{last}. The history {how}, or the seal is another archive's.",
                position=seal.position,
                at=seal.at,
                last=last,
                how=how,
            )
        )
    # Rows are checked against our own events only, so check a bag's sealed versions here.
    seen = set()
    while event and event.position is None and event.digest not in seen:
        seen.add(event.digest)
        if event.kind in ("add version", "merge version") and event.subject_id not in versions:
            yield Message(
                "sealed-version-missing",
                "The version {id} was sealed, and is not in this archive.",
                id=event.subject_id,
            )
        event = log.get(event.previous)
