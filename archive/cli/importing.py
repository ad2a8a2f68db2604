"""`import`."""

import sys
from pathlib import Path
from typing import Any

from archive import formatting
from archive.cli.batches import WORKERS, workers_from
from archive.cli.call import DRY_RUN, NOTE, REF, Call, argument, command, flag, option, to_json
from archive.cli.options import given, options_for
from archive.errors import ArchiveError
from archive.operations.read import ImportRequest
from archive.store.catalog.entries import ClipFields
from archive.store.ingest.capture_files import Skipped
from archive.store.ingest.importing import Imported

CLIP_OPTIONS = [
    option("--name", metavar="NAME", help="The clip's name. The file's if not given."),
    *options_for(ClipFields, skip=("name", "retired", "notes")),
]

READING = [
    *options_for(ImportRequest),
    option("--skeleton", type=Path, metavar="FILE.asf", help="An AMC file's, if not beside it."),
]


def _reading(arguments: dict[str, Any]) -> dict[str, Any]:
    return given(ImportRequest, arguments) | {"skeleton": arguments["skeleton"]}


def say_imported(
    call: Call, path: Path, imported: Imported, dry_run: bool, body: bool = True
) -> dict[str, Any]:
    """Tell of one file, and return its part of the JSON answer."""
    made = imported.derivation
    verb = "Would store" if dry_run else "Stored"
    for entry in imported.added:
        call.say(f"{'Would add' if dry_run else 'Added'} the {entry}.")
    if imported.is_new:
        facts = f"{made.version.duration:.2f} s, {formatting.inline(dict(made.report, body=None))}"
        call.say(f"{verb} {made.version.ref} ({made.version.origin}): {facts}")
        for part, joints in formatting.report_rows(made.report.get("body", {})) if body else ():
            call.say(f"  {part:<10} {joints}", dim=True)
    else:
        call.say(
            f"{path.name} is already in the archive as {made.version.ref}, which is left as it is. "
            "To read it another way, use 'archive reimport'."
        )
    for warning in made.warnings if imported.is_new and not call.as_json else ():
        call.warn(f"{made.file_name}: {warning}")
    for warning in imported.near_matches:
        call.warn(warning)
    for text in imported.terms:
        call.say(f"{path.name}: {text}")
    return {
        **to_json(made),
        "new": imported.is_new,
        "terms": imported.terms,
        "near_matches": imported.near_matches,
    }


@command(
    "import",
    argument("paths", nargs=-1, required=True, type=Path, metavar="PATH..."),
    *CLIP_OPTIONS,
    flag("--movement-from-name", "Make each file a movement of --set, named after the file."),
    *READING,
    NOTE,
    DRY_RUN,
    *WORKERS,
)
def import_command(
    call: Call, paths: list[Path], movement_from_name: bool, note: str, dry_run: bool, **rest: Any
) -> None:
    """A folder is searched through. A file that is in the archive already is skipped, and a bad
    file stores nothing and does not stop the rest. A set, movement or performer that is not
    there yet is added."""
    archive, versions, failures, skipped = call.open(), [], [], []
    last_body = None
    with call.progress("Importing") as progress:
        for path, outcome in archive.versions.import_files(
            paths,
            _reading(rest),
            movement_from_name=movement_from_name,
            note=note,
            dry_run=dry_run,
            workers=workers_from(rest),
            progress=progress,
            **given(ClipFields, rest),
        ):
            if isinstance(outcome, ArchiveError):
                failures.append({"path": path, "error": str(outcome)})
            elif isinstance(outcome, Skipped):
                skipped.append({"path": path, "reason": outcome.reason})
            else:
                body = outcome.derivation.report.get("body")  # a folder mostly has one skeleton
                versions.append(say_imported(call, path, outcome, dry_run, body != last_body))
                last_body = body if outcome.is_new else last_body
    call.answer(versions=versions, failures=failures, skipped=skipped, dry_run=dry_run)
    for left in skipped:
        call.say(f"Left {left['path']}: {left['reason']}", dim=True)
    if len(versions) + len(failures) > 1:
        new = sum(version["new"] for version in versions)
        call.say(
            f"{new} new, {len(versions) - new} already there, {len(skipped)} no captures, "
            f"{len(failures)} failed.",
            bold=True,
        )
    for failure in failures:
        call.complain(failure["error"])
    if failures:
        sys.exit(1)


@command("reimport", REF, *READING, NOTE, DRY_RUN)
def reimport_command(call: Call, ref: str, note: str, dry_run: bool, **rest: Any) -> None:
    """Options that were given before still hold. An empty value takes one back."""
    done = call.open().versions.reimport(ref, _reading(rest), note=note, dry_run=dry_run)
    call.version(done.derivation, "Would store" if dry_run else "Stored")
    resting = {"versions": done.versions, "sequences": done.sequences}
    for movement in done.movements:
        call.say(f"The reference of the movement '{movement}' moves with it.")
    for kind, names in resting.items():
        if names:
            call.say(f"These {kind} still rest on the old reading: {', '.join(names)}.")
    call.answer(
        versions=[done.derivation], resting=resting, movements=done.movements, dry_run=dry_run
    )
