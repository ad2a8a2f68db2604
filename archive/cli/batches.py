"""What the commands that work on many clips share."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import click

from archive.cli.call import Call, option
from archive.errors import ArchiveError, InvalidError
from archive.messages import Message, Phrase, listed, sentences
from archive.store.db.database import UnavailableError, WaitedTooLongError
from archive.store.db.workers import Workers
from archive.store.graph.versions import Version

WORKERS = (
    option("--jobs", type=click.IntRange(1), help="How many processes. One a core if not given."),
    option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster instead."),
)
QUERY = (option("--query", help='Instead of REF, every clip that this finds. "" is all.'), *WORKERS)


def workers_from(arguments: dict[str, Any]) -> Workers:
    return Workers(arguments["jobs"], arguments["scheduler"])


def is_batch(ref: object, arguments: dict[str, Any], *not_with: str) -> bool:
    has_query = arguments["query"] is not None
    if ref and has_query:
        raise InvalidError("ref-or-query", "Name a REF, or give --query, but not both.")
    if not (ref or has_query):
        raise InvalidError("ref-or-query", "Name a REF, or give --query.")
    for name in ("jobs", "scheduler") if ref else not_with:
        if arguments[name] and ref:
            raise InvalidError("query-needed", "--{name} needs --query.", name=name)
        if arguments[name]:
            raise InvalidError("not-with-query", "--{name} does not go with --query.", name=name)
    return not ref


def tell(
    call: Call,
    outcomes: Iterable[tuple[Version, Any]],
    key: str,
    say: Callable[[Version, Any], Iterable[Any]],
    left: Callable[[int], Phrase] | None = None,
) -> None:
    """Report the outcome for each clip of a batch, and exit with 1 if any clip failed.

    `say` prints one result and returns its part of the JSON answer. `left` words the number of
    clips that were left out.
    """
    results = list[Any]()
    skipped = []
    failures = list[dict[str, Any]]()
    done = set[Version]()
    stopped = {}
    try:
        for version, outcome in outcomes:
            if isinstance(outcome, WaitedTooLongError):  # each of the rest would wait as long
                raise outcome
            if isinstance(outcome, ArchiveError):
                failures.append({"ref": version.whole_ref, "error": outcome})
            elif outcome is None:
                skipped.append(version.whole_ref)
            else:
                results += say(version, outcome)
                done.add(version)
    except UnavailableError as error:
        words = sentences(Phrase("Stopped before the end."), error)
        stopped = {"error": error.saying(Message(error.code, words))}
    counts = [Phrase("{count} done", count=len(done))]
    if left:
        counts.append(left(len(skipped)))
    call.say(
        Phrase("{counts}, {failed} failed.", counts=listed(counts), failed=len(failures)), bold=True
    )
    for failure in failures:
        call.complain(failure["error"].within(failure["ref"]))
    if stopped:
        call.complain(stopped["error"])
    call.answer(**{key: results}, skipped=skipped, failures=failures, **stopped)
    if failures or stopped:
        sys.exit(1)
