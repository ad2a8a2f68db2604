"""Brings a file in as a new clip. The same take of the same file comes in only once."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError, InvalidError
from archive.models import DanceSetRow, DerivationRow, MovementRow, PerformerRow, VersionRow
from archive.operations import operation
from archive.store.catalogue import DanceSets, Movements, Performers
from archive.store.content import canonical, digest_of
from archive.store.database import Database
from archive.store.drafts import File, NewClip, commit, draft
from archive.store.entries import ClipFields
from archive.store.events import Writer
from archive.store.files import read_file
from archive.store.references import tidy
from archive.store.values import Derivation, get_derivations


@dataclass(frozen=True)
class Imported:
    derivation: Derivation
    is_new: bool
    """False if the archive already held this take, which is then the version returned."""
    added: tuple[str, ...] = ()
    """The set, movement and performer that had to be added for it."""


def capture_files(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, and the captures in the folders that are."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() == ".bvh" and file.is_file() and not file.name.startswith(".")
        ]
        if not inside:
            raise ArchiveError(f"{path} holds no .bvh file.")
        files += inside
    return files


def import_file(
    database: Database,
    name: str,
    path: Path,
    fields: Mapping[str, Any],
    request: Mapping[str, Any],
    note: str,
    dry_run: bool,
) -> Imported:
    """Run an operation that takes a file. `fields` describe the new clip."""
    file_name = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", tidy(path.name))
    given = {key: value for key, value in fields.items() if value is not None}
    clip = NewClip({"name": Path(file_name).stem, **given}, renamable="name" not in given)
    ClipFields.of({"name": "unnamed", **given})
    options = operation(name).request.of(request)
    try:
        take = digest_of(canonical([name, getattr(options, "root", None)]))
        file = File(file_name, read_file(path), take)
        with database.read() as session:
            if known := _known(session, file):
                return known
            performer = session.scalar(
                select(PerformerRow).filter_by(name=tidy(given.get("performer", "")))
            )
            if performer and name == "import" and request.get("height") is None:
                request = {**request, "height": performer.height_m}
        made = draft(name, request, [], clip, note=note, file=file)
    except InvalidError:
        raise
    except ArchiveError as error:
        raise type(error)(f"{path}: {error}") from None
    with database.write(keep=not dry_run) as writer:
        if known := _known(writer.session, file):
            return known
        added = _add_missing(writer, given)
        return Imported(commit(writer, [made])[0], is_new=True, added=added)


def _known(session: Session, file: File) -> Imported | None:
    """The latest reading of this take, if there is one."""
    same = select(VersionRow.id).join(DerivationRow)
    same = same.where(DerivationRow.file == digest_of(file.data), DerivationRow.take == file.take)
    found = session.scalar(same.order_by(DerivationRow.created_at.desc()).limit(1))
    return Imported(get_derivations(session, [found])[found], is_new=False) if found else None


def _add_missing(writer: Writer, fields: Mapping[str, Any]) -> tuple[str, ...]:
    session, added = writer.session, []
    for shelf in (DanceSets, Performers):
        name = fields.get(shelf.kind)
        if name and not session.scalar(select(shelf.table.id).filter_by(name=tidy(name))):
            shelf.insert(writer, {"name": name})
            added.append(f"{shelf.kind} '{name}'")
    if (dance := fields.get("set")) and (name := fields.get("movement")):
        own = select(MovementRow.id).join(DanceSetRow)
        if not session.scalar(
            own.where(DanceSetRow.name == tidy(dance), MovementRow.name == tidy(name))
        ):
            Movements.insert(writer, {"name": name, "set": dance})
            added.append(f"movement '{name}'")
    return tuple(added)
