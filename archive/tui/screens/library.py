"""The library: search as you type, with the chosen version playing beside the list."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.events import Key
from textual.widget import Widget
from textual.widgets import DataTable, Input

from archive.store.clips import Listing
from archive.store.values import Version
from archive.tui.actions import bindings
from archive.tui.screens.base import ArchiveScreen, app_of
from archive.tui.screens.lineage import LineageScreen
from archive.tui.screens.sequence import SequenceScreen, with_sequence
from archive.tui.widgets.details import origin_text, text

PAGE = 100
EMPTY = (
    "This archive has no clips yet. Quit with q, then run 'archive import FOLDER' to add "
    "captures, or 'archive demo' to look around with stand-ins."
)


class LibraryScreen(ArchiveScreen):
    NAME = "Library"
    BINDINGS: ClassVar[list[BindingType]] = bindings(NAME)
    AUTO_FOCUS = "DataTable"

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Listing] = []
        self.selected: Version | None = None
        self._more = False

    @property
    def table(self) -> DataTable[Text]:
        return self.query_one(DataTable)

    def compose_left(self) -> Iterator[Widget]:
        yield Input(placeholder="Press / and type to search", classes="panel")
        table: DataTable[Text] = DataTable(cursor_type="row", classes="panel")
        table.border_title = "Clips"
        yield table

    def on_screen_resume(self) -> None:
        self._load(0, max(PAGE, len(self.found)))

    def on_input_changed(self) -> None:
        self.selected = None
        self._load(0)

    def on_input_submitted(self) -> None:
        self.table.focus()

    def on_key(self, event: Key) -> None:
        if event.key == "down" and isinstance(self.focused, Input):
            self.table.focus()

    def _load(self, offset: int, count: int = PAGE) -> None:
        query, clips = self.query_one(Input).value, self.archive.clips

        def show(page: tuple[Listing, ...]) -> None:
            self.found, self._more = [*self.found[:offset], *page[:count]], len(page) > count
            table, kept = self.table, self.selected and self.selected.clip
            with table.prevent(DataTable.RowHighlighted):
                if not offset:
                    table.clear(columns=True).add_columns("Clip", "Origin", "Length", "Set")
                for listing in page[:count]:
                    latest = listing.latest
                    length = text(f"{latest.duration:5.1f} s")
                    table.add_row(
                        text(latest.ref),
                        origin_text(latest.origin),
                        length,
                        text(listing.set, "dim"),
                    )
                row = next((i for i, c in enumerate(self.found) if c.latest.clip == kept), 0)
                table.move_cursor(row=row)
            table.border_subtitle = f"{len(self.found)}{'+' * self._more}"
            if not self.found:
                self.selected = None
                self.play_nothing("No clip matches this search." if query else EMPTY)
            elif not offset:
                self._select(self.found[row].latest)

        app_of(self).call(
            self, lambda: clips.search(query, count + 1, offset), show, latest_of="search"
        )

    def on_data_table_row_highlighted(self) -> None:
        if self.found:
            self._select(self.found[self.table.cursor_row].latest)
            if self._more and self.table.cursor_row > len(self.found) - PAGE // 4:
                self._load(len(self.found))

    def _select(self, version: Version) -> None:
        if version != self.selected:
            self.selected = version
            self.play(version)

    def action_search(self) -> None:
        self.query_one(Input).focus()

    def action_leave_search(self) -> None:
        self.table.focus()

    def action_older(self) -> None:
        if now := self.selected:
            clips = self.archive.clips
            app_of(self).call(self, lambda: clips.versions(now.clip)[now.number - 2], self._select)

    def action_lineage(self) -> None:
        if self.selected:
            self.app.push_screen(LineageScreen(self.selected))

    def action_sequence(self) -> None:
        with_sequence(self, lambda name: self.app.push_screen(SequenceScreen(name)))

    def action_add_step(self) -> None:
        if not (version := self.selected):
            return
        app, sequences = app_of(self), self.archive.sequences

        def add(name: str) -> None:
            app.call(
                self,
                lambda: sequences.append(name, version.id.hex),
                lambda saved: app.tell(
                    f"{version.ref} is step {len(saved.dancers[0].steps)} of '{name}'."
                ),
                in_turn=True,
            )

        with_sequence(self, add)
