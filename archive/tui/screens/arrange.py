"""What a choreographer does to a sequence in which each dancer has steps of their own."""

from asyncio import to_thread
from typing import Any

from archive.errors import ArchiveError
from archive.messages.language import _
from archive.piece.sections import Section
from archive.piece.sequence import Dancer, Sequence, SequenceFields, Spread, Step
from archive.store.graph.versions import Version
from archive.tui.dialogs.forms import fields_of
from archive.tui.dialogs.pickers import Picker, among
from archive.tui.screens.steps import StepsScreen
from archive.tui.tasks.sequences import USUAL_TEMPO, pick_version
from archive.tui.widgets.text import text, version_text
from archive.tui.work import app_of

SEAM = ("leave", "enter", "exact", "blend")


def _likeness(apart_deg: float) -> str:
    """As a bar, since these degrees are not those of the timeline's seams."""
    return "".join("■" if apart_deg < most else "□" for most in (55, 45, 35, 25, 15))


class ArrangeScreen(StepsScreen):
    @property
    def step(self) -> Step:
        if not self.dancer.steps:
            raise ArchiveError(_("This dancer has no steps yet. Press a to add a clip."))
        return self.dancer.steps[self.index]

    async def chosen_version(self) -> Version:
        """What was just rendered, or else the chosen step's."""
        if self.rendered:
            return self.rendered[self.dancer.name]
        return await to_thread(self.archive.versions.get, self.step.ref)

    def _change_step(self, **changes: Any) -> None:
        self.save(self.plan.with_step(self.place, self.index, **changes), self.index)

    def _insert(self, *versions: Version) -> None:
        at = min(self.index + 1, len(self.dancer.steps))
        refs = [version.ref for version in versions]
        self.save(self.plan.with_steps_at(self.place, slice(at, at), refs), at)

    def action_select(self, down: int, right: int) -> None:
        self.select(
            (self.place + down) % len(self.plan.dancers), self.index + right, seek=bool(right)
        )
        self.stage.cursor = (self.dancer.position, *self.dancer.path)[-1]

    async def action_add_step(self) -> None:
        self._insert(await pick_version(self, _("Add a clip")))

    def action_remove_step(self) -> None:
        self.save(self.plan.with_steps_at(self.place, slice(self.index, self.index + 1), []))

    def action_move_step(self, by: int) -> None:
        if 0 <= (to := self.index + by) < len(self.dancer.steps):
            self.save(self.plan.with_step_moved(self.place, self.index, to), to)

    def action_repeat(self, by: int) -> None:
        self._change_step(repeat=max(self.step.repeat + by, 1))

    def action_mirror(self) -> None:
        self._change_step(mirror=not self.step.mirror)

    def action_trim(self, end: str) -> None:
        step, part = self.step, self.preview and self.preview.parts[self.place]
        if not part or (at := part.time_in_step(self.index, self.player.seconds)) is None:
            raise ArchiveError(_("Move the playhead into step {ref} first.", ref=step.ref))
        self._change_step(**{end: f"{at:.2f}s"})

    async def action_edit_step(self) -> None:
        def change(**values: Any) -> Sequence:
            return self.plan.with_step(self.place, self.index, **values)

        title = _("Step {number}: {ref}", number=self.index + 1, ref=self.step.ref)
        await self.form(title, fields_of(Step, skip=SEAM), dict(self.step), change)

    async def action_edit_seam(self) -> None:
        if not self.index:
            raise ArchiveError(_("The first step has no seam before it. Choose a later one."))

        def change(leave: str | None, **values: Any) -> Sequence:
            left = self.plan.with_step(self.place, self.index - 1, leave=leave)
            return left.with_step(self.place, self.index, **values)

        before = self.dancer.steps[self.index - 1]
        values = dict(self.step) | {"leave": before.leave}
        await self.form(
            f"{before.ref} → {self.step.ref}", fields_of(Step, only=SEAM), values, change
        )

    async def action_suggest(self) -> None:
        title, number = _("After {ref}", ref=self.step.ref), self.index + 1
        found = await to_thread(
            self.archive.sequences.suggest, self.plan, dancer=self.dancer.name, after=number
        )
        choices = [
            ((s.version,), version_text(s.version, _likeness(s.apart_deg))) for s in found.next
        ]
        route = _(
            "Route through {clips}: its worst seam is {gain:.0%} closer",
            clips=" → ".join(version.ref for version in found.route),
            gain=1 - (found.route_deg or 0) / (found.direct_deg or 1),
        )
        ways = [*([(found.route, text(route, "bold"))] if found.route else []), *choices]
        self._insert(*await app_of(self).ask(Picker(title, among(ways))))

    def action_add_dancer(self) -> None:
        self.save(self.plan.with_new_dancer(self.place))
        self.select(len(self.plan.dancers) - 1, self.index, seek=False)

    def action_remove_dancer(self) -> None:
        self.save(self.plan.without_dancer(self.place))

    async def action_edit_dancer(self) -> None:
        def change(**values: Any) -> Sequence:
            return self.plan.with_dancer(self.place, **values)

        await self.form(_("Dancer"), fields_of(Dancer, skip=["steps"]), dict(self.dancer), change)

    def action_same_steps(self) -> None:
        dancers = [dict(dancer) | {"steps": self.dancer.steps} for dancer in self.plan.dancers]
        self.save(self.plan.changed(dancers=dancers))

    async def action_spread(self) -> None:
        await self.form(
            _("Formation"), fields_of(Spread), {"dancers": len(self.plan.dancers)}, self.plan.spread
        )

    async def action_to_sections(self) -> None:
        if not self.plan.tempo:
            fields, plan = fields_of(SequenceFields, only=["tempo"]), self.plan
            await self.form(
                _("Sections need a tempo"), fields, {"tempo": USUAL_TEMPO}, plan.changed
            )
        plan, sequences = self.plan, self.archive.sequences
        if any(dancer.steps for dancer in plan.dancers):
            title = _("Turning it into sections")
            piece = await self.with_progress(title, lambda progress: sequences.in_sections(plan))
        else:
            dancers = [dict(dancer) | {"path": (), "delay": None} for dancer in plan.dancers]
            piece = plan.changed(dancers=dancers, sections=[Section()])
        await self.saver.save_now(piece)

    def action_draw(self) -> None:
        self.stage.drawing = not self.stage.drawing
        self.stage.set_class(self.stage.drawing, "active")
        self.timeline.set_class(not self.stage.drawing, "active")
        self.action_select(0, 0)
        self.stage.redraw()

    def action_cursor(self, x: int, z: int) -> None:
        self.stage.move_cursor(x, z)

    def _change_dancer(self, **changes: Any) -> None:
        self.save(self.plan.with_dancer(self.place, **changes))

    def action_place(self) -> None:
        self._change_dancer(position=self.stage.cursor)

    def action_turn(self, degrees: float) -> None:
        self._change_dancer(facing=(self.dancer.facing + degrees + 180) % 360 - 180)

    def action_add_point(self) -> None:
        self._change_dancer(path=(*self.dancer.path, self.stage.cursor))

    def action_drop_point(self) -> None:
        self._change_dancer(path=self.dancer.path[:-1])
