"""Imports files: each as a clip, as an ensemble if it holds several dancers, or all as one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from archive.errors import ArchiveError, InvalidError
from archive.messages import Phrase, setting
from archive.store.db.database import Database
from archive.store.db.events import Writer
from archive.store.db.workers import Workers, run_all
from archive.store.editing.drafts import Draft, NewClip
from archive.store.graph.versions import Progress
from archive.store.ingest import ensembles, importing
from archive.store.ingest.bodies import bodies_in, dancers_in, unchosen
from archive.store.ingest.capture_files import is_video
from archive.store.ingest.ensembles import EnsembleImport
from archive.store.ingest.importing import Imported, OpenedFile, given_fields
from archive.store.ingest.known_takes import KnownTake

Capture = Draft | KnownTake | EnsembleImport
"""All that is needed to store what a file holds."""


def prepare(
    database: Database,
    name: str,
    path: Path,
    fields: Mapping[str, Any],
    request: Mapping[str, Any],
    note: str,
    new_heights: Mapping[str, float] | None = None,
) -> Callable[[], Capture] | KnownTake:
    """Read a file, and return the work that is left to do. `fields` describe the new clip.

    `new_heights` are of performers who are yet to be added, by their folded names.
    """
    fields = given_fields(fields)
    file = OpenedFile.of(name, path, request, note)
    work = importing.prepare(database, file, fields)
    if not callable(work):
        return work
    return partial(_computed, database, file, fields, new_heights or {}, work)


def _computed(
    database: Database,
    file: OpenedFile,
    fields: Mapping[str, Any],
    new_heights: Mapping[str, float],
    work: Callable[[], Draft],
) -> Capture:
    try:
        return work()
    except ArchiveError as error:
        choices = unchosen(file, error)
        if not (choices and (bodies := dancers_in(database, file, *choices))):
            raise
    if len(bodies) == 1:
        return bodies[0].alone(database, fields)
    try:
        return ensembles.plan(
            database, bodies, file.new_clip(fields), is_asked_for=False, new_heights=new_heights
        )
    except ArchiveError as error:
        advice = Phrase("To import one of them alone, use {setting}.", setting=setting(choices[0]))
        raise ArchiveError(error.message.followed_by(advice).within(file.path)) from None


def store(writer: Writer, made: Capture) -> Imported:
    if isinstance(made, EnsembleImport):
        return ensembles.store(writer, made)
    return importing.store(writer, made)


def store_alone(database: Database, made: Capture, dry_run: bool) -> Imported:
    """Store an import in a transaction of its own."""
    if not isinstance(made, EnsembleImport):
        return importing.store_alone(database, made, dry_run)
    with database.write(keep=not dry_run) as writer:
        return store(writer, made)


def import_together(
    database: Database,
    paths: Sequence[Path],
    fields: Mapping[str, Any],
    request: Mapping[str, Any],
    note: str,
    dry_run: bool,
    progress: Progress,
) -> Imported:
    """Import the files of one take as an ensemble, or store nothing."""
    clip = NewClip(given_fields(fields), renamable=False)
    if video := next((path for path in paths if is_video(path, request)), None):
        raise InvalidError(
            "video-in-an-ensemble",
            "{path} is a video, and an estimate does not say where a dancer stands beside "
            "another. `together` is for captures.",
            path=video,
        )
    bodies = []
    for done, path in enumerate(paths):
        progress(done, len(paths) + 1)
        bodies += bodies_in(database, OpenedFile.of("import", path, request, note))
    progress(len(paths), len(paths) + 1)
    made = ensembles.plan(database, bodies, clip, is_asked_for=True, new_heights={})
    return store_alone(database, made, dry_run)


def import_all(
    database: Database,
    files: Mapping[Path, Mapping[str, Any]],
    name: str,
    request: Mapping[str, Any],
    note: str,
    dry_run: bool,
    workers: Workers,
) -> Iterator[tuple[Path, Imported | ArchiveError]]:
    """Import each file with its clip's fields, and yield the outcomes.

    A wrong option stops it all, and a bad file does not.
    """

    def attempt(work: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return work(*arguments)
        except ArchiveError as error:
            return error

    tasks = (
        (p, attempt(prepare, database, name, p, own, request, note)) for p, own in files.items()
    )
    told: set[str] = set()
    for path, outcome in run_all(database, tasks, len(files), workers):
        if isinstance(outcome, Capture):
            outcome = attempt(store_alone, database, outcome, dry_run)
        if isinstance(outcome, InvalidError):
            raise outcome
        if isinstance(outcome, Imported):  # a dry run would add the same set for every file
            outcome = replace(outcome, added=tuple(a for a in outcome.added if a not in told))
            told.update(outcome.added)
        yield path, outcome
