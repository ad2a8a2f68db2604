"""A piece's sections under a ruler, with what each dancer does in them."""

from collections.abc import Callable
from itertools import pairwise

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.geometry import Size

from archive.exports.counts import EIGHT
from archive.exports.drawing.braille import Row
from archive.exports.prop_words import prop_name
from archive.formatting import plain
from archive.messages.language import _
from archive.piece.custody import PropStory
from archive.piece.pulse import Pulse, pace_of_music
from archive.piece.sections import Section
from archive.piece.steps import steps_of
from archive.piece.words import who_words
from archive.tui.piece.cursor import Cursor
from archive.tui.piece.marks import START
from archive.tui.piece.prop_lanes import blocks_of, followed_props
from archive.tui.piece.tracks import BLOCKS, CURSOR, GRADES, NAME_CELLS, REFUSED, Tracks
from archive.tui.piece.words import part_label, step_label
from archive.tui.widgets.canvas import written
from archive.tui.widgets.stage import CHOSEN, PROP

HEADS = "bold #dfe6f0 on #3b4f6b", "bold #dfe6f0 on #48607f"
CHOSEN_PART = "#ffe2b8 on #6b4a17"
SIGNS = {
    "line": "━",
    "rows": "≡",
    "circle": "○",
    "rings": "◎",
    "arc": "◠",
    "v": "∨",
    "diagonals": "⫽",
}
HOLD = "∞"
EIGHT_CELLS = 6, 24  # the least, under which it scrolls, and the most
LEAST_STEP_CELLS = 9
TICKS_S = (1, 2, 5, 10, 20, 30, 60, 120, 300, 3600)
MOST_LANES, MOST_PROP_LANES = 8, 3
Span = tuple[float, float]


def _sign(section: Section) -> str:
    if not (formation := section.formation):
        return ""
    if formation.wheel:
        return "↺" if formation.wheel > 0 else "↻"
    return SIGNS[formation.shape] if formation.shape else "∴"


