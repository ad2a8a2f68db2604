"""The line of screens at the top, and the line of keys at the bottom. Both take clicks."""

from typing import TYPE_CHECKING, cast

from rich.text import Text
from textual.events import Click
from textual.widget import Widget

from archive.tui.actions import ACTIONS, action_for
from archive.tui.language import _
from archive.tui.widgets.text import app_of, text

if TYPE_CHECKING:
    from archive.tui.screens.base import ArchiveScreen

SCREENS = {"Library": "b", "Arrange": "s", "Edit": "e", "Lineage": "l", "Log": "G"}
KEY = "bold #ffa62b"


class _Bar(Widget):
    @property
    def owner(self) -> "ArchiveScreen":
        return cast("ArchiveScreen", self.screen)

    def item(self, key: str, label: str, action: str, style: str = "") -> Text:
        item = Text.assemble((f" {key} ", KEY), f"{_(label)} ", style=style)
        item.apply_meta({"action": action})
        return item

    def on_click(self, event: Click) -> None:
        if action := event.style.meta.get("action"):
            self.owner.act(action)


class Tabs(_Bar):
    def render(self) -> Text:
        line, archive = Text(no_wrap=True), app_of(self).archive
        for name, key in SCREENS.items():
            style = "bold on #0b4f86" if name == self.owner.NAME else ""
            line += self.item(key, name, f"go('{name}')", style)
        where = text(f"  {archive.user} · {archive.location} ", "dim")
        where.truncate(max(self.size.width - line.cell_len, 0), overflow="ellipsis")
        return line + " " * (self.size.width - line.cell_len - where.cell_len) + where


class KeyBar(_Bar):
    def render(self) -> Text:
        """As many as fit. Help and the palette, which lead to all the rest, always do."""
        groups = self.owner.groups
        live = [
            a for g in groups for a in ACTIONS[g] if action_for(a.keys.split(",")[0], groups) is a
        ]
        items = {
            a.action: self.item(a.key_names[0].replace("ctrl+", "^"), a.short, a.action)
            for a in live
            if a.short
        }
        last = Text().join(items.pop(name) for name in ("palette", "help") if name in items)
        line, room = Text(no_wrap=True), self.size.width - last.cell_len
        for item in items.values():
            if line.cell_len + item.cell_len > room:
                break
            line += item
        return line + " " * (room - line.cell_len) + last
