"""The one way to make a version: compute drafts outside any transaction, then commit them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from importlib import metadata
from platform import python_version
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from archive.engine.kinematics.motion import Motion
from archive.engine.physics.mass import MassModel
from archive.errors import InvalidError
from archive.formats.stored import pack_motion, unpack_motion
from archive.models import ClipRow, DerivationRow, InputRow, VersionRow
from archive.operations import operation
from archive.operations.base import Inputs, Result
from archive.records import LONGEST_NAME, Record, Text
from archive.store import content
from archive.store.clips import Clips
from archive.store.content import Blob
from archive.store.events import Writer, version_seal
from archive.store.references import starts_with
from archive.store.values import Derivation, get_derivations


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
    take: str | None = None
    """A digest that tells the takes of one file apart."""


@dataclass(frozen=True)
class NewClip:
    """A clip that comes to be with its first version. Drafts that share one go into it together."""

    fields: Mapping[str, Any]
    renamable: bool
    """Whether a taken name gets a suffix. Otherwise it is refused."""
    id: UUID = field(default_factory=uuid4)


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

    @property
    def origin(self) -> str:
        if any(source.origin == "synthetic" for source in self.sources):
            return "synthetic"
        stated = getattr(self.parameters, "origin", None)
        return stated or operation(self.operation).origin or self.sources[0].origin

    @property
    def as_source(self) -> Source:
        return Source(self.id, self.origin, self.result.motion)

    @cached_property
    def blobs(self) -> tuple[Blob, Blob, Blob | None]:
        """The motion, the derivation's record and any original file."""
        record = {
            "parameters": self.parameters.model_dump(mode="json"),
            "note": self.note,
            "report": self.result.report,
            "warnings": self.result.warnings,
            "time_map": [asdict(stretch) for stretch in self.result.time_map],
            "file_name": self.file and self.file.name,
            "libraries": _libraries(),
        }
        # Floats barely compress, and a motion should load as fast as the disk allows.
        motion = Blob.of(pack_motion(self.result.motion), compress=False)
        return motion, Blob.salted(record), Blob.of(self.file.data) if self.file else None


@cache
def _libraries() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("dance-motion-archive", "numpy", "scipy")}
    return versions | {"python": python_version()}


def load_source(session: Session, row: VersionRow) -> Source:
    return Source(row.id, row.origin, unpack_motion(content.get(session, row.motion)))


def draft(
    name: str,
    request: Mapping[str, Any],
    sources: Sequence[Source],
    clip: UUID | NewClip,
    *,
    note: str = "",
    file: File | None = None,
    mass_model: tuple[UUID, MassModel] | None = None,
) -> Draft:
    entry = operation(name)
    least, most = len(entry.sources) - entry.optional_sources, len(entry.sources)
    if len(sources) < least or (len(sources) > most and not entry.more_sources):
        count = f"at least {least}" if entry.more_sources else " or ".join(map(str, {least, most}))
        raise InvalidError(f"'{name}' takes {count} of the archive's clips, not {len(sources)}.")
    note = _Note.of({"note": note}).note
    model_id, model = mass_model if mass_model and entry.takes_mass_model else (None, None)
    inputs = Inputs([source.motion for source in sources], model, file.data if file else b"")
    parameters = entry.resolve(inputs, entry.request.of(request))
    result = entry.run(inputs, parameters)
    made = Draft(name, parameters, tuple(sources), result, clip, note, file, model_id)
    _ = made.blobs  # hash and compress now, before anyone takes the lock
    return made


def commit(writer: Writer, drafts: Sequence[Draft]) -> list[Derivation]:
    """Store drafts, each after those that it is made from."""
    session = writer.session
    for made in drafts:
        clip = _clip(writer, made.clip)
        entry, motion = operation(made.operation), made.result.motion
        motion_blob, record, original = made.blobs
        derivation = DerivationRow(
            id=uuid4(),
            operation=made.operation,
            revision=entry.revision,
            file=content.put(session, original) if original else None,
            take=made.file.take if made.file else None,
            mass_model_id=made.mass_model,
            record=content.put(session, record),
            actor=writer.actor,
            created_at=writer.now,
        )
        inputs = [
            InputRow(
                derivation_id=derivation.id,
                position=position,
                name=entry.sources[min(position, len(entry.sources) - 1)],
                version_id=source.id,
            )
            for position, source in enumerate(made.sources)
        ]
        last = session.scalar(select(func.max(VersionRow.number)).filter_by(clip_id=clip.id))
        version = VersionRow(
            id=made.id,
            clip_id=clip.id,
            number=(last or 0) + 1,
            derivation_id=derivation.id,
            origin=made.origin,
            motion=content.put(session, motion_blob),
            frames=len(motion),
            joints=motion.skeleton.joint_count,
            frame_time=motion.frame_time,
        )
        writer.add(derivation, *inputs, version)
        label = {"clip": str(clip.id), "number": version.number}
        writer.log("add version", version.id, label, version_seal(version, derivation, inputs))
        Clips.pin_reference(writer, clip)
    stored = get_derivations(session, [made.id for made in drafts])
    return [stored[made.id] for made in drafts]


def free_name(session: Session, name: str) -> str:
    """The name, or else the first of name-2, name-3... that no clip has."""
    stem = name.replace("@", "-")[: LONGEST_NAME - 10].strip()
    taken = set(session.scalars(select(ClipRow.name).where(starts_with(ClipRow.name, stem))))
    names = (f"{stem}-{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
    return next(free for free in names if free not in taken)


def _clip(writer: Writer, target: UUID | NewClip) -> ClipRow:
    if isinstance(target, UUID):
        return writer.session.get_one(ClipRow, target)
    if row := writer.session.get(ClipRow, target.id):
        return row
    name = target.fields["name"]
    name = free_name(writer.session, name) if target.renamable else name
    return Clips.insert(writer, {**target.fields, "name": name}, target.id)