class Timeline(Tracks):
    """A low screen has one lane, for the chosen dancers. A tall one has a lane for each dancer."""

    cursor: Cursor

    def __init__(
        self,
        on_select: Callable[[float], None],
        on_choose: Callable[[tuple[str, ...], bool], None],
        on_seek: Callable[[float], None],
    ) -> None:
        super().__init__()
        self._on_select, self._on_choose, self._on_seek = on_select, on_choose, on_seek
        self._known: dict[str, list[Span]] = {}

    @property
    def _head_rows(self) -> int:
        """A piece that is one list of steps has no sections to name."""
        return 0 if self.cursor.plan.is_one_list else 1

    @property
    def _props(self) -> list[PropStory]:
        """Those that have a lane. If there are too many, those of the chosen dancers come first."""
        cursor, most = self.cursor, MOST_PROP_LANES if self.tall else 1
        stories = followed_props(cursor)
        if len(stories) > most:
            stories.sort(key=lambda story: story.record.dancers.isdisjoint(cursor.chosen))
        return stories[:most]

    @property
    def _has_lanes(self) -> bool:
        return self.tall or self.cursor.plan.is_one_list

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        lanes = min(len(self.cursor.plan.cast), MOST_LANES) if self._has_lanes else 1
        return 1 + self.wave_rows + self._head_rows + len(self._props) + lanes

    def spans(self, name: str) -> list[Span]:
        """Return the seconds of each of a dancer's steps.

        Until they have been danced, they are as they last were, or they share their section evenly.
        """
        plan, starts = self.cursor.plan, self.cursor.layout.starts_s
        steps = steps_of(plan, name)
        if self.preview and (danced := self.preview.parts[plan.place_of(name)].steps):
            self._known[name] = [(step["from_s"], step["to_s"]) for step in danced]
            return self._known[name]
        if not self.preview and len(self._known.get(name, ())) == len(steps):
            return self._known.get(name, [])
        spans = []
        for section, place, _step in steps:
            count = sum(other.section == section for other in steps)
            share = (starts[section + 1] - starts[section]) / count
            spans.append((starts[section] + place * share, starts[section] + (place + 1) * share))
        return spans

    def on_click(self, event: events.Click) -> None:
        if not (at := event.get_content_offset(self)):
            return
        seconds, lane = self._seconds(at.x), at.y - 1 - self.wave_rows - self._head_rows
        lane -= len(self._props)
        if at.y <= self.wave_rows:
            self._on_seek(seconds)
            return
        if lane < 0:
            self._on_choose((), False)
        elif self._has_lanes:  # a click on a name adds that dancer, or takes them out
            toggle = event.ctrl or event.shift or (at.x < NAME_CELLS and bool(self._head_rows))
            self._on_choose(self.cursor.plan.cast[self._top + lane :][:1], toggle)
        if at.x >= NAME_CELLS:
            self._on_select(seconds)
        elif lane < 0:
            self._on_select(-1)

    def draw(self, columns: int, rows: int) -> list[Row]:
        if (room := columns - NAME_CELLS) < 2:
            return []
        cursor, plan = self.cursor, self.cursor.plan
        self._fit(room)
        top = [self._ruler(room), *self._waveform(plan.music_from, pace_of_music(plan), room)]
        top += [self._heads(room)] if self._head_rows else []
        top += [self._prop_lane(story, room) for story in self._props]
        if not self._has_lanes:
            title = who_words(plan, cursor.chosen) if cursor.chosen else _("all")
            return [*top, self._lane(title, plan.members(cursor.chosen), room)]
        places = self._lanes(cursor.lead_place, len(plan.cast), rows - len(top))
        return [*top, *(self._lane(plan.cast[i], (plan.cast[i],), room) for i in places)]

    def _fit(self, room: int) -> None:
        """Show the whole piece if its eights and steps stay legible, and else the cursor's part."""
        cursor, plan = self.cursor, self.cursor.plan
        whole = max(cursor.layout.starts_s[-1], 1)
        self._scale = (room - 1) / whole
        if cursor.pulse and any(section.counts for section in plan.sections):
            tempo = cursor.pulse.mean_tempo(0, whole)
            least, most = (cells / EIGHT * tempo / 60 for cells in EIGHT_CELLS)
            self._scale = min(max(self._scale, least), most)
        longest = (max((len(p.steps) for p in s.parts), default=0) for s in plan.sections)
        self._scale = max(self._scale, LEAST_STEP_CELLS * sum(longest) / whole)
        start, stop = cursor.span
        if cursor.is_on_steps and cursor.steps:
            start, stop = self.spans(cursor.lead)[cursor.number]
        self._bring_into_view(start, stop, whole, room)
        if start <= self.seconds <= stop:
            self._bring_into_view(self.seconds, self.seconds, whole, room)

    def _ruler(self, room: int) -> Row:
        pulse, row = self.cursor.pulse, [(" " * room, "")]
        for seconds, label in self._counts(pulse, room) if pulse else self._seconds_ticks(room):
            if 0 <= (column := self._column(seconds)) <= room - len(label):
                row = written(row, column, label, "floor" if label == "·" else "stage")
        title = set_cell_size(_("eights") if pulse else _("s"), NAME_CELLS)
        return [(title, "stage"), *self._with_moments(row, room)]

    def _counts(self, pulse: Pulse, room: int) -> list[tuple[float, str]]:
        """Return the ticks of the eights, after the dots between them, which they may cover."""
        right = self._left + room / self._scale
        cells = round(self._scale * 60 / pulse.mean_tempo(self._left, right) * EIGHT, 3)
        every = 1 if cells >= 16 else 4 if cells >= 5.5 else EIGHT * int(6 / cells + 1)
        first = int(pulse.counts_at(self._left) / max(every, EIGHT)) * max(every, EIGHT)
        counts = range(first, int(pulse.counts_at(right)) + 1, every)
        dots = [(pulse.seconds_at(count), "·") for count in counts if count % EIGHT]
        eights = [count for count in counts if count % EIGHT == 0]
        return dots + [(pulse.seconds_at(count), f"╷{count // EIGHT + 1}") for count in eights]

    def _seconds_ticks(self, room: int) -> list[tuple[float, str]]:
        every = next((n for n in TICKS_S if n * self._scale >= 6), TICKS_S[-1])
        first, last = int(self._left / every) * every, int(self._left + room / self._scale)
        return [(second, f"╷{second}") for second in range(first, last + 1, every)]

    def _with_block(self, row: Row, span: Span, label: str, end: str, style: str, room: int) -> Row:
        """Write a block over a span of the row, with a label at its start and a sign at its end."""
        first, last = (min(max(self._column(seconds), 0), room) for seconds in span)
        if last <= first:
            return row
        return written(row, first, set_cell_size(label, last - first - len(end)) + end, style)

    def _heads(self, room: int) -> Row:
        cursor, row = self.cursor, [(" " * room, "")]
        cautions = self.preview.cautions if self.preview else ()
        refused = {caution.section for caution in cautions if caution.refused}
        for index, span in enumerate(pairwise(cursor.layout.starts_s)):
            section = cursor.plan.sections[index]
            style = f"bold #11141a on {REFUSED}" if index in refused else HEADS[index % 2]
            label = ("▏✖" if index in refused else "▏") + (plain(section.name) or str(index + 1))
            label += f" ♩{section.tempo:g}" if section.tempo else ""
            is_wide = (span[1] - span[0]) * self._scale > 3
            signs = (HOLD if section.holds else "") + _sign(section)
            end = f"{signs} " if signs and is_wide else ""
            row = self._with_block(
                row, span, label, end, CURSOR if index == cursor.index else style, room
            )
        start = set_cell_size(_("start"), NAME_CELLS - 1)
        return [(start, CURSOR if cursor.index == START else "stage"), (" ", ""), *row]

    def _prop_lane(self, story: PropStory, room: int) -> Row:
        row, end = [(" " * room, "")], self.cursor.layout.starts_s[-1]
        for block in blocks_of(story, self.cursor):  # each covers the rest of the one before
            row = self._with_block(row, (block.from_s, end), block.label, "", block.style, room)
        name = set_cell_size(PROP + prop_name(story.prop.name), NAME_CELLS - 1)
        return [(name, "prop"), (" ", ""), *row]

    def _lane(self, title: str, names: tuple[str, ...], room: int) -> Row:
        """Draw what some dancers do. A list of steps is the lead's, or else the first one's."""
        cursor, plan = self.cursor, self.cursor.plan
        is_chosen = not cursor.chosen or names[0] in cursor.chosen
        shown = cursor.lead if cursor.lead in names else names[0]
        row = [(" " * room, "")]
        for index, span in enumerate(pairwise(cursor.layout.starts_s)):
            parts = plan.parts_in(plan.sections[index])
            if self._goes_freely(shown, index):
                continue
            label = "/".join(dict.fromkeys(part_label(parts[n]) for n in names if n in parts))
            style = BLOCKS[index % 2] if label else "floor"
            if is_chosen and index == cursor.index and not plan.is_one_list:
                style = CHOSEN_PART
            held = (name for hold in plan.sections[index].holds for name in plan.members(hold.who))
            sign = "" if set(names).isdisjoint(held) else HOLD
            row = self._with_block(row, span, f"▏{sign}{label}", "", style, room)
        row = self._with_steps(row, shown, room)
        name = set_cell_size(plain(title), NAME_CELLS - 1)
        is_lit = is_chosen and bool(cursor.chosen)
        return [(name, CHOSEN if is_lit else "trunk"), self._trouble(names), *row]

    def _goes_freely(self, name: str, index: int) -> bool:
        """Whether a dancer's steps in a section have times of their own, and are drawn at those."""
        section = self.cursor.plan.sections[index]
        part = self.cursor.plan.parts_in(section).get(name)
        return part is not None and not (part.ref and section.counts)

    def _trouble(self, names: tuple[str, ...]) -> tuple[str, str]:
        cautions = self.preview.cautions if self.preview else ()
        placed = [each for each in cautions if each.refused or each.seconds is not None]
        is_warned = any(name in each.dancers for each in placed for name in names)
        return ("!", GRADES["poor"][1]) if is_warned else (" ", "")

    def _with_steps(self, row: Row, name: str, room: int) -> Row:
        """Write a dancer's lists of steps, with their holds and the grades of their seams."""
        cursor, plan = self.cursor, self.cursor.plan
        danced = self.preview.parts[plan.place_of(name)] if self.preview else None
        is_free = [self._goes_freely(name, index) for index in range(len(plan.sections))]
        steps = zip(steps_of(plan, name), self.spans(name), strict=True)
        for number, ((section, place, step), span) in enumerate(steps):
            first, last = self._column(span[0]), min(self._column(span[1]), room)
            if not is_free[section] or last <= max(first, 0):
                continue
            is_here = (section, place) == (cursor.index, cursor.place)
            is_chosen = is_here and name in plan.members(cursor.who)
            hold_s = danced.steps[number]["hold_s"] if danced and danced.steps else 0
            label = ("  " if number else " ") + step_label(step)
            beside_label = last - max(first, 0) - cell_len(label) - 1
            held = "┄" * min(round(hold_s * self._scale), beside_label)
            row = self._with_block(
                row, span, label, held, CURSOR if is_chosen else BLOCKS[number % 2], room
            )
            if number and first >= 0 and danced and danced.seams:
                row = written(row, first, *GRADES[danced.seams[number - 1]["grade"]])
        return row
