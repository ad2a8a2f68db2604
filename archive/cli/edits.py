"""One command for each operation in the registry, made from its entry."""

from pathlib import Path
from typing import Any

import click

from archive.cli.batches import QUERY, is_batch, tell, workers_from
from archive.cli.call import CORRECT, DRY_RUN, NOTE, Call, argument, command, option
from archive.cli.importing import say_imported
from archive.cli.options import given, options_for
from archive.engine.operations import operation
from archive.formatting import operation_name
from archive.messages import Phrase
from archive.store.graph.versions import Derivation, Version

NAME = option("--name", help="Start a new clip of this name.")


def _with_nothing_to_change(count: int) -> Phrase:
    return Phrase("{count} with nothing to change", count=count)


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
        call.answer(versions=[say_imported(call, Path(file), imported, dry_run)], dry_run=dry_run)

    def from_clips(call: Call, refs: list[str], note: str, dry_run: bool, **rest: Any) -> None:
        with call.progress(Phrase("Working on {operation}", operation=operation_name(name))):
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
        "refs",
        nargs=-1,
        required=True,
        metavar=" ".join(usage) + ("..." if entry.more_sources else ""),
    )
    if name != "correct":
        return command(name, refs, *own, CORRECT)(from_clips)

    def one_or_many(call: Call, ref: str | None, note: str, dry_run: bool, **rest: Any) -> None:
        dancers: list[Derivation] = []

        def say(_: Version, made: Derivation) -> list[Derivation]:
            dancers.append(made)
            if made.version.dancer == made.version.dancers:
                call.version(dancers, dry_run)
                dancers.clear()
            return [made]

        if not is_batch(ref, rest, "name"):
            from_clips(call, [str(ref)], note, dry_run, **rest)
            return
        with call.progress(Phrase("Correcting")) as progress:
            how: dict[str, Any] = {"note": note, "dry_run": dry_run, "workers": workers_from(rest)}
            found = call.open().batch.correct(
                rest["query"], given(entry.request, rest), **how, progress=progress
            )
            tell(call, found, "versions", say, _with_nothing_to_change)

    return command(name, argument("ref", required=False), *own, *QUERY)(one_or_many)
