"""The floor from above, with the front at the bottom, and a cursor to draw paths with."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from rich.cells import cell_len, set_cell_size
from textual import events

from archive.exports.drawing.braille import Row, draw
from archive.exports.drawing.camera import Camera
from archive.exports.drawing.scene import COLOURS, Lines, Shape, floor_shapes, polyline
from archive.formatting import plain
from archive.messages.language import _
from archive.tui.widgets.canvas import Canvas, written
from archive.tui.widgets.text import text

Point = tuple[float, float]
Marker = tuple[str, Shape, Shape, str]
"""A dancer: the name, where they are, their heading in radians, and the style."""
GRID_M = 0.25
MOST_DOTS = 20  # along a side
ARROWS = "↓↘→↗↑↖←↙"
PROP, PROP_STYLE = "◈", f"bold {COLOURS['prop']}"
CHOSEN, OTHER = "bold #ffa62b", "bold white"


class StageView(Canvas):
    def __init__(self, on_point: Callable[[], None]) -> None:
        super().__init__()
        self.stage: Point | None = (10, 8)
        self.box = np.zeros((2, 3))
        self.shapes: Sequence[Shape] = ()
        self.markers: Sequence[Marker] = ()
        self.points: Sequence[Point] = ()
        self.cursor: Point = (0, 0)
        self.drawing = False
        self.seconds = 0.0
        self._on_point = on_point

    def _camera(self) -> Camera:
        corners = [*self.box[:, ::2], *self.points, *([self.cursor] if self.drawing else [])]
        if self.stage:
            corners += [np.array(self.stage) * side / 2 for side in (-1, 1)]
        box = np.insert(np.array([np.min(corners, 0), np.max(corners, 0)]), 1, 0, axis=1)
        return Camera.fitting(box, 0, math.pi / 2, self.size.width / (2 * self.size.height))

    def move_cursor(self, x: int, z: int) -> None:
        self.put_cursor(self.cursor[0] + x * GRID_M, self.cursor[1] + z * GRID_M)

    def put_cursor(self, x: float, z: float) -> None:
        self.cursor = round(x / GRID_M) * GRID_M + 0.0, round(z / GRID_M) * GRID_M + 0.0
        self.redraw()

    def floor_at(self, column: int, row: int) -> Point:
        columns, rows = self.size
        return self._camera().on_floor(2 * column + 1, 4 * row + 2, 2 * columns, 4 * rows)

    def cell_of(self, x: float, z: float, camera: Camera | None = None) -> tuple[int, int]:
        columns, rows = self.size
        pixel = (camera or self._camera()).project(np.array([x, 0, z]), 2 * columns, 4 * rows)
        return int(pixel[0] // 2), int(pixel[1] // 4)

    def label(self, name: str) -> str:
        """Shorten a dancer's name, to leave room for a neighbour's."""
        return set_cell_size(plain(name), max(self.size.width // 12, 3)).rstrip()

    def on_click(self, event: events.Click) -> None:
        if at := event.get_content_offset(self):
            self.put_cursor(*self.floor_at(*at))
            self.clicked()

    def clicked(self) -> None:
        self._on_point()

    def _floor(self) -> list[Shape]:
        """Return the floor's shapes.

        A stage has a dot for each metre, as a grid's lines would hide the routes.
        """
        shapes = floor_shapes(self.box, self.stage)
        if not self.stage:
            return shapes
        step = math.ceil(max(self.stage) / MOST_DOTS)
        each_way = [side // 2 // step for side in self.stage]
        xs, zs = (np.arange(-count, count + 1) * step for count in each_way)
        dots = np.array([[(x, 0, z)] * 2 for x in xs for z in zs])
        return [Lines("floor", dots[None]), *(s for s in shapes if s.style != "floor")]

    def route_shapes(self) -> list[Shape]:
        if len(self.points) < 2:
            return []
        return [polyline("trail", np.insert(np.array(self.points, float), 1, 0, axis=1))]

    def signs(self) -> list[tuple[float, float, str, str]]:
        """Return the signs to draw on the floor, each as x, z, text and style."""
        return [(x, z, "◆", "trail") for x, z in self.points[1:]]

    def prop_places(self) -> list[Point]:
        """Return where props are. Their signs make room for the dancers' labels."""
        return []

    def draw(self, columns: int, rows: int) -> list[Row]:
        camera = self._camera()
        shapes = [*self._floor(), *self.shapes, *self.route_shapes()]
        picture = draw(shapes, self.seconds, camera, columns, rows)

        def write(x: float, z: float, words: str, style: str, before: float = 0) -> None:
            column, row = self.cell_of(x, z, camera)
            if 0 <= row < rows:
                column -= int(cell_len(words) * before)
                picture[row] = written(picture[row], column, words, style)

        if self.stage:
            x, z = self.stage[0] / 2, self.stage[1] / 2
            write(0, -z, f" {_('upstage')} ", "stage", 0.5)
            if self.cell_of(x, z, camera)[0] - self.cell_of(-x, z, camera)[0] >= 36:
                write(-x, z, f"{_('stage right')} ", "stage")
                write(x, z, f" {_('stage left')}", "stage", 0.95)
            write(0, z, f" {_('audience')} ", "stage", 0.5)
        for sign in self.signs():
            write(*sign)
        labelled = set[tuple[int, int]]()
        for name, place, heading, style in self.markers:
            x, _y, z = place.at(self.seconds)
            arrow = ARROWS[round(float(heading.at(self.seconds)) / (math.pi / 4)) % 8]
            write(x, z, self.label(name) + arrow, style)
            column, row = self.cell_of(x, z, camera)
            labelled |= {(column + n, row) for n in range(cell_len(self.label(name)) + 1)}
        for x, z in self.prop_places():
            column, row = self.cell_of(x, z, camera)
            free = (each for each in range(columns) if (each, row) not in labelled)
            if 0 <= row < rows and 0 <= column < columns:
                column = min(free, key=lambda each: abs(each - column - 0.1), default=column)
                picture[row] = written(picture[row], column, PROP, PROP_STYLE)
        if self.drawing:
            write(*self.cursor, "┼", CHOSEN)
        size = "{:g} × {:g} m".format(*self.stage) if self.stage else ""
        self.border_subtitle = text("x {:g}, z {:g}".format(*self.cursor) if self.drawing else size)
        return picture
