"""Facts as a two-column table, and users' text made safe to show."""

from collections.abc import Iterable

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from archive.store.describe import plain

ORIGIN_STYLES = {"captured": "green", "edited": "yellow", "synthetic": "magenta"}


def text(value: object, style: str = "") -> Text:
    """Never markup, and never an escape code."""
    return Text(plain("" if value is None else value), style)


def origin_text(origin: str) -> Text:
    return text(origin, ORIGIN_STYLES[origin])


class Details(VerticalScroll):
    DEFAULT_CLASSES = "panel"

    def compose(self) -> ComposeResult:
        yield Static()

    def show(self, rows: Iterable[tuple[str, str]]) -> None:
        table = Table.grid(padding=(0, 1))
        table.add_column(style="dim", max_width=16)
        table.add_column(overflow="fold")
        for name, value in rows:
            style = "yellow" if name == "warning" else ""
            table.add_row(
                text(name), origin_text(value) if name == "origin" else text(value, style)
            )
        self.query_one(Static).update(table)
        self.scroll_home(animate=False)
