"""The lineage: walk up and down, compare, and see where each moment comes from."""

from asyncio import to_thread
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from archive import describe, formatting
from archive.errors import ArchiveError
from archive.messages.language import _, told
from archive.store.graph import captions
from archive.store.graph.lineage import Lineage, Walk
from archive.store.graph.versions import Version
from archive.tui.dialogs.notices import Report
from archive.tui.screens.log import LogScreen
from archive.tui.screens.viewing import ViewingScreen
from archive.tui.tasks import auditing, files
from archive.tui.widgets.show import Show
from archive.tui.widgets.subjects import Stored
from archive.tui.widgets.text import text, version_text
from archive.tui.work import app_of

DEEPEST = 12  # beyond this a chain is listed flat, to stay in view
SOURCE_COLOURS = ("#4fb3ff", "#f2c94c", "#6fdc8c", "#f48fd8", "#ff8a5c", "#a08cf0")


class LineageScreen(ViewingScreen):
    NAME = "Lineage"
    AUTO_FOCUS = "Tree"

    def __init__(self, start: Version) -> None:
        super().__init__()
        self.start = start
        self.graph = Tree[Version]("", classes="panel")
        self.lineage: Lineage | None = None
        self.marked: Version | None = None

    @property
    def version(self) -> Version:
        return (self.graph.cursor_node and self.graph.cursor_node.data) or self.start

    def body(self) -> Iterator[Widget]:
        self.graph.show_root = False
        self.graph.guide_depth = 2
        self.graph.auto_expand = False
        with Horizontal():
            yield Vertical(self.graph, classes="left")
            yield from self.viewer()

    def on_mount(self) -> None:
        self.reload()

    def reload(self) -> None:
        async def load() -> None:
            lineage = self.lineage = await to_thread(self.archive.audit.lineage, self.start)
            root = self.graph.clear().root
            self._grow(root.add(text(_("Made from"), "bold"), expand=True), lineage.walk(), True)
            below = root.add(text(_("Made from it"), "bold"), expand=True)
            self._grow(below, islice(lineage.walk_down(), 1, None), False)
            self.graph.border_title = text(self.start.ref)
            self.graph.get_node_at_line(1)  # lays the lines out, so that the cursor can go there
            self.graph.cursor_line = 1
            self.play(self.start)

        app_of(self).start(load())

    def _grow(self, top: TreeNode[Version], walk: Walk, up: bool) -> None:
        parents = [top]
        for depth, made, again in walk:
            version = made.version
            depth = min(depth - (not up), DEEPEST)
            label = version_text(
                version, _("shown above") if again else _(version.operation.capitalize())
            )
            parents[depth].allow_expand = True
            parents[depth + 1 :] = [
                parents[depth].add(label, version, expand=True, allow_expand=False)
            ]
            if up and not again and (file := captions.original(made)):
                parents[-1].add_leaf(text(file, "italic"), version)

    def on_tree_node_highlighted(self) -> None:
        self.play(self.version)

    def load(self, version: Version) -> Show:
        show = super().load(version)
        colours = dict[str, str]()
        bands = []
        for p in self.archive.audit.sources(version).passages:
            colour = colours.setdefault(
                p.source.ref, SOURCE_COLOURS[len(colours) % len(SOURCE_COLOURS)]
            )
            label = f"{p.source.ref}, {_('untouched') if p.untouched else _('not as captured')}"
            times = (p.first - 0.5) * version.frame_time, (p.last + 0.5) * version.frame_time
            bands.append(
                (max(times[0], 0), times[1], colour + (" dim" if not p.untouched else ""), label)
            )
        if self.marked and self.marked != version:
            older, newer = sorted([self.marked, version], key=lambda each: each.created_at)
            both = Stored((older.id, newer.id))
            show = show.with_ghost(self.archive.versions.motion(self.marked), both)
        return replace(show, sources=tuple(bands))

    def action_mark(self) -> None:
        self.marked = None if self.marked == self.version else self.version
        self.graph.border_subtitle = text(self.marked and _("in green: {ref}", ref=self.marked.ref))
        self.play(self.version)

    def action_centre(self) -> None:
        self.start = self.version
        self.reload()

    async def action_trace(self) -> None:
        version = self.version
        at = f"{self.player.frame if self.shown == version else 0}f"
        found = await to_thread(self.archive.audit.trace, version, at)
        rows = [
            (_("from"), "  ".join(map(told, describe.source_row(source))))
            for source in found.sources
        ]
        rows += [
            (_("edited by"), "  ".join(map(told, describe.touch_row(touch))))
            for touch in found.edits
        ]
        await app_of(self).ask(
            Report(_("Frame {frame} of {ref}", frame=found.frame, ref=version.ref), rows)
        )

    async def action_diff(self) -> None:
        version = self.version
        inputs = self.lineage.derivations[version.id].inputs if self.lineage else ()
        other = self.marked if self.marked not in (None, version) else inputs and inputs[0].hex
        if not other:
            raise ArchiveError("two-versions-needed", "Press m on one version, then d on another.")
        found = await self.with_progress(
            _("Comparing"), lambda progress: self.archive.audit.diff(other, version)
        )
        headings = tuple(map(_, ("joint", "turned", "moved", "most at", "when")))
        rows: list[tuple[str, ...]] = [headings, *map(describe.joint_row, found.joints)]
        rows = rows if found.joints else [("", "", "", "", _("No joint differs."))]
        rows += [(name, "", "", "", value) for name, value in formatting.report_rows(found.physics)]
        await app_of(self).ask(Report(f"{found.first.ref} → {found.second.ref}", rows))

    async def action_verify(self) -> None:
        await auditing.run_verify(self, self.version, replay=True)

    async def action_clip_log(self) -> None:
        await self.app.push_screen(LogScreen(clip=self.version.clip))

    async def action_export_lineage(self) -> None:
        def write(path: str, **how: Any) -> list[str]:
            audit = self.archive.audit
            closed = audit.export_lineage(audit.lineage(self.start), path, **how)
            said = _("Restricted versions with no name or details in it: {count}.", count=closed)
            return [said] if closed else []

        await files.write_out(
            self,
            _("Graphviz (.dot) or PROV-JSON (.json)"),
            f"{self.start.clip}.dot",
            write,
            files.Release,
        )
