"""Finds whom a version dances with: its ensemble, or the others in a render's holds."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.engine.kinematics.motion import Motion
from archive.engine.memo import Memo
from archive.engine.physics.mass import MassModel
from archive.engine.physics.partners.cast import Cast, Member, in_frames_of, members_of
from archive.errors import ArchiveError
from archive.models.versions import DerivationRow, InputRow, VersionRow
from archive.store.db.refs import dancers_of
from archive.store.editing.gathering import gather, mass_model_of
from archive.store.graph.versions import get_derivations, held_motion

IN_PLACE = (
    *("correct", "plant", "level", "pose", "drag", "prop", "smooth", "push"),
    *("toss", "spin", "swing"),
)
"""The edits after which a rendered dancer still has the render's times and places."""


def member_of(
    session: Session,
    id: UUID,
    at_hand: Mapping[UUID, Motion] | None = None,
    known: Iterable[Member | None] = (),
) -> Member | None:
    """Return a version's place among those it is judged with, or None if it is judged alone.

    The cast's keys are the versions' ids. That of a `known` member is shared, if it is the same.
    """
    row = session.get_one(VersionRow, id)
    rows = dancers_of(session, row) if row.dancer else _of_the_render(session, row)
    if len(rows) < 2:
        return None
    ids = tuple(each.id for each in rows)
    models = tuple(mass_model_of(session, each)[1] for each in rows)
    for other in filter(None, known):
        if (other.cast.keys, other.cast.models) == (ids, models):
            return Member(other.cast, ids.index(id))
    motions = tuple(source.motion for source in gather(session, ids, at_hand).sources)
    return members_of(Cast(motions, models, ids))[ids.index(id)]


def on_stage_with(session: Session, id: UUID, motion: Motion) -> list[Motion]:
    """Return the others of a rendered dancer's piece in that one's frames, if it has any props."""
    rendered = _unedited(session, session.get_one(VersionRow, id))
    if rendered.derivation.operation != "arrange":
        return []
    made = get_derivations(session, [rendered.id])[rendered.id]
    if not (motion.props or _has_props(made.parameters)):
        return []
    others = []
    for each in _cast_of(session, rendered):
        with suppress(ArchiveError):  # one who has been withdrawn is no longer there
            if each is not rendered:
                (source,) = gather(session, [_latest_in_place(session, each).id]).sources
                others.append(in_frames_of(motion, source.motion))
    return others


def _has_props(parameters: Mapping[str, Any]) -> bool:
    """Tell whether a render has a prop on its stage, or in any step."""
    cues = (output.get("asked", {}) for output in parameters.get("outputs", ()))
    steps = (step for own in cues for step in own.get("steps", ()))
    return bool(parameters.get("props")) or any(step.get("prop") for step in steps)


def _cast_of(session: Session, rendered: VersionRow) -> Sequence[VersionRow]:
    outputs = select(VersionRow).filter_by(derivation_id=rendered.derivation_id)
    return session.scalars(outputs.order_by(VersionRow.output)).all()


def in_holds(
    dancers: Mapping[str, tuple[Motion, MassModel]], memo: Memo
) -> Mapping[str, Member | None]:
    """Return the places of some dancers of a piece among each other, by name.

    The memo keeps their physics for as long as none of them changes.
    """
    if not dancers:
        return {}
    motions, models = zip(*dancers.values(), strict=True)
    masses = tuple(tuple(model.segments.items()) for model in models)
    cast = memo.get((Cast, motions, masses), lambda: Cast(motions, models))
    return dict(zip(dancers, members_of(cast), strict=True))


def _of_the_render(session: Session, row: VersionRow) -> tuple[VersionRow, ...]:
    """Return a dancer who was rendered in a hold, and the latest of each other who was in one."""
    rendered = _unedited(session, row)
    if rendered.derivation.operation != "arrange":
        return ()
    if not get_derivations(session, [rendered.id])[rendered.id].report.get("holds"):
        return ()
    cast = _cast_of(session, rendered)
    made = get_derivations(session, [each.id for each in cast])
    found = []
    for each in cast:
        if each is rendered:
            found.append(row)
        elif made[each.id].report.get("holds"):
            with suppress(ArchiveError):  # one who has been withdrawn is no longer there
                latest = _latest_in_place(session, each)
                held_motion(session, latest)
                found.append(latest)
    return tuple(found)


def _unedited(session: Session, row: VersionRow) -> VersionRow:
    """Go back through the edits that leave a dancer in place."""
    while row.derivation.operation in IN_PLACE:
        inputs = select(InputRow.version_id).filter_by(derivation_id=row.derivation_id)
        source = session.scalars(inputs.order_by(InputRow.position).limit(1)).one()
        row = session.get_one(VersionRow, source)
    return row


def _latest_in_place(session: Session, rendered: VersionRow) -> VersionRow:
    """Return the latest version of a dancer's clip that is still their part in this render."""
    edits = select(VersionRow).filter_by(clip_id=rendered.clip_id).join(DerivationRow)
    edits = edits.where(VersionRow.number > rendered.number, DerivationRow.operation.in_(IN_PLACE))
    for row in session.scalars(edits.order_by(VersionRow.number.desc())).all():
        if _unedited(session, row) is rendered:
            return row
    return rendered
