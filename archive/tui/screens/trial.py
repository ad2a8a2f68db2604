"""Editing: any operation by its form, with the result as a ghost until it is accepted."""

import asyncio
from asyncio import to_thread
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import OptionList

from archive import formatting
from archive.engine.operations import OPERATIONS, operation
from archive.engine.records import ClipName, Record, Text
from archive.errors import ArchiveError
from archive.messages.language import _, told
from archive.store.editing.workbench import Trial, Workbench
from archive.store.graph.versions import Version
from archive.tui.dialogs.forms import fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks.sequences import pick_version
from archive.tui.widgets.details import Details
from archive.tui.widgets.player import Player
from archive.tui.widgets.show import Show, show_of
from archive.tui.widgets.stage import StageView
from archive.tui.widgets.subjects import Stored, Tried
from archive.tui.widgets.text import text, version_text
from archive.tui.work import app_of

SETTLE_S = 0.3  # physics is measured once the nudging pauses
ELSEWHERE = ("import", "estimate", "keyframes", "join", "arrange")
"""Files come in and clips are joined in the library, and `arrange` has a screen of its own."""
EDITS = [name for name in OPERATIONS if name not in ELSEWHERE]


class Keeping(Record):
    note: Text = ""
    """Why, for the record."""
    name: ClipName | None = None
    """Start a new clip of this name."""


class PoseSource(Record):
    source: Text | None = None
    """The clip to take a pose from."""


