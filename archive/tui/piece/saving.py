"""Saves a sequence's changes one after another, while the keys go on."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from archive.errors import ArchiveError
from archive.piece.sequence import Sequence
from archive.tui.work import WorkingApp


class Saver:
    """Each change is a state of its own, so undo does not depend on how fast one types."""

    def __init__(
        self, app: WorkingApp, stored: Sequence, on_stored: Callable[[Sequence], None]
    ) -> None:
        """`on_stored` gets what the archive holds, whenever no change is left to save."""
        self._app, self._stored, self._on_stored = app, stored, on_stored
        self._waiting, self._turn = deque[Sequence](), asyncio.Lock()

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def put(self, plan: Sequence) -> None:
        self._waiting.append(plan)
        self._app.latest(self, self.flush)

    async def flush(self) -> None:
        """Return when every change is saved."""
        async with self._turn:
            if self._waiting:
                await self._save_all()
                self._on_stored(self._stored)

    async def after(self, change: Callable[[Sequence], Sequence]) -> Sequence:
        """Save what waits, and then have the archive change or read the sequence."""
        async with self._turn:
            await self._save_all()
            await self._run(change)
            self._on_stored(self._stored)
            return self._stored

    async def _save_all(self) -> None:
        while self._waiting:
            await self._run(self._saving(self._waiting[0]))
            self._waiting.popleft()

    def _saving(self, plan: Sequence) -> Callable[[Sequence], Sequence]:
        save = self._app.archive.sequences.save
        return lambda stored: save(plan.model_copy(update={"revision": stored.revision}))

    async def save_now(self, plan: Sequence) -> None:
        """For a change that the archive may well refuse."""
        await self.after(self._saving(plan))

    async def read_again(self) -> None:
        async with self._turn:
            fresh = await asyncio.to_thread(self._app.archive.sequences.get, self._stored.name)
            if not self._waiting:  # those must meet a rival's change as a conflict
                self._stored = fresh
                self._on_stored(fresh)

    async def _run(self, change: Callable[[Sequence], Sequence]) -> None:
        try:
            self._stored = await asyncio.to_thread(change, self._stored)
        except Exception:
            with suppress(ArchiveError):
                get = self._app.archive.sequences.get
                self._stored = await asyncio.to_thread(get, self._stored.name)
            self._waiting.clear()  # they were made on top of what was refused
            self._on_stored(self._stored)
            raise
