"""Work off the UI thread, and keys that wait their turn behind it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from threading import Event
from typing import Any, TypeVar

from textual import events
from textual.app import App
from textual.widgets import Input, TextArea

from archive.errors import ArchiveError
from archive.store.describe import plain
from archive.tui.language import _

Value = TypeVar("Value")
LONGEST_WAIT_S = 3.0  # after this, keys go on even if the database does not answer


class CancelledError(Exception):
    """The user gave up. It ends a task quietly."""


class WorkingApp(App[None]):
    """Keys are taken strictly in turn, each after the last one's quick work is done. So typing
    ahead, over a slow link or by a script, does just what typing slowly does."""

    def __init__(self) -> None:
        super().__init__()
        self.busy = 0
        """Tasks that are working, and not waiting for the user."""
        self.surprises: list[Exception] = []
        self.closing = Event()
        self.keys: asyncio.Queue[events.Key] = asyncio.Queue()
        self.background: dict[object, Any] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def tell(self, message: str, failed: bool = False) -> None:
        self.clear_notifications()  # one at a time, as a small screen has no room for more
        lasts = 12 if failed else 4
        self.notify(
            plain(message),
            severity="error" if failed else "information",
            timeout=lasts,
            markup=False,
        )

    @contextmanager
    def noticing(self) -> Iterator[None]:
        """An error is a notice, and never a crash."""
        try:
            yield
        except CancelledError:
            pass
        except ArchiveError as error:
            self.tell(str(error), failed=True)
        except Exception as error:
            self.surprises.append(error)
            self.tell(_("This went wrong, and should not have: {error}", error=repr(error)), True)

    def start(self, task: Coroutine[Any, Any, object], holds_keys: bool = True) -> None:
        async def run() -> None:
            try:
                with self.noticing():
                    await task
            finally:
                self.busy -= holds_keys

        self.busy += holds_keys
        with self._context():
            self._tasks.add(running := asyncio.create_task(run()))
        running.add_done_callback(self._tasks.discard)

    def latest(
        self, name: object, task: Callable[[], Awaitable[object]], holds_keys: bool = False
    ) -> None:
        """Of the tasks of one name, one runs at a time, and only the newest waits for its turn.

        A thread cannot be stopped, so this is what keeps a held key from piling up work.
        """

        async def run() -> None:
            while newest := self.background[name]:
                self.background[name] = None
                with self.noticing():
                    await newest()
            del self.background[name]

        running, self.background[name] = name in self.background, task
        if not running:
            self.start(run(), holds_keys)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.keys.put_nowait(event)
        else:
            await super().on_event(event)

    def on_mount(self) -> None:
        self.start(self._take_keys(), holds_keys=False)

    def on_unmount(self) -> None:
        self.closing.set()
        for task in self._tasks:
            task.cancel()

    def acts_on(self, key: str) -> bool:
        """Start what the action table says for a key, if it says anything."""
        return False

    async def _take_keys(self) -> None:
        was_typing = False
        while True:
            key = await self.keys.get()
            letter = key.is_printable or key.key == "backspace"
            deadline = time.monotonic() + LONGEST_WAIT_S
            while self.busy and not (was_typing and letter) and time.monotonic() < deadline:
                await asyncio.sleep(0.002)
            if not (was_typing and letter):
                await self._drain()
            was_typing = letter and isinstance(self.focused, Input | TextArea)
            with self.noticing():
                if not self.acts_on(key.key):
                    await super().on_event(key)
                    await self._drain()
                    await self._drain()
            self.keys.task_done()

    async def _drain(self) -> None:
        """Let messages bubble from the focus up to the app."""
        for node in (self.focused or self.screen).ancestors_with_self:
            if node.call_later((reached := asyncio.Event()).set):
                with suppress(TimeoutError):
                    await asyncio.wait_for(reached.wait(), 0.2)
