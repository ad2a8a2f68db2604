"""Pieces that can be edited: each one's sections, and its cast."""

from typing import Any
from uuid import UUID

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from archive.models.base import Base
from archive.models.catalogue import EntryRow


class DancerRow(Base):
    __tablename__ = "sequence_dancers"

    id: Mapped[UUID] = mapped_column(primary_key=True)
    sequence_id: Mapped[UUID] = mapped_column(ForeignKey("sequences.id"), index=True)
    position: Mapped[int]
    name: Mapped[str]
    clip_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("clips.id"), comment="Where this dancer's renders go"
    )
    options: Mapped[dict[str, Any]]


class SequenceRow(EntryRow):
    __tablename__ = "sequences"
    __table_args__ = (UniqueConstraint("name"),)

    options: Mapped[dict[str, Any]]

    dancers: Mapped[list[DancerRow]] = relationship(
        order_by=DancerRow.position, cascade="all, delete-orphan"
    )
