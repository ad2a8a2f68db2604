"""The rule of access: whose terms bind what. Every way out and the server read its result.

- A clip is bound by its own terms, its set's and its performers'.
- A version is bound by those of its clip, and by all that binds its inputs.
- A clip, taken as a whole, is also bound by all that binds its versions.
- A sequence is bound by all that binds the versions that it pins.
- A duplicate that was merged into another entry is bound as that one is.
- A movement, an attachment and a mass model are bound by all that binds their owner.

The last is looked up when it is needed. The rest is kept in the table `restrictions`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import TopologicalSorter
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, delete, func, insert, select, true, tuple_, union_all
from sqlalchemy.orm import Session

from archive.models.attachments import AttachmentRow
from archive.models.catalogue import ClipRow, DanceSetRow, EntryRow, MovementRow, PerformerRow
from archive.models.indexes import RestrictionRow
from archive.models.sequences import SequenceRow
from archive.models.versions import InputRow, MassModelRow, VersionRow
from archive.store.access.terms import ACCESS_LEVELS, Access, Terms
from archive.store.db.batching import SOME, among, batches, rows_for
from archive.store.db.clearance import access_in_force, clearance, closes
from archive.store.db.lookup import survivor
from archive.store.graph.lineage import descendants
from archive.store.graph.links import clips_of, other_performers
from archive.store.graph.pins import all_sequences, pinned_by

Sources = dict[UUID, Terms]
"""The entries whose terms bind something, each with those terms."""
Bound = dict[UUID, Sources]
WITH_OWN_TERMS: dict[Any, str] = {
    DanceSetRow: "set",
    PerformerRow: "performer",
    AttachmentRow: "attachment",
}
_FILE = AttachmentRow
OWNERS = (
    (_FILE.id, func.coalesce(_FILE.clip_id, _FILE.set_id, _FILE.performer_id, _FILE.sequence_id)),
    (MovementRow.id, MovementRow.set_id),
    (MassModelRow.id, MassModelRow.performer_id),
)
_OWNED = union_all(*(select(key, owner).where(key.in_(SOME)) for key, owner in OWNERS))
_SUBJECT = RestrictionRow.subject_id
_ALL = select(RestrictionRow.__table__)
_STORED = _ALL.where(_SUBJECT.in_(SOME))
_LEVELS = select(_SUBJECT, access_in_force()).where(_SUBJECT.in_(SOME)).group_by(_SUBJECT)


def stored(session: Session, ids: Iterable[UUID] | None = None) -> Bound:
    found: Bound = defaultdict(dict)
    for row in session.execute(_ALL) if ids is None else rows_for(session, _STORED, ids):
        found[row.subject_id][row.source_id] = Terms.of(row)
    return found


def owners_of(session: Session, ids: Collection[UUID]) -> dict[UUID, UUID]:
    return {id: owner for id, owner in rows_for(session, _OWNED, ids) if owner}


def in_force(session: Session, ids: Collection[UUID]) -> dict[UUID, Access]:
    """Today's access of versions and of entries of any kind."""
    owners = owners_of(session, ids)
    found: dict[Any, Any] = dict(rows_for(session, _LEVELS, {*ids, *owners.values()}))
    return {
        id: max(found.get(id, "open"), found.get(owners.get(id), "open"), key=ACCESS_LEVELS.index)
        for id in ids
    }


def closed_entries(session: Session) -> dict[str, int]:
    """How many of each kind the server keeps from this login."""
    if clearance(session).restricted:
        return {}
    subject, counts = RestrictionRow.subject_id, {}
    for table, kind in (WITH_OWN_TERMS | {ClipRow: "clip", SequenceRow: "sequence"}).items():
        closed = select(subject).where(RestrictionRow.kind == kind, closes()).distinct().subquery()
        seen = select(table.id).where(table.id == closed.c.subject_id).exists()
        counts[kind] = session.scalar(select(func.count()).select_from(closed).where(~seen))
    return {kind: count for kind, count in counts.items() if count}


def entry_saved(session: Session, row: EntryRow) -> None:
    session.flush()
    if isinstance(row, ClipRow):
        _clips_changed(session, ClipRow.id == row.id)
    elif isinstance(row, SequenceRow):
        _store(session, "sequence", _of_sequences([row], stored(session, pinned_by(row))))
    elif kind := WITH_OWN_TERMS.get(type(row)):
        table: Any = type(row)
        same = (
            [row]
            if kind == "attachment"
            else [row, *session.scalars(select(table).filter_by(merged_into=row.id))]
        )
        if _store(session, kind, _of_entries(session, same)) and kind != "attachment":
            _clips_changed(session, clips_of(kind, [row.id]))


def version_added(session: Session, version: VersionRow, inputs: Collection[UUID]) -> None:
    """It only ever adds rows, which is all that a choreographer's login may do to a clip's."""
    known = stored(session, [version.clip_id, *inputs])
    if any(known.values()):
        own = _of_clips(session, ClipRow.id == version.clip_id)[version.clip_id]
        sources = _joined([own, *(known[id] for id in inputs)])
        _store(session, "version", {version.id: sources})
        _store(session, "clip", {version.clip_id: known[version.clip_id] | sources})


