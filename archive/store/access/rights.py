"""Whose something is. A version carries the performers and terms of all that it was made from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.formatting import label
from archive.models.catalogue import ClipRow, PerformerRow
from archive.models.versions import VersionRow
from archive.store.access import restrictions
from archive.store.access.terms import ACCESS_LEVELS, Access, strictest
from archive.store.db.batching import SOME, rows_for
from archive.store.graph.lineage import ancestors
from archive.store.graph.links import other_performers

_OWN = select(VersionRow.id).where(VersionRow.id.in_(SOME) | VersionRow.clip_id.in_(SOME))
_CLIPS_ABOVE = select(VersionRow.clip_id).where(VersionRow.id.in_(ancestors(_OWN)))
_CREDITED = (
    select(ClipRow.performer_id, ClipRow.rights_holder, ClipRow.credit, ClipRow.licence)
    .where(ClipRow.id.in_(SOME))
    .distinct()
)
_NAMED = select(PerformerRow.name, PerformerRow.consent_scope).where(PerformerRow.id.in_(SOME))


@dataclass(frozen=True)
class Rights:
    access: Access = "open"
    """In force today."""
    performers: tuple[str, ...] = ()
    rights_holders: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()
    licences: tuple[str, ...] = ()
    consent_scopes: tuple[str, ...] = ()
    """What each performer agreed to, as 'NAME: their words'."""
    stated_access: Access = "open"
    """The strictest level, whatever the dates below make of it."""
    embargo_until: str | None = None
    consent_until: str | None = None


def rights_rows(rights: Rights) -> Iterator[tuple[str, str]]:
    yield "access", rights.access
    for key in ("embargo_until", "consent_until"):
        if date := getattr(rights, key):
            yield label(key)[0], date
    for key in ("performers", "consent_scopes", "rights_holders", "credits", "licences"):
        if names := getattr(rights, key):
            yield label(key)[0], "; ".join(names)


def cautions(rights: Rights) -> tuple[str, ...]:
    """What whoever takes it out must be told. No program can judge a consent's scope."""
    said = {
        "internal": ["This is internal: keep it within the institution."],
        "restricted": ["This is restricted: use it only for the reason that you gave."],
    }.get(rights.access, [])
    said += [f"Keep to the consent of {scope}" for scope in rights.consent_scopes]
    if rights.consent_until:
        said.append(f"The last day of consent is {rights.consent_until}.")
    return tuple(said)


def rights_of(session: Session, ids: Collection[UUID]) -> Rights:
    """Of versions and of entries of any kind, taken together."""
    subjects = {*ids, *restrictions.owners_of(session, ids).values()}
    bound = restrictions.stored(session, subjects).values()
    terms = strictest({terms for sources in bound for terms in sources.values()})
    levels = restrictions.in_force(session, ids).values() if bound else ()
    clips = subjects | {clip for (clip,) in rows_for(session, _CLIPS_ABOVE, subjects)}
    rows = rows_for(session, _CREDITED, clips)
    others = {id for own in other_performers(session, clips).values() for id in own}
    people = rows_for(session, _NAMED, others | {row[0] for row in rows} - {None})

    def distinct(values: Iterator[Any]) -> tuple[str, ...]:
        return tuple(sorted(set(filter(None, values))))

    return Rights(
        max(levels, key=ACCESS_LEVELS.index, default="open"),
        distinct(name for name, _ in people),
        distinct(row.rights_holder for row in rows),
        distinct(row.credit for row in rows),
        distinct(row.licence for row in rows),
        distinct(f"{name}: {scope}" for name, scope in people if scope),
        *terms,
    )
