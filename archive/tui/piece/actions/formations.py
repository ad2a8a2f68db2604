"""Saying where the dancers of a piece go."""

import re
from typing import Any

from archive.exports.words import facings, shapes, wheel_words
from archive.messages.language import _
from archive.piece.sections import Formation
from archive.piece.sequence import Sequence
from archive.piece.words import who_words
from archive.tui.dialogs.forms import fields_of
from archive.tui.dialogs.pickers import Choices, Picker, among
from archive.tui.piece.screen import PieceScreen
from archive.tui.widgets.text import text
from archive.tui.work import app_of

WHEELS = (90, 180, 360, -90, -180, -360)


async def _pick(screen: PieceScreen, title: str, known: dict[Any, str], hint: str = "") -> Any:
    """Ask for one of these, or with a hint for any number."""
    listed = among([((value,), text(said)) for value, said in known.items()])

    def find(typed: str) -> Choices[tuple[Any]]:
        if hint and re.fullmatch(r"[-+]?\d{1,3}", typed.strip(), re.ASCII):
            return [((int(typed),), text(f"{int(typed)}°"))]
        return listed(typed)

    title += f" · {who_words(screen.plan, screen.cursor.chosen)}"
    return (await app_of(screen).ask(Picker(title, find, hint)))[0]


async def shape(screen: PieceScreen) -> None:
    known: dict[Any, str] = {
        **shapes(),
        (-1, 1): _("in the wings, on both sides"),
        (1,): _("in the wings, stage left"),
        (-1,): _("in the wings, stage right"),
    }
    if screen.cursor.marks.formation:
        known[None] = _("no formation: everyone stays in place")
    shape = await _pick(screen, _("Formation"), known)
    if shape is None:
        screen.save(screen.plan.with_section(screen.cursor.index, formation=None))
    elif isinstance(shape, tuple):
        screen.save(screen.cursor.marks.in_wings(shape))
    else:
        screen.save(screen.cursor.marks.in_shape(shape))


async def facing(screen: PieceScreen) -> None:
    hint = _("Pick one, or type degrees, left positive")
    facing = await _pick(screen, _("Facing"), facings(), hint)
    screen.save(screen.cursor.marks.facing(facing))


async def wheel(screen: PieceScreen) -> None:
    known = {degrees: wheel_words(degrees) for degrees in WHEELS} | {0: _("no wheel")}
    hint = _("Pick one, or type degrees, anticlockwise positive")
    degrees = await _pick(screen, _("Wheel"), known, hint)
    screen.save(screen.cursor.marks.wheeled(degrees))


async def edit_formation(screen: PieceScreen) -> None:
    values = dict(screen.section.formation or Formation(who=screen.cursor.who))

    def change(**typed: Any) -> Sequence:
        new = {key: value for key, value in typed.items() if value != values[key]}
        return screen.cursor.marks.counted.with_formation(
            screen.cursor.index, **{"who": values["who"]} | new
        )

    await screen.form(_("Formation"), fields_of(Formation, skip=["routes"]), values, change)


def marking(screen: PieceScreen) -> None:
    screen.toggle_class("marking")
    screen.show_mode()


def move_marks(screen: PieceScreen, x: float, z: float) -> None:
    screen.save(screen.cursor.marks.moved(x, z))


def turn(screen: PieceScreen, degrees: float) -> None:
    screen.save(screen.cursor.marks.facing_turned(degrees))


def turn_shape(screen: PieceScreen, degrees: float) -> None:
    screen.save(screen.cursor.marks.turned(degrees))


def widen(screen: PieceScreen, by: int) -> None:
    screen.save(screen.cursor.marks.widened(by))
