"""Clips: the catalogue entries that hold versions."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from archive.models import ClipRow, DanceSetRow, MovementRow, PerformerRow, VersionRow
from archive.store import entries, search
from archive.store.catalogue import DanceSets, Movements, Performers, name_of
from archive.store.entries import Clip
from archive.store.events import Writer
from archive.store.references import find_named
from archive.store.shelf import Shelf
from archive.store.values import Version, select_versions, version_from


@dataclass(frozen=True)
class Listing:
    """One line of a search: a clip, by its latest version."""

    latest: Version
    set: str | None
    movement: str | None
    performer: str | None


class Clips(Shelf[ClipRow, Clip]):
    kind, table, fields, entry = "clip", ClipRow, entries.ClipFields, Clip

    def search(
        self, query: str = "", limit: int | None = None, offset: int = 0
    ) -> tuple[Listing, ...]:
        """The clips that match a query, in order of name. It loads no motion."""
        other = aliased(VersionRow)
        last = select(func.max(other.number)).where(other.clip_id == ClipRow.id).scalar_subquery()
        statement = (
            select_versions()
            .add_columns(DanceSetRow.name, MovementRow.name, PerformerRow.name)
            .outerjoin(DanceSetRow, DanceSetRow.id == ClipRow.set_id)
            .outerjoin(MovementRow, MovementRow.id == ClipRow.movement_id)
            .outerjoin(PerformerRow, PerformerRow.id == ClipRow.performer_id)
            .where(VersionRow.number == last, *search.conditions(query))
        )
        with self._database.read() as session:
            rows = session.execute(statement.order_by(ClipRow.name).limit(limit).offset(offset))
            return tuple(Listing(version_from(row), *row[-3:]) for row in rows)

    def versions(self, name: str) -> tuple[Version, ...]:
        """A clip's versions, oldest first."""
        with self._database.read() as session:
            own = select_versions().where(ClipRow.id == self.find(session, name).id)
            return tuple(map(version_from, session.execute(own.order_by(VersionRow.number))))

    @classmethod
    def read(cls, session: Session, row: ClipRow) -> dict[str, Any]:
        return super().read(session, row) | {
            "set": name_of(session, DanceSetRow, row.set_id),
            "movement": name_of(session, MovementRow, row.movement_id),
            "performer": name_of(session, PerformerRow, row.performer_id),
        }

    @classmethod
    def write(cls, session: Session, row: ClipRow, fields: dict[str, Any]) -> None:
        dance, movement, performer = (fields.pop(key) for key in ("set", "movement", "performer"))
        row.performer_id = Performers.find(session, performer).id if performer else None
        row.set_id = DanceSets.find(session, dance).id if dance else None
        row.movement_id = None
        if movement:
            in_set = MovementRow.set_id == row.set_id
            found = (
                find_named(session, MovementRow, "movement", movement, in_set)
                if dance
                else Movements.find(session, movement)
            )
            row.movement_id, row.set_id = found.id, found.set_id
        super().write(session, row, fields)

    @classmethod
    def saved(cls, writer: Writer, row: ClipRow) -> None:
        search.index(writer.session, ClipRow.id == row.id)
        cls.pin_reference(writer, row)

    @classmethod
    def pin_reference(cls, writer: Writer, row: ClipRow) -> None:
        """A movement with no record yet takes the clip's capture. An edit never becomes one."""
        movement = row.movement_id and writer.session.get(MovementRow, row.movement_id)
        if movement and movement.reference_id is None:
            captures = select(VersionRow.id).filter_by(clip_id=row.id, origin="captured")
            if capture := writer.session.scalar(captures.order_by(VersionRow.number).limit(1)):
                Movements.edit(writer, movement, {"reference": capture.hex})
