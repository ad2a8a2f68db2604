"""`consent`, and asking before anything opens."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from archive import describe
from archive.cli.answers import to_json
from archive.cli.call import DRY_RUN, YES, Call, argument, command, flag, option, shown
from archive.cli.options import ANSWER_OPTIONS
from archive.errors import InvalidError
from archive.messages import Phrase
from archive.store.access.consent import STATES
from archive.store.catalog.entry.loosening import Opening, WithOpenings

LOOSEN = flag("--loosen", "Also open what would otherwise keep the terms that it had.")


Outcome = TypeVar("Outcome", bound=WithOpenings)


def say_openings(call: Call, found: WithOpenings, advise: bool = True) -> None:
    call.rows(describe.opening_rows(found.opened, found.held))
    if found.held and advise:
        call.say(Phrase("To open what stays closed, edit its terms, or use --loosen."))


def ask_to_loosen(call: Call, found: WithOpenings) -> bool:
    return (
        bool(found.held)
        and call.can_ask
        and click.confirm(shown(Phrase("Open those that would stay closed too?")))
    )


def with_openings_shown(
    call: Call, change: Callable[[bool, bool], Outcome], loosen: bool, yes: bool
) -> Outcome:
    """Make a change, which takes `loosen` and `dry_run`. On a terminal, ask if more than the one
    entry that was named would open."""
    if call.can_ask and not yes:
        found = change(loosen, True)
        if found.held or found.opened[1:]:
            say_openings(call, found, advise=False)
            if found.opened:
                call.confirm(Phrase("Go ahead?"))
            return change(loosen or ask_to_loosen(call, found), False)
    done = change(loosen, False)
    say_openings(call, done)
    return done


@command(
    "consent",
    argument("names", nargs=-1, metavar="[PERFORMER]..."),
    *ANSWER_OPTIONS,
    option("--until", metavar="DATE", help="The last day, month or year of their consent."),
    option(
        "--state", type=click.Choice(STATES, False), help="List only those whose consent is so."
    ),
    YES,
    DRY_RUN,
)
def consent_command(
    call: Call,
    names: list[str],
    until: str | None,
    state: str | None,
    yes: bool,
    dry_run: bool,
    **answers: Any,
) -> None:
    """The uses are web, likeness (video, photographs and sound on the web), teaching, research and
    partners. A use that you do not name keeps its answer.

    \b
    Off the web, but keep it for research:
      archive consent NAME --refuses web --agrees-to research"""
    consent = call.open().consent
    opened = tuple[Opening, ...]()
    changes = {key: uses for key, uses in answers.items() if uses}
    changes |= {} if until is None else {"consent_until": until or None}
    if changes and not names:
        raise InvalidError("performers-needed", "Name the performers who gave these answers.")
    if changes:
        opened = with_openings_shown(
            call,
            lambda _, only_look: consent.record(names, dry_run=only_look or dry_run, **changes),
            loosen=False,
            yes=yes or dry_run,
        ).opened
    found = consent.list(names, state)
    if found:
        call.rows(
            map(describe.standing_row, found),
            header=("performer", "agrees to", "refuses", "not asked", "until", "consent", "words"),
        )
    else:
        call.say(Phrase("There are none."))
    if changes and dry_run:
        call.say(Phrase("Nothing was stored."))
    elif any(answers[key] for key in ("refuses", "not_asked")) or until:
        call.say(
            Phrase("Publish again, and send partners a new bag, for this to reach their copies.")
        )
    call.answer(performers=[to_json(each) for each in found], opened=opened, dry_run=dry_run)
