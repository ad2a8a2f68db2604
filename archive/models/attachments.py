"""Files that document a clip, a set, a movement, a performer or a sequence."""

from uuid import UUID

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from archive.models.base import Digest
from archive.models.catalogue import EntryRow, WithOwnFields, WithTerms, known_access, since_0002

OWNERS = ("clip_id", "set_id", "performer_id", "sequence_id")


class AttachmentRow(WithOwnFields, WithTerms, EntryRow):
    __tablename__ = "attachments"
    __table_args__ = (
        UniqueConstraint("name"),
        known_access(),
        CheckConstraint(
            " + ".join(f"CAST({owner} IS NOT NULL AS INTEGER)" for owner in OWNERS) + " = 1",
            name="one_owner",
        ),
    )

    clip_id: Mapped[UUID | None] = mapped_column(ForeignKey("clips.id"), index=True)
    set_id: Mapped[UUID | None] = mapped_column(ForeignKey("dance_sets.id"), index=True)
    performer_id: Mapped[UUID | None] = mapped_column(ForeignKey("performers.id"), index=True)
    sequence_id: Mapped[UUID | None] = mapped_column(ForeignKey("sequences.id"), index=True)
    movement_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("movements.id"), index=True, comment="Within its set", **since_0002()
    )
    sha256: Mapped[Digest] = mapped_column(index=True, comment="Its key in contents, if stored")
    size: Mapped[int] = mapped_column(BigInteger)
    stored: Mapped[bool]
    location: Mapped[str] = mapped_column(comment="Where a file too large to store is kept")