class TrialScreen(ArchiveScreen):
    """Shows a trial and stores it. Editing with the arrow keys is in the subclass."""

    NAME = "Edit"
    AUTO_FOCUS = "OptionList"

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        self.stage = StageView(lambda: self.action_act("add_point"))
        self.operation = ""
        self.correcting = False
        self.request: dict[str, Any] = {}
        self.others: list[Version] = []
        self.trial: Trial | None = None
        self.original: Show | None = None
        self.refusal = ""
        self._physics = dict[str, Any]()

    @property
    def version(self) -> Version:
        return self.bench.version

    def body(self) -> Iterator[Widget]:
        names = [
            text(f"{_(name.capitalize())}  ", "bold").append(_(OPERATIONS[name]), "not bold dim")
            for name in EDITS
        ]
        operations = OptionList(*names, classes="panel")
        operations.border_title = _("Operations")
        operations.styles.text_wrap = "nowrap"
        operations.styles.text_overflow = "ellipsis"
        with Horizontal():
            yield Vertical(operations, self.stage, Details(), classes="left")
            yield Vertical(Player(), classes="right")

    def on_mount(self) -> None:
        app_of(self).start(self._open())

    async def _open(self) -> None:
        """Show the figure at once, so that it plays and takes keys before its physics is known."""
        stored = Stored((self.version.id,))
        self.original = await to_thread(show_of, [self.bench.figure], checked=False, subject=stored)
        self.player.border_title = version_text(self.version)
        self.action_discard()

    async def _check_original(self) -> None:
        plain = self.original
        if plain and plain.feet is None:
            checked = await to_thread(show_of, [self.bench.figure], subject=plain.subject)
            if self.original is plain and self.is_attached:
                self.original = checked
                if self.player.show is plain:
                    self.player.play(checked, from_start=False)

    def action_discard(self) -> None:
        self.operation = ""
        self.request = {}
        self.others = []
        self.refusal = ""
        self.present(None, self.original)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_act(f"operate('{EDITS[event.option_index]}')")

    async def action_operate(self, name: str) -> None:
        entry = operation(name)
        again = name == self.operation
        others = self.others if again else []
        if len(entry.sources) - entry.optional_sources > 1 and not again:
            others = [
                await pick_version(self, _("The second clip for {name}", name=_(name.capitalize())))
            ]
        source_form = [PoseSource] if entry.optional_sources else []
        fields = fields_of(entry.request, *source_form)

        async def submit(typed: dict[str, Any]) -> None:
            source = typed.pop("source", None)
            asked = {k: v for k, v in typed.items() if v is not None}
            sources = [await to_thread(self.archive.versions.get, source)] if source else others

            def attempt(progress: Any) -> tuple[Trial, Show]:
                made = self.attempt(name, asked, sources)
                progress(1, 1)
                return made

            made = await self.with_progress(_(name.capitalize()), attempt)
            self.operation = name
            self.request = asked
            self.others = sources
            self.refusal = ""
            self.present(*made)

        if fields:
            await fill_in(
                self,
                f"{_(name.capitalize())}: {_(OPERATIONS[name])}",
                fields,
                submit,
                self.request if again else {},
            )
        else:
            await submit({})

    async def action_options(self) -> None:
        await self.action_operate(
            self.operation or EDITS[self.query_one(OptionList).highlighted or 0]
        )

    def action_correcting(self) -> None:
        self.correcting = not self.correcting
        self.retry()

    def attempt(
        self, name: str, request: dict[str, Any], others: list[Version]
    ) -> tuple[Trial, Show]:
        """Try an operation, and return the trial and its display. This runs off the UI thread."""
        assert self.original
        trial = self.bench.attempt(name, request, others, correct=self.correcting)
        tried = Tried(self.version.id, tuple(other.id for other in others), trial.figure)
        return trial, self.original.with_ghost(trial.figure.motion, tried)

    @property
    def is_complete(self) -> bool:
        return bool(self.operation)

    def retry(self) -> None:
        """Try the request as it is now. Meanwhile, what was shown can no longer be accepted."""
        self.trial = None
        self.refusal = ""
        self.player.is_outdated = True

        async def attempt() -> None:
            asked = self.operation, self.request, self.correcting
            try:
                made: Any = None, self.original
                if self.is_complete:
                    made = await to_thread(self.attempt, self.operation, self.request, self.others)
            except ArchiveError as error:
                self.refusal = error.message
            if not self.is_attached:
                return
            if asked == (self.operation, self.request, self.correcting):
                self.present(*made)
            elif self.operation and made[0]:  # a key is being held: show it, and catch up
                self.player.play(made[1], from_start=False)

        app_of(self).latest((self, "attempt"), attempt)

    def present(self, trial: Trial | None, show: Show | None) -> None:
        self.trial = trial
        self._physics = {}
        self.player.play(show, from_start=False)
        self._tell()

        async def measure() -> None:
            await self._check_original()
            await asyncio.sleep(SETTLE_S if trial else 0)
            if self.trial is not trial:
                return
            before = await to_thread(lambda: self.bench.figure.physics)
            after = await to_thread(show_of, [trial.figure]) if trial else None
            if self.trial is trial and self.is_attached:
                self._physics = (
                    {"before": before, "after": trial.figure.physics} if trial else before
                )
                if after and show:  # the strip is now the result's
                    measured = replace(after, scene=show.scene, subject=show.subject)
                    self.player.play(measured, from_start=False)
                self._tell()

        app_of(self).latest((self, "measure"), measure)

    def _tell(self) -> None:
        details = self.query_one(Details)
        trial = self.trial
        details.border_title = _("Not stored yet: a accepts") if trial else ""
        asked = f"{_(self.operation.capitalize())}{' + ' + _('Correct') if self.correcting else ''}"
        rows = (
            [("operation", f"{asked}  {told(formatting.inline(self.request))}")]
            if self.operation or self.correcting
            else []
        )
        rows += [
            ("warning", words)
            for words in (self.refusal, *(trial.warnings if trial else ()))
            if words
        ]
        if (self._physics.get("before") and self._physics.get("after")) or not trial:
            rows += formatting.report_rows(self._physics)
        if trial:
            rows += formatting.report_rows(
                {k: v for k, v in trial.report.items() if k not in ("before", "after")}
            )
        details.show(rows)

    async def action_accept(self) -> None:
        while (self, "attempt") in app_of(self).background:
            await asyncio.sleep(0.01)
        if not (trial := self.trial):
            raise ArchiveError(
                "nothing-to-accept", "There is nothing to accept. Choose an operation first."
            )

        def store(typed: dict[str, Any]) -> Any:
            return to_thread(self.bench.accept, trial, **dict(Keeping.of(typed)))

        made = await fill_in(self, _("Store the result"), fields_of(Keeping), store)
        self.trial = None
        app_of(self).tell(_("Stored {ref}.", ref=made.version.ref))
        self.bench = await to_thread(self.archive.versions.workbench, made.version)
        await self._open()

    async def may_leave(self) -> None:
        if self.trial:
            rows = [(_("The result has not been stored."),)]
            await app_of(self).ask(Report(_("Leave it?"), rows, _("Discard")))
