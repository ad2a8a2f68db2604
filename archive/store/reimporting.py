"""Reads a stored original again with other options, as the next version of its clip."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.models import (
    ClipRow,
    DancerRow,
    DerivationRow,
    MovementRow,
    PerformerRow,
    SequenceRow,
    StepRow,
    VersionRow,
)
from archive.operations.read import ImportRequest
from archive.store import content
from archive.store.catalogue import Movements
from archive.store.database import Database
from archive.store.drafts import File, commit, draft, load_source
from archive.store.importing import companion
from archive.store.lineage import descendants
from archive.store.values import (
    Derivation,
    Ref,
    get_derivations,
    held_motion,
    select_versions,
    version_from,
    version_row,
)


@dataclass(frozen=True)
class Reimported:
    derivation: Derivation
    versions: tuple[str, ...]
    """Those that still rest on an earlier reading."""
    sequences: tuple[str, ...]
    """Those with a step that does."""
    movements: tuple[str, ...]
    """Those whose reference was an earlier reading, and is now this one."""


def reimport(
    database: Database, ref: Ref, options: Mapping[str, Any], note: str, dry_run: bool
) -> Reimported:
    options = dict(options)
    skeleton = options.pop("skeleton", None)
    with database.read() as session:
        row = version_row(session, ref)
        readings = select(VersionRow.id).join(DerivationRow).order_by(VersionRow.number)
        readings = readings.where(
            VersionRow.clip_id == row.clip_id, DerivationRow.operation == "import"
        )
        if not (earlier := session.scalars(readings.where(VersionRow.number <= row.number)).all()):
            raise ArchiveError("This clip was not imported. 'archive lineage' names its sources.")
        held_motion(session, session.get_one(VersionRow, earlier[-1]))
        last, clip = get_derivations(session, earlier[-1:])[earlier[-1]], row.clip_id
        beside = tuple((name, content.get(session, digest)) for name, digest in last.companions)
        file = File(
            str(last.file_name),
            content.get(session, str(last.file_digest)),
            (companion(Path(skeleton)),) if skeleton else beside,
        )
        sources = [load_source(session, session.get_one(VersionRow, id)) for id in last.inputs]
        height = session.scalar(
            select(PerformerRow.height_m).join(ClipRow).where(ClipRow.id == clip)
        )
    stated = last.parameters["stated"]
    roles = [*stated.get("role", ()), *ImportRequest.of(options).role]
    unit = {"unit": None} if options.get("height") else {}
    request = {"height": height, **stated, **unit, **options, "role": roles}
    made = draft("import", request, sources, clip, note=note, file=file)
    if (made.blobs.motion.digest, made.origin) == (last.version.digest, last.version.origin):
        raise ArchiveError(
            f"That reads the file just as {last.version.ref} did, so nothing was stored. Give the "
            "option that was wrong, such as --unit, --up, --fps or --role."
        )
    with database.write(keep=not dry_run) as writer:
        old = writer.session.scalars(readings).all()
        (stored,) = commit(writer, [made])
        pinned = select(MovementRow).where(MovementRow.reference_id.in_(old))
        movements = writer.session.scalars(pinned).all()
        for movement in movements:
            reference = stored.version.id.hex if made.origin == "captured" else None
            Movements.edit(writer, movement, {"reference": reference})
        return Reimported(
            stored, *_resting_on(writer.session, [*old]), tuple(m.name for m in movements)
        )


def _resting_on(session: Session, old: list[UUID]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    derived = select_versions().where(VersionRow.id.in_(descendants(old)), ~VersionRow.id.in_(old))
    rows = session.execute(derived.order_by(ClipRow.name, VersionRow.number))
    steps = select(SequenceRow.name).join(DancerRow).join(StepRow).distinct()
    sequences = session.scalars(steps.where(StepRow.version_id.in_(descendants(old))))
    return tuple(version_from(row).ref for row in rows), tuple(sorted(sequences))
