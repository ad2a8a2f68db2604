"""A piece's stage: the marks of a section with the routes into them, or where its steps lead.

Marks can be dragged.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np
from rich.cells import cell_len
from textual import events

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import FLAT, Array
from archive.engine.staging.holds.links import TRACK
from archive.exports.drawing import overlays
from archive.exports.drawing.braille import Row
from archive.exports.drawing.scene import COLOURS, Lines, Shape, polyline
from archive.exports.drawing.stage_props import ShownProp, shown_props
from archive.exports.words import place_words
from archive.piece.prop_uses import before_the_toes
from archive.piece.whereabouts import When
from archive.store.editing.staging.rehearsal import Preview
from archive.tui.piece.cursor import Cursor
from archive.tui.piece.marks import START, Marks
from archive.tui.widgets.stage import CHOSEN, GRID_M, OTHER, Point, StageView
from archive.tui.widgets.text import text

STILL_M = 0.02
HOLD_ON_MARKS, HOLD_NOW = "support", "centre"
HELD = f"bold underline {COLOURS[HOLD_ON_MARKS]}"  # close labels leave no room for a line between
CHOSEN_AND_HELD = f"underline {CHOSEN}"


def _on_floor(points: Array) -> Array:
    return np.insert(points[..., :2], 1, 0, axis=-1)


def _props_on_marks(cursor: Cursor) -> list[Point]:
    """Return where each prop is when the dancers are on the marks that the stage shows."""
    where, places = cursor.custody.where, []
    for story in cursor.custody.stories:
        holder, lies = story.before(When(cursor.index + 1, 0))
        if lies:
            places.append(lies)
        elif holder and where and cursor.plan.sections:
            when = When(0, 0) if cursor.index == START else When(cursor.index, math.inf)
            places.append(before_the_toes(where, holder, when, story.prop.size))
        elif holder:
            places.append(cursor.plan.dancers[cursor.plan.place_of(holder)].position)
    return places


def _ways_of_props(cursor: Cursor) -> list[Shape]:
    """Return a line for each pass in the section."""
    deeds = (deed for _story, deed in cursor.custody.deeds_in(cursor.index) if deed.arrives)
    return [polyline("prop", _on_floor(np.array([deed.place, deed.arrives]))) for deed in deeds]


class FloorView(StageView):
    def __init__(
        self,
        on_point: Callable[[], None],
        on_choose: Callable[[tuple[str, ...], bool], None],
        on_drag: Callable[[float, float], None],
    ) -> None:
        super().__init__(on_point)
        self.marks: Marks | None = None
        """None while it shows steps."""
        self.span: tuple[float, ...] = (0, 0)
        """The section's seconds, during which a dot shows where each dancer has got to."""
        self._on_choose, self._on_drag, self._motions = on_choose, on_drag, list[Motion]()
        self._grip: tuple[str, Array] | None = None
        """Who is being dragged, and from where."""
        self._by = np.zeros(2)
        self._preview: Preview | None = None
        self._props: list[ShownProp] = []
        """As they move in the preview."""
        self._props_on_marks: list[Point] = []

    def show(self, cursor: Cursor, preview: Preview | None, is_marking: bool) -> None:
        parts = preview.parts if preview else ()
        motions = {part.dancer: part.figure.motion for part in parts if part.figure}
        self.stage, self.span, self._motions = cursor.plan.stage, cursor.span, [*motions.values()]
        if preview is not self._preview:
            self._preview, self._props = preview, shown_props(self._motions)
        self._props_on_marks = _props_on_marks(cursor)
        if cursor.is_on_steps and not (cursor.section.formation or is_marking):
            self._show_steps(cursor, motions)
        else:
            self._show_marks(cursor.marks)
            self.shapes = [*self.shapes, *_ways_of_props(cursor)]

    def _show_steps(self, cursor: Cursor, motions: Mapping[str, Motion]) -> None:
        """Show each dancer at the playhead, or while a path is drawn, where they start."""
        starts = dict(zip(cursor.plan.cast, cursor.marks.routes[:, :1], strict=True))
        part = cursor.parts.get(cursor.lead)
        x, z, _facing = starts[cursor.lead][0].tolist()
        self.marks, self.box = None, np.zeros((2, 3))
        self.points = [(x, z), *(part.path if part else ())]
        self.shapes = [shape for each in motions.values() for shape in overlays.floor_path(each, 0)]
        markers = []
        for name in sorted(starts, key=lambda name: name == cursor.lead):
            place, facing = Shape("", _on_floor(starts[name])), Shape("", starts[name][:, 2])
            if (motion := motions.get(name)) and not self.drawing:
                place = Shape("", motion.position("pelvis"), motion.frame_time)
                facing = Shape("", motion.facing, motion.frame_time)
            markers.append((name, place, facing, CHOSEN if name == cursor.lead else OTHER))
        self.markers = markers

    def _show_marks(self, marks: Marks) -> None:
        self.marks, self.points = marks, marks.points
        routes = _on_floor(marks.routes)
        self.box = np.array([routes.min((0, 1)), routes.max((0, 1))])
        chosen = marks.names if marks.who else ()
        self.shapes = [
            polyline("trail" if name in chosen else "path", route)
            for name, route in zip(marks.plan.cast, routes, strict=True)
            if np.ptp(route, axis=0).max() > STILL_M
        ]
        self._place_markers()

    def _place_markers(self) -> None:
        assert self.marks
        marks, markers = self.marks, []
        held = {marks.plan.cast[row] for _hold, line in marks.joining.lines for row in line.rows}
        for name, route in zip(marks.plan.cast, marks.routes, strict=True):
            at = route[-1:, :2] + (self._by if name in marks.names else 0)
            lit = name in marks.names and bool(marks.who or self.has_class("active"))
            place, facing = Shape("", _on_floor(at)), Shape("", route[-1:, 2])
            styles = (HELD, CHOSEN_AND_HELD) if name in held else (OTHER, CHOSEN)
            markers.append((name, place, facing, styles[lit]))
        self.markers = sorted(markers, key=lambda marker: marker[3] in (CHOSEN, CHOSEN_AND_HELD))

    def _dancer_at(self, column: int, row: int) -> str | None:
        """Find the dancer whose label is in this cell, or in one beside it."""
        near = []
        for name, place, _facing, _style in self.markers:
            x, y = self.cell_of(*place.at(0)[::2])
            beside = max(x - column, column - x - cell_len(self.label(name)), 0)
            near.append((max(beside, abs(y - row)), name))
        apart, name = min(near[::-1], key=lambda each: each[0], default=(9, ""))
        return name if apart <= 1 else None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self.drawing or not self.marks or not (at := event.get_content_offset(self)):
            return
        if (name := self._dancer_at(*at)) is None:
            self._on_choose((), False)
        elif event.ctrl or event.shift:
            self._on_choose((name,), True)
        else:
            if name not in self.marks.names:
                self._on_choose((name,), False)
            self._grip = name, np.array(self.floor_at(*at))
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._grip:
            by = self.floor_at(*event.get_content_offset_capture(self)) - self._grip[1]
            self._by = (by / GRID_M).round() * GRID_M
            self.redraw()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        """A drag moves all who are chosen, and a click chooses one."""
        if not self._grip:
            return
        self.on_mouse_move(event)  # type: ignore[arg-type]
        name, (x, z), self._grip, self._by = self._grip[0], self._by, None, np.zeros(2)
        self.release_mouse()
        if x or z:
            self._on_drag(float(x), float(z))
        else:
            self._on_choose((name,), False)

    def clicked(self) -> None:
        if self.drawing or not self.marks:
            super().clicked()

    def route_shapes(self) -> list[Shape]:
        if not self.marks:
            return [*super().route_shapes(), *self._joined_arms()]
        # The routes pass their points already.
        return [*self._holds(self.marks), *(self._joined_arms() if self._is_under_way else ())]

    @property
    def _is_under_way(self) -> bool:
        return self.span[0] < self.seconds < self.span[1]

    def _holds(self, marks: Marks) -> list[Shape]:
        """Return a line between the marks of each two who hold on to each other."""
        at = {name: place.at(0) for name, place, _facing, _style in self.markers}
        pairs = [pair for _hold, line in marks.joining.lines for pair in line.neighbours]
        ends = [[at[marks.plan.cast[row]] for row in pair] for pair in pairs]
        return [Lines(HOLD_ON_MARKS, np.array([ends]))] if ends else []

    def _joined_arms(self) -> list[Shape]:
        """Return a line from each dancer at the playhead to each hand that has hold."""
        ends = []
        for motion in self._motions:
            frame = min(motion.frames_in(self.seconds), len(motion) - 1)
            for side in SIDES:
                track = motion.tracks.get(TRACK.format(side=side))
                if track is not None and track[frame, 0] > 0.5:
                    now = motion[frame : frame + 1]
                    ends.append([now.position(role)[0] for role in ("pelvis", f"{side}-hand")])
        return [Lines(HOLD_NOW, np.array([ends]) * FLAT)] if ends else []

    def signs(self) -> list[tuple[float, float, str, str]]:
        if not self.marks:
            return super().signs()
        signs = [(x, z, "◆", "trail") for x, z in self.points]
        signs += [(x, z, "◇", "prop") for x, z in self.marks.props]
        if self._is_under_way:
            for motion in self._motions:
                frame = min(motion.frames_in(self.seconds), len(motion) - 1)
                x, _y, z = motion.position("pelvis")[frame]
                signs.append((x, z, "•", "#9ee7ff"))
        return signs

    def prop_places(self) -> list[Point]:
        if self.marks and not (self._is_under_way and self._props):
            return self._props_on_marks
        places = (each.at(self.seconds) for each in self._props)
        return [(x, z) for x, _y, z in places if not math.isnan(x)]

    def draw(self, columns: int, rows: int) -> list[Row]:
        if not (self.marks and self.stage):
            return super().draw(columns, rows)
        self._place_markers()
        picture = super().draw(columns, rows)
        x, z = self.cursor if self.drawing else np.round(self.marks.centre + self._by, 2) + 0.0
        if self.drawing or self.marks.who or self._grip or self.has_class("active"):
            self.border_subtitle = text(f"{place_words(x, z, self.stage)}  {x:g}, {z:g}")
        return picture
