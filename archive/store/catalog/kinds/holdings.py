"""What the archive holds of each movement of a dance."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from archive.models.attachments import AttachmentRow
from archive.models.catalogue import ClipRow, MovementRow
from archive.models.versions import VersionRow
from archive.store.catalog.files.media import medium_of


@dataclass(frozen=True)
class Holding:
    state: Literal["captured", "filmed", "described", "missing"]
    """The best that it has: a reference version, a video, any other clip or file, or nothing.
    A reference that is an estimate counts as a video."""
    clips: tuple[str, ...]
    """Those with motion."""
    tapes: tuple[str, ...]
    """Those without."""
    attachments: tuple[str, ...]
    """Its own, and its clips'."""


def holdings_of(session: Session, dance: UUID) -> dict[UUID, Holding]:
    """Return what the archive holds of each movement of a set."""
    clips = defaultdict[tuple[UUID | None, bool], list[str]](list)
    files = defaultdict[UUID | None, list[str]](list)
    has_motion = exists().where(VersionRow.clip_id == ClipRow.id)
    file = AttachmentRow
    own = select(ClipRow.movement_id, has_motion, ClipRow.name).where(
        ClipRow.set_id == dance, ~ClipRow.retired
    )
    for movement, moves, name in session.execute(own.order_by(ClipRow.sort_key)):
        clips[movement, bool(moves)].append(name)
    of_movements = select(file.movement_id, file.name).where(file.set_id == dance)
    of_clips = (
        select(ClipRow.movement_id, file.name)
        .join(file)
        .where(ClipRow.set_id == dance, ~ClipRow.retired)
    )
    for query in (of_movements, of_clips):
        for movement, name in session.execute(query.where(~file.retired).order_by(file.sort_key)):
            files[movement].append(name)

    def holding(id: UUID, origin: str | None) -> Holding:
        held = tuple(clips[id, True]), tuple(clips[id, False]), tuple(files[id])
        if origin and origin != "estimated":
            return Holding("captured", *held)
        if origin or "video" in map(medium_of, files[id]):
            return Holding("filmed", *held)
        return Holding("described" if any(held) else "missing", *held)

    movements = select(MovementRow.id, VersionRow.origin).filter_by(set_id=dance)
    movements = movements.outerjoin(VersionRow, VersionRow.id == MovementRow.reference_id)
    return {id: holding(id, origin) for id, origin in session.execute(movements)}
