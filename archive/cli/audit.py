"""`lineage` and `verify`."""

import sys

from archive.cli.call import REF, Call, argument, command, flag, to_json
from archive.store import describe
from archive.store.lineage import Lineage

DEEPEST_INDENT = 12  # a long chain stays readable, and its output linear in size


def say_lineage(call: Call, lineage: Lineage) -> None:
    lines = list(lineage.walk())
    # Going backwards shows, for each line, which of the levels above it have more to come.
    goes_on: set[int] = set()
    stems = []
    for depth, _, _ in reversed(lines):
        levels = range(max(1, depth - DEEPEST_INDENT + 1), depth + 1)
        stems.append(["│  " if level in goes_on else "   " for level in levels])
        goes_on.discard(depth + 1)
        goes_on.add(depth)
    for (depth, made, again), stem in zip(lines, reversed(stems), strict=True):
        twig = "".join(stem[:-1]) + {"│  ": "├─ ", "   ": "└─ "}[stem[-1]] if depth else ""
        version = made.version
        if again:
            call.say(f"{twig}{version.ref} (shown above)")
            continue
        call.say(f"{twig}{version.ref} ({version.origin}) {describe.made_by(version)}")
        facts = {
            "from the file": describe.original(made),
            "with": describe.asked(made),
            "mass model": made.mass_model and str(made.mass_model)[:8],
            "note:": made.note,
        }
        under = "".join(stem) + ("│  " if made.inputs else "   ")
        for name, fact in facts.items():
            if fact:
                call.say(f"{under}{name} {' '.join(fact.split())}", dim=True)


@command("lineage", REF)
def lineage_command(call: Call, ref: str) -> None:
    lineage = call.open().audit.lineage(ref)
    say_lineage(call, lineage)
    call.answer(
        start=lineage.start, versions=[made for _, made, again in lineage.walk() if not again]
    )


@command(
    "verify",
    argument("ref", required=False),
    flag("--replay", "Also make each version again, and compare it to 0.1 mm."),
)
def verify_command(call: Call, ref: str | None, replay: bool) -> None:
    """With REF, only the content of that version's lineage is read. Exits 1 on any fault."""
    with call.progress("Verifying") as progress:
        found = call.open().audit.verify(ref, replay=replay, progress=progress)
    for note in found.notes:
        call.say(note)
    for fault in found.faults:
        call.say(fault, fg="red")
    checked = (
        f"{found.events} events, {found.versions} versions, {found.contents} pieces of content"
    )
    verdict = "Verified" if found.ok else f"FAILED with {len(found.faults)} faults"
    call.say(f"{verdict}: {checked}" + f", {found.replayed} made again" * replay + ".", bold=True)
    call.answer(ok=found.ok, **to_json(found))
    if not found.ok:
        sys.exit(1)
