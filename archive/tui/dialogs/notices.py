"""Dialogs that tell: a report, a question, and progress."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import ProgressBar, Static

from archive.tui.dialogs.base import Dialog
from archive.tui.language import _
from archive.tui.widgets.text import grid


class Report(Dialog[bool]):
    """With `confirm` it is a question, which only y answers: enter is too easily pressed."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "confirm"), Binding("enter,q,n", "close")]

    def __init__(self, title: str, rows: Iterable[Sequence[str | Text]], confirm: str = "") -> None:
        keys = _("y goes ahead · esc cancels") if confirm else _("esc closes")
        super().__init__(title, keys, confirm, "" if confirm else _("Close"))
        self.rows, self._asks = list(rows), bool(confirm)

    def body(self) -> Iterator[Widget]:
        yield VerticalScroll(Static(grid(self.rows)))

    def action_confirm(self) -> None:
        self.finish(True)

    def action_close(self) -> None:
        if not self._asks:
            self.finish(True)

    def action_cancel(self) -> None:
        self.finish(None if self._asks else True)


class Working(Dialog[bool]):
    def __init__(self, title: str) -> None:
        super().__init__(title, _("esc cancels"))
        self.state, self.cancelled = (0, 0), False

    def body(self) -> Iterator[Widget]:
        yield ProgressBar(show_eta=False)

    def on_mount(self) -> None:
        self.set_interval(0.1, self._show)

    def _show(self) -> None:
        done, whole = self.state
        for bar in self.query(ProgressBar):
            bar.update(progress=done, total=whole if whole > 1 else None)