def rebuild(session: Session) -> bool:
    """Make the whole index again. Returns whether that changed it."""
    session.flush()
    wanted = dict(_everything(session))
    strays = stored(session).keys() - {id for bound in wanted.values() for id in bound}
    wanted["none"] = {id: {} for id in strays}
    return sum(_store(session, kind, bound) for kind, bound in wanted.items()) > 0


def outdated(session: Session) -> int:
    """For how many subjects the index is not what the catalogue says."""
    wanted = {id: own for _, bound in _everything(session) for id, own in bound.items()}
    found = stored(session)
    return sum(found.get(id, {}) != wanted.get(id, {}) for id in found.keys() | wanted.keys())


def _everything(session: Session) -> Iterator[tuple[str, Bound]]:
    for table, kind in WITH_OWN_TERMS.items():
        yield kind, _of_entries(session, session.scalars(select(table)).all())
    clips = _of_clips(session, true())
    versions, clip_of = _of_versions(session, true(), clips)
    for id, sources in versions.items():
        clips.setdefault(clip_of[id], {}).update(sources)
    yield "version", versions
    yield "clip", clips
    yield "sequence", _of_sequences(all_sequences(session), versions)


def _clips_changed(session: Session, which: ColumnElement[bool]) -> None:
    roots = select(VersionRow.id).where(VersionRow.clip_id.in_(select(ClipRow.id).where(which)))
    below = VersionRow.id.in_(descendants(roots))
    reached = select(ClipRow.id).where(which).union(select(VersionRow.clip_id).where(below))
    clips = _of_clips(session, ClipRow.id.in_(reached))
    versions, _ = _of_versions(session, below, clips)
    if _store(session, "version", versions):
        sequences = all_sequences(session)
        pinned = stored(session, {id for row in sequences for id in pinned_by(row)})
        _store(session, "sequence", _of_sequences(sequences, pinned))
    if versions:
        held = select(VersionRow.clip_id, *RestrictionRow.__table__.columns)
        held = held.join_from(
            VersionRow, RestrictionRow, RestrictionRow.subject_id == VersionRow.id
        )
        for row in among(session, held, VersionRow.clip_id, clips):
            clips[row.clip_id][row.source_id] = Terms.of(row)
    _store(session, "clip", clips)


def _own(row: Any) -> Sources:
    return {} if (terms := Terms.of(row)) == Terms() else {row.id: terms}


def _of_entries(session: Session, rows: Iterable[Any]) -> Bound:
    return {row.id: _own(survivor(session, row)) for row in rows}


def _joined(all_sources: Iterable[Sources]) -> Sources:
    return {id: terms for sources in all_sources for id, terms in sources.items()}


def _of_clips(session: Session, which: ColumnElement[bool]) -> Bound:
    columns = (
        ClipRow.id,
        ClipRow.access,
        ClipRow.embargo_until,
        ClipRow.set_id,
        ClipRow.performer_id,
    )
    rows = session.execute(select(*columns).where(which)).all()
    others = other_performers(session, [row.id for row in rows])
    links = {row.id: [row.set_id, row.performer_id, *others.get(row.id, ())] for row in rows}
    ids, linked = {id for own in links.values() for id in own if id}, dict[UUID, Sources]()
    for table in (DanceSetRow, PerformerRow):
        linked |= {
            entry.id: _own(entry) for (entry,) in among(session, select(table), table.id, ids)
        }
    return {
        row.id: _joined([_own(row), *(linked.get(id, {}) for id in links[row.id])]) for row in rows
    }


def _of_versions(
    session: Session, which: ColumnElement[bool], clips: Bound
) -> tuple[Bound, dict[UUID, UUID]]:
    """Also each one's clip. What binds an input that is not among them is read from the index."""
    links = select(VersionRow.id, VersionRow.clip_id, InputRow.version_id).where(which)
    links = links.outerjoin(InputRow, InputRow.derivation_id == VersionRow.derivation_id)
    inputs, clip_of = defaultdict[UUID, list[UUID]](list), dict[UUID, UUID]()
    for id, clip, source in session.execute(links):
        clip_of[id] = clip
        inputs[id] += [source] if source else []
    found = stored(session, {id for own in inputs.values() for id in own} - clip_of.keys())
    for id in TopologicalSorter(inputs).static_order():
        if id in clip_of:
            found[id] = _joined(
                [clips.get(clip_of[id], {}), *(found[source] for source in inputs[id])]
            )
    return {id: found[id] for id in clip_of}, clip_of


def _of_sequences(rows: Iterable[SequenceRow], versions: Mapping[UUID, Sources]) -> Bound:
    return {row.id: _joined(versions.get(id, {}) for id in pinned_by(row)) for row in rows}


def _store(session: Session, kind: str, wanted: Bound) -> bool:
    """Returns whether anything changed."""

    def rows(bound: Bound) -> set[tuple[UUID, UUID, Terms]]:
        return {(id, *source) for id, sources in bound.items() for source in sources.items()}

    old, new = rows(stored(session, wanted)), rows(wanted)
    key = tuple_(RestrictionRow.subject_id, RestrictionRow.source_id)
    for gone in batches(row[:2] for row in old - new):
        session.execute(delete(RestrictionRow).where(key.in_(gone)))
    if added := new - old:
        values = [
            {"subject_id": a, "source_id": b, "kind": kind, **t._asdict()} for a, b, t in added
        ]
        session.execute(insert(RestrictionRow), values)
    return old != new
