"""What a version is called in rehearsal: by its movement, where it has one."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from archive.models.catalogue import ClipRow, MovementRow
from archive.models.versions import VersionRow
from archive.store.graph.lineage import ancestors
from archive.store.graph.links import IN_CLIP
from archive.store.graph.time_maps import Ancestry
from archive.store.graph.versions import CONVERSIONS


def movements_above(session: Session, ids: Sequence[UUID]) -> dict[UUID, str]:
    """Name the movement of each of these versions and their ancestors.

    That is its clip's, or else the one whose reference it is.
    """
    named = select(VersionRow.id, MovementRow.name, MovementRow.name_zh).select_from(VersionRow)
    named = named.where(VersionRow.id.in_(ancestors(ids))).order_by(MovementRow.name)
    reference = aliased(VersionRow)  # of an ensemble, its first dancer
    same = (reference.clip_id == VersionRow.clip_id) & (reference.number == VersionRow.number)
    referred = named.join(reference, same).join(
        MovementRow, MovementRow.reference_id == reference.id
    )
    filed = named.join(ClipRow, IN_CLIP).join(MovementRow, MovementRow.id == ClipRow.movement_id)
    rows = [*session.execute(referred), *session.execute(filed)]
    return {id: " ".join(dict.fromkeys([zh, name])).strip() for id, name, zh in rows}


def name_of(id: UUID, above: Ancestry, movements: Mapping[UUID, str]) -> str:
    """Return a version's movement, or that of the one it was edited from, or else its clip's name.

    A conversion to another body goes by what it converted.
    """
    while id not in movements and above[id].version.operation in CONVERSIONS:
        id = above[id].source
    source = id
    while source not in movements and _has_one_source(above, source):
        source = above[source].source
    return movements.get(source, above[id].version.clip)


def _has_one_source(above: Ancestry, id: UUID) -> bool:
    made = above[id]
    return made.version.operation in CONVERSIONS or len(set(made.inputs)) == (
        made.version.dancers or 1
    )
