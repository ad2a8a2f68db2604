"""What all dialogs share."""

from collections.abc import Iterator
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button

from archive.messages.language import _
from archive.tui.widgets.text import text

Value = TypeVar("Value")


class Dialog(ModalScreen[Value | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", priority=True)]

    def __init__(self, title: str, keys: str = "", confirm: str = "", cancel: str = "") -> None:
        super().__init__()
        self._heading = title
        self._keys = keys
        self._buttons = (confirm, cancel or _("Cancel"))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = text(self._heading)
            box.border_subtitle = text(self._keys)
            yield from self.body()
            with Horizontal(classes="buttons"):
                for action, label in zip(("confirm", "cancel"), self._buttons, strict=True):
                    if label:
                        variant = "primary" if action == "confirm" else "default"
                        button = Button(label, variant, compact=True, action=f"screen.{action}")  # type: ignore[arg-type]
                        button.can_focus = False
                        yield button

    def body(self) -> Iterator[Widget]:
        raise NotImplementedError

    def finish(self, answer: Value | None) -> None:
        if self is self.app.screen:  # a second click may come after the first has closed it
            self.dismiss(answer)

    def action_cancel(self) -> None:
        self.finish(None)
