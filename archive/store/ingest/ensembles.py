"""Reads the dancers of one take, and stores a clip for each with the ensemble that joins them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.engine.operations.intake.join.units import scales_to_one_unit
from archive.engine.operations.intake.read import ImportRequest
from archive.engine.operations.readings import History
from archive.engine.records import LONGEST_NAME
from archive.entries import kind_and_name
from archive.errors import ConflictError, InvalidError
from archive.messages import Message, all_of
from archive.models.catalogue import ClipRow, MovementRow
from archive.models.versions import InputRow, VersionRow
from archive.store.catalog.entry import loosening
from archive.store.catalog.kinds.clips import Clips
from archive.store.catalog.kinds.movements import Movements
from archive.store.catalog.kinds.performers import Performers
from archive.store.db.database import Database
from archive.store.db.events import Writer
from archive.store.db.names import folded
from archive.store.db.refs import dancers_of
from archive.store.editing.committing import commit, waiting_clip
from archive.store.editing.drafting import join_drafts
from archive.store.editing.drafts import UNFILED, Draft, NewClip, ready
from archive.store.editing.gathering import fields_of_joined
from archive.store.editing.histories import history_of, history_of_import
from archive.store.graph.versions import Derivation, get_derivations, held_motion
from archive.store.ingest import importing
from archive.store.ingest.bodies import Body
from archive.store.ingest.importing import Imported
from archive.store.ingest.missing import add_missing, near_matches, performers_in

OF_THE_ENSEMBLE = ("name", "notes", "published", "performer", "performers")
"""The fields that its dancers' own clips do not take over."""


@dataclass(frozen=True)
class EnsembleImport:
    """An ensemble that is computed, and not stored yet."""

    bodies: tuple[Body, ...]
    joined: tuple[Draft, ...]
    clip: NewClip
    is_asked_for: bool
    """False where a file came in as an ensemble by itself."""

    def into(self, clip: NewClip) -> "EnsembleImport":
        return replace(self, clip=clip)


def performers_by_dancer(
    session: Session, fields: Mapping[str, Any], count: int
) -> list[list[str]] | None:
    """Give each dancer the performer in their place, or return None if the numbers differ.

    An empty name stands for a dancer who is not known.
    """
    texts = fields.get("performers") or ()
    if not fields.get("performer") and not isinstance(texts, str) and len(texts) == count:
        return [performers_in(session, {"performer": text}) for text in texts]
    names = performers_in(session, fields)
    if not names:
        return [[] for _ in range(count)]
    return [[name] for name in names] if len(names) == count else None


def plan(
    database: Database,
    bodies: Sequence[Body],
    clip: NewClip,
    is_asked_for: bool,
    new_heights: Mapping[str, float],
) -> EnsembleImport:
    """Bring the dancers to one unit and one up axis, and join them.

    `new_heights` are of performers who are yet to be added, by their folded names.
    """
    if len(bodies) < 2:
        raise InvalidError("ensemble-of-one", "An ensemble needs two dancers or more.")
    asked = ImportRequest.of(bodies[0].file.request)
    with database.read() as session:
        people = performers_by_dancer(session, clip.fields, len(bodies))
        if is_asked_for:
            _check_performers(people, len(bodies))
        heights = [
            asked.height or _height_of(session, own, new_heights)
            for own in people or [[]] * len(bodies)
        ]
    bodies = _with_one_axis(database, bodies)
    if not asked.unit:
        bodies = _with_one_unit(database, bodies, heights)
    joined = join_drafts(
        {"unit": asked.unit},
        [body.source for body in bodies],
        _histories(database, bodies, heights),
        UNFILED,
        bodies[0].file.note,
    )
    ready([*(body.made for body in bodies if isinstance(body.made, Draft)), *joined])
    return EnsembleImport(tuple(bodies), tuple(joined), clip, is_asked_for)


def _check_performers(people: list[list[str]] | None, count: int) -> None:
    if people is None:
        raise InvalidError(
            "performer-for-each-dancer",
            "The take has {count} dancers. Give `performer` for each of them, in order, with an "
            "empty name for one who is not known.",
            count=count,
        ).on_field("performer")
    named = [folded(name) for own in people for name in own]
    if len(set(named)) < len(named):
        raise InvalidError(
            "performer-twice", "One performer cannot be two dancers of one take."
        ).on_field("performer")


