"""A track for each dancer, under a ruler of seconds or counts."""

from collections.abc import Callable

from rich.cells import set_cell_size
from textual import events
from textual.geometry import Size

from archive.exports.drawing.braille import Row
from archive.formatting import plain
from archive.messages.language import _
from archive.piece.sequence import Step
from archive.tui.widgets.canvas import written
from archive.tui.widgets.tracks import BLOCKS, CURSOR, NAME_CELLS, Tracks

GRADES = {"good": ("●", "#6fdc8c"), "fair": ("◐", "#f2c94c"), "poor": ("✖", "#ff4d6a")}
LEAST_STEP_CELLS, UNKNOWN_S = 9, 5.0
TICKS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 1024, 8192), (1, 2, 5, 10, 20, 30, 60, 120, 300, 3600)


def _label(step: Step) -> str:
    signs = (
        "⇄" * step.mirror
        + f"×{step.repeat}" * (step.repeat > 1)
        + "✂" * bool(step.from_ or step.to)
    )
    return f"{signs} {plain(step.ref.removesuffix('@1'))}".strip()


class Timeline(Tracks):
    def __init__(
        self, on_select: Callable[[int, int], None], on_seek: Callable[[float], None]
    ) -> None:
        super().__init__(on_seek)
        self._on_select = on_select
        self._known: list[list[tuple[float, float]]] = []

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return 1 + self.wave_rows + (len(self.plan.dancers) if self.plan else 1)

    def spans(self, place: int) -> list[tuple[float, float]]:
        """In seconds. Until a part can be danced, its steps are all of one length."""
        assert self.plan
        count = len(self.plan.dancers[place].steps)
        if self.preview and (steps := self.preview.parts[place].steps):
            return [(step["from_s"], step["to_s"]) for step in steps]
        if not self.preview and place < len(self._known) and len(self._known[place]) == count:
            return self._known[place]
        return [(i * UNKNOWN_S, (i + 1) * UNKNOWN_S) for i in range(count)]

    def on_click(self, event: events.Click) -> None:
        if self.plan and (at := event.get_content_offset(self)):
            seconds = self._seconds(at.x)
            place = self._top + at.y - 1 - self.wave_rows
            if at.y <= self.wave_rows:
                self._on_seek(seconds)
            elif place < len(self.plan.dancers):
                self._on_select(place, sum(stop <= seconds for _, stop in self.spans(place)))

    def draw(self, columns: int, rows: int) -> list[Row]:
        if not self.plan or (room := columns - NAME_CELLS) < 2:
            return []
        tracks = self._known = [self.spans(place) for place in range(len(self.plan.dancers))]
        whole = max([1.0, *(track[-1][1] for track in tracks if track)])
        self._scale = max(room - 1, LEAST_STEP_CELLS * max(map(len, tracks))) / whole
        own = tracks[self.place] or [(0, 0)]
        self._bring_into_view(*own[min(self.index, len(own) - 1)], whole, room)
        top = [self._ruler(room), *self._waveform(room)]
        shown = self._lanes(len(tracks), rows - len(top))
        return [*top, *(self._track(place, tracks[place], room) for place in shown)]

    def _ruler(self, room: int) -> Row:
        tempo = self.plan and self.plan.tempo
        unit = 60 / tempo if tempo else 1
        every = next((n for n in TICKS[not tempo] if n * unit * self._scale >= 6), 8192)
        row = [(" " * room, "")]
        first = int(self._left / unit / every) * every
        for tick in range(first, int((self._left + room / self._scale) / unit) + 1, every):
            if 0 <= (column := self._column(tick * unit)) < room - 4:
                row = written(row, column, f"╷{tick + bool(tempo)}", "stage")
        row = self._with_moments(row, room)
        return [(set_cell_size(_("count") if tempo else _("s"), NAME_CELLS), "stage"), *row]

    def _track(self, place: int, spans: list[tuple[float, float]], room: int) -> Row:
        assert self.plan
        dancer, part = self.plan.dancers[place], self.preview and self.preview.parts[place]
        row = [("·" * room, "floor")]
        for index, (step, (start, stop)) in enumerate(zip(dancer.steps, spans, strict=True)):
            first, last = self._column(start), min(self._column(stop), room)
            if last > (left := max(first, 0)):
                chosen = (place, index) == (self.place, self.index)
                style = CURSOR if chosen else BLOCKS[index % 2]
                held = (
                    round(part.steps[index]["hold_s"] * self._scale) if part and part.steps else 0
                )
                held = min(held, last - left - 1)
                label = set_cell_size("  "[: 1 + bool(index)] + _label(step), last - left - held)
                row = written(row, left, label + "┄" * held, style)
                if index and first >= 0 and part and part.seams:
                    glyph, colour = GRADES[part.seams[index - 1]["grade"]]
                    row = written(row, first, glyph, colour)
        troubled = self.preview and any(place in i.dancers for i in self.preview.incidents)
        sign = ("!", GRADES["poor"][1]) if troubled or (part and part.warnings) else (" ", "")
        name = set_cell_size(plain(dancer.name), NAME_CELLS - 2)
        return [(name, "bold #ffa62b" if place == self.place else "trunk"), sign, (" ", ""), *row]
