"""Work on every clip that a query finds."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from archive.engine.operations import operation
from archive.engine.operations.base import Inputs
from archive.engine.operations.correct import CheckRequest
from archive.errors import ArchiveError, ConflictError, InvalidError
from archive.store.access.rights import rights_of
from archive.store.audit import log
from archive.store.catalog.kinds.clips import latest_versions
from archive.store.db.database import Database
from archive.store.db.files import check_free, checksum, fitted, safe_name
from archive.store.db.workers import HERE, Workers, run_all
from archive.store.editing import committing, drafts, gathering, planner
from archive.store.editing.checking import check
from archive.store.editing.drafts import Draft
from archive.store.export import exporting
from archive.store.export.export_options import ExportOptions
from archive.store.export.exporting import Exported
from archive.store.export.figure_file import read_figure
from archive.store.graph.versions import (
    Derivation,
    Progress,
    Version,
    get_derivations,
    no_progress,
    version_row,
)

Value = TypeVar("Value")
Outcomes = Iterator[tuple[Version, Value | ArchiveError]]


def _correction(database: Database, version: Version, options: Mapping[str, Any]) -> Draft | None:

    with database.read() as session:
        inputs, last = gathering.gather(session, [version]), get_derivations(session, [version.id])
    entry, (model_id, model) = operation("correct"), inputs.mass_model
    given = Inputs([inputs.sources[0].motion], model)
    asked = entry.resolve(given, entry.request.of(options)).model_dump(mode="json")
    before = {**last[version.id].parameters, "margins": []}  # they follow from the version alone
    if (before, last[version.id].mass_model) == (asked, model_id):
        return None
    (made,) = drafts.ready(planner.plan(database, "correct", options, inputs, inputs.clip_ids[0]))
    return made if made.blobs.motion.digest != version.digest else None


class Batch:
    """Each method yields a clip's latest version with its outcome. An error is an outcome too."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _latest(self, query: str) -> list[Version]:
        return [v for v in latest_versions(self._database, query) if not v.withdrawn]

    def _each(
        self,
        versions: list[Version],
        task: Callable[[Version], Any],
        finish: Callable[[Version, Any], Value],
        workers: Workers,
        progress: Progress,
    ) -> Outcomes[Value | None]:
        tasks = ((version, task(version)) for version in versions)
        for done, (version, outcome) in enumerate(
            run_all(self._database, tasks, len(versions), workers)
        ):
            progress(done, len(versions))
            try:
                ended = outcome is None or isinstance(outcome, ArchiveError)
                outcome = outcome if ended else finish(version, outcome)
            except ArchiveError as error:
                outcome = error
            yield version, outcome

    def check(
        self,
        query: str,
        options: Mapping[str, Any] | None = None,
        *,
        workers: Workers = HERE,
        progress: Progress = no_progress,
    ) -> Outcomes[dict[str, Any] | None]:

        options = options or {}
        CheckRequest.of(options)

        def task(version: Version) -> Any:
            return partial(check, self._database, version, options, None, False, "")

        return self._each(self._latest(query), task, lambda _, found: found, workers, progress)

    def correct(
        self,
        query: str,
        options: Mapping[str, Any] | None = None,
        *,
        note: str = "",
        dry_run: bool = False,
        workers: Workers = HERE,
        progress: Progress = no_progress,
    ) -> Outcomes[Derivation | None]:
        """None where the clip is corrected in this way already, or nothing in it would change."""

        options = options or {}
        operation("correct").request.of(options)

        def store(version: Version, made: Draft) -> Derivation:
            (made,) = drafts.ready([made.filed(made.clip, note)]) if note else (made,)
            with self._database.write(keep=not dry_run) as writer:
                if version_row(writer.session, version.clip).id != version.id:
                    raise ConflictError(
                        "changed-meanwhile",
                        "The clip got another version meanwhile. Run this again.",
                    )
                return committing.commit(writer, [made])[0]

        def task(version: Version) -> Any:
            return partial(_correction, self._database, version, options)

        return self._each(self._latest(query), task, store, workers, progress)

    def export(
        self,
        query: str,
        pattern: str | Path,
        options: Mapping[str, Any] | None = None,
        *,
        force: bool = False,
        reason: str = "",
        workers: Workers = HERE,
        progress: Progress = no_progress,
    ) -> Outcomes[Exported | None]:
        """`{name}` in the file's name stands for the clip's. None where that export is there."""

        pattern, asked = Path(pattern), ExportOptions.of(options or {})
        if "{name}" not in pattern.name:
            raise InvalidError(
                "name-placeholder-needed",
                "With `query`, put {{name}} in the file's name, as in out/{{name}}.glb.",
            )
        asked.suffix_for(pattern)
        check_free(pattern, force=True)
        given = asked.given | (read_figure(asked.figure).logged if asked.figure else {})
        versions = self._latest(query)
        names = Counter(safe_name(version.clip).casefold() for version in versions)

        def task(version: Version) -> Any:
            name = safe_name(version.clip)
            if names[name.casefold()] > 1:
                name += f"-{version.id.hex[:8]}"
            path = pattern.with_name(pattern.name.replace("{name}", name))
            path = path.with_name(fitted(path.stem, path.suffix))
            if path.is_file() and not force and self._is_export(path, version, given):
                return None
            return partial(
                exporting.pending_files, self._database, version, path, asked, reason, no_progress
            )

        def write_pending(_: Version, pending_files: Any) -> Exported:
            return exporting.write_pending(self._database, pending_files, asked, force, reason)

        return self._each(versions, task, write_pending, workers, progress)

    def _is_export(self, path: Path, version: Version, given: dict[str, Any]) -> bool:
        with self._database.read() as session:
            found = log.identify(session, path, checksum(path)[0])
            if "for_" in given and given["for_"] not in rights_of(session, [version.id]).agrees_to:
                return False  # so that it is refused, and not passed as done
        if given.get("original"):
            return bool(found.originals) and (
                version in found.versions or version.clip in {v.clip for v in found.originals}
            )
        alike = any(event.details.get("options", {}) == given for event in found.exports)
        return alike and version in found.versions
