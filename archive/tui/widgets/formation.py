"""The stage with one formation and the routes into it. Marks can be dragged."""

from collections.abc import Callable, Sequence

import numpy as np
from rich.cells import cell_len
from textual import events

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array
from archive.exports.drawing.braille import Row
from archive.exports.drawing.scene import Shape, polyline
from archive.exports.words import place_words
from archive.tui.marks import Marks
from archive.tui.widgets.stage import CHOSEN, GRID_M, OTHER, StageView
from archive.tui.widgets.text import text

STILL_M = 0.02


def _on_floor(points: Array) -> Array:
    return np.insert(points[..., :2], 1, 0, axis=-1)


class FormationView(StageView):
    def __init__(
        self,
        on_point: Callable[[], None],
        on_choose: Callable[[tuple[str, ...], bool], None],
        on_drag: Callable[[float, float], None],
    ) -> None:
        super().__init__(on_point)
        self.marks: Marks | None = None
        self.span: tuple[float, ...] = (0, 0)
        """The section's seconds, during which a dot shows where each dancer has got to."""
        self._on_choose, self._on_drag, self._motions = on_choose, on_drag, list[Motion]()
        self._grip: tuple[str, Array] | None = None
        """Who is being dragged, and from where."""
        self._by = np.zeros(2)

    def show_marks(self, marks: Marks, motions: Sequence[Motion]) -> None:
        self.marks, self._motions, self.points = marks, [*motions], marks.points
        routes = _on_floor(marks.routes)
        self.box = np.array([routes.min((0, 1)), routes.max((0, 1))])
        chosen = marks.names if marks.who else ()
        self.shapes = [
            polyline("trail" if name in chosen else "path", route)
            for name, route in zip(marks.plan.cast, routes, strict=True)
            if np.ptp(route, axis=0).max() > STILL_M
        ]
        self.stage = marks.plan.stage
        self._place_markers()

    def _place_markers(self) -> None:
        assert self.marks
        marks, markers = self.marks, []
        for name, route in zip(marks.plan.cast, marks.routes, strict=True):
            at = route[-1:, :2] + (self._by if name in marks.names else 0)
            lit = name in marks.names and bool(marks.who or self.has_class("active"))
            place, facing = Shape("", _on_floor(at)), Shape("", route[-1:, 2])
            markers.append((name, place, facing, CHOSEN if lit else OTHER))
        self.markers = sorted(markers, key=lambda marker: marker[3] == CHOSEN)

    def _dancer_at(self, column: int, row: int) -> str | None:
        """A label can be missed by a cell."""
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
        if self.drawing:
            super().clicked()

    def route_shapes(self) -> list[Shape]:
        return []  # the routes go through the points already

    def signs(self) -> list[tuple[float, float, str, str]]:
        signs = [(x, z, "◆", "trail") for x, z in self.points]
        if self.span[0] < self.seconds < self.span[1]:
            for motion in self._motions:
                frame = min(motion.frames_in(self.seconds), len(motion) - 1)
                x, _y, z = motion.position("pelvis")[frame]
                signs.append((x, z, "•", "#9ee7ff"))
        return signs

    def draw(self, columns: int, rows: int) -> list[Row]:
        if not (self.marks and self.stage):
            return []
        self._place_markers()
        picture = super().draw(columns, rows)
        x, z = self.cursor if self.drawing else np.round(self.marks.centre + self._by, 2) + 0.0
        if self.drawing or self.marks.who or self._grip or self.has_class("active"):
            self.border_subtitle = text(f"{place_words(x, z, self.stage)}  {x:g}, {z:g}")
        return picture
