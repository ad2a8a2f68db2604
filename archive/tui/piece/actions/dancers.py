"""Choosing the dancers of a piece, and changing its cast."""

import re
from typing import Any

from archive.engine.records import Name, Record
from archive.errors import ArchiveError
from archive.exports.words import halves
from archive.messages.language import _
from archive.piece.dancer import Dancer
from archive.piece.sections import Names
from archive.piece.sequence import Sequence
from archive.tui.dialogs.forms import fields_of
from archive.tui.dialogs.pickers import Choices, Picker, among
from archive.tui.piece.marks import START
from archive.tui.piece.screen import PieceScreen
from archive.tui.widgets.text import text
from archive.tui.work import app_of


class Group(Record):
    name: Name
    """What the group is called."""
    members: Names = ()
    """With commas between, in the order of a canon. With none, the group is dissolved."""


def _typed_dancers(plan: Sequence, typed: str) -> tuple[str, ...]:
    """Return the dancers of "1 3 5", "left, 4" or "1-3", or none if any is unknown."""
    names: list[str] = []
    for word in re.split(r"\s*[,，]\s*" if re.search("[,，]", typed) else r"\s+", typed.strip()):
        first, _dash, last = word.partition("-")
        if word in plan.cast or word in plan.groups:
            names.append(word)
        elif first in plan.cast and last in plan.cast:
            a, b = plan.cast.index(first), plan.cast.index(last)
            names += plan.cast[a : b + 1] if a <= b else plan.cast[b : a + 1][::-1]
        elif word:
            return ()
    return plan.members(names) if names else ()


def next_dancers(screen: PieceScreen, by: int) -> None:
    """Go through everyone, each group and each dancer. In one list of steps, just the dancers."""
    own = [(name,) for name in screen.plan.cast]
    several = [] if screen.plan.is_one_list else [(), *screen.plan.groups.values()]
    ways = [*dict.fromkeys([*several, *own])]
    now = ways.index(
        screen.cursor.chosen if screen.cursor.chosen in ways else screen.cursor.chosen[-1:]
    )
    screen.choose(ways[(now + by) % len(ways)])


def more_dancers(screen: PieceScreen, by: int) -> None:
    cast = screen.plan.cast
    name = (
        cast[(screen.cursor.lead_place + by) % len(cast)]
        if screen.cursor.chosen
        else cast[min(by, 0)]
    )
    screen.choose(
        screen.cursor.chosen[:-1] if name in screen.cursor.chosen else (*screen.cursor.chosen, name)
    )


def everyone(screen: PieceScreen) -> None:
    screen.choose(screen.plan.cast if screen.plan.is_one_list else ())


async def pick_dancers(screen: PieceScreen) -> None:
    plan = screen.plan
    known: list[tuple[tuple[str, ...] | str, Any]] = [((), text(_("everyone")))]
    known += [(m, text(f"{n}  ") + text(", ".join(m), "dim")) for n, m in plan.groups.items()]
    if len(plan.cast) > 1 and not plan.is_one_list:
        known += [(side, text(said)) for side, said in halves().items()]
    listed = among(known + [((name,), text(name)) for name in plan.cast])

    def find(typed: str) -> Choices[tuple[str, ...] | str]:
        names = _typed_dancers(plan, typed)
        return [(names, text(", ".join(names), "bold"))] if names else listed(typed)

    hint = _("Pick a group, or type names, as 1 3 5 or 1-3")
    chosen = await app_of(screen).ask(Picker(_("Which dancers?"), find, hint))
    if isinstance(chosen, str):
        screen.move_cursor(half=chosen)
    else:
        screen.move_cursor(half=None)
        screen.choose(chosen)


async def group(screen: PieceScreen) -> None:
    def change(**typed: Any) -> Sequence:
        group = Group.of(typed)
        plan = screen.plan.with_group(group.name, group.members)
        return plan.with_group(name, ()) if name and name != group.name else plan

    name = next((n for n in screen.cursor.who if n in screen.plan.groups), None)
    values = {"name": name, "members": screen.plan.members(screen.cursor.chosen)}
    await screen.form(_("Group"), fields_of(Group), values, change)


def add_dancer(screen: PieceScreen) -> None:
    screen.save(screen.plan.with_new_dancer(screen.cursor.lead_place), index=START)
    screen.choose(screen.plan.cast[-1:])


def _one_dancer(screen: PieceScreen) -> int:
    if len(screen.plan.members(screen.cursor.chosen)) != 1:
        raise ArchiveError("one-dancer-needed", "Choose one dancer first.")
    return screen.cursor.lead_place


def remove_dancer(screen: PieceScreen) -> None:
    screen.save(screen.plan.without_dancer(_one_dancer(screen)))


async def edit_dancer(screen: PieceScreen) -> None:
    of_their_part = ("delay", "path") if screen.plan.is_one_list else ()
    place = _one_dancer(screen)
    fields = fields_of(Dancer, only=("name", "position", "facing", *of_their_part))
    values = dict(screen.plan.dancers[place])
    await screen.form(_("Dancer"), fields, values, lambda **v: screen.plan.with_dancer(place, **v))
    screen.choose((screen.plan.cast[place],))
