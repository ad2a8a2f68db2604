"""Video, music, photographs, consent forms and raw data, kept under their checksums."""

from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive import limits
from archive.errors import ArchiveError, InvalidError
from archive.models.attachments import AttachmentRow
from archive.records import Name, Text
from archive.store.access.release import Leaving, write_logged
from archive.store.access.rights import Rights, rights_of
from archive.store.access.terms import tightened
from archive.store.catalog.clips import Clips
from archive.store.catalog.dance_sets import DanceSets
from archive.store.catalog.entries import Fields, InForce, TermsFields
from archive.store.catalog.performers import Performers
from archive.store.catalog.repository import AnyRepository, Repository
from archive.store.catalog.sequence_rows import SequenceRepository
from archive.store.db import content
from archive.store.db.content import Blob
from archive.store.db.files import checksum, file_name, read_file, safe_name
from archive.store.db.lookup import free_name, name_of

OWNERS: tuple[AnyRepository, ...] = (Clips, DanceSets, Performers, SequenceRepository)


class AttachmentFields(TermsFields, Fields):
    location: Text = ""
    """Where a file that is too large to store is kept."""


class Attachment(InForce, AttachmentFields):
    clip: Name | None
    set: Name | None
    performer: Name | None
    sequence: Name | None
    sha256: str
    size: int
    stored: bool

    @property
    def owner(self) -> str:
        return next(f"{s.kind} {name}" for s in OWNERS if (name := getattr(self, s.kind)))


def _terms_in(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: fields[key] for key in TermsFields.model_fields if key in fields}


class Attachments(Repository[AttachmentRow, Attachment]):
    kind, table, fields, entry = "attachment", AttachmentRow, AttachmentFields, Attachment
    refers_to = tuple(select(owner.table).join(AttachmentRow) for owner in OWNERS)

    def add(self, path: str | Path, **fields: Any) -> Attachment:  # type: ignore[override]
        """Attach a file to the `clip`, `set`, `performer` or `sequence` that `fields` name.

        Past the size limit, only its location and checksum are recorded.
        """
        path, owners = Path(path), {s: name for s in OWNERS if (name := fields.pop(s.kind, None))}
        if len(owners) != 1:
            raise InvalidError("Name one owner: a --clip, --set, --performer or --sequence.")
        ((repo, owner),) = owners.items()
        sha256, size = checksum(path)
        blob = Blob.of(read_file(path)) if size <= limits.FILE_BYTES else None
        with self._database.write() as writer:
            session = writer.session
            key = {f"{repo.kind}_id": repo.find(session, owner).id}
            key["sha256"] = content.put(session, blob) if blob else sha256
            if not (row := session.scalar(select(AttachmentRow).filter_by(**key))):
                own = Path(file_name(path))
                usual = {
                    "name": free_name(session, AttachmentRow, own.stem, own.suffix[:9]),
                    "location": "" if blob else str(path.absolute()),
                }
                row = self.insert(writer, usual | fields, **key, size=size, stored=bool(blob))
            elif terms := tightened(row, TermsFields.of(_terms_in(fields))):
                self.edit(writer, row, terms)
            return self.value(session, row)

    def list(self, retired: bool = False, **owner: str | None) -> tuple[Attachment, ...]:
        """All, or those of the `clip`, `set`, `performer` or `sequence` that is named."""
        with self._database.read() as session:
            key = {
                f"{s.kind}_id": s.find(session, n).id for s in OWNERS if (n := owner.get(s.kind))
            }
            rows = self.rows(session, select(AttachmentRow).filter_by(**key).order_by("name"))
            return self.values(session, [row for row in rows if retired or not row.retired])

    def save(self, name: str, path: str | Path, *, force: bool = False, reason: str = "") -> Path:
        """Write the file out, byte for byte. A folder gets it under its own name."""
        with self._database.read() as session:
            row, path = self.find(session, name), Path(path)
            if row.withdrawn:
                raise content.WithdrawnError("This attachment was withdrawn from the archive.")
            if not row.stored:
                raise ArchiveError(
                    f"'{row.name}' was too large to store. It is kept at {row.location}, and its "
                    f"SHA-256 is {row.sha256}."
                )
            leaving = Leaving.of(session, [row.id])
            data, id = content.get(session, row.sha256), row.id
            if path.is_dir():
                path /= safe_name(row.name)
        write_logged(self._database, leaving, path, data, [id], force, reason)
        return path

    def rights(self, name: str) -> Rights:
        """Its own terms with its owner's."""
        with self._database.read() as session:
            return rights_of(session, [self.find(session, name).id])

    @classmethod
    def fixed(cls, session: Session, row: AttachmentRow) -> dict[str, Any]:
        owners = {s.kind: name_of(session, s.table, getattr(row, f"{s.kind}_id")) for s in OWNERS}
        file = {key: getattr(row, key) for key in ("sha256", "size", "stored")}
        return super().fixed(session, row) | owners | file
