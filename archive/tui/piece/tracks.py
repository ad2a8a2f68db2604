"""A stretch of time that scrolls, with the music's waveform, the warnings and the playhead."""

from functools import lru_cache

from rich.cells import set_cell_size

from archive.exports.drawing.braille import Row
from archive.media.music.recording import Recording
from archive.messages.language import _
from archive.store.editing.staging.rehearsal import Preview
from archive.tui.widgets.canvas import Canvas, written
from archive.tui.widgets.text import WARNING

BLOCKS, CURSOR = ("#dfe6f0 on #27384f", "#dfe6f0 on #31475f"), "bold #11141a on #ffa62b"
REFUSED, WAVE = "#ff4d6a", "#4f9d94"
GRADES = {"good": ("●", "#6fdc8c"), "fair": ("◐", "#f2c94c"), "poor": ("✖", REFUSED)}
NAME_CELLS = 7
BARS = " ▁▂▃▄▅▆▇█"


@lru_cache(4)
def _bars(music: Recording, from_s: float, to_s: float, columns: int, rows: int) -> list[str]:
    heights = [round(loud * 8 * rows) for loud in music.loudness(from_s, to_s, columns)]
    return [
        "".join(BARS[min(max(height - 8 * row, 0), 8)] for height in heights)
        for row in reversed(range(rows))
    ]


class Tracks(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.preview: Preview | None = None
        """None while it is being made."""
        self.music: Recording | None = None
        self.seconds = 0.0
        self._scale, self._left, self._top = 1.0, 0.0, 0

    @property
    def tall(self) -> bool:
        return self.screen.has_class("-tall")

    @property
    def wave_rows(self) -> int:
        return 0 if not self.music else 2 if self.tall else 1

    def _column(self, seconds: float) -> int:
        return round((seconds - self._left) * self._scale)

    def _seconds(self, x: int) -> float:
        return self._left + (x - NAME_CELLS + 0.5) / self._scale

    def _bring_into_view(self, start: float, stop: float, whole: float, room: int) -> None:
        shown = (room - 1) / self._scale
        self._left = max(min(max(self._left, stop - shown), start, whole - shown), 0)

    def _lanes(self, chosen: int, count: int, rows: int) -> range:
        """Return the dancers for whom there is room, with the chosen one among them."""
        self._top = min(max(self._top, chosen - rows + 1), chosen, max(count - rows, 0))
        return range(self._top, min(self._top + rows, count))

    def _waveform(self, music_from: float, pace: float, room: int) -> list[Row]:
        if not self.music:
            return []
        from_s = music_from + self._left * pace
        lines = _bars(self.music, from_s, from_s + room / self._scale * pace, room, self.wave_rows)
        names = [*[""] * (len(lines) - 1), _("music")]
        return [
            [(set_cell_size(name, NAME_CELLS), "stage"), (line, WAVE)]
            for name, line in zip(names, lines, strict=True)
        ]

    def _with_moments(self, ruler: Row, room: int) -> Row:
        """Write the warnings and the playhead on a ruler."""
        cautions = self.preview.cautions if self.preview else ()
        signs = [(c.seconds, "!", REFUSED if c.refused else WARNING) for c in cautions]
        for seconds, sign, colour in [*signs, (self.seconds, "▼", "white")]:
            if seconds is not None and 0 <= (column := self._column(seconds)) < room:
                ruler = written(ruler, column, sign, f"bold {colour}")
        return ruler
