"""Attachments that are too large to store, and so are kept outside under their checksums."""

from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.messages import Message, Phrase
from archive.models.attachments import AttachmentRow
from archive.store.db.files import checksum
from archive.system_errors import explained


class LargeFile(NamedTuple):
    id: UUID
    name: str
    location: str
    sha256: str
    size: int

    def fault(self, read: bool = True) -> Message | None:
        """Say what is wrong with the file, if anything. Without `read`, compare only its size."""
        path = Path(self.location)
        about = Phrase("The attachment '{name}'", name=self.name)
        try:
            with explained(Phrase("{path} cannot be read", path=path)):
                if not path.is_file():
                    return Message(
                        "large-file-missing",
                        "{about} is not at {location}. Put it back, or say where it is "
                        "with 'archive attachment edit --location'.",
                        about=about,
                        location=self.location,
                    )
                whole = path.stat().st_size == self.size
            whole = whole and (not read or checksum(path)[0] == self.sha256)
        except ArchiveError as error:
            return error.message.within(about)
        if whole:
            return None
        return Message(
            "large-file-changed",
            "{about} at {location} was changed. Restore it from a copy.",
            about=about,
            location=self.location,
        )


def large_files(session: Session) -> list[LargeFile]:
    rows = select(*(getattr(AttachmentRow, name) for name in LargeFile._fields))
    rows = rows.filter_by(stored=False, withdrawn=False).order_by(AttachmentRow.name)
    return [LargeFile(*row) for row in session.execute(rows)]
