"""The commands under `sequence` that list, compare, name and bring back its saved states."""

from collections.abc import Callable

from archive.cli.call import Call, argument, command, option
from archive.cli.catalogue import NAME
from archive.messages import Phrase
from archive.piece.differences import differences
from archive.piece.sequence import Sequence
from archive.store.editing.sequences import Sequences


@command("history", NAME)
def history(call: Call, name: str) -> None:
    """List the saved states, with what changed in each."""
    states, rows = call.open().sequences.states(name), list[tuple[object, ...]]()
    for state in states:
        first, *others = state.changes or ("",)
        rows.append((state.number, state.name, f"{state.at:%Y-%m-%d %H:%M}", state.by, first))
        rows += [("", "", "", "", change) for change in others]
    call.rows(
        rows,
        header=(
            Phrase("state"),
            Phrase("name"),
            Phrase("saved (UTC)"),
            Phrase("saved by"),
            Phrase("changes"),
        ),
    )
    call.answer(states=states)


@command("compare", NAME, argument("old"), argument("new", required=False))
def compare(call: Call, name: str, old: str, new: str | None) -> None:
    """Say what changed from one state to another, or to the latest. Give numbers or names."""
    changes = call.open().sequences.compare(name, old, new)
    for line in changes or [Phrase("They are the same.")]:
        call.say(line)
    call.answer(changes=changes)


@command(
    "name-state",
    NAME,
    argument("title", metavar="STATE_NAME"),
    option("--state", help="Its number or its name so far. The latest if not given."),
)
def name_state(call: Call, name: str, title: str, state: str | None) -> None:
    """Give a state a name. One that is in use moves to this state."""
    named = call.open().sequences.name_state(name, title, state)
    call.say(Phrase("State {number} is called '{name}'.", number=named.number, name=named.name))
    call.answer(state=named)


def _go_back(
    call: Call, name: str, done: str, change: Callable[[Sequences, Sequence], Sequence]
) -> None:
    sequences = call.open().sequences
    old = sequences.get(name)
    new = change(sequences, old)
    changes = differences(old, new)
    call.say(done if changes else Phrase("Nothing changed."))
    call.rows(([each] for each in changes), indent=2)
    call.answer(sequence=new, changes=changes)


@command("restore", NAME, argument("state"))
def restore(call: Call, name: str, state: str) -> None:
    """Save an earlier state again, as the latest. Those between stay in the history."""
    _go_back(call, name, Phrase("Restored:"), lambda sequences, old: sequences.restore(old, state))


@command("undo", NAME)
def undo(call: Call, name: str) -> None:
    """Take back your last change."""
    _go_back(call, name, Phrase("Undone:"), Sequences.undo)


@command("redo", NAME)
def redo(call: Call, name: str) -> None:
    """Make the change again that you took back."""
    _go_back(call, name, Phrase("Redone:"), Sequences.redo)


COMMANDS = history, compare, name_state, restore, undo, redo
