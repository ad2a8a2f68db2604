"""The tree of sets, movements and performers, and completion for the search box."""

from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from textual.suggester import Suggester
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from archive.errors import ArchiveError
from archive.messages.language import _
from archive.store.archive import Archive
from archive.store.catalog.entry.query import quoted
from archive.tui.widgets.text import HOLDING_STYLES, text
from archive.tui.work import app_of

SIGNS = {"captured": "●", "filmed": "◐", "described": "○", "missing": "·"}


class Branch(NamedTuple):
    query: str
    kind: str = ""
    name: str = ""


class QueryCompleter(Suggester):
    def __init__(self, archive: Archive) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._archive = archive

    async def get_suggestion(self, value: str) -> str | None:
        with suppress(ArchiveError):  # the search itself will say what is wrong
            ways = await to_thread(self._archive.clips.complete, value)
            return next((way for way in ways if way.startswith(value)), None)
        return None


class CatalogueTree(Tree[Branch]):
    """A set's movements load when it is opened. Their colour says what is held of them."""

    def __init__(self, browse: Callable[[str], None]) -> None:
        super().__init__("", id="catalogue", classes="panel")
        self.show_root = False
        self.guide_depth = 2
        self._browse = browse
        self.border_title = _("Catalogue")
        self._open: set[str] = set()

    @property
    def entry(self) -> tuple[str, str] | None:
        branch = self.cursor_node and self.cursor_node.data
        return (branch.kind, branch.name) if branch and branch.kind else None

    def reload(self) -> None:
        archive = app_of(self).archive

        async def load() -> None:
            sets, people = await to_thread(lambda: (archive.sets.list(), archive.performers.list()))
            line = self.cursor_line
            with self.prevent(Tree.NodeHighlighted):
                self.clear().root.add_leaf(text(_("All clips"), "bold"), Branch(""))
                for title, kind, entries in (
                    (_("Sets"), "set", sets),
                    (_("Performers"), "performer", people),
                ):
                    group = self.root.add(text(title, "bold"), expand=True)
                    for entry in entries:
                        branch = Branch(f"{kind}={quoted(entry.name)}", kind, entry.name)
                        opened = kind == "set" and entry.name in self._open
                        node = group.add(
                            text(entry.name), branch, expand=opened, allow_expand=kind == "set"
                        )
                        if opened:
                            await self._movements(node)
                self.cursor_line = max(line, 0)

        app_of(self).latest(self, load, holds_keys=True)

    async def _movements(self, node: TreeNode[Branch]) -> None:
        assert node.data
        movements = await to_thread(app_of(self).archive.movements.holdings, node.data.name)
        node.remove_children()
        for m, held in movements:
            branch = Branch(
                f"{node.data.query} movement={quoted(m.name)}", "movement", f"{m.set}/{m.name}"
            )
            node.add_leaf(text(f"{SIGNS[held.state]} {m.name}", HOLDING_STYLES[held.state]), branch)

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[Branch]) -> None:
        if event.node.data and event.node.data.name not in self._open:
            self._open.add(event.node.data.name)
            app_of(self).start(self._movements(event.node))

    def on_tree_node_collapsed(self, event: Tree.NodeCollapsed[Branch]) -> None:
        self._open.discard(event.node.data.name if event.node.data else "")

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[Branch]) -> None:
        if event.node.data and self.has_focus:
            self._browse(event.node.data.query)
