"""Shows a piece: its stage, its preview, its timeline and its warnings.

A change shows at once. It is saved, and its preview is made, behind the keys.
"""

from asyncio import to_thread
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from inspect import isawaitable
from typing import Any

from textual.containers import Horizontal
from textual.widget import Widget

from archive.exports.words import moment_words, tempo_words
from archive.messages.language import _, told
from archive.piece.layout import Layout
from archive.piece.music import music_words
from archive.piece.pulse import pace_of_music
from archive.piece.sections import Section
from archive.piece.sequence import Sequence
from archive.piece.steps import steps_of
from archive.piece.words import who_words
from archive.store.editing.staging.cautions import Caution
from archive.store.editing.staging.rehearsal import Preview
from archive.store.graph.versions import Version
from archive.tui.accompaniment import Accompaniment
from archive.tui.dialogs.forms import Fields, fill_in, retitled
from archive.tui.piece.cursor import Cursor
from archive.tui.piece.facts import caution_text, facts_at
from archive.tui.piece.floor import FloorView
from archive.tui.piece.previewing import play_preview
from archive.tui.piece.saving import Saver
from archive.tui.piece.timeline import Timeline
from archive.tui.screen import ArchiveScreen
from archive.tui.tasks import files
from archive.tui.tasks.sequences import check_sources
from archive.tui.widgets.details import Details
from archive.tui.widgets.player import Player
from archive.tui.widgets.stage import CHOSEN
from archive.tui.widgets.text import WARNING, text
from archive.tui.work import app_of

FOLLOWS_S = 0.15  # the stage and the ruler follow the player at a pace that costs little


def _content(plan: Sequence) -> dict[str, Any]:
    return dict(plan) | {"revision": None}