def _height_of(session: Session, names: Sequence[str], new: Mapping[str, float]) -> float | None:
    if len(names) != 1:
        return None
    performer = Performers.named(session, names[0])
    return new.get(folded(names[0])) or (performer.height_m if performer else None)


def _histories(
    database: Database, bodies: Sequence[Body], heights: Sequence[float | None] = ()
) -> list[History]:
    """Return each dancer's history, under their file's name and with any height known now."""
    found = []
    for body, height in zip(bodies, heights or [None] * len(bodies), strict=True):
        name = body.file.path.name + (f" ({body.name})" if body.name else "")
        if isinstance(body.made, Draft):
            reading = history_of_import(name, body.made).reading
        else:
            with database.read() as session:
                reading = history_of(session, body.made.version).reading
        assert reading
        found.append(History(name, replace(reading, height_m=height or reading.height_m)))
    return found


def _with_one_axis(database: Database, bodies: Sequence[Body]) -> list[Body]:
    """Give a dancer whose up axis is in doubt that of a partner."""
    readings = [each.reading for each in _histories(database, bodies) if each.reading]
    sure = [each.up for each in readings if each.up_is_sure]
    return [
        body.again(database, up=(sure or [readings[0].up])[0])
        if not own.up_is_sure and (sure or own.up != readings[0].up)
        else body
        for body, own in zip(bodies, readings, strict=True)
    ]


def _with_one_unit(
    database: Database, bodies: Sequence[Body], heights: Sequence[float | None]
) -> list[Body]:
    """Read the new files again at the take's unit, where that or a height is news to them."""
    motions = [body.source.motion for body in bodies]
    if not all(motion.skeleton.is_body for motion in motions):
        return [*bodies]  # `join` says which
    histories = _histories(database, bodies, heights)
    scales = scales_to_one_unit(motions, histories)
    settled = []
    for body, history, scale, height in zip(bodies, histories, scales, heights, strict=True):
        if isinstance(body.made, Draft) and history.reading and (scale != 1 or any(heights)):
            unit_m = history.reading.unit_m * scale
            body = body.again(database, unit=unit_m, height=height)
            if not any(heights):
                body = body.with_warning(_guessed(unit_m, body.source.motion.skeleton.height))
        settled.append(body)
    return settled


def _guessed(unit_m: float, height_m: float) -> Message:
    return Message(
        "unit-shared",
        "It was given one unit with its partners, {unit_m:.4g} m, which makes the body "
        "{height_m:.2f} m tall. To overrule this, use `unit`, or give the performers' heights.",
        unit_m=unit_m,
        height_m=height_m,
    )


def store(writer: Writer, made: EnsembleImport) -> Imported:
    """Store each dancer's own clip and then the ensemble, or return those that are there."""
    session, count = writer.session, len(made.bodies)
    fields = {**made.clip.fields}
    people = performers_by_dancer(session, fields, count)
    fields["performers"], fields["performer"] = performers_in(session, fields), None
    added = add_missing(writer, fields)
    if waiting := waiting_clip(session, fields["name"]):
        fields = _as_catalogued(writer, waiting, fields)
    everyone = fields["performers"]
    said = []
    if people is None or (everyone and not any(people)):
        people = [everyone] * count
        said.append(_named_for_all(everyone))
    shared = {key: value for key, value in fields.items() if key not in OF_THE_ENSEMBLE}
    own_clips = [
        _store_dancer(writer, body, shared | {"name": name}, names)
        for body, name, names in zip(made.bodies, _names(made), people, strict=True)
    ]
    dancers = _known_ensemble(session, made)
    is_new = not dancers
    if is_new:
        dancers = _store_joined(writer, made, fields, waiting, own_clips)
    return Imported(
        dancers[0],
        is_new,
        (*(kind_and_name(e.kind, e.name) for e in added), *(a for o in own_clips for a in o.added)),
        tuple(said),
        near_matches(session, added),
        tuple(dancers),
        tuple(own_clips),
    )


