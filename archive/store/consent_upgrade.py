"""Brings an archive from consent in free text to consent by use. It grants nothing."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.models.attachments import AttachmentRow
from archive.models.catalogue import PerformerRow
from archive.store.access import consent, restrictions
from archive.store.catalog.entry.snapshots import log_terms, snapshot
from archive.store.catalog.files.media import medium_of
from archive.store.catalog.kinds.performers import Performers
from archive.store.db.events import Writer
from archive.store.preservation.old_twins import renamed_by_a_merge


class CarriedOver(NamedTuple):
    performers: tuple[str, ...] = ()
    attachments: tuple[str, ...] = ()
    """Those of each that drop off the public site."""
    twins: tuple[tuple[str, str], ...] = ()


def carry_over(writer: Writer) -> CarriedOver:
    session = writer.session
    people = Performers.rows(session, select(PerformerRow).filter_by(withdrawn=False))
    for row in people:
        log_terms(writer, row.id, {}, snapshot(row))
    dropping = _once_published(session), _nameless_media(session)
    return CarriedOver(*dropping, tuple(_link_twins(writer)))


def _once_published(session: Session) -> tuple[str, ...]:
    """Any words or date about consent used to count as a yes."""
    rows = Performers.rows(session, Performers.listed(retired=False))
    levels = restrictions.in_force(session, [row.id for row in rows])
    return tuple(
        row.name
        for row in rows
        if levels[row.id] == "open"
        and (row.consent_scope or row.consent_evidence or row.consent_date)
    )


def _nameless_media(session: Session) -> tuple[str, ...]:
    listed = select(AttachmentRow).filter_by(retired=False).order_by(AttachmentRow.sort_key)
    rows = {row.id: row for row in session.scalars(listed)}
    nameless, levels = consent.nameless(session, rows), restrictions.in_force(session, rows)
    return tuple(
        row.name
        for id, row in rows.items()
        if id in nameless and levels[id] == "open"
        if medium_of(row.name) in ("video", "photo") or row.sequence_id
    )


def _link_twins(writer: Writer) -> Iterator[tuple[str, str]]:
    session = writer.session
    for row, id in [*renamed_by_a_merge(session, session.scalars(Performers.listed(True)).all())]:
        Performers.edit(writer, row, {"twin_of": str(id)})
        yield row.name, session.get_one(PerformerRow, id).name
