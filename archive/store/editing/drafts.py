"""The one way to make a version: compute drafts outside any transaction, then commit them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from archive.engine import memory
from archive.engine.kinematics.motion import Motion
from archive.engine.operations import operation
from archive.engine.operations.base import Inputs, Result, least_original
from archive.engine.physics.margins import EditedSpan
from archive.engine.physics.mass import MassModel
from archive.engine.records import Record, Text
from archive.engine.stored import packed_parts, unpack_motion
from archive.errors import InvalidError
from archive.messages import Phrase, one_of
from archive.messages.storing import to_stored
from archive.models.catalogue import ClipRow
from archive.models.versions import CompanionRow, DerivationRow, InputRow, VersionRow
from archive.replay import engines
from archive.store.access import restrictions
from archive.store.catalog.entry import loosening
from archive.store.catalog.files.media import medium_of
from archive.store.catalog.kinds.clips import Clips
from archive.store.catalog.kinds.movements import Movements
from archive.store.db import content
from archive.store.db.content import Blob
from archive.store.db.events import Writer, version_label, version_seal
from archive.store.db.lookup import AmbiguousError, free_name, named, tidy
from archive.store.editing.remedies import with_remedy
from archive.store.graph import engine_sources, similar
from archive.store.graph.versions import Derivation, Progress, get_derivations, held_motion

REVISION = 2
"""Tells the first release, which knows only 1, that its own engine did not make the version."""


@dataclass(frozen=True)
class Source:
    """A motion that a draft is made from: a stored version, or another draft."""

    id: UUID
    origin: str
    motion: Motion


@dataclass(frozen=True)
class File:
    name: str
    data: bytes
    companions: tuple[tuple[str, bytes], ...] = ()
    """The name and the bytes of each file that belongs with it."""

    @cached_property
    def digest(self) -> str:
        return content.digest_of(self.data)


def take_of(name: str, options: Record, file: File) -> str:
    """Return a digest that tells the takes of one file apart."""
    if passage := getattr(options, "passage", None):  # known before its landmarks are
        return content.digest_of(content.canonical([name, *passage]))
    which = [getattr(options, key, None) for key in ("root", "take")]
    beside = [content.digest_of(data) for _, data in file.companions]
    return content.digest_of(content.canonical([name, *which, beside]))


class Blobs(NamedTuple):
    motion: Blob
    record: Blob | None
    """A derivation has one, which comes with its first version."""
    files: tuple[Blob, ...]
    """Any original, then its companions."""
    features: bytes
    engine: Blob


@dataclass(frozen=True)
class NewClip:
    """A clip that comes to be with its first version. Drafts that share one go into it together."""

    fields: Mapping[str, Any]
    renamable: bool
    """Whether a taken name gets a suffix. Otherwise it is refused."""
    id: UUID = field(default_factory=uuid4)


UNFILED = NewClip({}, renamable=True)


@dataclass(frozen=True, eq=False)
class Outputs:
    """All the results of one derivation, by name. Their drafts are stored together."""

    results: Mapping[str, Result]


def _outcome(result: Result) -> dict[str, Any]:
    return {
        "report": result.report,
        "warnings": result.warnings,
        "messages": [to_stored(warning) for warning in result.warnings],
        "time_map": [asdict(stretch) for stretch in result.time_map],
    }


class _Note(Record):
    note: Text


@dataclass(frozen=True)
class Draft:
    """A version that is computed but not stored. A preview is this and no more."""

    operation: str
    parameters: Record
    sources: tuple[Source, ...]
    result: Result
    clip: UUID | NewClip
    note: str
    file: File | None
    mass_model: UUID | None
    id: UUID = field(default_factory=uuid4)
    outputs: Outputs | None = None
    """Where its derivation names the versions that it makes."""
    output: int = 0

    @property
    def origin(self) -> str:
        """The origin of the draft's motion.

        Each of several outputs goes by the sources that its own frames come from.
        """
        own = getattr(self.parameters, "origin", operation(self.operation).origin)
        sources: Sequence[Source] = self.sources
        if self.outputs:
            sources = [sources[place] for place in {s.input for s in self.result.time_map}]
        return least_original(own, *(source.origin for source in sources))

    @property
    def take(self) -> str | None:
        return take_of(self.operation, self.parameters, self.file) if self.file else None

    @property
    def as_source(self) -> Source:
        return Source(self.id, self.origin, self.result.motion)

    def filed(self, clip: UUID | NewClip, note: str) -> "Draft":
        return replace(self, clip=clip, note=_Note.of({"note": note}).note)

    def into(self, clip: UUID | NewClip) -> "Draft":
        """Return the same draft for another clip. Its blobs do not name the clip, and are kept."""
        moved = replace(self, clip=clip)
        vars(moved)["blobs"] = self.blobs
        return moved

    @cached_property
    def blobs(self) -> Blobs:
        given = [(self.file.name, self.file.data), *self.file.companions] if self.file else []
        files = [(name, Blob.of(data, medium_of(name) != "video")) for name, data in given]
        record = None
        if self.output == 0:
            record = Blob.salted(self._record([(name, blob.digest) for name, blob in files[1:]]))
        features = similar.features_for(self.result.motion)
        motion = Blob.of_motion(*packed_parts(self.result.motion))
        originals = tuple(blob for _, blob in files)
        return Blobs(motion, record, originals, features, engine_sources.live_blob())

    def _record(self, companions: Sequence[tuple[str, str]]) -> dict[str, Any]:
        record = {
            "parameters": self.parameters.model_dump(mode="json"),
            "note": self.note,
            "file_name": self.file and self.file.name,
            "companions": companions,
            "libraries": engines.libraries(),
            "engine": engines.live_digest(),
        }
        if self.outputs is None:
            return record | _outcome(self.result)
        results = self.outputs.results.items()
        return record | {"outputs": [{"name": name, **_outcome(each)} for name, each in results]}


def load_source(session: Session, row: VersionRow, at_hand: Motion | None = None) -> Source:
    digest = held_motion(session, row)  # it refuses what has been withdrawn or closed since
    return Source(row.id, row.origin, at_hand or unpack_motion(content.get(session, digest)))


def draft(
    name: str,
    request: Mapping[str, Any],
    sources: Sequence[Source],
    clip: UUID | NewClip,
    *,
    note: str = "",
    file: File | None = None,
    mass_model: tuple[UUID, MassModel] | None = None,
    edited_spans: Sequence[EditedSpan] = (),
    body_maps: Mapping[str, Mapping[str, str]] | None = None,
) -> Draft:
    """Compute the version that an operation makes."""
    entry = operation(name)
    least, most = len(entry.sources) - entry.optional_sources, len(entry.sources)
    if len(sources) < least or (len(sources) > most and not entry.more_sources):
        count = (
            Phrase("at least {least}", least=least)
            if entry.more_sources
            else one_of(sorted({least, most}))
        )
        raise InvalidError(
            "wrong-number-of-clips",
            "'{name}' takes {count} of the archive's clips, not {total}.",
            name=name,
            count=count,
            total=len(sources),
        )
    note = _Note.of({"note": note}).note
    model_id, model = mass_model if mass_model and entry.takes_mass_model else (None, None)
    inputs = Inputs([source.motion for source in sources], model, edited_spans=edited_spans)
    inputs = replace(inputs, synthetic=any(source.origin == "synthetic" for source in sources))
    inputs = replace(inputs, body_maps=body_maps or {})
    if file:
        inputs = replace(inputs, file=file.data, companions=tuple(d for _, d in file.companions))
    parameters, results = _made(name, request, inputs)
    if len(results) > 1:
        raise InvalidError(
            "several-outputs",
            "'{name}' makes several versions here. Render a sequence instead.",
            name=name,
        )
    outputs = None if "" in results else Outputs(results)
    (result,) = results.values()
    return Draft(
        name, parameters, tuple(sources), result, clip, note, file, model_id, outputs=outputs
    )


def drafts_together(
    name: str, request: Mapping[str, Any], sources: Sequence[Source], progress: Progress
) -> dict[str, Draft]:
    """Compute the versions that one derivation makes, by name. They are in no clip yet."""
    inputs = Inputs([source.motion for source in sources], progress=progress)
    parameters, results = _made(name, request, inputs)
    first = Draft(
        name, parameters, tuple(sources), next(iter(results.values())), UNFILED, "", None, None
    )
    outputs = Outputs(results)
    return {
        own: replace(first, id=uuid4(), result=result, outputs=outputs, output=place)
        for place, (own, result) in enumerate(results.items())
    }


def _made(
    name: str, request: Mapping[str, Any], inputs: Inputs
) -> tuple[Record, dict[str, Result]]:
    entry = operation(name)
    asked = entry.request.of(request)
    if entry.room:
        memory.check_room(entry.size(inputs), entry.room)
    with memory.within(entry.room):
        parameters = entry.resolve(inputs, asked)
        results = entry.outputs(inputs, parameters)
    return parameters, {own: _with_remedies(result) for own, result in results.items()}


def _with_remedies(result: Result) -> Result:
    if not (faults := result.report.get("not_corrected")):
        return result
    left = [with_remedy(fault) for fault in faults]
    return replace(result, report={**result.report, "not_corrected": left})


def ready(drafts: Sequence[Draft]) -> Sequence[Draft]:
    """Hash and compress the drafts now, before anyone takes the lock."""
    for made in drafts:
        _ = made.blobs
    return drafts


class _Rows(NamedTuple):
    derivation: DerivationRow
    inputs: list[InputRow]
    companions: list[CompanionRow]


def commit(writer: Writer, drafts: Sequence[Draft]) -> list[Derivation]:
    """Store drafts, each after those that it is made from, and after any earlier output."""
    session = writer.session
    shared = dict[Outputs, _Rows]()
    for made in drafts:
        rows = shared[made.outputs] if made.outputs and made.output else None
        if rows is None:
            _check_sources(session, made)
        clip = _clip(writer, made.clip, fills=made.file is not None)
        rows = rows or _derivation_rows(writer, made)
        if made.outputs:
            shared[made.outputs] = rows
        _add_version(writer, made, clip, rows)
    stored = get_derivations(session, [made.id for made in drafts])
    return [stored[made.id] for made in drafts]


def _check_sources(session: Session, made: Draft) -> None:
    """Refuse a draft if what it is made from was withdrawn while it was computed."""
    for source in made.sources:
        held_motion(session, session.get_one(VersionRow, source.id))
    if made.file:
        readings = select(VersionRow).join(DerivationRow)
        for row in session.scalars(readings.filter_by(file=made.file.digest, take=made.take)):
            held_motion(session, row)


def _derivation_rows(writer: Writer, made: Draft) -> _Rows:
    """Store a derivation's content. Its rows are added with its first version."""
    session = writer.session
    blobs = made.blobs
    names = operation(made.operation).sources
    assert blobs.record is not None
    engine_sources.store(session, blobs.engine)
    digests = [content.put(session, blob) for blob in blobs.files]
    derivation = DerivationRow(
        id=uuid4(),
        operation=made.operation,
        revision=REVISION,
        file=digests[0] if digests else None,
        take=made.take,
        mass_model_id=made.mass_model,
        record=content.put(session, blobs.record),
        actor=writer.actor,
        created_at=writer.now,
    )
    inputs = [
        InputRow(
            derivation_id=derivation.id,
            position=position,
            name=names[min(position, len(names) - 1)],
            version_id=source.id,
        )
        for position, source in enumerate(made.sources)
    ]
    companions = [
        CompanionRow(derivation_id=derivation.id, position=position, file=digest)
        for position, digest in enumerate(digests[1:])
    ]
    return _Rows(derivation, inputs, companions)


