"""Takes a version out of the archive, and logs that it left."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from archive.errors import ArchiveError
from archive.formats.bvh.write import write_bvh
from archive.store import content, rights
from archive.store.database import Database
from archive.store.drafts import load_source
from archive.store.files import check_free, label_beside, safe_name, write_file
from archive.store.lineage import ancestry
from archive.store.values import Ref, Version, get_version, held_motion, version_row

WRITERS = {".bvh": write_bvh}


@dataclass(frozen=True)
class Exported:
    version: Version
    path: Path
    digest: str
    label: Path | None
    """The file beside it that says what it is, for formats with no room for that."""
    logged: bool
    """False where the archive is read-only."""


def export(
    database: Database, ref: Ref, path: Path, original: bool, force: bool, reason: str
) -> Exported:
    label, files = label_beside(path), {}
    for target in (path, label):
        check_free(target, force)
    if not original and path.suffix.lower() not in WRITERS:
        raise ArchiveError(f"The file's suffix picks the format. Use {', '.join(WRITERS)}.")
    with database.read() as session:
        row = version_row(session, ref)
        held_motion(session, row)
        version, held = get_version(session, row.id), rights.of_versions(session, [row.id])
        rights.need_reason(held, reason)
        if original:
            lineage = ancestry(session, row.id)
            made = [
                d
                for d in lineage.values()
                if d.file_digest and (d.version == version or not lineage[row.id].file_digest)
            ]
            if len({d.file_digest for d in made}) > 1:
                names = ", ".join(d.version.ref for d in made)
                raise ArchiveError(f"{version.ref} comes from several files. Export each: {names}.")
            data = content.get(session, str(made[0].file_digest))
            for name, digest in made[0].companions:
                files[beside := path.with_name(safe_name(name))] = content.get(session, digest)
                check_free(beside, force)
        else:
            motion = load_source(session, row).motion
    if not original:
        data = WRITERS[path.suffix.lower()](motion)
    digest = content.digest_of(data)
    logged = rights.hand_out(
        database, path, data, force, [version.id], held, reason, original=original
    )
    for target, held_there in {**files, label: label_for([version], held, digest)}.items():
        write_file(target, held_there, force)
    return Exported(version, path, digest, label, logged)


def label_for(versions: Sequence[Version], held: rights.Rights, digest: str) -> bytes:
    (version,) = versions
    about = {"ref": version.ref, "id": str(version.id), "origin": version.origin, "sha256": digest}
    return json.dumps(about | asdict(held), ensure_ascii=False, indent=2).encode() + b"\n"
