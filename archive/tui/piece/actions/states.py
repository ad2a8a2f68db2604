"""The saved states of a sequence: listing, comparing, naming and restoring them."""

from asyncio import to_thread
from typing import Any

from rich.text import Text

from archive.engine.records import Name, Record
from archive.messages.language import _, told
from archive.store.catalog.kinds.sequence_states import State
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import Choices, Picker, among
from archive.tui.piece.screen import PieceScreen
from archive.tui.widgets.stage import CHOSEN
from archive.tui.widgets.text import text
from archive.tui.work import app_of

SHOWN_CHANGES = 3


class StateName(Record):
    name: Name
    """A name to find this state by, such as dress rehearsal."""


def _title(state: State) -> str:
    return _("state {number}", number=state.number) + (f" ({state.name})" if state.name else "")


def _line(state: State) -> Text:
    more = ["…"] if state.changes[SHOWN_CHANGES:] else []
    return Text.assemble(
        text(f"{state.number:3}  ", "bold"),
        text(f"{state.at.astimezone():%Y-%m-%d %H:%M} {state.by}  ", "dim"),
        text(f"{state.name}  " if state.name else "", CHOSEN),
        text("; ".join([*map(told, state.changes[:SHOWN_CHANGES]), *more])),
    )


async def _pick(screen: PieceScreen, title: str, states: tuple[State, ...]) -> State:
    """Ask for a state, the latest first. Its whole number or name puts it on top."""
    choices = [(state, _line(state)) for state in reversed(states)]

    def find(typed: str) -> Choices[State]:
        wanted = typed.strip().casefold()

        def meant(state: State) -> bool:
            return wanted in (str(state.number), state.name and state.name.casefold())

        return sorted(among(choices)(typed), key=lambda choice: not meant(choice[0]))

    return await app_of(screen).ask(Picker(title, find))


async def _differences(screen: PieceScreen, old: State, new: State) -> list[tuple[str, str]]:
    compare = screen.archive.sequences.compare
    changes = await to_thread(compare, screen.plan.name, old.number, new.number)
    return [("•", told(change)) for change in changes] or [("", _("They are the same."))]


async def _name(screen: PieceScreen, state: State | None) -> None:
    async def submit(typed: dict[str, Any]) -> State:
        name, number = StateName.of(typed).name, state.number if state else None
        return await to_thread(screen.archive.sequences.name_state, screen.plan.name, name, number)

    values = {"name": state and state.name}
    named = await fill_in(screen, _("Name this state"), fields_of(StateName), submit, values)
    app_of(screen).tell(_("This is {state}.", state=_title(named)))


async def name_state(screen: PieceScreen) -> None:
    await screen.saver.flush()
    await _name(screen, None)


async def history(screen: PieceScreen) -> None:
    app, sequences = app_of(screen), screen.archive.sequences
    await screen.saver.flush()
    states = await to_thread(sequences.states, screen.plan.name)
    state, now = await _pick(screen, _("History"), states), states[-1]
    ways = {
        "restore": _("Restore it"),
        "now": _("Compare it with the present state"),
        "other": _("Compare it with another state…"),
        "name": _("Name it"),
    }
    way = await app.ask(Picker(_title(state), among([(k, text(v)) for k, v in ways.items()])))
    if way == "name":
        await _name(screen, state)
    elif way == "restore":
        title = _("Restoring {state} changes this", state=_title(state))
        await app.ask(Report(title, await _differences(screen, now, state), _("Restore")))
        await screen.change_in_archive(lambda plan: sequences.restore(plan, state.number))
    else:
        other = now if way == "now" else await _pick(screen, _("Compare with"), states)
        old, new = sorted((state, other), key=lambda each: each.number)
        title = f"{_title(old)} → {_title(new)}"
        await app.ask(Report(title, await _differences(screen, old, new)))


async def undo(screen: PieceScreen) -> None:
    await screen.change_in_archive(screen.archive.sequences.undo)


async def redo(screen: PieceScreen) -> None:
    await screen.change_in_archive(screen.archive.sequences.redo)
