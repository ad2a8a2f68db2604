"""`publish`."""

from pathlib import Path
from typing import Any

from archive import describe
from archive.cli.answers import to_json
from archive.cli.batches import WORKERS
from archive.cli.call import YES, Call, argument, command, flag, option, shown
from archive.messages import Phrase
from archive.store.db.workers import Workers


@command(
    "publish",
    argument("folder", type=Path),
    option("--title", help="The site's name. The folder remembers it and the next three."),
    option("--url", help="The address at which the site will be served, for aggregators."),
    option("--contact", help="An e-mail address that aggregators may write to. It is public."),
    option(
        "--gateway", help="The address of the OAI-PMH gateway that will serve the site's records."
    ),
    YES,
    flag("--dry-run", "Only list what would go out, and what would not."),
    *WORKERS,
)
def publish_command(
    call: Call,
    folder: Path,
    yes: bool,
    dry_run: bool,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Run it again to write what has changed, and to remove what was withdrawn or closed."""
    archive = call.open()
    done = plan = archive.publish(folder, dry_run=True, **options)
    going, left_out = describe.publication_rows(plan)
    for title, rows in ((Phrase("Goes out"), going), (Phrase("Left out"), left_out)):
        call.say(title if rows else Phrase("{title}: nothing", title=title), bold=True)
        for heading, names in rows:
            call.say(f"  {shown(heading)}\n    {names}")
    for warning in plan.warnings:
        call.warn(warning)
    if not dry_run:
        if not yes:
            call.confirm(Phrase("Publish this?"))
        with call.progress(Phrase("Publishing")) as progress:
            workers = Workers(jobs, scheduler)
            done = archive.publish(
                folder, expect=plan, workers=workers, progress=progress, **options
            )
        for warning in done.warnings[len(plan.warnings) :]:
            call.warn(warning)
        call.say(Phrase("Published {path}", path=folder / "index.html"), bold=True)
        call.say(
            Phrase(
                "Files: {written} written, {unchanged} unchanged, {removed} removed.",
                written=done.written,
                unchanged=done.unchanged,
                removed=done.removed,
            )
        )
    call.answer(**to_json(done) | {"ids": sorted(done.ids)}, dry_run=dry_run)
