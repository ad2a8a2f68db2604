"""A piece's sections under a ruler of eights, with what each dancer does in them."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise

from rich.cells import set_cell_size
from textual import events
from textual.geometry import Size

from archive.exports.counts import EIGHT
from archive.exports.drawing.braille import Row
from archive.formatting import plain
from archive.messages.language import _
from archive.piece.sections import Section
from archive.tui.marks import START
from archive.tui.widgets.canvas import written
from archive.tui.widgets.stage import CHOSEN
from archive.tui.widgets.tracks import BLOCKS, CURSOR, NAME_CELLS, REFUSED, Tracks
from archive.tui.words import part_label, who_words

HEADS = "bold #dfe6f0 on #3b4f6b", "bold #dfe6f0 on #48607f"
CHOSEN_PART = "#ffe2b8 on #6b4a17"
SIGNS = {"line": "━", "rows": "≡", "circle": "○", "arc": "◠", "v": "∨", "diagonals": "⫽"}
EIGHT_CELLS = 6, 24  # the least, under which it scrolls, and the most
MOST_LANES = 8


def _sign(section: Section) -> str:
    if not (formation := section.formation):
        return ""
    if formation.wheel:
        return "↺" if formation.wheel > 0 else "↻"
    return SIGNS[formation.shape] if formation.shape else "∴"


class SectionTimeline(Tracks):
    """A low screen has one lane, for the chosen dancers. A tall one has a lane for each dancer."""

    def __init__(
        self,
        on_select: Callable[[int], None],
        on_choose: Callable[[tuple[str, ...], bool], None],
        on_seek: Callable[[float], None],
    ) -> None:
        super().__init__(on_seek)
        self.chosen: tuple[str, ...] = ()
        self._on_select, self._on_choose = on_select, on_choose
        self._times: list[float] = []

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        lanes = min(len(self.plan.cast), MOST_LANES) if self.plan and self.tall else 1
        return 2 + self.wave_rows + lanes

    def on_click(self, event: events.Click) -> None:
        if not (self.plan and (at := event.get_content_offset(self))):
            return
        seconds, lane = self._seconds(at.x), at.y - self.wave_rows - 2
        if lane < -1:
            self._on_seek(seconds)
            return
        if at.x >= NAME_CELLS:
            self._on_select(bisect_right(self._times, seconds) - 1)
        elif lane == -1:
            self._on_select(START)
        if lane == -1:
            self._on_choose((), False)
        elif self.tall:  # a click on a name adds that dancer, or takes them out
            toggle = at.x < NAME_CELLS or event.ctrl or event.shift
            self._on_choose(self.plan.cast[self._top + lane :][:1], toggle)

    def draw(self, columns: int, rows: int) -> list[Row]:
        if not (plan := self.plan) or not plan.tempo or (room := columns - NAME_CELLS) < 2:
            return []
        count_s, index = 60 / plan.tempo, max(self.index, 0)
        times = self._times = [count * count_s for count in plan.starts]
        cells = min(max((room - 1) / plan.starts[-1] * EIGHT, EIGHT_CELLS[0]), EIGHT_CELLS[1])
        self._scale = cells / EIGHT / count_s
        self._bring_into_view(times[index], times[index + 1], times[-1], room)
        if times[index] <= self.seconds <= times[index + 1]:
            self._bring_into_view(self.seconds, self.seconds, times[-1], room)
        top = [self._ruler(count_s, cells, room), *self._waveform(room), self._heads(room)]
        if not self.tall:
            name = who_words(plan, self.chosen) if self.chosen else _("all")
            return [*top, self._lane(name, plan.members(self.chosen), room)]
        names = [plan.cast[place] for place in self._lanes(len(plan.cast), rows - len(top))]
        return [*top, *(self._lane(name, (name,), room) for name in names)]

    def _ruler(self, count_s: float, cells: float, room: int) -> Row:
        row = [(" " * room, "")]
        every = 1 if cells >= 16 else 4
        first = int(self._left / count_s / EIGHT) * EIGHT
        counts = range(first, int((self._left + room / self._scale) / count_s) + 1, every)
        for count in sorted(counts, key=lambda count: count % EIGHT == 0):
            label = "·" if count % EIGHT else f"╷{count // EIGHT + 1}"
            if 0 <= (column := self._column(count * count_s)) <= room - len(label):
                row = written(row, column, label, "floor" if count % EIGHT else "stage")
        return [(set_cell_size(_("eights"), NAME_CELLS), "stage"), *self._with_moments(row, room)]

    def _blocks(self, blocks: list[tuple[str, str, str]], room: int) -> Row:
        """For each section its label, the sign at its end, and its style."""
        row: Row = []
        for (label, sign, style), span in zip(blocks, pairwise(self._times), strict=True):
            first, last = (min(max(self._column(seconds), 0), room) for seconds in span)
            end = f"{sign} " if sign and last - first > 3 else ""
            if last > first:
                row.append((set_cell_size(f"▏{label}", last - first - len(end)) + end, style))
        return row

    def _heads(self, room: int) -> Row:
        assert self.plan
        cautions = self.preview.cautions if self.preview else ()
        refused, blocks = {c.section for c in cautions if c.refused}, []
        for index, section in enumerate(self.plan.sections):
            style = f"bold #11141a on {REFUSED}" if index in refused else HEADS[index % 2]
            label = ("✖" if index in refused else "") + (plain(section.name) or str(index + 1))
            blocks.append((label, _sign(section), CURSOR if index == self.index else style))
        start = set_cell_size(_("start"), NAME_CELLS - 1)
        style = CURSOR if self.index == START else "stage"
        return [(start, style), (" ", ""), *self._blocks(blocks, room)]

    def _lane(self, title: str, names: tuple[str, ...], room: int) -> Row:
        assert self.plan
        chosen, blocks = not self.chosen or names[0] in self.chosen, []
        for index, section in enumerate(self.plan.sections):
            parts = self.plan.parts_in(section)
            label = "/".join(dict.fromkeys(part_label(parts[n]) for n in names if n in parts))
            style = BLOCKS[index % 2] if label else "floor"
            blocks.append((label, "", CHOSEN_PART if chosen and index == self.index else style))
        name = set_cell_size(plain(title), NAME_CELLS - 1) + " "
        return [(name, CHOSEN if chosen and self.chosen else "trunk"), *self._blocks(blocks, room)]
