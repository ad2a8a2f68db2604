"""What the commands that work on many clips share."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import click

from archive.cli.call import Call, option
from archive.errors import ArchiveError, InvalidError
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
    if bool(ref) == (arguments["query"] is not None):
        raise InvalidError(
            "ref-or-query",
            "Name a REF, or give --query{value}.",
            value=", but not both" if ref else "",
        )
    for name in ("jobs", "scheduler") if ref else not_with:
        if arguments[name]:
            raise InvalidError(
                "query-option",
                "--{name} {value} --query.",
                name=name,
                value="needs" if ref else "does not go with",
            )
    return not ref


def tell(
    call: Call,
    outcomes: Iterable[tuple[Version, Any]],
    key: str,
    say: Callable[[Version, Any], Iterable[Any]],
    left: str = "",
) -> None:
    """`say` tells of one result, and gives its part of the answer. Exits 1 if any clip failed."""
    results, skipped, failures, done = list[Any](), [], [], 0
    stopped = {}
    try:
        for version, outcome in outcomes:
            if isinstance(outcome, WaitedTooLongError):  # each of the rest would wait as long
                raise outcome
            if isinstance(outcome, ArchiveError):
                failures.append({"ref": version.ref, "error": str(outcome)})
            elif outcome is None:
                skipped.append(version.ref)
            else:
                results += say(version, outcome)
                done += 1
    except UnavailableError as error:
        stopped = {"error": f"Stopped before the end. {error}"}
    call.say(
        f"{done} done, "
        + (f"{len(skipped)} {left}, " if left else "")
        + f"{len(failures)} failed.",
        bold=True,
    )
    for failure in failures:
        call.complain(f"{failure['ref']}: {failure['error']}")
    if stopped:
        call.complain(stopped["error"])
    call.answer(**{key: results}, skipped=skipped, failures=failures, **stopped)
    if failures or stopped:
        sys.exit(1)
