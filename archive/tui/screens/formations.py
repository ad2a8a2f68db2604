"""Choosing the dancers of a piece, and saying where they go."""

import re
from typing import Any

from archive.engine.records import Name, Record
from archive.errors import ArchiveError
from archive.exports.words import facings, shapes, wheel_words
from archive.messages.language import _
from archive.piece.sections import Formation, Names
from archive.piece.sequence import Dancer, Sequence
from archive.tui import words
from archive.tui.dialogs.forms import fields_of
from archive.tui.dialogs.pickers import Choices, Picker, among
from archive.tui.marks import START
from archive.tui.screens.piece import PieceScreen
from archive.tui.widgets.text import text
from archive.tui.work import app_of

WHEELS = (90, 180, 360, -90, -180, -360)


class Group(Record):
    name: Name
    """What the group is called."""
    members: Names = ()
    """With commas between, in the order of a canon. With none, the group is dissolved."""


def _typed_dancers(plan: Sequence, typed: str) -> tuple[str, ...]:
    """Those of "1 3 5", "left, 4" or "1-3". None, if any is unknown."""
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


class FormationsScreen(PieceScreen):
    async def _pick(self, title: str, known: dict[Any, str], hint: str = "") -> Any:
        """One of these, or with a hint any number that is typed."""
        listed = among([((value,), text(said)) for value, said in known.items()])

        def find(typed: str) -> Choices[tuple[Any]]:
            if hint and re.fullmatch(r"[-+]?\d{1,3}", typed.strip(), re.ASCII):
                return [((int(typed),), text(f"{int(typed)}°"))]
            return listed(typed)

        title += f" · {words.who_words(self.plan, self.chosen)}"
        return (await app_of(self).ask(Picker(title, find, hint)))[0]

    def action_next_dancers(self, by: int) -> None:
        """Through everyone, each group, and each dancer."""
        own = [(name,) for name in self.plan.cast]
        ways = [*dict.fromkeys([(), *self.plan.groups.values(), *own])]
        now = ways.index(self.chosen if self.chosen in ways else self.chosen[-1:])
        self.choose(ways[(now + by) % len(ways)])

    def action_more_dancers(self, by: int) -> None:
        cast = self.plan.cast
        name = cast[(self.place + by) % len(cast)] if self.chosen else cast[min(by, 0)]
        self.choose(self.chosen[:-1] if name in self.chosen else (*self.chosen, name))

    def action_everyone(self) -> None:
        self.choose(())

    async def action_pick_dancers(self) -> None:
        plan = self.plan
        known: list[tuple[tuple[str, ...], Any]] = [((), text(_("everyone")))]
        known += [(m, text(f"{n}  ") + text(", ".join(m), "dim")) for n, m in plan.groups.items()]
        listed = among(known + [((name,), text(name)) for name in plan.cast])

        def find(typed: str) -> Choices[tuple[str, ...]]:
            names = _typed_dancers(plan, typed)
            return [(names, text(", ".join(names), "bold"))] if names else listed(typed)

        hint = _("Pick a group, or type names, as 1 3 5 or 1-3")
        self.choose(await app_of(self).ask(Picker(_("Which dancers?"), find, hint)))

    async def action_group(self) -> None:
        def change(**typed: Any) -> Sequence:
            group = Group.of(typed)
            plan = self.plan.with_group(group.name, group.members)
            return plan.with_group(name, ()) if name and name != group.name else plan

        name = next((n for n in self.who if n in self.plan.groups), None)
        values = {"name": name, "members": self.plan.members(self.chosen)}
        await self.form(_("Group"), fields_of(Group), values, change)

    def action_add_dancer(self) -> None:
        self.save(self.plan.with_new_dancer(self.place), START)
        self.choose(self.plan.cast[-1:])

    def _one_dancer(self) -> int:
        if len(self.plan.members(self.chosen)) != 1:
            raise ArchiveError(_("Choose one dancer first."))
        return self.place

    def action_remove_dancer(self) -> None:
        self.save(self.plan.without_dancer(self._one_dancer()))

    async def action_edit_dancer(self) -> None:
        place, fields = self._one_dancer(), fields_of(Dancer, only=("name", "position", "facing"))
        values = dict(self.plan.dancers[place])
        await self.form(_("Dancer"), fields, values, lambda **v: self.plan.with_dancer(place, **v))
        self.choose((self.plan.cast[place],))

    async def action_shape(self) -> None:
        known: dict[Any, str] = {
            **shapes(),
            (-1, 1): _("in the wings, on both sides"),
            (1,): _("in the wings, stage left"),
            (-1,): _("in the wings, stage right"),
        }
        if self.marks.formation:
            known[None] = _("no formation: everyone stays in place")
        shape = await self._pick(_("Formation"), known)
        if shape is None:
            self.save(self.plan.with_section(self.index, formation=None))
        elif isinstance(shape, tuple):
            self.save(self.marks.in_wings(shape))
        else:
            self.save(self.marks.in_shape(shape))

    async def action_facing(self) -> None:
        hint = _("Pick one, or type degrees, left positive")
        facing = await self._pick(_("Facing"), facings(), hint)
        self.save(self.marks.facing(facing))

    async def action_wheel(self) -> None:
        known = {degrees: wheel_words(degrees) for degrees in WHEELS} | {0: _("no wheel")}
        hint = _("Pick one, or type degrees, anticlockwise positive")
        degrees = await self._pick(_("Wheel"), known, hint)
        self.save(self.marks.wheeled(degrees))

    async def action_edit_formation(self) -> None:
        values = dict(self.section.formation or Formation(who=self.who))

        def change(**typed: Any) -> Sequence:
            new = {key: value for key, value in typed.items() if value != values[key]}
            return self.plan.with_formation(self.index, **{"who": values["who"]} | new)

        await self.form(_("Formation"), fields_of(Formation, skip=["routes"]), values, change)

    def action_marking(self) -> None:
        self.toggle_class("marking")
        self._show_mode()

    def action_draw(self) -> None:
        marks = self.marks
        if not self.stage.drawing:
            marks.passing(marks.points)  # it refuses if they have nowhere to go
            self.stage.put_cursor(*(marks.points or [marks.own[:, 0, :2].mean(0)])[-1])
        self.stage.drawing = not self.stage.drawing
        self._show_mode()

    def _show_mode(self) -> None:
        on_stage = self.has_class("marking") or self.stage.drawing
        self.stage.set_class(on_stage, "active")
        self.timeline.set_class(not on_stage, "active")
        self.stage.redraw()

    def action_cursor(self, x: int, z: int) -> None:
        self.stage.move_cursor(x, z)

    def action_add_point(self) -> None:
        self.save(self.marks.passing((*self.marks.points, self.stage.cursor)))

    def action_drop_point(self) -> None:
        self.save(self.marks.passing(self.marks.points[:-1]))

    def action_move_marks(self, x: float, z: float) -> None:
        self.save(self.marks.moved(x, z))

    def action_turn(self, degrees: float) -> None:
        self.save(self.marks.facing_turned(degrees))

    def action_turn_shape(self, degrees: float) -> None:
        self.save(self.marks.turned(degrees))

    def action_widen(self, by: int) -> None:
        self.save(self.marks.widened(by))
