"""Changing a sequence of either kind. A change shows at once, and is saved behind the keys."""

from asyncio import to_thread
from collections.abc import Callable, Mapping
from typing import Any

from archive.errors import ArchiveError, NotFoundError
from archive.messages import Term
from archive.messages.language import _
from archive.piece.sequence import Sequence
from archive.tui.dialogs.forms import Fields, fill_in, retitled
from archive.tui.saving import Saver
from archive.tui.screens.previewing import PreviewingScreen
from archive.tui.tasks import files
from archive.tui.tasks.sequences import check_sources, choose_sequence
from archive.tui.work import app_of


def _content(plan: Sequence) -> dict[str, Any]:
    return dict(plan) | {"revision": None}


class SequenceScreen(PreviewingScreen):
    def __init__(self, plan: Sequence) -> None:
        super().__init__(plan)
        self.saver = Saver(app_of(self), plan, self._stored)

    @property
    def saving(self) -> bool:
        return self.saver.busy

    def go_to_change(self, old: Sequence) -> None:
        """Put the cursor on the first thing that differs."""
        raise NotImplementedError

    def reload(self) -> None:
        app_of(self).start(self.saver.read_again(), holds_keys=not self.saver.busy)

    async def finish_saving(self) -> None:
        await self.saver.flush()

    def save(self, plan: Sequence, index: int | None = None) -> None:
        self.index = self.index if index is None else index
        if _content(plan) != _content(self.plan):
            self.saver.put(plan)
        self.display_plan(plan)

    def _stored(self, plan: Sequence) -> None:
        app = app_of(self)
        if not self.is_attached:
            return
        app.sequence_name = plan.name
        if bool(plan.sections) != bool(self.plan.sections):
            app.start(self._open(plan))
        elif _content(plan) == _content(self.plan):
            self.plan = plan
            self.show_cursor()
        else:
            self.display_plan(plan)

    async def _open(self, plan: Sequence) -> None:
        if self.app.screen is self:
            await self.app.switch_screen(app_of(self).screen_for(plan))

    async def form(
        self, title: str, fields: Fields, values: Mapping[str, Any], change: Callable[..., Sequence]
    ) -> None:
        async def submit(typed: dict[str, Any]) -> None:
            change(**typed)  # a mistake stays in its form
            pinned = await to_thread(check_sources, self.archive, {**values, **typed})
            plan = change(**typed | {key: ref for key, ref in pinned.items() if key in typed})
            if (plan.name, plan.music) == (self.plan.name, self.plan.music):
                self.save(plan)
            else:
                await self.saver.save_now(plan)

        # Elsewhere these fields' names mean other things, which Chinese has other words for.
        fields = retitled(
            fields, centre=_("centre point"), travel=_("travelling"), fill=_("filling")
        )
        await fill_in(
            self, title, fields, submit, values, {"who": [*self.plan.groups, *self.plan.cast]}
        )

    async def change_in_archive(self, change: Callable[[Sequence], Sequence]) -> None:
        old = self.plan
        if bool((await self.saver.after(change)).sections) == bool(old.sections):
            self.go_to_change(old)

    async def action_history(self, way: str) -> None:
        try:
            await self.change_in_archive(getattr(self.archive.sequences, way))
        except NotFoundError:
            raise ArchiveError(_("There is nothing to {way}.", way=Term(way))) from None

    async def action_export(self) -> None:
        await self.saver.flush()
        await files.export_sequence(self, self.plan)

    async def action_choose(self) -> None:
        await self.saver.flush()
        await self._open(await choose_sequence(self))