class PieceScreen(ArchiveScreen):
    NAME = "Arrange"
    AUTO_FOCUS = ""

    def __init__(self, plan: Sequence) -> None:
        super().__init__()
        self.cursor = Cursor(plan, Layout.planned(plan)).moved()
        self.preview: Preview | None = None
        """None while it is being made."""
        self.rendered: dict[str, Version] = {}
        """By dancer, while the sequence is as it was rendered."""
        self.last_caution: Caution | None = None
        self.saver = Saver(app_of(self), plan, self._stored)
        self.sound = Accompaniment(app_of(self))
        self.stage = FloorView(self._stage_clicked, self.choose, self._dragged)
        self.timeline = Timeline(self.select_at, self.choose, self._seek)
        self.timeline.cursor = self.cursor
        self._changes = 0
        self._follows = False
        """Whether the cursor goes with the playing preview. It stops for any other key."""
        self._seeks_step = False
        """Whether to go to the cursor's step, once the preview has its time."""

    def body(self) -> Iterator[Widget]:
        yield Horizontal(self.stage, Player(self._at_time), classes="above")
        yield self.timeline.add_class("below", "active")
        yield Details(can_focus=False)

    def on_mount(self) -> None:
        app_of(self).sequence_name = self.plan.name
        self.player.border_title = _("working on the preview…")
        self.player.playing = self.plan.is_one_list and not self.plan.music
        self.display_plan(self.plan)
        self._load_music()

    def on_screen_suspend(self) -> None:
        self.sound.stop()

    def on_unmount(self) -> None:
        self.sound.speaker.close()

    @property
    def plan(self) -> Sequence:
        return self.cursor.plan

    @property
    def section(self) -> Section:
        return self.cursor.section

    @property
    def cautions(self) -> tuple[Caution, ...]:
        return self.preview.cautions if self.preview else ()

    @property
    def groups(self) -> tuple[str, ...]:
        own: tuple[str, ...]
        if self.stage.drawing:
            own = "Stage", "Placing" if self.cursor.is_on_steps else "Route"
        elif self.has_class("marking"):
            own = "Marks", "Formations", "Dancers", "Sequence"
        elif self.cursor.is_on_steps:
            own = "Steps", "Dancers", "Sequence"
        else:
            own = "Sections", "Formations", "Dancers", "Sequence"
        return *own, "Player", "Everywhere"

    async def chosen_version(self) -> Version:
        """Return what was just rendered, or else the chosen step or movement."""
        cursor = self.cursor
        if self.rendered:
            return self.rendered[cursor.lead]
        step = cursor.step if cursor.is_on_steps else cursor.part.as_steps[0]
        return await to_thread(self.archive.versions.get, step.ref)

    # Actions.

    def action_act(self, action: str, group: str = "") -> None:
        self._follows = action == "player.play" or (self._follows and action.startswith("player."))
        super().action_act(action, group)

    async def action_do(self, name: str, first: object = None, second: object = None) -> None:
        """Run a function of `piece.actions`, such as `steps.add`, with up to two arguments.

        Textual passes only as many arguments as a method has parameters, so `*` would lose some.
        """
        arguments = [each for each in (first, second) if each is not None]
        module, function = name.split(".")
        done = getattr(import_module(f"{__package__}.actions.{module}"), function)(self, *arguments)
        if isawaitable(done):
            await done

    def action_cursor(self, x: int, z: int) -> None:
        self.stage.move_cursor(x, z)

    async def action_add_point(self) -> None:
        await self.action_do("drawing.add_point")

    async def action_drop_point(self) -> None:
        await self.action_do("drawing.drop_point")

    async def action_export(self) -> None:
        await self.saver.flush()
        await files.export_sequence(self, self.plan)

    def action_warning(self, number: int) -> None:
        if number < len(self.cautions):
            self.last_caution, self.player.playing = self.cautions[number], False
            self.go_to_caution(self.last_caution)
            app_of(self).tell(caution_text(self.cursor.pulse, self.last_caution).plain)

    def _stage_clicked(self) -> None:
        self.action_act("add_point" if self.stage.drawing else "do('drawing.place')")

    def _dragged(self, x: float, z: float) -> None:
        self.action_act(f"do('formations.move_marks', {x}, {z})")

    # Changing the plan.

    def save(self, plan: Sequence, **cursor: object) -> None:
        """Show a change and have it saved. The keywords move the cursor, as `Cursor.moved` does."""
        if _content(plan) != _content(self.plan):
            self.saver.put(plan)
        self._seeks_step = "place" in cursor
        self.display_plan(plan, **cursor)

    async def form(
        self, title: str, fields: Fields, values: Mapping[str, Any], change: Callable[..., Sequence]
    ) -> None:
        """Ask for some fields, and save the plan that `change` makes of them."""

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
        cast, props = self.plan.cast, [prop.name for prop in self.plan.props]
        known = {"who": [*self.plan.groups, *cast], "with_": [*cast], "prop": props}
        if "by" in fields:  # anywhere else, `to` is a time
            known["to"] = [*cast]
        stage = self.plan.stage
        await fill_in(self, title, fields, submit, values, known)
        if self.plan.stage != stage:
            await self.action_do("formations.offer_to_fit", stage)

    async def change_in_archive(self, change: Callable[[Sequence], Sequence]) -> None:
        """Have the archive change the sequence, and go to what it changed."""
        old = self.plan
        await self.saver.after(change)
        changed = self.cursor.on_change_from(old)
        if changed.index != self.cursor.index:
            self.select(changed.index)
        self.move_cursor(chosen=changed.chosen, place=changed.place)

    def reload(self) -> None:
        app_of(self).start(self.saver.read_again(), holds_keys=not self.saver.busy)

    async def finish_saving(self) -> None:
        await self.saver.flush()

    def _stored(self, plan: Sequence) -> None:
        if not self.is_attached:
            return
        app_of(self).sequence_name = plan.name
        if _content(plan) == _content(self.plan):
            self.move_cursor(plan=plan)
        else:
            self.display_plan(plan)

    def display_plan(self, plan: Sequence, **cursor: object) -> None:
        old, self.preview, self.rendered = self.plan, None, {}
        layout = Layout.planned(plan, self.cursor.layout)
        self.cursor = self.cursor.moved(plan=plan, layout=layout, **cursor)
        self._changes += 1
        self.player.length = layout.starts_s[-1]
        self.player.is_outdated = True
        start, stop = self.cursor.span
        if not (self.player.playing or plan.is_one_list or start <= self.player.seconds < stop):
            self._put_playhead(start)
        if plan.music != old.music:
            self._load_music()
        self._show()
        self.timeline.refresh(layout=True)
        self._start_preview()

    # The preview and the music.

    def reason_given(self) -> None:
        self._load_music()
        self._start_preview()

    def _load_music(self) -> None:
        async def load() -> None:
            self.sound.music = self.timeline.music = None
            music = await to_thread(self.archive.sequences.music, self.plan)
            self.sound.music = self.timeline.music = music
            self.timeline.refresh(layout=True).redraw()

        app_of(self).latest((self, "music"), load)

    def _start_preview(self) -> None:
        player = self.player  # the screen may have closed by the time the work starts

        async def play() -> None:
            changes = self._changes
            await play_preview(
                self.archive.sequences,
                self.plan,
                self.preview,
                self.cursor.lead_place,
                player,
                is_wanted=lambda: changes == self._changes and self.is_attached,
                on_preview=self._previewed,
                on_playing=self._playing,
            )

        app_of(self).latest((self, "preview"), play)

    def _previewed(self, preview: Preview) -> None:
        self.preview, self.player.length = preview, preview.layout.starts_s[-1]
        self.move_cursor(layout=preview.layout)

    def _playing(self) -> None:
        if self._seeks_step:
            self._seeks_step = False
            self.select(self.cursor.index, self.cursor.place)

    def _at_time(self, seconds: float) -> None:
        player = self.player
        if player.playing and self.app.screen is self:
            pace = pace_of_music(self.plan)
            self.sound.follow(self.plan.music_from + player.clock * pace, player.speed * pace)
        elif self.app.screen is self:
            self.sound.stop()
        if abs(seconds - self.stage.seconds) <= (FOLLOWS_S if player.playing else 0):
            return
        self.stage.seconds = self.timeline.seconds = seconds
        index = max(self.cursor.layout.section_at(seconds), 0)
        if index != self.cursor.index and (self._follows or not player.playing):
            self.move_cursor(index=index)
        else:
            self._show_moment()

    def _seek(self, seconds: float) -> None:
        self._follows = True
        self.player.seek(seconds)

    def _put_playhead(self, seconds: float) -> None:
        """Move the playhead, and leave the cursor where it is."""
        self.stage.seconds = self.timeline.seconds = seconds
        self.player.seek(seconds)

    # The cursor.

    def move_cursor(self, **changes: object) -> None:
        lead, self.cursor = self.cursor.lead, self.cursor.moved(**changes)
        self._show()
        if self.cursor.lead != lead:
            self._start_preview()

    def select(self, index: int, place: int = 0) -> None:
        """Put the cursor and the playhead on a section, or on one of the lead's steps in it."""
        self._follows = False
        self.move_cursor(index=index, place=place)
        cursor = self.cursor
        start = cursor.span[0]
        if cursor.is_on_steps and cursor.steps:
            start = self.timeline.spans(cursor.lead)[cursor.number][0]
        self._put_playhead(start)
        self._show_moment()

    def select_at(self, seconds: float) -> None:
        """Select what the lead dances at a moment. A time before the start selects the start."""
        index = self.cursor.layout.section_at(seconds)
        steps = zip(
            steps_of(self.plan, self.cursor.lead),
            self.timeline.spans(self.cursor.lead),
            strict=True,
        )
        here = (each for each, (start, stop) in steps if start <= seconds < stop)
        self.select(*next(here, (index, 0))[:2])

    def choose(self, names: tuple[str, ...], toggle: bool = False) -> None:
        if toggle:
            was = self.cursor.chosen
            names = tuple(n for n in (*was, *names) if (n in was) != (n in names))
        self._follows = False
        self.move_cursor(chosen=names)

    def go_to_caution(self, caution: Caution) -> None:
        is_everyone = len(caution.dancers) == len(self.plan.cast)
        self.choose(() if is_everyone else caution.dancers)
        self.select_at(caution.seconds or 0)
        if caution.section not in (None, self.cursor.index):
            self.select(caution.section)
        if caution.seconds is not None:
            self._put_playhead(caution.seconds)
            self._show_moment()

    # Showing.

    def show_mode(self) -> None:
        """Light the stage or the timeline, whichever the keys are for."""
        on_stage = self.has_class("marking") or self.stage.drawing
        self.stage.set_class(on_stage, "active")
        self.timeline.set_class(not on_stage, "active")
        self._show()

    def _show(self) -> None:
        """Bring the stage, the timeline and the facts up to the plan and the cursor."""
        plan, cursor, line = self.plan, self.cursor, self.timeline
        line.cursor, line.preview = cursor, self.preview
        self.stage.show(cursor, self.preview, self.has_class("marking"))
        who = plan.members(cursor.who)
        self.stage.border_title = text(f"{_('Stage')}  ") + text(who_words(plan, who), CHOSEN)
        minutes, seconds = divmod(round(self.player.duration), 60)
        said = [
            cursor.pulse and tempo_words(cursor.pulse, cursor.layout.starts_s[-1]),
            plan.sections and f"{minutes}:{seconds:02}",
            music_words(plan),
            _("saving…") if self.saver.busy else _("saved"),
            not self.preview and _("working on the preview…"),
        ]
        line.border_subtitle = text(" · ".join(map(told, filter(None, said))))
        warnings = [
            (
                "warning",
                caution_text(cursor.pulse, caution).on(click=f"screen.act('warning({number})')"),
            )
            for number, caution in enumerate(self.cautions)
        ]
        details = self.query_one(Details)
        details.show([*facts_at(cursor, self.preview), *warnings])
        counted = _("warnings: {count} · n goes to the next", count=len(warnings))
        details.border_subtitle = text(counted, WARNING) if warnings else ""
        self._show_moment()

    def _show_moment(self) -> None:
        now = moment_words(self.stage.seconds, self.cursor.pulse)
        self.timeline.border_title = text(self.plan.name) + text(f"  {now}", "white")
        self.stage.redraw()
        self.timeline.redraw()
