"""A panel that is drawn line by line, from runs of characters."""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

from archive.exports.drawing.braille import Row
from archive.exports.drawing.scene import COLOURS


@lru_cache(512)
def _style(base: Style, name: str) -> Style:
    return base + Style.parse(COLOURS.get(name, name) or "none")


class Canvas(Widget):
    """A run's style is one of the scene's, or any that Rich knows."""

    DEFAULT_CLASSES = "panel"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._base = Style()

    def draw(self, columns: int, rows: int) -> list[Row]:
        raise NotImplementedError

    def redraw(self) -> None:
        self.rows = self.draw(*self.size) if self.size else []
        self._base = self.rich_style
        self.refresh()

    def on_resize(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        runs = self.rows[y] if y < len(self.rows) else []
        strip = Strip([Segment(text, _style(self._base, style)) for text, style in runs])
        return strip.adjust_cell_length(self.size.width, self._base)


def written(row: Row, column: int, words: str, style: str) -> Row:
    """Return a row with words written over it from `column`, moved left if they would not fit."""
    strip = Strip([Segment(text, name) for text, name in row])  # type: ignore[arg-type]
    label = Strip([Segment(words, style)])  # type: ignore[arg-type]
    column = max(0, min(column, strip.cell_length - label.cell_length))
    parts = strip.crop(0, column), label, strip.crop(column + label.cell_length)
    return [(segment.text, str(segment.style or "")) for part in parts for segment in part]
