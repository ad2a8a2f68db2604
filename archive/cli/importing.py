"""`import`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from rich.cells import cell_len

from archive import describe, formatting
from archive.cli.answers import to_json
from archive.cli.batches import WORKERS, workers_from
from archive.cli.call import DRY_RUN, NOTE, REF, Call, argument, command, flag, option, shown
from archive.cli.options import given, options_for
from archive.engine.operations.intake.estimate import EstimateRequest
from archive.engine.operations.intake.read import ImportRequest
from archive.errors import ArchiveError, InvalidError
from archive.messages import Phrase, Term, listed, sentences
from archive.store.catalog.entry.entries import ClipFields
from archive.store.ingest.capture_files import Skipped
from archive.store.ingest.importing import Imported

Value = TypeVar("Value")
PART_CELLS = 10  # the width of the column that names the parts of the body
CLIP_OPTIONS = [
    option("--name", metavar="NAME", help="The clip's name. The file's if not given."),
    *options_for(ClipFields, skip=("name", "retired", "notes")),
]

READING = [
    *options_for(ImportRequest),
    *options_for(EstimateRequest, skip=ImportRequest.model_fields),
    option("--skeleton", type=Path, metavar="FILE.asf", help="An AMC file's, if not beside it."),
]


def _reading(arguments: dict[str, Any]) -> dict[str, Any]:
    options = given(EstimateRequest, arguments) | given(ImportRequest, arguments)
    return options | ({"skeleton": arguments["skeleton"]} if arguments["skeleton"] else {})


def _asking_for_height(call: Call, options: dict[str, Any], work: Callable[[], Value]) -> Value:
    """Run `work`.

    If a video needs a height, ask for it at the terminal and run `work` again. The height is added
    to `options`.
    """
    try:
        return work()
    except InvalidError as error:
        if error.field != "height" or "height" in options or call.as_json or not sys.stdin.isatty():
            raise
    options["height"] = click.prompt(shown(Phrase("The dancer's height in metres")), err=True)
    return work()


def _already_here(file: str, ref: str, is_changed: bool) -> Phrase:
    if is_changed:
        known = Phrase("{file} is already in the archive as {ref}.", file=file, ref=ref)
    else:
        known = Phrase(
            "{file} is already in the archive as {ref}, which is left as it is.", file=file, ref=ref
        )
    return sentences(known, Phrase("To read it another way, use 'archive reimport'."))


def say_imported(
    call: Call, path: Path, imported: Imported, dry_run: bool, body: bool = True
) -> dict[str, Any]:
    """Print what was imported from one file, and return its part of the JSON answer."""
    made = imported.derivation
    for entry in imported.added:
        if dry_run:
            call.say(Phrase("Would add the {entry}.", entry=entry))
        else:
            call.say(Phrase("Added the {entry}.", entry=entry))
    if imported.is_new:
        facts = Phrase(
            "{duration:.2f} s, {reading}",
            duration=made.version.duration,
            reading=describe.read_as(made),
        )
        call.say_stored(made.version, facts, dry_run)
        for part, joints in formatting.report_rows(made.report.get("body", {})) if body else ():
            name = shown(part)
            call.say(f"  {name}{' ' * (PART_CELLS - cell_len(name))} {joints}", dim=True)
    else:
        call.say(_already_here(path.name, made.version.ref, is_changed=bool(imported.terms)))
    for warning in made.warnings if imported.is_new and not call.as_json else ():
        call.warn(formatting.captioned(made.file_name, warning))
    for warning in imported.near_matches:
        call.warn(warning)
    for text in imported.terms:
        call.say(formatting.captioned(path.name, text))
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
    there yet is added. A video that is named is tracked, and gives an estimate."""
    options = _reading(rest)
    how = {"movement_from_name": movement_from_name, "note": note, "workers": workers_from(rest)}
    how |= given(ClipFields, rest)
    _asking_for_height(call, options, lambda: _import(call, paths, options, dry_run, how))


def _import(
    call: Call, paths: list[Path], options: dict[str, Any], dry_run: bool, how: dict[str, Any]
) -> None:
    archive = call.open()
    versions = []
    failures = []
    skipped = []
    last_body = None
    with call.progress(Phrase("Importing")) as progress:
        for path, outcome in archive.versions.import_files(
            paths, options, dry_run=dry_run, progress=progress, **how
        ):
            if isinstance(outcome, ArchiveError):
                failures.append({"path": path, "error": outcome})
            elif isinstance(outcome, Skipped):
                skipped.append({"path": path, "reason": outcome.reason})
            else:
                body = outcome.derivation.report.get("body")  # a folder mostly has one skeleton
                versions.append(say_imported(call, path, outcome, dry_run, body != last_body))
                last_body = body if outcome.is_new else last_body
    call.answer(versions=versions, failures=failures, skipped=skipped, dry_run=dry_run)
    for left in skipped:
        call.say(
            Phrase("Left {path}: {reason}", path=left["path"], reason=left["reason"]), dim=True
        )
    if len(versions) + len(failures) > 1:
        new = sum(version["new"] for version in versions)
        call.say(
            Phrase(
                "{new} new, {known} already there, {skipped} no captures, {failed} failed.",
                new=new,
                known=len(versions) - new,
                skipped=len(skipped),
                failed=len(failures),
            ),
            bold=True,
        )
    for failure in failures:
        call.complain(failure["error"])
    if failures:
        sys.exit(1)


@command(
    "estimate",
    argument("clip"),
    option("--video", metavar="NAME", help="Which attachment, if the clip has several videos."),
    *options_for(EstimateRequest),
    NOTE,
    DRY_RUN,
)
def estimate_command(
    call: Call, clip: str, video: str | None, note: str, dry_run: bool, **rest: Any
) -> None:
    """It tracks the video that is attached to the clip. For a file, use 'archive import'."""
    options = given(EstimateRequest, rest)

    def work() -> Imported:
        with call.progress(Phrase("Importing")) as progress:
            return call.open().versions.estimate(
                clip, options, video=video, note=note, dry_run=dry_run, progress=progress
            )

    done = _asking_for_height(call, options, work)
    told = say_imported(call, Path(str(done.derivation.file_name)), done, dry_run)
    call.answer(versions=[told], dry_run=dry_run)


@command("reimport", REF, *READING, NOTE, DRY_RUN)
def reimport_command(call: Call, ref: str, note: str, dry_run: bool, **rest: Any) -> None:
    """Options that were given before still hold. An empty value takes one back."""
    with call.progress(Phrase("Importing")) as progress:
        done = call.open().versions.reimport(
            ref, _reading(rest), note=note, dry_run=dry_run, progress=progress
        )
    call.version([done.derivation], dry_run)
    resting = {"versions": done.versions, "sequences": done.sequences}
    for movement in done.movements:
        call.say(
            Phrase("The reference of the movement '{movement}' moves with it.", movement=movement)
        )
    for kind, names in resting.items():
        if names:
            call.say(
                Phrase(
                    "These {entries} still rest on the old reading: {names}.",
                    entries=Term(kind),
                    names=listed(names),
                )
            )
    call.answer(
        versions=[done.derivation], resting=resting, movements=done.movements, dry_run=dry_run
    )
