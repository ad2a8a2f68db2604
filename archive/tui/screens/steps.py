"""Shows a sequence in which each dancer has steps of their own."""

import math
from itertools import zip_longest

import numpy as np

from archive import describe
from archive.exports.drawing import overlays
from archive.exports.drawing.scene import Shape
from archive.messages.language import _
from archive.piece.sequence import Dancer, Sequence
from archive.store.editing.rehearsal import Caution
from archive.tui.screens.sequence import SequenceScreen
from archive.tui.widgets.details import Rows
from archive.tui.widgets.stage import CHOSEN, OTHER, Marker, StageView
from archive.tui.widgets.text import text
from archive.tui.widgets.timeline import GRADES, Timeline


class StepsScreen(SequenceScreen):
    timeline: Timeline

    def __init__(self, plan: Sequence) -> None:
        super().__init__(plan)
        self.stage = StageView(
            lambda: self.action_act("add_point" if self.stage.drawing else "place")
        )
        self.timeline = Timeline(self.select, lambda seconds: self.player.seek(seconds))
        self._seek_step = False

    @property
    def groups(self) -> tuple[str, ...]:
        own = ("Stage", "Placing") if self.stage.drawing else ("Arrange", "Sequence")
        return *own, "Player", "Everywhere"

    @property
    def dancer(self) -> Dancer:
        return self.plan.dancers[self.place]

    def save(self, plan: Sequence, index: int | None = None) -> None:
        self._seek_step = index is not None
        super().save(plan, index)

    def previewed(self) -> None:
        if self._seek_step:
            self._seek_step = False
            self.select(self.place, self.index)

    def go_to_change(self, old: Sequence) -> None:
        for place, (was, now) in enumerate(zip(old.dancers, self.plan.dancers, strict=False)):
            if was != now:
                pairs = enumerate(zip_longest(was.steps, now.steps))
                self.select(place, next((i for i, (a, b) in pairs if a != b), self.index), False)
                break

    def go_to_caution(self, caution: Caution) -> None:
        place = self.plan.place_of(caution.dancers[0]) if caution.dancers else self.place
        seconds = caution.seconds or 0
        self.select(place, sum(stop <= seconds for _start, stop in self.timeline.spans(place)))
        self.player.seek(seconds)

    def select(self, place: int, index: int, seek: bool = True) -> None:
        was, self.place, self.index = self.place, place, index
        self.show_cursor()
        if seek and self.dancer.steps:
            self.player.seek(self.timeline.spans(self.place)[self.index][0])
        if was != self.place:
            self.start_preview()

    def show_cursor(self) -> None:
        plan, stage = self.plan, self.stage
        self.place = min(max(self.place, 0), len(plan.dancers) - 1)
        self.index = max(min(self.index, len(self.dancer.steps) - 1), 0)
        stage.stage, stage.points = plan.stage, [self.dancer.position, *self.dancer.path]
        figures = [part.figure for part in self.preview.parts] if self.preview else []
        stage.shapes = [s for f in figures if f for s in overlays.floor_path(f.motion, 0)]
        places = sorted(range(len(plan.dancers)), key=lambda place: place == self.place)
        stage.markers = [*map(self._marker, places)]
        self.show_facts(self._facts())

    def _marker(self, place: int) -> Marker:
        dancer, style = self.plan.dancers[place], CHOSEN if place == self.place else OTHER
        figure = self.preview and self.preview.parts[place].figure
        if figure and not self.stage.drawing:
            where = figure.motion.position("pelvis")
            way = figure.motion.facing
            dt = figure.motion.frame_time
        else:
            where = np.insert([dancer.position], 1, 0, 1)
            way = np.array([math.radians(dancer.facing)])
            dt = 1
        return dancer.name, Shape("", where, dt), Shape("", way, dt), style

    def _facts(self) -> Rows:
        if not self.dancer.steps:
            return [("step", _("This dancer has no steps yet. Press a to add a clip."))]
        step, part = self.dancer.steps[self.index], self.preview and self.preview.parts[self.place]
        line = text(f"{self.index + 1}. {step.ref}  ", "bold").append(
            text(describe.stated(step, "ref"), "not bold")
        )
        if part and part.steps:
            times = part.steps[self.index]
            line.append(f"  {times['from_s']:.1f}–{times['to_s']:.1f} s", "not bold dim")
            if self.index:
                seam = part.seams[self.index - 1]
                glyph, colour = GRADES[seam["grade"]]
                words = _(
                    "seam {grade}, {apart:g}° apart",
                    grade=_(seam["grade"]),
                    apart=seam["poses_apart_deg"],
                )
                line.append(f"  {glyph} {words}", f"not bold {colour}")
        return [("step", line)]
