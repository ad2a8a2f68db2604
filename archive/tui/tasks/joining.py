"""Making an ensemble of clips that are in the archive."""

from asyncio import to_thread
from typing import Any

from archive.describe import making
from archive.engine.operations import operation
from archive.engine.records import ClipName, Record, Text
from archive.messages.language import _
from archive.store.graph.versions import JOIN, with_partners
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks.sequences import pick_movement
from archive.tui.widgets.text import WARNING, text, version_text
from archive.tui.work import app_of


class Joining(Record):
    name: ClipName | None = None
    """Start a new clip of this name."""
    note: Text = ""
    """Why, for the record."""


async def join_task(screen: ArchiveScreen) -> None:
    """Join the chosen clip with the partners that the user picks, one after the other."""
    versions = screen.archive.versions
    dancers = [*await to_thread(versions.named, await screen.chosen_ref())]
    while True:
        names = ", ".join(each.ref for each in dancers)
        enough = _("No one else") if len(dancers) > 1 else ""
        title = _("Who else dances with {names}?", names=names)
        if not (partner := await pick_movement(screen, title, enough)):
            break
        dancers += await to_thread(versions.named, with_partners(partner))

    def submit(typed: dict[str, Any]) -> Any:
        keeping = dict(
            Joining.of({key: typed.pop(key) for key in Joining.model_fields if key in typed})
        )
        options = {key: value for key, value in typed.items() if value is not None}
        return screen.with_progress(
            _("Join"), lambda _progress: versions.derive(JOIN, dancers, options, **keeping)
        )

    made = await fill_in(screen, names, fields_of(Joining, operation(JOIN).request), submit)
    screen.reload()
    rows = [(_("stored"), version_text(made[0].version))]
    rows += [(_("warning"), text(each, WARNING)) for each in making.joint_warnings(made)]
    rows += [(_(label), text(said)) for label, said in making.joint_report_rows(made)]
    await app_of(screen).ask(Report(made[0].version.clip, rows))
