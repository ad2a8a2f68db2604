"""Clips: the catalogue entries that hold versions."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import InvalidError, NotFoundError
from archive.models.catalogue import ClipRow, DanceSetRow, MovementRow, PerformerRow
from archive.models.versions import DerivationRow, VersionRow
from archive.store.catalog import entries, search
from archive.store.catalog.dance_sets import DanceSets
from archive.store.catalog.entries import Clip
from archive.store.catalog.movements import Movements
from archive.store.catalog.performers import Performers
from archive.store.catalog.query import (
    NUMBERS,
    completions,
    conditions,
    latest,
    refuse_idle_terms,
)
from archive.store.catalog.repository import Repository
from archive.store.catalog.search import NAMED
from archive.store.db.content import batches
from archive.store.db.database import Database
from archive.store.db.events import Writer
from archive.store.db.lookup import find_named, name_of
from archive.store.graph.versions import Version, select_versions, version_from

MOST = 2**31 - 1
NAMES = {
    kind: select(table.name).where(table.id == getattr(ClipRow, f"{kind}_id")).scalar_subquery()
    for kind, table in NAMED.items()
}
ORDERS: dict[str, Any] = {
    "name": ClipRow.name,
    "origin": latest(VersionRow.origin),
    "duration": latest(NUMBERS["duration"]),
    **NAMES,
    "changed": select(DerivationRow.created_at)
    .where(DerivationRow.id == latest(VersionRow.derivation_id))
    .scalar_subquery(),
}


@dataclass(frozen=True)
class Listing:
    """One line of a search: a clip, by its latest version."""

    latest: Version
    set: str | None
    movement: str | None
    performer: str | None


class Clips(Repository[ClipRow, Clip]):
    kind, table, fields, entry = "clip", ClipRow, entries.ClipFields, Clip
    refers_to = select(DanceSetRow), select(MovementRow), select(PerformerRow)

    def search(
        self, query: str = "", limit: int | None = None, offset: int = 0, order: str = "name"
    ) -> tuple[Listing, ...]:
        """The clips that match a query. It loads no motion. `-name` is the reverse of `name`."""
        if (key := ORDERS.get(order.removeprefix("-"))) is None:
            raise InvalidError(f"The order is one of {', '.join(ORDERS)}, or that after a minus.")
        way = key.desc() if order[0] == "-" else key.asc()
        ordering = [way] if key is ClipRow.name else [way.nulls_last(), ClipRow.name]
        # The page is found among the clips alone, and only its own versions are then read.
        found = select(ClipRow.id).where(latest(VersionRow.id).is_not(None), *conditions(query))
        page = found.order_by(*ordering).limit(limit and min(limit, MOST)).offset(min(offset, MOST))
        wanted = select(latest(VersionRow.id)).select_from(ClipRow)
        listed = select_versions().add_columns(*NAMES.values())
        with self._database.read() as session:
            ids, rows = session.scalars(page).all(), dict[UUID, Any]()
            for some in batches(ids):
                these = wanted.where(ClipRow.id.in_(some)).correlate(None)
                rows |= {r[-4]: r for r in session.execute(listed.where(VersionRow.id.in_(these)))}
        return tuple(Listing(version_from(rows[id]), *rows[id][-3:]) for id in ids)

    def complete(self, query: str) -> tuple[str, ...]:
        """The ways to finish a query's last word as a filter."""
        with self._database.read() as session:
            return tuple(islice(completions(session, query), 50))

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
            if dance and not session.scalar(
                select(MovementRow.id).where(in_set, MovementRow.name == movement)
            ):
                movement = movement.removeprefix(f"{dance}/")
            if dance:
                found = find_named(session, MovementRow, "movement", movement, in_set)
            else:
                found = Movements.find(session, movement)
            row.movement_id, row.set_id = found.id, found.set_id
        super().write(session, row, fields)

    @classmethod
    def merged(cls, old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """A clip that changes its set leaves its movement, and follows a SET/NAME to that set."""
        fields = {**old, **changes}
        if fields["set"] != old["set"] and not (changes.get("movement") and fields["set"]):
            fields["movement"] = (
                changes.get("movement") if fields["movement"] != old["movement"] else None
            )
        elif "set" not in changes and "/" in (changes.get("movement") or ""):
            fields["set"] = None
        return fields

    @classmethod
    def saved(cls, writer: Writer, row: ClipRow) -> None:
        search.index(writer.session, ClipRow.id == row.id)
        Movements.pin_reference(writer, row)

    @classmethod
    def edit(cls, writer: Writer, row: ClipRow, changes: Mapping[str, Any]) -> bool:
        """A clip that is filed elsewhere stops being the record of its old movement."""
        session, was = writer.session, row.movement_id
        changed = super().edit(writer, row, changes)
        if was and was != row.movement_id:
            movement = session.get_one(MovementRow, was)
            if session.scalar(
                select(VersionRow.id).filter_by(id=movement.reference_id, clip_id=row.id)
            ):
                Movements.edit(writer, movement, {"reference": None})
                for other in session.scalars(
                    select(ClipRow).filter_by(movement_id=was, retired=False)
                ).all():
                    Movements.pin_reference(writer, other)
        return changed


def latest_versions(database: Database, query: str) -> list[Version]:
    """What a query picks to be worked on. A slip in it must not pick everything, or nothing."""
    refuse_idle_terms(query)
    if not (found := Clips(database).search(query)) and query.strip():
        raise NotFoundError("No clip matches the query. Try it with 'archive list'.")
    return [listing.latest for listing in found]
