"""Editing: any operation by its form, with the result as a ghost until it is accepted."""

import asyncio
from asyncio import to_thread
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import OptionList

from archive import formatting
from archive.engine.operations import OPERATIONS, TOGETHER, operation
from archive.engine.records import ClipName, Record, Text
from archive.errors import ArchiveError
from archive.messages import listed
from archive.messages.language import _, told
from archive.store.editing.workbench import Trial, Workbench
from archive.store.graph.versions import Ref, Version, with_partners
from archive.tui.dialogs.forms import as_filled_in, fields_of, fill_in
from archive.tui.dialogs.notices import Report
from archive.tui.dialogs.pickers import Picker, among
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks.sequences import pick_version
from archive.tui.widgets.details import Details
from archive.tui.widgets.ensemble import chosen_text, ensemble_show, names_in
from archive.tui.widgets.player import Player
from archive.tui.widgets.show import Show
from archive.tui.widgets.stage import StageView
from archive.tui.widgets.subjects import Stored, Tried
from archive.tui.widgets.text import text
from archive.tui.work import app_of

SETTLE_S = 0.3  # physics is measured once the nudging pauses
ELSEWHERE = ("import", "estimate", "keyframes", "join", "arrange")
"""Files come in and clips are joined in the library, and `arrange` has a screen of its own."""
EDITS = [name for name in OPERATIONS if name not in ELSEWHERE]
OF_ONE_DANCER = ("pose", "drag", "prop", "push", "toss", "roll", "spin", "swing")
"""In an ensemble, these need a dancer to be chosen."""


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
        self.dancer = bench.chosen
        self.names: list[str] = []
        """Of an ensemble's dancers."""
        self.edits = [name for name in EDITS if name in TOGETHER or not bench.version.dancer]
        self.stage = StageView(lambda: self.action_act("add_point"))
        self.operation = ""
        self.correcting = False
        self.request: dict[str, Any] = {}
        self.others: list[Ref] = []
        self.trial: Trial | None = None
        self.original: Show | None = None
        self.refusal = ""
        self._physics: list[tuple[str, str]] = []

    @property
    def version(self) -> Version:
        return self.bench.version

    def body(self) -> Iterator[Widget]:
        names = [
            text(f"{_(name.capitalize())}  ", "bold").append(_(OPERATIONS[name]), "not bold dim")
            for name in self.edits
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
        if self.version.dancer:
            self.names = await to_thread(names_in, self.archive, self.version)
        await self._show_original()
        self.action_discard()

    async def _show_original(self) -> None:
        self.original = await to_thread(self._original, False)
        self.player.border_title = chosen_text(self.version, self.dancer)

    def _original(self, checked: bool) -> Show:
        stored = Stored(tuple(each.id for each in self.bench.versions))
        return ensemble_show(self.bench.figures, self.names, self.dancer, checked, stored)

    async def choose(self, dancer: int | None) -> None:
        """Say whom the edits are for."""
        if dancer != self.dancer:
            self.dancer = self.bench.chosen = dancer
            await self._show_original()
            self.player.play(self.original, from_start=False)
            self.retry()

    async def choose_for(self, name: str) -> None:
        """Ask for a dancer if an operation needs one. One that makes a new clip is for them all."""
        if not self.version.dancer:
            return
        if operation(name).starts_clip:
            await self.choose(None)
        elif name in OF_ONE_DANCER and self.dancer is None:
            choices = [(place, text(own)) for place, own in enumerate(self.names)]
            await self.choose(await app_of(self).ask(Picker(_("Which dancer?"), among(choices))))

    async def action_next_dancer(self) -> None:
        dancer = self.dancer_after(self.dancer)
        if self.operation and operation(self.operation).starts_clip:
            raise ArchiveError(
                "edit-is-for-all", "This edit is for all the dancers. Accept or discard it first."
            )
        await self.choose(0 if dancer is None and self.operation in OF_ONE_DANCER else dancer)

    async def _check_original(self) -> None:
        plain = self.original
        if plain and plain.feet is None:
            checked = await to_thread(self._original, True)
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
        self.action_act(f"operate('{self.edits[event.option_index]}')")

    async def action_operate(self, name: str) -> None:
        entry = operation(name)
        again = name == self.operation
        await self.choose_for(name)
        others = self.others if again else []
        if len(entry.sources) - entry.optional_sources > 1 and not again:
            title = _("The second clip for {name}", name=_(name.capitalize()))
            others = [with_partners(await pick_version(self, title))]
        source_form = [PoseSource] if entry.optional_sources else []
        fields = fields_of(entry.request, *source_form)

        async def submit(typed: dict[str, Any]) -> None:
            source = typed.pop("source", None)
            asked = {k: v for k, v in typed.items() if v is not None}
            sources = others
            if source:
                named = await to_thread(self.archive.versions.named, source)
                sources = [with_partners(named[0]) if named[1:] else named[0]]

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
            self.operation or self.edits[self.query_one(OptionList).highlighted or 0]
        )

    def action_correcting(self) -> None:
        self.correcting = not self.correcting
        self.retry()

    def attempt(self, name: str, request: dict[str, Any], others: list[Ref]) -> tuple[Trial, Show]:
        """Try an operation, and return the trial and its display. This runs off the UI thread."""
        assert self.original
        trial = self.bench.attempt(name, request, others, correct=self.correcting)
        dancers = tuple(each.id for each in self.bench.versions)
        tried = Tried(
            dancers, tuple(id for id in trial.sources if id not in dancers), trial.figures
        )
        return trial, self.original.with_ghosts([each.motion for each in trial.figures], tried)

    @property
    def is_complete(self) -> bool:
        return bool(self.operation)

    def retry(self) -> None:
        """Try the request as it is now. Meanwhile, what was shown can no longer be accepted."""
        self.trial = None
        self.refusal = ""
        self.player.is_outdated = True

        async def attempt() -> None:
            asked = self.operation, self.request, self.correcting, self.dancer
            try:
                made: Any = None, self.original
                if self.is_complete:
                    made = await to_thread(self.attempt, self.operation, self.request, self.others)
            except ArchiveError as error:
                self.refusal = error.message
            if not self.is_attached:
                return
            if asked == (self.operation, self.request, self.correcting, self.dancer):
                self.present(*made)
            elif self.operation and made[0]:  # a key is being held: show it, and catch up
                self.player.play(made[1], from_start=False)

        app_of(self).latest((self, "attempt"), attempt)

    def present(self, trial: Trial | None, show: Show | None) -> None:
        self.trial = trial
        self._physics = []
        self.player.play(show, from_start=False)
        self._tell()

        async def measure() -> None:
            await self._check_original()
            await asyncio.sleep(SETTLE_S if trial else 0)
            if self.trial is not trial:
                return
            physics = await to_thread(self._measured, trial)
            after = None
            if trial:
                after = await to_thread(ensemble_show, trial.figures, self.names, self.dancer)
            if self.trial is trial and self.is_attached:
                self._physics = physics
                if after and show:  # the strip is now the result's
                    measured = replace(
                        after, scene=show.scene, subject=show.subject, tags=show.tags
                    )
                    self.player.play(measured, from_start=False)
                self._tell()

        app_of(self).latest((self, "measure"), measure)

    def _measured(self, trial: Trial | None) -> list[tuple[str, str]]:
        """Return the physics of each dancer who is meant, before and after any trial."""
        rows: list[tuple[str, str]] = []
        for place, figure in enumerate(self.bench.figures):
            if self.dancer not in (None, place):
                continue
            physics = figure.physics
            if trial:
                after = trial.figures[place].physics
                physics = {"before": physics, "after": after} if physics and after else {}
            rows += [("dancer", name) for name in self.names[place : place + 1]]
            rows += formatting.report_rows(physics)
        return rows

    def _warnings(self, trial: Trial) -> list[str]:
        """Return each warning once. One that is not about all of an ensemble names its dancers."""
        if not self.names:
            return [*trial.warnings]
        about = defaultdict[str, set[str]](set)
        for warning in trial.warnings:
            about[warning].update(warning.dancers)
        said = []
        for words, numbers in about.items():
            names = [name for place, name in enumerate(self.names, 1) if str(place) in numbers]
            is_of_some = 0 < len(names) < len(self.names)
            said.append(formatting.captioned(listed(names), words) if is_of_some else words)
        return said

    def _tell(self) -> None:
        details = self.query_one(Details)
        trial = self.trial
        details.border_title = _("Not stored yet: a accepts") if trial else ""
        asked = f"{_(self.operation.capitalize())}{' + ' + _('Correct') if self.correcting else ''}"
        fields = fields_of(operation(self.operation).request) if self.operation else {}
        rows = (
            [("operation", f"{asked}  {told(as_filled_in(fields, self.request))}")]
            if self.operation or self.correcting
            else []
        )
        rows += [
            ("warning", words)
            for words in (self.refusal, *(self._warnings(trial) if trial else ()))
            if words
        ]
        rows += self._physics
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
        app_of(self).tell(_("Stored {ref}.", ref=made.version.whole_ref))
        self.bench = await to_thread(self.archive.versions.workbench, made.version)
        self.bench.chosen = self.dancer
        await self._open()

    async def may_leave(self) -> None:
        if self.trial:
            rows = [(_("The result has not been stored."),)]
            await app_of(self).ask(Report(_("Leave it?"), rows, _("Discard")))
