"""`lineage`, `trace` and `diff`."""

from pathlib import Path

from archive import describe
from archive.cli.call import FORCE, REASON, REF, Call, argument, command, flag, option, to_json
from archive.formatting import counted
from archive.store.graph import captions
from archive.store.graph.lineage import Walk

DEEPEST_INDENT = 12  # a long chain stays readable, and its output linear in size


def say_tree(call: Call, walk: Walk) -> None:
    lines = list(walk)
    # Going backwards shows, for each line, which of the levels above it have more to come.
    goes_on: set[int] = set()
    stems = []
    for depth, _, _ in reversed(lines):
        levels = range(max(1, depth - DEEPEST_INDENT + 1), depth + 2)
        stems.append(["│  " if level in goes_on else "   " for level in levels])
        goes_on.discard(depth + 1)
        goes_on.add(depth)
    for (depth, made, again), stem in zip(lines, reversed(stems), strict=True):
        twig = "".join(stem[:-2]) + {"│  ": "├─ ", "   ": "└─ "}[stem[-2]] if depth else ""
        version = made.version
        if again:
            call.say(f"{twig}{version.ref} (shown above)")
            continue
        call.say(f"{twig}{version.ref} ({captions.origin(version)}) {captions.made_by(version)}")
        facts = {
            "from the file": captions.original(made),
            "with": captions.asked(made),
            "mass model": made.mass_model and str(made.mass_model)[:8],
            "note:": made.note,
        }
        for name, fact in facts.items():
            if fact:
                call.say(f"{''.join(stem)}{name} {' '.join(fact.split())}", dim=True)


@command(
    "lineage",
    REF,
    flag("--up", "Only what it was made from."),
    flag("--down", "Only what was made from it."),
    option("--export", type=Path, metavar="FILE", help="Graphviz (.dot) or W3C PROV-JSON (.json)."),
    FORCE,
    REASON,
)
def lineage_command(
    call: Call, ref: str, up: bool, down: bool, export: Path | None, force: bool, reason: str
) -> None:
    audit, (up, down) = call.open().audit, (up or not down, down or not up)
    lineage = audit.lineage(ref, up=up, down=down)
    above, below = (
        [made for _, made, again in walk if not again]
        for walk in (lineage.walk(), lineage.walk_down())
    )
    if export:
        closed = audit.export_lineage(lineage, export, force=force, reason=reason)
        call.say(
            f"Wrote the lineage of {counted(len(lineage.derivations), 'version')} to {export}."
        )
        if closed:
            call.say(
                f"{closed} are restricted, and have no name or details there without --reason."
            )
    elif up:
        say_tree(call, lineage.walk())
    if down and not export:
        call.say("Made from it" if below[1:] else "Nothing was made from it.", bold=True)
        say_tree(call, lineage.walk_down() if below[1:] else iter(()))
    call.answer(start=lineage.start, versions=above, derived=below[1:])


@command("trace", REF, option("--at", required=True, metavar="TIME", help="The moment."))
def trace_command(call: Call, ref: str, at: str) -> None:
    """Frames are counted from 0. A fraction lies between two frames."""
    found = call.open().audit.trace(ref, at)
    call.say(f"Frame {found.frame} of {found.version.ref} comes from", bold=True)
    call.rows(map(describe.source_row, found.sources), indent=2)
    call.say("through" if found.edits else "with no edit on the way.", bold=True)
    call.rows(map(describe.touch_row, found.edits), indent=2)
    call.answer(version=found.version, frame=found.frame, sources=found.sources, edits=found.edits)


@command("diff", argument("first", metavar="REF"), argument("second", metavar="REF"))
def diff_command(call: Call, first: str, second: str) -> None:
    """Times are those of the second. Turns under 0.1° and shifts under 1 mm do not count."""
    found = call.open().audit.diff(first, second)
    both = found.first, found.second
    call.rows((version.ref, version.origin, describe.size(version)) for version in both)
    how = f"through {found.matched_through.ref}" if found.matched_through else "by the clock"
    call.say(f"{counted(found.frames_compared, 'frame was', 'frames were')} matched {how}.")
    if found.joints:
        call.rows(
            map(describe.joint_row, found.joints), ("joint", "turned", "moved", "most at", "when")
        )
    else:
        call.say("No joint differs in them.")
    call.details(found.physics)
    call.answer(**to_json(found))
