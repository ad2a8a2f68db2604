"""What the main screens share: the bars, the player, and the actions that work everywhere."""

import ast
from collections.abc import Iterator
from inspect import isawaitable
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from archive.errors import ArchiveError
from archive.store.archive import Archive
from archive.store.values import Version
from archive.tui import tasks
from archive.tui.actions import ACTIONS
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import Picker, among
from archive.tui.language import _
from archive.tui.widgets.bars import KEY, KeyBar, Tabs
from archive.tui.widgets.player import Player
from archive.tui.widgets.text import app_of, text


class ArchiveScreen(Screen[None]):
    NAME: ClassVar[str]
    """The screen's tab, and its part of the action table."""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-low"), (34, "-tall")]  # noqa: RUF012

    @property
    def archive(self) -> Archive:
        return app_of(self).archive

    @property
    def player(self) -> Player:
        return self.query_one(Player)

    @property
    def groups(self) -> tuple[str, ...]:
        """The parts of the action table that hold just now."""
        return self.NAME, "Player", "Everywhere"

    @property
    def version(self) -> Version | None:
        """The one that actions mean."""
        return None

    def compose(self) -> ComposeResult:
        yield Tabs()
        yield from self.body()
        yield KeyBar()

    def body(self) -> Iterator[Widget]:
        raise NotImplementedError

    def reload(self) -> None:
        """Show the archive as it is now."""

    async def chosen_version(self) -> Version:
        if self.version is None:
            raise ArchiveError(_("Choose a clip first."))
        return self.version

    def act(self, action: str) -> None:
        """Start an entry of the action table, as a task of its own."""
        app_of(self).start(self._act(action))

    async def _act(self, action: str) -> None:
        name, _bracket, arguments = action.partition("(")
        values = ast.literal_eval(f"[{arguments.removesuffix(')')}]")
        if isawaitable(done := getattr(self, f"action_{name}")(*values)):
            await done
        self.query(KeyBar).refresh()

    def on_descendant_focus(self) -> None:
        self.query(KeyBar).refresh()

    def action_player(self, what: str, *arguments: Any) -> None:
        getattr(self.player, what)(*arguments)
        self.player.redraw()

    def action_enlarge(self) -> None:
        self.toggle_class("enlarged")

    async def pick_joint(self, title: str, only: tuple[str, ...] = ()) -> str:
        if not self.player.show:
            raise ArchiveError(_("Choose a clip first."))
        skeleton = self.player.show.motion.skeleton
        roles = [r for r, j in skeleton.roles.items() if j not in skeleton.end_sites]
        named = {skeleton[role] for role in roles} | skeleton.end_sites
        choices = [
            (role, text(f"{_(role)}  ").append(text(skeleton.names[skeleton[role]], "dim")))
            for role in (only or sorted(roles, key=lambda role: not role.endswith("hand")))
            if role in skeleton.roles
        ]
        choices += [
            (n, text(n)) for j, n in enumerate(skeleton.names) if j not in named and not only
        ]
        return await app_of(self).ask(Picker(title, among(choices)))

    async def action_trail(self) -> None:
        self.player.follow(
            None if self.player.trail_of else await self.pick_joint(_("A joint's trail"))
        )

    async def action_task(self, name: str) -> None:
        try:
            await tasks.task(name)(self)
        finally:
            self.reload()

    async def action_export(self) -> None:
        await tasks.task("export")(self)

    async def may_leave(self) -> None:
        """Ask, if leaving would lose something."""

    async def action_back(self) -> None:
        if self.has_class("enlarged"):
            self.remove_class("enlarged")
        elif len(self.app.screen_stack) > 1:
            await self.may_leave()
            await self._back_to(self.app.screen_stack[-2])

    async def _back_to(self, screen: Screen[Any]) -> None:
        while self.app.screen is not screen:
            await self.app.pop_screen()
        if isinstance(screen, ArchiveScreen):
            screen.reload()

    async def action_go(self, name: str) -> None:
        from archive.tui.screens import opened

        if name == self.NAME:
            return
        stack = [s for s in self.app.screen_stack if isinstance(s, ArchiveScreen)]
        if name in ("Library", "Arrange") and (open_ := [s for s in stack if name == s.NAME]):
            for screen in stack[stack.index(open_[0]) + 1 :]:
                await screen.may_leave()
            await self._back_to(open_[0])
        else:
            await self.app.push_screen(await opened(name, self))

    async def action_quit(self) -> None:
        for screen in self.app.screen_stack:
            if isinstance(screen, ArchiveScreen):
                await screen.may_leave()
        self.app.exit()

    async def action_palette(self) -> None:
        choices = [
            (a.action, text(_(a.title)).append(text("  " + " ".join(a.key_names), KEY)))
            for group in self.groups
            for a in ACTIONS[group]
            if a.action != "palette"
        ]
        await self._act(await app_of(self).ask(Picker(_("Actions"), among(choices))))

    async def action_help(self) -> None:
        rows: list[tuple[Text, Text]] = []
        for group in self.groups:
            rows += [(text(""), text(""))] * bool(rows) + [
                (text(_(group), "bold not dim"), text(""))
            ]
            for action in ACTIONS[group]:
                keys = "  ".join(action.key_names) or "ctrl+p"
                rows.append((text(f"  {keys}", f"not dim {KEY}"), text(_(action.title))))
            if group == "Player":
                rows.append(
                    (
                        text(f"  {_('mouse')}"),
                        text(_("Drag the picture to orbit, and the strip to scrub")),
                    )
                )
                legend = _(
                    "Left foot blue, right orange; flight pale blue, seams yellow, faults red"
                )
                rows.append((text(f"  {_('strip')}"), text(legend)))
        await app_of(self).ask(Report(_("Keys"), rows))
