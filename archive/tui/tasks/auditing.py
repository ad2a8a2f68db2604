"""Verifying, sealing and identifying."""

from asyncio import to_thread
from typing import Any

from archive.records import Record, Text
from archive.store import describe
from archive.store.values import Version
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import pick_file
from archive.tui.language import _
from archive.tui.screens.base import ArchiveScreen
from archive.tui.tasks import files
from archive.tui.widgets.text import app_of, text


class Verifying(Record):
    replay: bool = False
    """Also make each version again, and compare it to 0.1 mm."""
    seal: Text | None = None
    """A seal's file, to check the log against."""


async def run_verify(screen: ArchiveScreen, version: Version | None, **options: Any) -> None:
    app, audit = app_of(screen), screen.archive.audit
    found = await app.long(_("Verifying"), lambda p: audit.verify(version, **options, progress=p))
    counts = {key: getattr(found, key) for key in ("events", "versions", "contents", "replayed")}
    rows = [(_(key), text(count)) for key, count in counts.items()]
    if found.ok and options.get("seal"):
        rows.append((_("seal"), text(_("The seal holds: the history up to it is unchanged."))))
    rows += [(_("fault"), text(fault, "red")) for fault in found.faults]
    rows += [(_("note"), text(note)) for note in found.notes]
    await app.ask(Report(_("Verified") if found.ok else _("Verification FAILED"), rows))


async def verify_task(screen: ArchiveScreen) -> None:
    title = _("Verify the whole archive")
    await fill_in(
        screen, title, fields_of(Verifying), lambda typed: run_verify(screen, None, **typed)
    )


async def seal_task(screen: ArchiveScreen) -> None:
    await files.write_out(screen, _("Write a seal"), "archive.seal", screen.archive.audit.seal)


async def identify_task(screen: ArchiveScreen) -> None:
    from archive.tui.screens.lineage import LineageScreen

    app, path = app_of(screen), await pick_file(screen, _("Identify a file"))
    found = await to_thread(screen.archive.audit.identify, path)
    await app.ask(Report(path.name, [(line,) for line in describe.identity_lines(found)]))
    for version in (*found.versions, *found.originals)[:1]:
        await app.push_screen(LineageScreen(version))
