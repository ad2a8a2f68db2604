"""The application: the open archive, and the one way to do work off the UI thread."""

from asyncio import Lock, to_thread
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

from textual.app import App, SystemCommand
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.widget import Widget

from archive.errors import ArchiveError
from archive.store.archive import Archive
from archive.store.describe import plain
from archive.tui.actions import actions_of
from archive.tui.screens.base import ArchiveScreen
from archive.tui.screens.dialogs import HelpScreen
from archive.tui.screens.library import LibraryScreen

Value = TypeVar("Value")


class ArchiveApp(App[None]):
    TITLE = "Dance motion archive"
    CSS_PATH = "app.tcss"

    def __init__(self, archive: Archive) -> None:
        super().__init__()
        self.archive = archive
        self._turn = Lock()
        self.sequence_name: str | None = None
        """The sequence that is being arranged."""

    def get_default_screen(self) -> Screen[None]:
        return LibraryScreen()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, ArchiveScreen):
            for group, actions in actions_of(screen.NAME).items():
                for action in actions:
                    yield SystemCommand(
                        action.title, group, partial(screen.run_action, action.action)
                    )

    def action_help(self) -> None:
        if isinstance(self.screen, ArchiveScreen):
            self.push_screen(HelpScreen(self.screen.NAME))

    def tell(self, message: str, failed: bool = False) -> None:
        severity: SeverityLevel = "error" if failed else "information"
        self.notify(plain(message), severity=severity, timeout=12 if failed else 4, markup=False)

    def call(
        self,
        owner: Widget,
        work: Callable[[], Value],
        then: Callable[[Value], object],
        *,
        latest_of: str | None = None,
        in_turn: bool = False,
        failed: Callable[[], object] = lambda: None,
    ) -> None:
        """Do work in a thread, then hand its value to `then` on the UI thread.

        A thread cannot be stopped, so of calls with the same `latest_of` all run, and only the
        last one's value is used. Calls `in_turn`, which all writes are, run one after another.
        An error becomes a notice.
        """

        async def run() -> None:
            try:
                async with self._turn if in_turn else nullcontext():
                    value = await to_thread(work)
                    if owner.is_attached:
                        then(value)
            except ArchiveError as error:
                self.tell(str(error), failed=True)
                if owner.is_attached:
                    failed()

        group = f"{id(owner)}/{latest_of}"
        self.run_worker(run(), group=group, exclusive=latest_of is not None)
