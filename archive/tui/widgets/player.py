"""A braille figure that plays a scene in real time."""

import math
import time

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

from archive.render.braille import Row, draw
from archive.render.camera import Camera
from archive.render.scene import COLOURS, Scene

FRAMES_A_SECOND = 30
ORBIT_STEP = math.radians(15)
THREE_QUARTER_VIEW = math.radians(30), math.radians(12)
STYLES = {"": Style(), **{name: Style(color=colour) for name, colour in COLOURS.items()}}


class Player(Widget):
    DEFAULT_CLASSES = "panel"

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self.seconds, self.playing, self.orbit = 0.0, True, 0.0
        self._rows: list[Row] = []
        self._ticked = time.monotonic()

    def on_mount(self) -> None:
        self.set_interval(1 / FRAMES_A_SECOND, self._tick)

    def on_resize(self) -> None:
        self._redraw()

    def show(self, scene: Scene | None) -> None:
        self.scene, self.seconds = scene, 0.0
        self._redraw()

    @property
    def frame(self) -> int:
        return (
            min(round(self.seconds / self.scene.frame_time), self.scene.frames - 1)
            if self.scene
            else 0
        )

    def control(self, what: str) -> None:
        if what == "toggle":
            self.playing = not self.playing
        elif what in ("back", "forward") and self.scene:
            frame = (self.frame + (1 if what == "forward" else -1)) % self.scene.frames
            self.playing, self.seconds = False, frame * self.scene.frame_time
        elif what in ("orbit_left", "orbit_right"):
            self.orbit += ORBIT_STEP if what == "orbit_right" else -ORBIT_STEP
        self._redraw()

    def _tick(self) -> None:
        now = time.monotonic()
        elapsed, self._ticked = now - self._ticked, now
        if self.scene and self.playing and self.screen.is_active:
            self.seconds = (self.seconds + elapsed) % (self.scene.frames * self.scene.frame_time)
            self._redraw()

    def _redraw(self) -> None:
        scene, (columns, rows) = self.scene, self.size
        self._rows, self.border_subtitle = [], ""
        if scene and columns and rows:
            azimuth, elevation = THREE_QUARTER_VIEW
            # A narrow panel must still hold outstretched arms.
            high = max(scene.size, 0.9 * scene.size * 2 * rows / columns)
            camera = Camera(
                scene.facing + azimuth + self.orbit, elevation, scene.focus[self.frame], high
            )
            self._rows = draw(scene, self.frame, camera, columns, rows)
            whole = (scene.frames - 1) * scene.frame_time
            state = "▶" if self.playing else "‖"
            self.border_subtitle = f"{state} {self.frame * scene.frame_time:.2f} / {whole:.2f} s"
        self.refresh()

    def render_line(self, y: int) -> Strip:
        base = self.rich_style
        if y >= len(self._rows):
            return Strip.blank(self.size.width, base)
        return Strip([Segment(text, base + STYLES[style]) for text, style in self._rows[y]])
