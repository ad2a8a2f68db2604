"""Adds the set, movement and performers that a clip names, where the archive lacks them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy.orm import Session

from archive.messages import Message
from archive.store.catalog.entry.entries import ClipFields
from archive.store.catalog.kinds.dance_sets import DanceSets
from archive.store.catalog.kinds.movements import Movements
from archive.store.catalog.kinds.performers import Performers
from archive.store.catalog.names.duplicates import MERGEABLE
from archive.store.catalog.names.likeness import warnings_about
from archive.store.catalog.names.withdrawn_names import was_withdrawn
from archive.store.db.content import WithdrawnError
from archive.store.db.events import Writer


class Added(NamedTuple):
    kind: str
    id: UUID
    name: str


def performers_in(session: Session, fields: Mapping[str, Any]) -> list[str]:
    given = {key: value for key in ("performer", "performers") if (value := fields.get(key))}
    clip = ClipFields.of({"name": "any", **given})
    return Performers.parted(session, filter(None, [clip.performer, *clip.performers]))


def add_missing(writer: Writer, fields: Mapping[str, Any]) -> list[Added]:
    session, added = writer.session, []
    wanted: list[tuple[Any, str]] = [(DanceSets, fields["set"])] if fields.get("set") else []
    for repo, name in wanted + [(Performers, name) for name in performers_in(session, fields)]:
        if not repo.named(session, name):
            if was_withdrawn(session, repo.kind, name):
                raise WithdrawnError(
                    "performer-withdrew",
                    "'{name}' has withdrawn from the archive. If this is another of that name, "
                    "add them first with 'archive performer add'.",
                    name=name,
                )
            row = repo.insert(writer, {"name": name})
            added.append(Added(repo.kind, row.id, row.name))
    if fields.get("set") and (movement := fields.get("movement")):
        dance = DanceSets.find(session, fields["set"])
        if not Movements.named(session, movement, dance.id):
            own = movement.strip().removeprefix(f"{fields['set'].strip()}/")
            row = Movements.insert(writer, {"name": own, "set": dance.name})
            added.append(Added(Movements.kind, row.id, row.name))
    return added


def near_matches(session: Session, added: Iterable[Added]) -> tuple[Message, ...]:
    added = [*added]
    return tuple(
        warning
        for kind, repo in MERGEABLE.items()
        for warning in warnings_about(session, repo, {a.id for a in added if a.kind == kind})
    )
