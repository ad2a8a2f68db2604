"""`sequence`."""

from typing import Any

from archive.cli.call import CORRECT, DRY_RUN, NOTE, Call, argument, command, option
from archive.cli.catalogue import NAME, group_for
from archive.store import describe
from archive.store.archive import Archive
from archive.store.sequences import Sequence, Sequences

REFS = argument("refs", nargs=-1, metavar="[REF]...")


def _steps(call: Call, archive: Archive, sequence: Sequence) -> dict[str, Any]:
    for dancer in sequence.dancers:
        call.say(f"Dancer {dancer.name}", bold=True)
        rows = []
        for number, step in enumerate(dancer.steps, 1):
            version = archive.versions.get(step.ref)
            options = describe.inline(step.model_dump(exclude={"ref"}, exclude_defaults=True))
            rows.append((number, step.ref, version.origin, f"{version.duration:.1f} s", options))
        call.rows(rows, indent=2)
    return {}


sequence_command = group_for(Sequences, lambda a: a.sequences, ("name", "description"), _steps)


@command(
    "add",
    NAME,
    REFS,
    option("--description", default="", help="Free text."),
    group=sequence_command,
)
def add(call: Call, name: str, refs: list[str], description: str) -> None:
    """Add a sequence for one dancer. Each step pins the version that its REF means now."""
    sequence = call.open().sequences.add(name, description=description, dancers=[{"steps": refs}])
    call.say(f"Added the sequence '{sequence.name}', with {len(refs)} steps.")
    call.answer(sequence=sequence)


@command("steps", NAME, REFS, group=sequence_command)
def steps(call: Call, name: str, refs: list[str]) -> None:
    """Replace the first dancer's steps."""
    archive = call.open()
    sequence = archive.sequences.get(name)
    sequence = archive.sequences.update(sequence, dancers=sequence.with_steps(refs))
    _steps(call, archive, sequence)
    call.answer(sequence=sequence)


@command("render", NAME, CORRECT, NOTE, DRY_RUN, group=sequence_command)
def render(call: Call, name: str, correct: bool, note: str, dry_run: bool) -> None:
    """Store the sequence as a new version of each dancer's own clip."""
    with call.progress("Rendering") as progress:
        stored = call.open().sequences.render(
            name, correct=correct, note=note, dry_run=dry_run, progress=progress
        )
    call.stored(stored, dry_run)
