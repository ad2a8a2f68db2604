"""Access never loosens as a side effect.

Before a change is stored, the terms in force are compared with those at the start of its
transaction. A term may loosen where a person has changed that very term. Whatever else would open,
such as a clip that leaves a restricted set, takes the terms that it had as its own.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, Protocol
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.models.catalogue import ClipRow
from archive.models.history import TombstoneRow
from archive.models.versions import DerivationRow, InputRow, VersionRow
from archive.store.access import restrictions
from archive.store.access.binding import Bound, Sources
from archive.store.access.restrictions import WITH_TERMS, Changes
from archive.store.access.terms import Terms, strictest, tightened
from archive.store.catalog.entry.snapshots import log_edit, snapshot
from archive.store.db.batching import among
from archive.store.db.clearance import today
from archive.store.db.events import Writer
from archive.store.db.lookup import full_name

_INTENDED = "the terms that a person has changed"
ORDER = ("performer", "set", "movement", "clip", "version", "attachment")
"""To hold a subject may hold those after it too."""
Floors = Mapping[UUID, tuple[str, Terms]]
"""Subjects, each with its kind and the terms that must at least be in force."""


@dataclass(frozen=True)
class Opening:
    kind: str
    name: str
    terms: Mapping[str, tuple[str | None, str | None]]
    """Each term that loosens, with the value in force before and after."""


@dataclass(frozen=True)
class Openings:
    opened: tuple[Opening, ...] = ()
    held: tuple[Opening, ...] = ()
    """What would have opened as a side effect, and keeps its terms."""


class WithOpenings(Protocol):
    """The outcome of any change that may loosen terms."""

    @property
    def opened(self) -> tuple[Opening, ...]: ...

    @property
    def held(self) -> tuple[Opening, ...]: ...


def intend(session: Session, id: UUID, terms: Iterable[str]) -> None:
    """Note that a person has changed these terms of an entry, so that they may loosen."""
    session.info.setdefault(_INTENDED, {}).setdefault(id, set()).update(terms)


def check(writer: Writer, loosen: bool = False, exempt: UUID | None = None) -> Openings:
    """Hold all that would open as a side effect. With `loosen`, a person lets it open.

    The entry `exempt` may open itself, but nothing that rests on it.
    """
    session = writer.session
    session.flush()
    changes = Changes.of(session)
    if not changes.loosened:
        return Openings()
    before = {id: changes.before[id] for id in changes.loosened}
    would_open = dict(_openings(session, before))
    if not loosen:
        others = {id: earlier for id, earlier in before.items() if id != exempt}
        hold(writer, _own_floors(session, others), own_only=True)
        hold(writer, _floors(session, others))
    changes.loosened.clear()
    opened = dict(_openings(session, before))
    return Openings(tuple(opened.values()), tuple(_held(would_open, opened)))


def _held(would_open: Mapping[UUID, Opening], opened: Mapping[UUID, Opening]) -> Iterator[Opening]:
    for id, each in would_open.items():
        loosened = opened[id].terms if id in opened else {}
        if terms := {term: pair for term, pair in each.terms.items() if loosened.get(term) != pair}:
            yield Opening(each.kind, each.name, terms)


def _in_force(sources: Sources) -> Terms:
    return strictest(sources.values()).still_binding_on(today())


def _openings(
    session: Session, before: Mapping[UUID, tuple[str, Sources]]
) -> Iterator[tuple[UUID, Opening]]:
    for kind, table in WITH_TERMS.items():
        ids = [id for id, (own, _) in before.items() if own == kind]
        now = restrictions.stored(session, ids)
        rows = [row for (row,) in among(session, select(table), table.id, ids) if _is_live(row)]
        for row in sorted(rows, key=lambda row: row.sort_key):
            old, new = _in_force(before[row.id][1]), _in_force(now[row.id])
            if terms := {t: (was, getattr(new, t)) for t, was in tightened(new, old).items()}:
                yield row.id, Opening(kind, full_name(session, row), terms)


def _is_live(row: Any) -> bool:
    return not (row.withdrawn or getattr(row, "merged_into", None))


def _as_intended(session: Session, source: UUID, old: Terms, now: Bound) -> Terms:
    """Return a source's earlier terms, with those loosened that a person has loosened."""
    new = now[source].get(source, Terms())
    intended = session.info.get(_INTENDED, {}).get(source, ())
    return old._replace(**{t: getattr(new, t) for t in tightened(new, old) if t in intended})


def _floors(session: Session, before: Mapping[UUID, tuple[str, Sources]]) -> Floors:
    earlier = {source for _, sources in before.values() for source in sources.items()}
    now = restrictions.stored(session, {id for id, _ in earlier})
    least = {(id, terms): _as_intended(session, id, terms, now) for id, terms in earlier}
    return {
        id: (kind, _in_force({source: least[source, terms] for source, terms in sources.items()}))
        for id, (kind, sources) in before.items()
    }


def _own_floors(session: Session, before: Mapping[UUID, tuple[str, Sources]]) -> Floors:
    """An entry's own terms must hold too, although another's may hide that they have gone."""
    own = {id: (kind, {id: sources[id]}) for id, (kind, sources) in before.items() if id in sources}
    return _floors(session, own)


def hold(
    writer: Writer, floors: Floors, *, own_only: bool = False, by_entry: bool = False
) -> list[tuple[str, Any]]:
    """Give entries the terms that keep each subject at its floor. Returns their kinds and rows.

    With `own_only`, other entries' terms do not count. A clip with motion is held through those
    of its versions that have a floor, unless `by_entry` is set.
    """
    session, edited = writer.session, []

    def lacking(id: UUID, sources: Sources) -> dict[str, Any]:
        in_force = sources.get(id, Terms()) if own_only else strictest(sources.values())
        return tightened(in_force, floors[id][1])

    now = restrictions.stored(session, floors)
    below = [id for id in floors if lacking(id, now[id])]
    for kind in ORDER:
        ids = [id for id in below if floors[id][0] == kind]
        for id, row in _entries_for(session, kind, ids, own_only or by_entry):
            terms = lacking(id, restrictions.stored(session, [id])[id])
            if terms and _is_live(row):
                old, own_kind = snapshot(row), "clip" if kind == "version" else kind
                for term, value in terms.items():
                    setattr(row, term, value)
                log_edit(writer, own_kind, row, old, held=True)
                edited.append((own_kind, row))
    return edited


def _entries_for(
    session: Session, kind: str, ids: list[UUID], by_entry: bool
) -> Iterator[tuple[UUID, Any]]:
    """Pair each subject with the entry that can hold it, sources before what is made of them."""
    if kind != "version":
        table = WITH_TERMS[kind]
        rows = select(table)
        if kind == "clip" and not by_entry:
            rows = rows.where(~select(VersionRow).filter_by(clip_id=ClipRow.id).exists())
        yield from ((row.id, row) for (row,) in among(session, rows, table.id, ids))
        return
    links = select(VersionRow.id, VersionRow.clip_id, InputRow.version_id)
    links = links.join_from(VersionRow, DerivationRow).outerjoin(InputRow)
    live = links.where(DerivationRow.record.not_in(select(TombstoneRow.digest)))
    order, clips = TopologicalSorter[UUID](), {}
    for id, clip, source in among(session, live, VersionRow.id, ids):
        clips[id] = clip
        order.add(id, *filter(None, [source]))
    for id in order.static_order():
        if id in clips:
            yield id, session.get_one(ClipRow, clips[id])
