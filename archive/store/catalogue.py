"""Performers, dance sets and their movements."""

from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from archive.models import ClipRow, DanceSetRow, EntryRow, MovementRow, PerformerRow
from archive.store import entries, search
from archive.store.entries import DanceSet, Movement, Performer
from archive.store.events import Writer
from archive.store.references import find_named, find_version, ref_of, tidy
from archive.store.shelf import Shelf, snapshot


def name_of(session: Session, table: type[EntryRow], id: UUID | None) -> str | None:
    return session.get_one(table, id).name if id else None


class Performers(Shelf[PerformerRow, Performer]):
    kind, table, fields, entry = "performer", PerformerRow, entries.PerformerFields, Performer

    @classmethod
    def saved(cls, writer: Writer, row: PerformerRow) -> None:
        search.index(writer.session, ClipRow.performer_id == row.id)


class DanceSets(Shelf[DanceSetRow, DanceSet]):
    kind, table, fields, entry = "set", DanceSetRow, entries.DanceSetFields, DanceSet

    @classmethod
    def saved(cls, writer: Writer, row: DanceSetRow) -> None:
        search.index(writer.session, ClipRow.set_id == row.id)


class Movements(Shelf[MovementRow, Movement]):
    """A movement is named `NAME`, or `SET/NAME` where several sets have one of that name."""

    kind, table, fields, entry = "movement", MovementRow, entries.MovementFields, Movement

    def list(self, retired: bool = False, *, set: str | None = None) -> tuple[Movement, ...]:
        """In the order of the dance, for one set or for all."""
        with self._database.read() as session:
            query = select(MovementRow).join(DanceSetRow)
            if set is not None:
                query = query.where(DanceSetRow.id == DanceSets.find(session, set).id)
            rows = session.scalars(query.order_by(DanceSetRow.name, MovementRow.position)).all()
            return tuple(self.value(session, row) for row in rows if retired or not row.retired)

    def names(self, retired: bool = False, full: bool = False) -> tuple[str, ...]:
        return (
            tuple(f"{m.set}/{m.name}" for m in self.list(retired))
            if full
            else super().names(retired)
        )

    @classmethod
    def find(cls, session: Session, name: str) -> MovementRow:
        path = DanceSetRow.name + "/" + MovementRow.name
        row = session.scalar(select(MovementRow).join(DanceSetRow).where(path == tidy(name)))
        return row or find_named(session, MovementRow, cls.kind, name)

    @classmethod
    def read(cls, session: Session, row: MovementRow) -> dict[str, Any]:
        return super().read(session, row) | {
            "set": name_of(session, DanceSetRow, row.set_id),
            "reference": row.reference_id and ref_of(session, row.reference_id),
        }

    @classmethod
    def write(cls, session: Session, row: MovementRow, fields: dict[str, Any]) -> None:
        row.set_id, reference = (
            DanceSets.find(session, fields.pop("set")).id,
            fields.pop("reference"),
        )
        row.reference_id = find_version(session, reference).id if reference else None
        if fields["position"] is None:
            others = select(func.max(MovementRow.position)).where(*cls.scope(row))
            fields["position"] = (session.scalar(others.where(MovementRow.id != row.id)) or 0) + 1
        super().write(session, row, fields)

    @classmethod
    def scope(cls, row: MovementRow) -> tuple[ColumnElement[bool], ...]:
        return (MovementRow.set_id == row.set_id,)

    @classmethod
    def saved(cls, writer: Writer, row: MovementRow) -> None:
        from archive.store.clips import Clips

        session = writer.session
        strays = select(ClipRow).where(ClipRow.movement_id == row.id, ClipRow.set_id != row.set_id)
        for clip in session.scalars(strays).all():  # a movement takes its clips to a new set
            old, clip.set_id = snapshot(clip), row.set_id
            Clips.log_edit(writer, clip, old)
        search.index(session, ClipRow.movement_id == row.id)
        same_place = (
            *cls.scope(row),
            MovementRow.position == row.position,
            MovementRow.id != row.id,
        )
        if displaced := session.scalar(select(MovementRow).where(*same_place)):
            cls.edit(writer, displaced, {"position": row.position + 1})
