"""Small screens that ask one thing, or tell one."""

from collections.abc import Callable
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from archive.tui.actions import actions_of
from archive.tui.screens.base import app_of

Choices = list[tuple[str, Text]]
"""Each value with how it is shown."""


class Picker(ModalScreen[str | None]):
    """Type to narrow a list, and press enter to take one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)", "Cancel"),
        Binding("down", "move(1)", show=False),
        Binding("up", "move(-1)", show=False),
    ]

    def __init__(self, title: str, placeholder: str, find: Callable[[str], Choices]) -> None:
        super().__init__()
        self._heading, self._placeholder, self._find = title, placeholder, find
        self._choices: Choices = []
        self._found_for: str | None = None

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog panel") as dialog:
            dialog.border_title = self._heading
            dialog.border_subtitle = "↑↓ choose · enter take · esc cancel"
            yield Input(placeholder=self._placeholder)
            yield OptionList()

    def on_mount(self) -> None:
        self._search("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._search(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self._found_for == event.value:
            self._take()
        else:  # typed faster than the search ran
            self._search(event.value, take=True)

    def _search(self, query: str, take: bool = False) -> None:
        def show(choices: Choices) -> None:
            self._choices, self._found_for = choices, query
            options = self.query_one(OptionList).set_options(label for _, label in choices)
            options.highlighted = 0 if choices else None
            if take:
                self._take()

        app_of(self).call(self, lambda: self._find(query), show, latest_of="find")

    @on(OptionList.OptionSelected)
    def _take(self) -> None:
        if (index := self.query_one(OptionList).highlighted) is not None and self.is_active:
            self.dismiss(self._choices[index][0])

    def action_move(self, by: int) -> None:
        options = self.query_one(OptionList)
        options.action_cursor_down() if by > 0 else options.action_cursor_up()


class HelpScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,q", "dismiss", "Close")]

    def __init__(self, screen_name: str) -> None:
        super().__init__()
        self._screen_name = screen_name

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        for group, actions in actions_of(self._screen_name).items():
            table.add_row(Text(group, "bold"), "")
            for action in actions:
                keys = (self.app.get_key_display(Binding(k, "")) for k in action.keys.split(","))
                table.add_row(Text("  " + "  ".join(keys), "cyan"), action.title)
        with VerticalScroll(classes="dialog panel") as dialog:
            dialog.border_title = "Keys"
            dialog.border_subtitle = "ctrl+p finds any of these by name · esc closes"
            yield Static(table, id="help")
