"""The application: the open archive, its screens, and asking the user."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from textual.screen import Screen

from archive.store.archive import Archive
from archive.store.values import Progress
from archive.tui.actions import action_for
from archive.tui.dialogs.base import Dialog
from archive.tui.dialogs.notices import Working
from archive.tui.language import _, use_language
from archive.tui.screens.base import ArchiveScreen
from archive.tui.screens.library import LibraryScreen
from archive.tui.work import CancelledError, WorkingApp

Value = TypeVar("Value")


class ArchiveApp(WorkingApp):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # ours is a picker, which is translated and takes type-ahead

    def __init__(self, archive: Archive, language: str | None = None) -> None:
        use_language(language)
        super().__init__()
        self.archive, self.title = archive, _("Dance motion archive")
        self.sequence_name: str | None = None
        """The sequence that is being arranged."""
        self.histories: dict[object, Any] = {}
        """For each sequence, what can be undone and redone."""
        self.folder = Path.cwd()
        """Where a file was last picked."""

    def get_default_screen(self) -> Screen[None]:
        return LibraryScreen()

    def acts_on(self, key: str) -> bool:
        screen = self.screen
        if isinstance(screen, ArchiveScreen) and (action := action_for(key, screen.groups)):
            screen.act(action.action)
            return True
        return False

    async def ask(self, dialog: Dialog[Value]) -> Value:
        """Within a task. Closing the dialog with no answer ends that task."""
        self.clear_notifications()  # they would cover it
        await self.push_screen(dialog)
        self.busy -= 1
        answer = await dialog.answer  # which makes the task busy again
        await self.pop_screen()
        if answer is None:
            raise CancelledError
        return answer

    async def long(self, title: str, work: Callable[[Progress], Value]) -> Value:
        """Work with a progress bar. Cancelling stops it at its next report of progress."""
        dialog = Working(title)

        def progress(done: int, whole: int) -> None:
            if dialog.cancelled or self.closing.is_set():
                raise CancelledError
            dialog.state = done, whole

        running = asyncio.ensure_future(asyncio.to_thread(work, progress))
        if not (await asyncio.wait([running], timeout=0.15))[0]:
            running.add_done_callback(lambda _: dialog.finish(True))
            try:
                await self.ask(dialog)
            except CancelledError:
                dialog.cancelled = True
                self.start(self._after_cancelling(running), holds_keys=False)
                raise
        return running.result()

    async def _after_cancelling(self, running: "asyncio.Future[Any]") -> None:
        try:
            await running
            self.tell(_("It was too late to cancel: the work is done."))
        except CancelledError:
            self.tell(_("Cancelled."))
        if isinstance(self.screen, ArchiveScreen):
            self.screen.reload()
