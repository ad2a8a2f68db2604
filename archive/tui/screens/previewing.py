"""Shows a sequence of either kind: its preview, its music and its warnings."""

import asyncio
from asyncio import to_thread
from collections.abc import Iterator

from rich.text import Text
from textual.containers import Horizontal
from textual.widget import Widget

from archive.messages.language import _, told
from archive.piece.sequence import Sequence
from archive.store.access.viewing import ViewingReasonNeededError
from archive.store.editing.rehearsal import Caution, Preview
from archive.store.graph.versions import Version
from archive.tui.accompaniment import Accompaniment
from archive.tui.screen import ArchiveScreen
from archive.tui.widgets.details import Details, Rows
from archive.tui.widgets.player import Player
from archive.tui.widgets.show import show_of
from archive.tui.widgets.stage import StageView
from archive.tui.widgets.text import WARNING, origin_text, text
from archive.tui.widgets.tracks import REFUSED, Tracks
from archive.tui.words import moment_words
from archive.tui.work import app_of, to_daemon_thread

PAUSE_S = 0.12  # before a preview, so that a run of keys starts one and not many
FOLLOWS_S = 0.15  # the stage and the ruler follow the player at a pace that costs little


class PreviewingScreen(ArchiveScreen):
    """A plan shows at once, and its preview is made behind the keys."""

    NAME = "Arrange"
    AUTO_FOCUS = ""
    stage: StageView
    timeline: Tracks

    def __init__(self, plan: Sequence) -> None:
        super().__init__()
        self.plan, self.place, self.index = plan, 0, 0
        self.preview: Preview | None = None
        """None while it is being made."""
        self.rendered: dict[str, Version] = {}
        """By dancer, while the sequence is as it was rendered."""
        self.sound = Accompaniment(app_of(self))
        self.last_caution: Caution | None = None
        self._changes = 0

    def body(self) -> Iterator[Widget]:
        yield Horizontal(self.stage, Player(self._at_time), classes="above")
        yield self.timeline.add_class("below", "active")
        yield Details(can_focus=False)

    @property
    def saving(self) -> bool:
        raise NotImplementedError

    def on_mount(self) -> None:
        app_of(self).sequence_name = self.plan.name
        self.stage.border_title = _("Stage")
        self.player.border_title = _("working on the preview…")
        self.player.playing = not (self.plan.music or self.plan.sections)
        self.display_plan(self.plan)
        self.load_music()

    def on_screen_suspend(self) -> None:
        self.sound.stop()

    def on_unmount(self) -> None:
        self.sound.speaker.close()

    def show_cursor(self) -> None:
        """Bring the stage, the timeline and the facts up to the plan and the cursor."""
        raise NotImplementedError

    def go_to_caution(self, caution: Caution) -> None:
        raise NotImplementedError

    def _at_time(self, seconds: float) -> None:
        player = self.player
        if player.playing and self.app.screen is self:
            self.sound.follow(self.plan.music_from + player.clock, player.speed)
        elif self.app.screen is self:
            self.sound.stop()
        if abs(seconds - self.stage.seconds) > (FOLLOWS_S if player.playing else 0):
            self.stage.seconds = self.timeline.seconds = seconds
            self.playhead_moved()

    def playhead_moved(self) -> None:
        self.stage.redraw()
        self.timeline.redraw()

    def display_plan(self, plan: Sequence) -> None:
        old, self.plan, self.preview, self.rendered = self.plan, plan, None, {}
        self._changes += 1
        if plan.music != old.music:
            self.load_music()
        self.show_cursor()
        self.timeline.refresh(layout=True)
        self.start_preview()

    def load_music(self) -> None:
        async def load() -> None:
            self.sound.music = self.timeline.music = None
            music = await to_thread(self.archive.sequences.music, self.plan)
            self.sound.music = self.timeline.music = music
            self.timeline.refresh(layout=True).redraw()

        app_of(self).latest((self, "music"), load)

    def reason_given(self) -> None:
        self.load_music()
        self.start_preview()

    def start_preview(self) -> None:
        app_of(self).latest((self, "preview"), self._make_preview)

    async def _make_preview(self) -> None:
        plan, changes, sequences = self.plan, self._changes, self.archive.sequences

        def wanted() -> bool:
            return changes == self._changes and self.is_attached

        await asyncio.sleep(PAUSE_S)
        if not wanted():
            return
        try:
            preview = self.preview or await to_daemon_thread(lambda: sequences.preview(plan))
        except ViewingReasonNeededError:
            self.player.border_title = _("Restricted: press Y to say why you watch it")
            self.player.play(None)
            raise
        if not wanted():
            return
        self.preview = preview
        self.show_cursor()
        title = _("Preview")
        refused = [c.section for c in preview.cautions if c.refused and c.section is not None]
        if first := min(refused, default=0):  # what comes before it can still be watched
            title = _("Preview up to section {number}, which is refused", number=first + 1)
            shorter = plan.changed(sections=plan.sections[:first])
            preview = await to_daemon_thread(lambda: sequences.preview(shorter))
            if not wanted():
                return
        figures = [part.figure for part in preview.parts if part.figure]
        own = preview.parts[self.place].figure
        lead = figures.index(own) if own else 0
        origin = origin_text(figures[lead].origin) if figures else ""
        self.player.border_title = text(f"{title}  ") + origin
        for checked in (False, True):  # the figures play before their physics is known
            show = await to_thread(show_of, figures, lead, plan.stage, checked) if figures else None
            if not wanted():
                return
            self.player.play(show, from_start=False)
            self.previewed()

    def previewed(self) -> None:
        """The player has the present plan."""

    @property
    def cautions(self) -> tuple[Caution, ...]:
        return self.preview.cautions if self.preview else ()

    def caution_text(self, caution: Caution) -> Text:
        line = text(told(caution.text), REFUSED if caution.refused else WARNING)
        if caution.seconds is None:
            return line
        return text(moment_words(self.plan, caution.seconds) + "  ", "bold") + line

    def show_facts(self, facts: Rows) -> None:
        """Those of the cursor, then the warnings, and the timeline's frame."""
        plan, line, details = self.plan, self.timeline, self.query_one(Details)
        line.plan, line.preview, line.place, line.index = plan, self.preview, self.place, self.index
        line.border_title = text(plan.name)
        said = [
            plan.tempo and _("{tempo:g} counts a minute", tempo=plan.tempo),
            plan.sections and "{}:{:02}".format(*divmod(round(self.player.duration), 60)),
            plan.music,
            _("saving…") if self.saving else _("saved"),
            not self.preview and _("working on the preview…"),
        ]
        line.border_subtitle = text(" · ".join(map(str, filter(None, said))))
        line.redraw()
        self.stage.redraw()
        warnings = [
            ("warning", self.caution_text(caution).on(click=f"screen.act('warning({number})')"))
            for number, caution in enumerate(self.cautions)
        ]
        details.show([*facts, *warnings])
        counted = _("warnings: {count} · n goes to the next", count=len(warnings))
        details.border_subtitle = text(counted, WARNING) if warnings else ""

    def action_warning(self, number: int) -> None:
        if number < len(self.cautions):
            self.last_caution, self.player.playing = self.cautions[number], False
            self.go_to_caution(self.last_caution)
            app_of(self).tell(self.caution_text(self.last_caution).plain)
