"""Content under its digest, and the hash-chained log."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Identity, Integer, LargeBinary
from sqlalchemy.orm import Mapped, mapped_column

from archive.models.base import Base, Digest


class ContentRow(Base):
    __tablename__ = "contents"
    __table_args__ = (CheckConstraint("size >= 0 AND chunks >= 1", name="size"),)

    digest: Mapped[Digest] = mapped_column(primary_key=True, comment="Of the uncompressed bytes")
    size: Mapped[int] = mapped_column(BigInteger)
    chunks: Mapped[int]


class ChunkRow(Base):
    __tablename__ = "content_chunks"
    __table_args__ = (
        CheckConstraint("codec IN ('none', 'zlib')", name="codec"),
        CheckConstraint("length(data) <= 16777216", name="size"),
        {"comment": "All that may have to be erased. A tombstone must name it first."},
    )

    digest: Mapped[Digest] = mapped_column(ForeignKey("contents.digest"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, comment="From 0")
    codec: Mapped[str]
    data: Mapped[bytes] = mapped_column(LargeBinary)


Serial = BigInteger().with_variant(Integer(), "sqlite")  # only an INTEGER key numbers itself there


class PieceRow(Base):
    __tablename__ = "pieces"
    __table_args__ = ({"comment": "Some frames of some joints, which many motions may share"},)

    id: Mapped[int] = mapped_column(Serial, Identity(), primary_key=True)
    key: Mapped[int] = mapped_column(
        BigInteger, index=True, comment="The first 8 bytes of its SHA-256, to find its like by"
    )
    data: Mapped[bytes] = mapped_column(LargeBinary)


class RecipeRow(Base):
    __tablename__ = "recipes"
    __table_args__ = ({"comment": "How a motion is joined from pieces, in place of its chunks"},)

    id: Mapped[int] = mapped_column(Serial, Identity(), primary_key=True)
    digest: Mapped[Digest] = mapped_column(ForeignKey("contents.digest"), unique=True)
    data: Mapped[bytes] = mapped_column(LargeBinary)


class RecipePieceRow(Base):
    __tablename__ = "recipe_pieces"
    __table_args__ = ({"comment": "The pieces that each recipe needs", "sqlite_with_rowid": False},)

    recipe_id: Mapped[int] = mapped_column(Serial, ForeignKey("recipes.id"), primary_key=True)
    piece_id: Mapped[int] = mapped_column(
        Serial, ForeignKey("pieces.id"), primary_key=True, index=True
    )


class EventRow(Base):
    __tablename__ = "events"

    digest: Mapped[Digest] = mapped_column(primary_key=True)
    position: Mapped[int | None] = mapped_column(
        unique=True, comment="In this archive's chain, from 1. Null in another archive's events."
    )
    previous: Mapped[Digest | None] = mapped_column(ForeignKey("events.digest"))
    kind: Mapped[str]
    subject_id: Mapped[UUID | None] = mapped_column(index=True)
    seal: Mapped[Digest | None] = mapped_column(
        index=True, comment="Of the frozen rows that this event made, or of the file that left"
    )
    details: Mapped[Digest] = mapped_column(
        index=True, comment="Salted JSON, in contents. Another archive may have kept its own back."
    )
    actor: Mapped[str] = mapped_column(comment="The user, as stated")
    database_role: Mapped[str | None]
    at: Mapped[datetime] = mapped_column(index=True)


class TombstoneRow(Base):
    __tablename__ = "tombstones"

    digest: Mapped[Digest] = mapped_column(primary_key=True, comment="Of the erased content")
    event: Mapped[Digest] = mapped_column(ForeignKey("events.digest"))