def _as_catalogued(writer: Writer, clip: ClipRow, given: Mapping[str, Any]) -> dict[str, Any]:
    """Give the fields to a clip that waits for its motion, and return all that it has."""
    known = Clips.read(writer.session, clip)["performers"]
    performers = [*dict.fromkeys([*known, *given["performers"]])]
    changes = {key: value for key, value in given.items() if key != "performer"}
    if Clips.edit(writer, clip, changes | {"name": clip.name, "performers": performers}):
        loosening.check(writer)
    fields = Clips.read(writer.session, clip)
    return {key: value for key, value in fields.items() if value or key == "performers"}


def _named_for_all(performers: Sequence[str]) -> Message:
    return Message(
        "performers-not-told-apart",
        "It is not known who is which dancer, so each dancer's own clip names {performers}. "
        "Correct that with 'archive clip edit'.",
        performers=all_of(performers),
    )


def _names(made: EnsembleImport) -> list[str]:
    """Name each dancer's own clip after their file, or after the ensemble if they share a file.

    A subject's name in a file is often a person's, which would outlast their withdrawal.
    """
    ensemble = made.clip.fields["name"]
    names = []
    for number, body in enumerate(made.bodies, 1):
        stem, ending = Path(body.file.file.name).stem, f"-dancer-{number}"
        is_own = stem and not body.name and folded(stem) != folded(ensemble)
        names.append(stem if is_own else ensemble[: LONGEST_NAME - 2 * len(ending)] + ending)
    return names


def _store_dancer(
    writer: Writer, body: Body, fields: Mapping[str, Any], performers: Sequence[str]
) -> Imported:
    if performers:  # an empty list would clear those of a clip that waits for this file
        fields = {**fields, "performers": performers}
    done = importing.store(writer, body.filed(writer.session, fields))
    if done.derivation.version.id != body.source.id:
        raise ConflictError(
            "changed-meanwhile",
            "Someone else imported {file} meanwhile. Nothing was stored: run this again.",
            file=body.file.path.name,
        )
    return done


def _known_ensemble(session: Session, made: EnsembleImport) -> list[Derivation]:
    """Return the dancers of the ensemble that an earlier import made of the same clips."""
    own = [session.get_one(VersionRow, body.source.id) for body in made.bodies]
    of_first = select(VersionRow.id).filter_by(clip_id=own[0].clip_id)
    joins = select(InputRow.derivation_id).where(InputRow.version_id.in_(of_first))
    firsts = select(VersionRow).filter_by(number=1, dancer=1)
    named = Clips.named(session, made.clip.fields["name"]) if made.is_asked_for else None
    for row in session.scalars(firsts.where(VersionRow.derivation_id.in_(joins))):
        links = sorted(row.derivation.inputs, key=lambda link: link.position)
        joined = [session.get_one(VersionRow, link.version_id) for link in links]
        if made.is_asked_for:
            is_same = joined == own and named is not None and row.clip_id == named.id
        else:
            is_same = [each.clip_id for each in joined] == [each.clip_id for each in own]
        if is_same:
            held_motion(session, row)
            ids = [each.id for each in dancers_of(session, row)]
            found = get_derivations(session, ids)
            return [found[id] for id in ids]
    return []


def _store_joined(
    writer: Writer,
    made: EnsembleImport,
    fields: Mapping[str, Any],
    waiting: ClipRow | None,
    own_clips: Sequence[Imported],
) -> list[Derivation]:
    session = writer.session
    rows = [session.get_one(VersionRow, body.source.id) for body in made.bodies]
    inherited = fields_of_joined(
        [Clips.read(session, session.get_one(ClipRow, r.clip_id)) for r in rows]
    )
    if fields.get("set") and fields["set"] != inherited.get("set"):
        inherited.pop("movement", None)
    given = {key: value for key, value in fields.items() if key not in ("performer", "performers")}
    clip = waiting.id if waiting else replace(made.clip, fields=inherited | given)
    dancers = commit(writer, [each.into(clip) for each in made.joined])
    new = [own.derivation.version.id for own in own_clips if own.is_new]
    _pin_the_ensemble(writer, new, dancers[0])
    return dancers


def _pin_the_ensemble(writer: Writer, own: Sequence[UUID], first: Derivation) -> None:
    """Make the ensemble a movement's reference, where one of its dancers has just become that."""
    pinned = select(MovementRow).where(MovementRow.reference_id.in_(own))
    for movement in writer.session.scalars(pinned).all():
        is_captured = first.version.origin == "captured"
        Movements.edit(
            writer, movement, {"reference": first.version.id.hex if is_captured else None}
        )
