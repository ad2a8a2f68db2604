"""`demo`."""

import sys

from archive.cli.call import Call, command, flag, open_tui
from archive.cli.lineage import say_tree
from archive.store.archive import data_folder
from archive.store.demo import run_demo


@command("demo", flag("--no-tui", "Do not open the terminal UI afterwards."))
def demo_command(call: Call, no_tui: bool) -> None:
    """It ignores ARCHIVE_DB, so that stand-ins never land in a real archive. --db names
    another archive, and makes it if need be."""
    call.db = call.db or str(data_folder() / "demo.db")
    archive, versions, heading = call.open(create=True), [], ""
    call.say("All motion in this demo is synthetic. It shows no real dance.", fg="yellow")
    for step, made in run_demo(archive):
        if step != heading:
            call.say(f"\n{(heading := step)}", fg="cyan", bold=True)
        if made.inputs:
            call.version(made, "→")
        else:
            call.say(f"→ {made.version.ref} ({made.version.origin})")
        versions.append(made)
    call.say("\nTrace the last one back to its source", fg="cyan", bold=True)
    say_tree(call, archive.audit.lineage(versions[-1].version).walk())
    call.say(f"\nThe demo's archive is {archive.location}. Name it with --db to go on from here.")
    call.answer(location=archive.location, versions=versions)
    if not (no_tui or call.as_json) and sys.stdin.isatty() and sys.stdout.isatty():
        open_tui(archive)
