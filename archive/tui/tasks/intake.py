"""Bringing captures in."""

from itertools import chain
from pathlib import Path
from typing import Any

from rich.text import Text

from archive import formatting
from archive.errors import ArchiveError
from archive.formats.captures import SUFFIXES
from archive.operations import operation
from archive.records import Record
from archive.store.catalog.entries import ClipFields
from archive.store.graph.versions import Progress
from archive.store.ingest.capture_files import Skipped
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import pick_files
from archive.tui.language import _
from archive.tui.messages import told
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks.catalogue import known_names
from archive.tui.widgets.text import WARNING, text, version_text
from archive.tui.work import app_of

Rows = list[tuple[str, Text]]


class Intake(Record):
    set: str | None = None
    """The dance set that it belongs to."""
    performer: str | None = None
    """Who was captured, with ; between several. The terms of each apply."""
    movement_from_name: bool = False
    """Make each file a movement of the set, named after the file."""
    dry_run: bool = False
    """Do the work and report it, but store nothing."""
    name: str | None = None
    """The name that commands know it by."""


async def import_task(screen: ArchiveScreen) -> None:
    app = app_of(screen)
    paths = await pick_files(
        screen, _("Import a file or a folder"), [*SUFFIXES, ".toml"], folders=True
    )
    batches: dict[str, list[Path]] = {}
    for path in paths:
        name = "keyframes" if path.suffix.lower() == ".toml" else "import"
        batches.setdefault(name, []).append(path)
    reading = fields_of(*(operation(name).request for name in batches))
    fields = (
        fields_of(Intake, skip=("name",) if len(paths) > 1 else ())
        | fields_of(ClipFields, skip=("retired", "notes", "performers", *Intake.model_fields))
        | reading
    )

    def bring_in(typed: dict[str, Any], progress: Progress) -> tuple[Rows, Rows]:
        given = {key: value for key, value in typed.items() if value is not None}
        options = {key: given.pop(key) for key in reading if key in given}
        troubles: Rows = []
        done: Rows = []
        outcomes = (
            screen.archive.versions.import_files(
                batch,
                {k: v for k, v in options.items() if k in operation(name).request.model_fields},
                operation=name,
                progress=progress,
                **given,
            )
            for name, batch in batches.items()
        )
        for file, outcome in chain.from_iterable(outcomes):
            if isinstance(outcome, ArchiveError):
                troubles.insert(0, (_("failed"), text(told(outcome), "red")))
            elif isinstance(outcome, Skipped):
                done.append((_("skipped"), text(f"{file.name}: {told(outcome.reason)}", "dim")))
            else:
                made = outcome.derivation
                word = _("would store") if given.get("dry_run") else _("stored")
                facts = version_text(made.version, formatting.inline(made.report))
                done.append((word if outcome.is_new else _("already there"), facts))
                warnings = map(told, made.warnings * outcome.is_new)
                troubles += [(_("warning"), text(f"{file.name}: {w}", WARNING)) for w in warnings]
                said = map(told, (*outcome.near_matches, *outcome.terms))
                troubles += [(_("warning"), text(words, WARNING)) for words in said]
        if any(word == _("already there") for word, _facts in done):
            left = _(
                "Files that were here already are left as they are. Press c on a clip to "
                "describe it."
            )
            troubles.append((_("warning"), text(left, WARNING)))
        return troubles, done

    def submit(typed: dict[str, Any]) -> Any:
        return screen.with_progress(_("Importing"), lambda progress: bring_in(typed, progress))

    names = ", ".join(path.name for path in paths)
    troubles, done = await fill_in(screen, names, fields, submit, known=await known_names(screen))
    screen.reload()
    title = _(
        "Files: {count}. Warnings or failures: {troubles}.", count=len(done), troubles=len(troubles)
    )
    await app.ask(Report(title, troubles + done))


async def reimport_task(screen: ArchiveScreen) -> None:
    version, app = await screen.chosen_version(), app_of(screen)

    def submit(typed: dict[str, Any]) -> Any:
        return screen.with_progress(
            _("Importing"), lambda progress: screen.archive.versions.reimport(version, typed)
        )

    done = await fill_in(screen, version.clip, fields_of(operation("import").request), submit)
    rows: Rows = [(_("stored"), version_text(done.derivation.version))]
    rows += [(_("warning"), text(told(w), WARNING)) for w in done.derivation.warnings]
    rows += [(_("on the old reading"), text(name)) for name in (*done.versions, *done.sequences)]
    await app.ask(Report(version.clip, rows))
