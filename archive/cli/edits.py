"""One command for each operation in the registry, made from its entry."""

from pathlib import Path
from typing import Any

import click

from archive.cli.call import CORRECT, DRY_RUN, NOTE, Call, argument, command, option
from archive.cli.importing import say_imported
from archive.cli.options import given, options_for
from archive.operations import operation

NAME = option("--name", help="Start a new clip of this name.")


def command_for(name: str) -> click.Command:
    entry = operation(name)
    own = [*options_for(entry.request), NAME, NOTE, DRY_RUN]

    def from_file(call: Call, file: Path, note: str, dry_run: bool, **rest: Any) -> None:
        imported = call.open().versions.import_file(
            file,
            given(entry.request, rest),
            operation=name,
            name=rest["name"],
            note=note,
            dry_run=dry_run,
        )
        call.answer(versions=[say_imported(call, imported, dry_run)], dry_run=dry_run)

    def from_clips(call: Call, refs: list[str], note: str, dry_run: bool, **rest: Any) -> None:
        with call.progress(f"Working on {name}"):
            stored = call.open().versions.derive(
                name,
                refs,
                given(entry.request, rest),
                name=rest["name"],
                note=note,
                correct=rest.get("correct", False),
                dry_run=dry_run,
            )
        call.stored(stored, dry_run)

    if entry.takes_file:
        return command(name, argument("file", type=Path), *own)(from_file)
    required = len(entry.sources) - entry.optional_sources
    usage = [s.upper() if i < required else f"[{s.upper()}]" for i, s in enumerate(entry.sources)]
    refs = argument(
        "refs", nargs=-1, required=True, metavar=" ".join(usage) + "..." * entry.more_sources
    )
    return command(name, refs, *own, *([] if name == "correct" else [CORRECT]))(from_clips)
