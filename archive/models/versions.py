"""The frozen record: versions, how each was made, and mass models."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import CheckConstraint, Double, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from archive.models.base import Base, Digest


class MassModelRow(Base):
    __tablename__ = "mass_models"

    id: Mapped[UUID] = mapped_column(primary_key=True)
    performer_id: Mapped[UUID | None] = mapped_column(ForeignKey("performers.id"), index=True)
    record: Mapped[Digest] = mapped_column(
        ForeignKey("contents.digest"), comment="Salted JSON: the 16 segments and their source"
    )
    created_at: Mapped[datetime]


class DerivationRow(Base):
    __tablename__ = "derivations"

    id: Mapped[UUID] = mapped_column(primary_key=True)
    operation: Mapped[str]
    revision: Mapped[int]
    file: Mapped[Digest | None] = mapped_column(
        ForeignKey("contents.digest"), index=True, comment="The original, byte for byte"
    )
    take: Mapped[Digest | None] = mapped_column(comment="Tells the takes of one file apart")
    mass_model_id: Mapped[UUID | None] = mapped_column(ForeignKey("mass_models.id"))
    record: Mapped[Digest] = mapped_column(
        ForeignKey("contents.digest"),
        index=True,
        comment="Salted JSON: parameters, note, time map, report and library versions",
    )
    actor: Mapped[str]
    created_at: Mapped[datetime]

    inputs: Mapped[list["InputRow"]] = relationship(order_by="InputRow.position", viewonly=True)
    companions: Mapped[list["CompanionRow"]] = relationship(
        order_by="CompanionRow.position", viewonly=True
    )


class CompanionRow(Base):
    __tablename__ = "derivation_files"
    __table_args__ = ({"comment": "Files that belong with an original, such as its skeleton"},)

    derivation_id: Mapped[UUID] = mapped_column(ForeignKey("derivations.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, comment="From 0")
    file: Mapped[Digest] = mapped_column(ForeignKey("contents.digest"), index=True)


class InputRow(Base):
    __tablename__ = "derivation_inputs"
    __table_args__ = (CheckConstraint("position >= 0", name="position"),)

    derivation_id: Mapped[UUID] = mapped_column(ForeignKey("derivations.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, comment="From 0")
    name: Mapped[str]
    version_id: Mapped[UUID] = mapped_column(ForeignKey("versions.id"), index=True)


class VersionRow(Base):
    __tablename__ = "versions"
    __table_args__ = (
        UniqueConstraint("clip_id", "number", "dancer"),
        UniqueConstraint("derivation_id", "output"),
        CheckConstraint(
            "origin IN ('captured', 'edited', 'estimated', 'synthetic')", name="origin"
        ),
        CheckConstraint("frames >= 1 AND joints >= 1 AND frame_time > 0", name="size"),
        CheckConstraint("dancer = 0 OR (dancer > 0 AND dancer = output + 1)", name="dancer"),
        CheckConstraint("dancer > 0 OR mass_model_id IS NULL", name="mass_model"),
    )

    id: Mapped[UUID] = mapped_column(primary_key=True)
    clip_id: Mapped[UUID] = mapped_column(ForeignKey("clips.id"))
    number: Mapped[int] = mapped_column(comment="A local label: 1, 2, 3... within the clip")
    derivation_id: Mapped[UUID] = mapped_column(ForeignKey("derivations.id"))
    output: Mapped[int] = mapped_column(
        default=0,
        server_default="0",
        info={"unstated": 0},
        comment="Which of its derivation's versions it is, from 0",
    )
    origin: Mapped[str]
    motion: Mapped[Digest] = mapped_column(ForeignKey("contents.digest"), index=True)
    frames: Mapped[int]
    joints: Mapped[int]
    frame_time: Mapped[float] = mapped_column(Double, comment="Seconds")
    dancer: Mapped[int] = mapped_column(
        default=0,
        server_default="0",
        info={"unstated": 0},
        comment="1, 2, 3... in an ensemble, and otherwise 0",
    )
    mass_model_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("mass_models.id"),
        info={"unstated": None},
        comment="A dancer's own, if it was made with one",
    )

    derivation: Mapped[DerivationRow] = relationship(viewonly=True)
