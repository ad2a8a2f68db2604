"""A take that is imported again stays as it is, but takes any stricter terms that come with it."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from archive.store.access.terms import Terms, strictest
from archive.store.catalog import loosening
from archive.store.catalog.dance_sets import DanceSets
from archive.store.catalog.entries import ClipFields
from archive.store.catalog.movements import Movements
from archive.store.catalog.performers import Performers
from archive.store.db.events import Writer
from archive.store.ingest.labels import Label
from archive.store.ingest.missing import performers_in


def tighten(
    writer: Writer, version: UUID, fields: Mapping[str, Any], label: Label | None
) -> tuple[str, ...]:
    """Bind its clip by the terms of these fields and this label. Returns what the user is told."""
    session = writer.session
    asked = ClipFields.of({**fields, "name": "any"})
    dance = DanceSets.named(session, asked.set) if asked.set else None
    movement = asked.movement and Movements.named(
        session, asked.movement, dance.id if dance else None
    )
    people = [Performers.named(session, name) for name in performers_in(session, fields)]
    named = [Terms.of(entry) for entry in (asked, dance, movement, *people) if entry]
    floor = strictest([*named, label.terms if label else Terms()])
    held = loosening.hold(writer, {version: ("version", floor)})
    return tuple(f"'{row.name}' takes the stricter terms of this import." for _, row in held)
