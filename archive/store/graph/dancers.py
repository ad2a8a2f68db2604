"""Who the dancers of an ensemble are. Each one's own clip says so."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import InvalidError
from archive.models.catalogue import ClipRow, PerformerRow
from archive.models.versions import VersionRow
from archive.store.db.lookup import name_of
from archive.store.db.refs import Meant, dancers_of, own_clip, whole_ref_of
from archive.store.graph.lineage import descendants


@dataclass(frozen=True)
class EnsembleDancer:
    number: int
    name: str
    """Their performer's, or else their own clip's, or else their number. No partner has it."""
    clip: str
    """Their own."""
    performers: tuple[str, ...]
    credit: str
    rights_holder: str
    licence: str


def own_clips(session: Session, row: VersionRow) -> list[ClipRow]:
    """Return the own clip of each dancer of the version that this row belongs to."""
    return [own_clip(session, each) for each in dancers_of(session, row)]


def cast_of(session: Session, id: UUID) -> tuple[EnsembleDancer, ...]:
    """Return all the dancers of the version that this one belongs to. An ordinary one has none."""
    row = session.get_one(VersionRow, id)
    clips = own_clips(session, row) if row.dancer else []
    people = [
        tuple(str(name_of(session, PerformerRow, each)) for each in clip.performer_ids)
        for clip in clips
    ]
    names = _names(clips, people)
    return tuple(
        EnsembleDancer(
            place + 1,
            names[place],
            clip.name,
            people[place],
            clip.credit,
            clip.rights_holder,
            clip.licence,
        )
        for place, clip in enumerate(clips)
    )


def _names(clips: Sequence[ClipRow], people: Sequence[tuple[str, ...]]) -> list[str]:
    pairs = zip(clips, people, strict=True)
    by_performer = [own[0] if len(own) == 1 else clip.name for clip, own in pairs]
    for names in (by_performer, [clip.name for clip in clips]):
        if len(set(names)) == len(names):
            return names
    return [str(place + 1) for place in range(len(clips))]


def ensembles_from(session: Session, clip: UUID) -> Sequence[VersionRow]:
    """Return the first row of each ensemble that was made from a clip, however indirectly."""
    below = descendants(select(VersionRow.id).filter_by(clip_id=clip))
    firsts = select(VersionRow).filter_by(number=1, dancer=1).where(VersionRow.id.in_(below))
    return session.scalars(firsts.where(VersionRow.clip_id != clip)).all()


def one_dancer(session: Session, meant: Meant) -> VersionRow:
    """Return the one version that is meant, or refuse if that is a whole ensemble."""
    if meant.is_whole_ensemble:
        raise InvalidError(
            "one-dancer-needed",
            "{ref} is an ensemble, and one dancer is needed here. Name one, such as {ref}/1.",
            ref=whole_ref_of(session, meant.row.id),
        )
    return meant.row


def sides_of(session: Session, first: Meant, second: Meant) -> tuple[list[UUID], list[UUID]]:
    """Return the versions of a comparison's two sides, which must have as many dancers."""
    if not (first.is_whole_ensemble and second.is_whole_ensemble):
        return [one_dancer(session, first).id], [one_dancer(session, second).id]
    if len(first.rows) != len(second.rows):
        other = whole_ref_of(session, second.row.id)
        raise casts_differ(session, first, other, len(second.rows))
    return first.ids, second.ids


def casts_differ(session: Session, first: Meant, other: str, total: int) -> InvalidError:
    return InvalidError(
        "casts-differ",
        "{first} has {count} dancers, and {other} has {total}. Give ensembles of one size, or "
        "single dancers such as {first}/1.",
        first=whole_ref_of(session, first.row.id),
        count=len(first.rows),
        other=other,
        total=total,
    )
