"""The lineage: a tree from one version back to the original files."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget
from textual.widgets import Tree

from archive.store import describe
from archive.store.lineage import Lineage
from archive.store.values import Version
from archive.store.verifying import Verification
from archive.tui.actions import bindings
from archive.tui.screens.base import ArchiveScreen, app_of
from archive.tui.widgets.details import origin_text, text

DEEPEST = 40  # beyond this a chain is listed flat: the tree widget recurses


class LineageScreen(ArchiveScreen):
    NAME = "Lineage"
    BINDINGS: ClassVar[list[BindingType]] = bindings(NAME)
    AUTO_FOCUS = "Tree"

    def __init__(self, version: Version) -> None:
        super().__init__()
        self.version = version

    def compose_left(self) -> Iterator[Widget]:
        tree: Tree[Version] = Tree("", classes="panel")
        tree.show_root, tree.guide_depth, tree.auto_expand = False, 2, False
        tree.border_title = text(f"Where {self.version.ref} comes from")
        yield tree

    def on_mount(self) -> None:
        audit = self.archive.audit
        app_of(self).call(self, lambda: audit.lineage(self.version), self._show)

    def _show(self, lineage: Lineage) -> None:
        tree: Tree[Version] = self.query_one(Tree)
        parents = [tree.root]
        for depth, made, again in lineage.walk():
            version, depth = made.version, min(depth, DEEPEST)
            label = text(f"{version.ref} ").append(origin_text(version.origin))
            label.append(text(" (shown above)" if again else f" {version.operation}", "dim"))
            parents[depth + 1 :] = [
                parents[depth].add(label, version, expand=True, allow_expand=not again)
            ]
            if (file := describe.original(made)) and not again:
                parents[-1].add_leaf(text(file, "italic"), version)
        tree.cursor_line = 0
        self.play(self.version)

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[Version]) -> None:
        if event.node.data and event.node.data != self.shown:
            self.play(event.node.data)

    def action_verify(self) -> None:
        app, audit = app_of(self), self.archive.audit

        def done(found: Verification) -> None:
            passed = f"Verified. {found.replayed} versions were made again and agree."
            app.tell(
                " ".join([*(found.faults[:5] or [passed]), *found.notes[:2]]), failed=not found.ok
            )

        app.tell("Verifying…")
        app.call(self, lambda: audit.verify(self.version, replay=True), done, latest_of="verify")
