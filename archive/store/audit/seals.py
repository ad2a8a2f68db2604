"""A seal is the chain's head, kept out of the staff's reach."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, ValidationError

from archive.errors import ArchiveError
from archive.records import Record
from archive.store.audit.chain import Logged
from archive.store.db.files import read_file


class Seal(Record):
    """The chain's head, kept elsewhere. It vouches for every event up to then."""

    format: Literal["dance-motion-archive seal 1"] = "dance-motion-archive seal 1"
    position: int
    digest: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    at: datetime
    """When the last event happened."""


def read_seal(path: Path) -> Seal:
    try:
        return Seal.model_validate_json(read_file(path).decode("utf-8-sig"))
    except ArchiveError as error:
        raise ArchiveError(f"{path}: {error}") from None
    except (ValidationError, UnicodeError):
        raise ArchiveError(f"{path} is not a seal. 'archive seal FILE' writes one.") from None


def seal_faults(seal: Seal, log: Mapping[str, Logged], versions: set[UUID]) -> Iterator[str]:
    if (event := log.get(seal.digest)) is None:
        last = max((event.position or 0 for event in log.values()), default=0)
        how = "was cut short" if last < seal.position else "was rewritten"
        yield (
            f"The sealed event {seal.position} of {seal.at:%Y-%m-%d} is not in this log, which has "
            f"{last}. The history {how}, or the seal is another archive's."
        )
    # Rows are checked against our own events only, so check a bag's sealed versions here.
    seen = set()
    while event and event.position is None and event.digest not in seen:
        seen.add(event.digest)
        if event.kind in ("add version", "merge version") and event.subject_id not in versions:
            yield f"The version {event.subject_id} was sealed, and is not in this archive."
        event = log.get(event.previous)
