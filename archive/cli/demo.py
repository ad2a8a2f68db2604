"""`demo`."""

import sys
from itertools import groupby
from operator import itemgetter

from archive.cli.call import Call, command, flag, open_tui, shown
from archive.messages import Phrase, Term
from archive.messages.labels import label
from archive.store.demo import GROUP, run_demo
from archive.store.graph.versions import Derivation
from archive.user_folders import data_folder


@command("demo", flag("--no-tui", "Do not open the terminal UI afterwards."))
def demo_command(call: Call, no_tui: bool) -> None:
    """It ignores ARCHIVE_DB, so that stand-ins never land in a real archive. --db names
    another archive, and makes it if need be."""
    call.db = call.db or str(data_folder() / "demo.db")
    archive = call.open(create=True)
    versions = list[Derivation]()
    call.say(Phrase("All motion in this demo is synthetic. It shows no real dance."), fg="yellow")
    for step, own in groupby(run_demo(archive), key=itemgetter(0)):
        call.say(step, fg="cyan", bold=True)
        made = [derivation for _, derivation in own]
        versions += made
        call.say(f"  → {shown(_outcome(made))}")
    call.say()
    call.say(
        Phrase(
            "The demo's archive is {location}. Name it with --db to go on from here.",
            location=archive.location,
        )
    )
    call.answer(location=archive.location, versions=versions)
    if not (no_tui or call.as_json) and sys.stdin.isatty() and sys.stdout.isatty():
        open_tui(archive, GROUP)


def _outcome(made: list[Derivation]) -> str:
    """Say in one line what was made, and what a correction gained."""
    if len(made) > 1:
        return ", ".join(each.version.clip.removeprefix("stand-in-") for each in made)
    ref = made[0].version.ref
    report = made[0].report
    if "before" not in report:
        return ref
    key = max(("off_parabola_cm", "zmp_outside_cm"), key=lambda key: report["before"][key] or 0)
    words, unit = label(key)
    return Phrase(
        "{ref}: {figure} {before:g} to {after:g} {unit}",
        ref=ref,
        figure=Term(words),
        before=report["before"][key],
        after=report["after"][key],
        unit=unit,
    )
