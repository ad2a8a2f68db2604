"""Brings a file in as a new clip. The same take of the same file comes in only once."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError, InvalidError
from archive.models import (
    DanceSetRow,
    DerivationRow,
    EventRow,
    MovementRow,
    PerformerRow,
    VersionRow,
)
from archive.operations import operation
from archive.operations.base import least_original
from archive.store import content
from archive.store.capture_files import companions_of, format_of
from archive.store.catalogue import DanceSets, Movements, Performers
from archive.store.database import Database
from archive.store.drafts import (
    Draft,
    File,
    NewClip,
    Source,
    commit,
    draft,
    load_source,
    ready,
    take_of,
)
from archive.store.entries import ClipFields
from archive.store.events import Writer
from archive.store.files import file_name, read_file
from archive.store.history import label_of
from archive.store.references import tidy
from archive.store.values import Derivation, get_derivations, held_motion
from archive.store.workers import Workers, run_all


@dataclass(frozen=True)
class Imported:
    derivation: Derivation
    is_new: bool
    """False if the archive already held this take, which is then the version returned."""
    added: tuple[str, ...] = ()
    """The set, movement and performer that had to be added for it."""


def prepare(
    database: Database,
    name: str,
    path: Path,
    fields: Mapping[str, Any],
    request: Mapping[str, Any],
    note: str,
) -> Callable[[], Draft] | Imported:
    """Read a file, and return the work that is left to do. `fields` describe the new clip."""
    given = {key: value for key, value in fields.items() if value is not None}
    ClipFields.of({"name": "unnamed", **given})
    request = {key: value for key, value in request.items() if value is not None}
    skeleton = request.pop("skeleton", None)
    asked = operation(name).request.of(request)
    with _about(path):
        file = File(file_name(path), read_file(path))
        if name == "import":
            request["format"] = str(request.get("format") or format_of(path)).lower()
            beside = companions_of(path, file.data, request["format"], skeleton and Path(skeleton))
            file = replace(file, companions=tuple(map(companion, beside)))
        with database.read() as session:
            if known := _known(session, file, take_of(name, asked, file)):
                return known
            sources = exported_as(session, file.digest) if name == "import" else []
            if name == "import":
                label = label_of(path)  # another archive's export says what it is
                labelled = label["origin"] if label.get("sha256") == file.digest else None
                request["origin"] = least_original(dict(asked)["origin"], labelled)
                named = select(PerformerRow.height_m).filter_by(
                    name=tidy(given.get("performer", ""))
                )
                request.setdefault("height", session.scalar(named))
        clip = NewClip(
            {"name": Path(file.name).stem or "unnamed", **given}, renamable="name" not in given
        )
        return partial(_computed, path, name, request, sources, clip, note=note, file=file)


def _computed(path: Path, *arguments: Any, **more: Any) -> Draft:
    with _about(path):
        return ready([draft(*arguments, **more)])[0]


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except InvalidError:
        raise
    except ArchiveError as error:
        raise type(error)(f"{path}: {error}") from None


def import_all(
    database: Database,
    files: Mapping[Path, Mapping[str, Any]],
    name: str,
    request: Mapping[str, Any],
    note: str,
    dry_run: bool,
    workers: Workers,
) -> Iterator[tuple[Path, Imported | ArchiveError]]:
    """Each file with its clip's fields. A wrong option stops it all, and a bad file does not."""

    def attempt(work: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return work(*arguments)
        except ArchiveError as error:
            return error

    def stored(made: Draft) -> Imported:
        with database.write(keep=not dry_run) as writer:
            return store(writer, made)

    tasks = (
        (p, attempt(prepare, database, name, p, own, request, note)) for p, own in files.items()
    )
    told: set[str] = set()
    for path, outcome in run_all(database, tasks, len(files), workers):
        outcome = attempt(stored, outcome) if isinstance(outcome, Draft) else outcome
        if isinstance(outcome, InvalidError):
            raise outcome
        if isinstance(outcome, Imported):  # a dry run would add the same set for every file
            outcome = replace(outcome, added=tuple(a for a in outcome.added if a not in told))
            told.update(outcome.added)
        yield path, outcome


def store(writer: Writer, made: Draft) -> Imported:
    assert made.file and isinstance(made.clip, NewClip)
    if known := _known(writer.session, made.file, made.take):
        return known
    added = add_missing(writer, made.clip.fields)
    return Imported(commit(writer, [made])[0], is_new=True, added=added)


def companion(path: Path) -> tuple[str, bytes]:
    try:
        return file_name(path), read_file(path)
    except ArchiveError as error:
        raise ArchiveError(f"It needs {path}. {error}") from None


def exported_as(session: Session, digest: str) -> list[Source]:
    """The version that we once wrote this very file from, if any."""
    exported = select(VersionRow).join(EventRow, EventRow.subject_id == VersionRow.id)
    rows = session.scalars(exported.where(EventRow.kind == "export", EventRow.seal == digest)).all()
    # An original that left and came back is itself, and no export of what was made from it.
    if session.scalar(select(DerivationRow.id).filter_by(file=digest).limit(1)):
        earlier = select(VersionRow).join(DerivationRow).where(DerivationRow.file == digest)
        linked = {link.version_id for v in session.scalars(earlier) for link in v.derivation.inputs}
        rows = [row for row in rows if row.id in linked]
    return [load_source(session, row) for row in dict.fromkeys(rows)]


def _known(session: Session, file: File, take: str | None) -> Imported | None:
    """The latest reading of this take, if there is one."""
    content.refuse_if_withdrawn(session, file.digest)
    same = select(VersionRow).join(DerivationRow)
    same = same.where(DerivationRow.file == file.digest, DerivationRow.take == take)
    if not (row := session.scalar(same.order_by(DerivationRow.created_at.desc()).limit(1))):
        return None
    held_motion(session, row)
    return Imported(get_derivations(session, [row.id])[row.id], is_new=False)


def add_missing(writer: Writer, fields: Mapping[str, Any]) -> tuple[str, ...]:
    """Add the set, movement and performer that a clip names, if they are not there yet."""
    session, added = writer.session, []
    for shelf in (DanceSets, Performers):
        name = fields.get(shelf.kind)
        if name and not session.scalar(select(shelf.table.id).filter_by(name=tidy(name))):
            shelf.insert(writer, {"name": name})
            added.append(f"{shelf.kind} '{name}'")
    if (dance := fields.get("set")) and (name := fields.get("movement")):
        own = select(MovementRow.id).join(DanceSetRow).where(DanceSetRow.name == tidy(dance))
        names = (tidy(name), tidy(name).removeprefix(f"{tidy(dance)}/"))
        if not session.scalar(own.where(MovementRow.name.in_(names))):
            Movements.insert(writer, {"name": names[1], "set": dance})
            added.append(f"movement '{names[1]}'")
    return tuple(added)
