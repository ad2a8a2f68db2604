"""The editable catalogue. Dates are ISO 8601 text, which may stop at the year or the month."""

from typing import Any
from uuid import UUID

from sqlalchemy import CheckConstraint, Double, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from archive.models.base import Base, SortedText


def since_0002(default: object = None) -> dict[str, Any]:
    """For a column that older events lack. No event states it while it has its default."""
    return {"default": default, "info": {"unstated": default}}


PERSONAL: dict[str, Any] = {"deferred_group": "personal"}
"""PostgreSQL gives such a column to archivists alone, so it is read only when it is asked for."""


def known_access() -> CheckConstraint:
    return CheckConstraint("access IN ('open', 'internal', 'restricted')", name="access")


class EntryRow(Base):
    __abstract__ = True

    id: Mapped[UUID] = mapped_column(primary_key=True, sort_order=-1)
    name: Mapped[str] = mapped_column(SortedText, sort_order=-1)
    description: Mapped[str]
    retired: Mapped[bool]
    withdrawn: Mapped[bool] = mapped_column(comment="Its details were erased, for good")
    revision: Mapped[int] = mapped_column(comment="Counts edits, so that none is lost unawares")


class NamedInThreeWays:
    name_zh: Mapped[str]
    name_pinyin: Mapped[str]
    name_en: Mapped[str]
    variants: Mapped[list[str]]


class WithTerms:
    access: Mapped[str] = mapped_column(**since_0002("open"))
    embargo_until: Mapped[str | None] = mapped_column(**since_0002())


class PerformerRow(NamedInThreeWays, WithTerms, EntryRow):
    __tablename__ = "performers"
    __table_args__ = (
        UniqueConstraint("name"),
        CheckConstraint("height_m > 0 AND mass_kg > 0", name="body"),
        known_access(),
    )

    description: Mapped[str] = mapped_column(**PERSONAL)
    sex: Mapped[str | None]
    height_m: Mapped[float | None] = mapped_column(Double, **PERSONAL)
    mass_kg: Mapped[float | None] = mapped_column(Double, **PERSONAL)
    inheritor_status: Mapped[str] = mapped_column(**PERSONAL)
    teacher: Mapped[str] = mapped_column(**PERSONAL)
    consent_scope: Mapped[str]
    consent_date: Mapped[str | None] = mapped_column(**PERSONAL)
    consent_evidence: Mapped[str] = mapped_column(**PERSONAL)
    consent_until: Mapped[str | None] = mapped_column(**since_0002())


class DanceSetRow(NamedInThreeWays, WithTerms, EntryRow):
    __tablename__ = "dance_sets"
    __table_args__ = (UniqueConstraint("name"), known_access())

    region: Mapped[str]
    community: Mapped[str]
    heritage_level: Mapped[str]
    heritage_code: Mapped[str] = mapped_column(comment="Not a key: dances can share one")
    heritage_year: Mapped[int | None]
    sources: Mapped[str]


class MovementRow(NamedInThreeWays, EntryRow):
    __tablename__ = "movements"
    __table_args__ = (UniqueConstraint("set_id", "name"),)

    set_id: Mapped[UUID] = mapped_column(ForeignKey("dance_sets.id"))
    position: Mapped[int]
    group: Mapped[str]
    reference_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("versions.id"), comment="The version that is the record of this movement"
    )


class ClipRow(WithTerms, EntryRow):
    __tablename__ = "clips"
    __table_args__ = (UniqueConstraint("name"), known_access())

    set_id: Mapped[UUID | None] = mapped_column(ForeignKey("dance_sets.id"), index=True)
    movement_id: Mapped[UUID | None] = mapped_column(
        ForeignKey("movements.id", use_alter=True), index=True
    )
    performer_id: Mapped[UUID | None] = mapped_column(ForeignKey("performers.id"), index=True)
    captured_on: Mapped[str | None]
    place: Mapped[str]
    capture_system: Mapped[str]
    rights_holder: Mapped[str]
    credit: Mapped[str]
    licence: Mapped[str]
    access: Mapped[str] = mapped_column()  # which the first schema had, so events always state it
    tags: Mapped[list[str]]
    notes: Mapped[list[str]] = mapped_column(comment="Each is 'FROM-TO: text'")