def _add_version(writer: Writer, made: Draft, clip: ClipRow, rows: _Rows) -> None:
    session = writer.session
    motion = made.result.motion
    has_files = bool(made.blobs.files)
    last = session.scalar(select(func.max(VersionRow.number)).filter_by(clip_id=clip.id))
    version = VersionRow(
        id=made.id,
        clip_id=clip.id,
        number=(last or 0) + 1,
        derivation_id=rows.derivation.id,
        output=made.output,
        origin=made.origin,
        motion=content.put(session, made.blobs.motion),
        frames=len(motion),
        joints=motion.skeleton.joint_count,
        frame_time=motion.frame_time,
    )
    new = (rows.derivation, *rows.inputs, *rows.companions) if made.output == 0 else ()
    writer.add(*new, version)
    restrictions.version_added(session, version, [source.id for source in made.sources])
    writer.log("add version", version.id, version_label(version), version_seal(version, *rows))
    similar.remember(session, clip.id, version.id, has_files, made.blobs.features)
    if has_files or version.number == 1:
        Movements.pin_reference(writer, clip)


def waiting_clip(session: Session, name: str) -> ClipRow | None:
    """Return the clip of this name, if it was catalogued and has no motion yet."""
    row = None
    with suppress(AmbiguousError):
        row = named(session, ClipRow, "clip", name, ~ClipRow.withdrawn)
    has_motion = row and session.scalar(select(VersionRow.id).filter_by(clip_id=row.id).limit(1))
    return None if has_motion else row


def _clip(writer: Writer, target: UUID | NewClip, fills: bool) -> ClipRow:
    """Return the clip that a draft goes into, adding it if need be.

    With `fills`, a clip of that name that was catalogued ahead of its motion takes it.
    """
    session = writer.session
    if row := session.get(ClipRow, target if isinstance(target, UUID) else target.id):
        if row.withdrawn:
            raise content.WithdrawnError(
                "withdrawn", "That clip was withdrawn, and takes no more versions."
            )
        return row
    assert isinstance(target, NewClip)
    name = tidy(target.fields["name"])
    if fills and (row := waiting_clip(session, name)):
        if Clips.edit(writer, row, {**target.fields, "name": row.name}):
            loosening.check(writer)
        return row
    name = free_name(session, ClipRow, name) if target.renamable else name
    return Clips.insert(writer, {**target.fields, "name": name}, target.id)
