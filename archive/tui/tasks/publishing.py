"""The public site."""

import os
from typing import Any

from archive import describe
from archive.engine.records import Record, Text
from archive.messages.language import _, told
from archive.store.db.workers import Workers
from archive.store.publishing.publishing import SiteOptions
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks.files import tell_written
from archive.tui.work import app_of


class Where(Record):
    folder: Text
    """A folder for the site. One that holds it already is brought up to date."""


async def publish_task(screen: ArchiveScreen) -> None:
    title = _("Publish a web site")
    publish = screen.archive.publish

    async def submit(typed: dict[str, Any]) -> None:
        asked = {key: value for key, value in typed.items() if key != "folder"}
        folder = Where.of({key: typed[key] for key in typed.keys() - asked}).folder
        folder = os.path.expanduser(folder)  # noqa: PTH111 (pathlib's raises)
        plan = await screen.with_progress(
            title, lambda progress: publish(folder, dry_run=True, **asked)
        )
        going, left_out = describe.publication_rows(plan)
        rows = [(_("Goes out"), f"{told(heading)}: {names}") for heading, names in going]
        rows += [(_("Left out"), f"{told(heading)} {names}") for heading, names in left_out]
        rows += [(_("warning"), told(warning)) for warning in plan.warnings]
        await app_of(screen).ask(Report(_("Publish this?"), rows, _("Publish")))
        done = await screen.with_progress(
            title,
            lambda p: publish(folder, expect=plan, workers=Workers(None), progress=p, **asked),
        )
        await tell_written(screen, done.path / "index.html", done.warnings[len(plan.warnings) :])

    await fill_in(screen, title, {**fields_of(Where), **fields_of(SiteOptions)}, submit)
