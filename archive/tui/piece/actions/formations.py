"""Saying where the dancers of a piece go."""

import re
from typing import Any

from archive.errors import ArchiveError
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
        known[None] = _("no formation: they stay in place")
    shape = await _pick(screen, _("Formation"), known)
    if shape is None:
        screen.save(screen.plan.without_formation(screen.cursor.index, screen.cursor.who))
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


async def figure(screen: PieceScreen) -> None:
    known = {
        "pairs": _("turning pairs"),
        "rings": _("two rings against each other, one inside the other"),
        "halves": _("two circles against each other, side by side"),
        "leader": _("follow the leader"),
        "weave": _("a chain that weaves"),
    }
    figure = await _pick(screen, _("Figure"), known)
    screen.save(screen.cursor.marks.in_figure(figure))
    if figure == "leader":
        app_of(screen).tell(_("Press P to draw the leader's way, or K to name another leader."))


async def edit_formation(screen: PieceScreen) -> None:
    index, marks = screen.cursor.index, screen.cursor.marks
    formations, old = screen.section.formations, marks.formation
    values = dict(old or Formation.of({"who": marks.who, "half": marks.half}))

    def change(**typed: Any) -> Sequence:
        shown = Formation.of(values)
        new = {key: value for key, value in typed.items() if value != values[key]}
        if "who" in new and Formation.of({"who": new["who"]}).who == shown.who:
            del new["who"]
        changed = shown.changed(**new)
        own = [changed if each is old else each for each in formations]
        return marks.counted.with_section(index, formations=own if old else [*own, changed])

    await screen.form(
        _("Formation"), fields_of(Formation, skip=["routes", "spaced"]), values, change
    )


async def offer_to_fit(screen: PieceScreen, before: tuple[float, float]) -> None:
    """Ask whether the places should follow the stage, which has just had another size."""
    plan = screen.plan
    if len(plan.cast) == 1 and not any(section.formations for section in plan.sections):
        return
    ways = {True: _("Fit the piece to it"), False: _("Leave everyone where they are")}
    title = _("The stage is now {width:g} by {depth:g} m", width=plan.stage[0], depth=plan.stage[1])
    choices = among([((fits,), text(said)) for fits, said in ways.items()])
    (fits,) = await app_of(screen).ask(Picker(title, choices))
    if not fits:
        return
    on_the_old = screen.plan.changed(stage=before)
    try:
        screen.save(screen.archive.sequences.fitted(on_the_old, plan.stage))
    except ArchiveError:
        screen.save(on_the_old)  # so that it can be fitted from there, once there is room
        raise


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
