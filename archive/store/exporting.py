"""Takes a version out of the archive, and logs that it left."""

import json
from dataclasses import dataclass
from pathlib import Path

from archive.errors import ArchiveError
from archive.formats.bvh.write import write_bvh
from archive.store import content
from archive.store.database import Database
from archive.store.drafts import load_source
from archive.store.files import check_free, write_file
from archive.store.lineage import ancestry
from archive.store.values import Ref, Version, get_version, version_row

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


def export(database: Database, ref: Ref, path: Path, original: bool, force: bool) -> Exported:
    label = None if original else path.with_name(path.name + ".json")
    for target in filter(None, (path, label)):
        check_free(target, force)
    if not original and path.suffix.lower() not in WRITERS:
        raise ArchiveError(f"The file's suffix picks the format. Use {', '.join(WRITERS)}.")
    with database.read() as session:
        row = version_row(session, ref)
        version = get_version(session, row.id)
        if original:
            made = [d for d in ancestry(session, row.id).values() if d.file_digest]
            if len({d.file_digest for d in made}) > 1:
                names = ", ".join(d.version.ref for d in made)
                raise ArchiveError(f"{version.ref} comes from several files. Export each: {names}.")
            data = content.get(session, str(made[0].file_digest))
        else:
            motion = load_source(session, row).motion
    if not original:
        data = WRITERS[path.suffix.lower()](motion)
    digest = content.digest_of(data)
    write_file(path, data, force)
    if label:
        about = {
            "ref": version.ref,
            "id": str(version.id),
            "origin": version.origin,
            "sha256": digest,
        }
        write_file(label, json.dumps(about, ensure_ascii=False, indent=2).encode() + b"\n", force)
    try:
        with database.write() as writer:
            writer.log("export", version.id, {"file_name": path.name, "original": original}, digest)
    except ArchiveError:
        return Exported(version, path, digest, label, logged=False)
    return Exported(version, path, digest, label, logged=True)
