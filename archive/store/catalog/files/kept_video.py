"""The video that an estimate was made from, which is also an attachment of its clip.

A stored video is its derivation's original. One that is too large to store stays where it is, and
the original is then a file that holds its checksum.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.messages import Message, Phrase
from archive.models.attachments import AttachmentRow
from archive.models.versions import DerivationRow, VersionRow
from archive.store.access.binding import checksum_text
from archive.store.catalog.files.large_files import LargeFile
from archive.store.db import content
from archive.store.db.files import safe_name
from archive.store.graph.versions import Derivation
from archive.system_errors import explained

CHECKSUM_SUFFIX = ".sha256"


def checksum_file(name: str, sha256: str) -> tuple[str, bytes]:
    """Return the name and the bytes of what stands in for a large video."""
    return f"{name}{CHECKSUM_SUFFIX}", checksum_text(sha256)


def video_of(session: Session, made: Derivation) -> tuple[str, str]:
    """Return the name and the SHA-256 of an estimate's video."""
    name = str(made.file_name)
    digest = str(made.file_digest)
    if not name.endswith(CHECKSUM_SUFFIX):
        return name, digest
    return name.removesuffix(CHECKSUM_SUFFIX), content.get(session, digest).decode().strip()


def passage_of(made: Derivation) -> tuple[float, float | None] | None:
    """Return the span of its video that an estimate was made from, or None if it was all of it."""
    span = made.parameters["from_s"], made.parameters["to_s"]
    return None if span == (0, None) else span


def has_bystanders(made: Derivation) -> bool:
    """Say whether an estimate's dancer was picked from among several people in its video."""
    return made.parameters["person"] is not None


def holders_of(session: Session, sha256: str) -> list[UUID]:
    """Return the versions and attachments that hold this file. The terms of each bind it."""
    readers = select(VersionRow.id).join(DerivationRow).filter_by(file=sha256)
    attached = select(AttachmentRow.id).filter_by(sha256=sha256, withdrawn=False)
    return [*session.scalars(readers), *session.scalars(attached)]


@dataclass(frozen=True)
class KeptVideo:
    name: str
    sha256: str
    held: bytes | list[LargeFile]
    """Its bytes, or else the places where it is said to be."""

    @classmethod
    def of(cls, session: Session, name: str, sha256: str, stored: bool) -> "KeptVideo":
        if stored:
            return cls(name, sha256, content.get(session, sha256))
        rows = select(*(getattr(AttachmentRow, field) for field in LargeFile._fields))
        rows = rows.filter_by(sha256=sha256, stored=False, withdrawn=False)
        return cls(name, sha256, [LargeFile(*row) for row in session.execute(rows)])

    @classmethod
    def behind(cls, session: Session, made: Derivation) -> "KeptVideo":
        name, sha256 = video_of(session, made)
        return cls.of(session, name, sha256, sha256 == made.file_digest)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Give the path of a file with these very bytes, for a decoder."""
        if isinstance(self.held, bytes):
            with TemporaryDirectory() as folder:
                path = Path(folder, safe_name(self.name))
                with explained(Phrase("{path} cannot be written", path=path)):
                    path.write_bytes(self.held)
                yield path
            return
        refusal = Message(
            "video-not-attached",
            "The video '{name}' is no longer attached to any clip here.",
            name=self.name,
        )
        for file in self.held:
            if not (fault := file.fault()):
                yield Path(file.location)
                return
            refusal = fault
        raise ArchiveError(refusal)
