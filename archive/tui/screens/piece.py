"""Shows a piece in sections, with a cursor on one of them and some dancers chosen."""

from bisect import bisect_right
from itertools import zip_longest

from archive.errors import ArchiveError
from archive.exports.words import count_words, facing_words, place_words
from archive.messages.language import _
from archive.piece.sections import Part, Section
from archive.piece.sequence import Sequence
from archive.store.editing.rehearsal import Caution
from archive.tui import words
from archive.tui.marks import START, Marks
from archive.tui.screens.sequence import SequenceScreen
from archive.tui.widgets.details import Rows
from archive.tui.widgets.formation import FormationView
from archive.tui.widgets.sections import SectionTimeline
from archive.tui.widgets.stage import CHOSEN
from archive.tui.widgets.text import text


class PieceScreen(SequenceScreen):
    stage: FormationView
    timeline: SectionTimeline

    def __init__(self, plan: Sequence) -> None:
        super().__init__(plan)
        self.stage = FormationView(lambda: self.action_act("add_point"), self.choose, self._dragged)
        self.timeline = SectionTimeline(self.select, self.choose, self._seek)
        self.chosen: tuple[str, ...] = ()
        """The dancers that changes are for, in the order of choosing. Everyone, if empty."""
        self._follows = False
        """Whether the cursor goes with the playing preview. It stops for any other key."""

    @property
    def groups(self) -> tuple[str, ...]:
        if self.stage.drawing:
            return "Stage", "Route", "Player", "Everywhere"
        own = "Marks" if self.has_class("marking") else "Sections"
        return own, "Formations", "Dancers", "Sequence", "Player", "Everywhere"

    @property
    def section(self) -> Section:
        if self.index == START:
            raise ArchiveError(_("These are the starting places. Go to a section first."))
        return self.plan.sections[self.index]

    @property
    def who(self) -> tuple[str, ...]:
        """The chosen dancers as a plan names them: by their group, if they are one."""
        if self.chosen == self.plan.cast:
            return ()
        same = ((name,) for name, members in self.plan.groups.items() if members == self.chosen)
        return next(same, self.chosen)

    @property
    def marks(self) -> Marks:
        return Marks(self.plan, self.index, self.who)

    @property
    def part(self) -> Part:
        """That of the first chosen dancer who has one."""
        parts = self.plan.parts_in(self.section)
        for name in self.plan.members(self.chosen):
            if name in parts:
                return parts[name]
        raise ArchiveError(_("They rest in this section. Press a to give them a movement."))

    @property
    def _times(self) -> list[float]:
        return [count * 60 / (self.plan.tempo or 60) for count in self.plan.starts]

    def _section_at(self, seconds: float) -> int:
        return min(bisect_right(self._times, seconds + 1e-6), len(self.plan.sections)) - 1

    def action_act(self, action: str, group: str = "") -> None:
        self._follows = action == "player.play" or (self._follows and action.startswith("player."))
        super().action_act(action, group)

    def playhead_moved(self) -> None:
        index = self._section_at(self.stage.seconds)
        if index != self.index and (self._follows or not self.player.playing):
            self.index = index
            self.show_cursor()
        else:
            self._show_count()
            super().playhead_moved()

    def _show_count(self) -> None:
        now = words.moment_words(self.plan, self.stage.seconds)
        self.timeline.border_title = text(self.plan.name) + text(f"  {now}", "white")

    def _seek(self, seconds: float) -> None:
        self._follows = True
        self.player.seek(seconds)

    def _put_playhead(self, seconds: float) -> None:
        """Without moving the cursor."""
        self.stage.seconds = self.timeline.seconds = seconds
        self.player.seek(seconds)

    def select(self, index: int) -> None:
        self.index, self._follows = min(max(index, START), len(self.plan.sections) - 1), False
        self._put_playhead(self._times[max(self.index, 0)])
        self.show_cursor()

    def choose(self, names: tuple[str, ...], toggle: bool = False) -> None:
        if toggle:
            kept = tuple(name for name in self.chosen if name not in names)
            names = kept + tuple(name for name in names if name not in self.chosen)
        was, self.chosen, self._follows = self.place, names, False
        self.show_cursor()
        if was != self.place:
            self.start_preview()

    def _dragged(self, x: float, z: float) -> None:
        self.action_act(f"move_marks({x}, {z})")

    def go_to_change(self, old: Sequence) -> None:
        pairs = enumerate(zip_longest(old.sections, self.plan.sections))
        elsewhere = START if old.dancers != self.plan.dancers else self.index
        if (index := next((i for i, (a, b) in pairs if a != b), elsewhere)) != self.index:
            self.select(index)

    def go_to_caution(self, caution: Caution) -> None:
        seconds = caution.seconds
        self.select(self._section_at(seconds or 0) if caution.section is None else caution.section)
        if seconds is not None:
            self._put_playhead(seconds)
        self.choose(caution.dancers if len(caution.dancers) < len(self.plan.cast) else ())

    def display_plan(self, plan: Sequence) -> None:
        self.plan, old = plan, self.plan
        self.index = min(self.index, len(plan.sections) - 1)
        self.player.length, index = self._times[-1], max(self.index, 0)
        seconds = self.player.seconds
        if not self.player.playing and not self._times[index] <= seconds < self._times[index + 1]:
            self._put_playhead(self._times[index])
        self.plan = old
        super().display_plan(plan)

    def show_cursor(self) -> None:
        plan, stage = self.plan, self.stage
        self.chosen = tuple(name for name in self.chosen if name in plan.cast)
        self.place = plan.place_of(self.chosen[-1] if self.chosen else None)
        self.timeline.chosen, marks = self.chosen, self.marks
        figures = [part.figure for part in self.preview.parts] if self.preview else []
        stage.show_marks(marks, [figure.motion for figure in figures if figure])
        stage.span = (0, 0) if self.index == START else tuple(self._times[self.index :][:2])
        who = words.who_words(plan, self.chosen)
        stage.border_title = text(f"{_('Stage')}  ") + text(who, CHOSEN)
        self.show_facts(self._facts(marks))
        self._show_count()

    def _facts(self, marks: Marks) -> Rows:
        plan = self.plan
        if self.index == START:
            together: dict[str, list[str]] = {}
            for dancer in plan.dancers:
                said = place_words(*dancer.position, plan.stage)
                said += _(", ") + facing_words(dancer.facing)
                together.setdefault(said, []).append(dancer.name)
            return [("start", f"{words.who_words(plan, v)}: {k}") for k, v in together.items()]
        section, start = self.section, plan.starts[self.index]
        when = _(
            "{counts:g} counts from {moment}",
            counts=section.counts,
            moment=count_words(start),
        )
        title = text(f"{self.index + 1}. {section.name}".rstrip(), "bold")
        rows = [("section", title + text(f"  {when}", "not bold"))]
        parts, dancing = plan.parts_in(section), dict[str, list[str]]()
        for name in plan.cast:
            said = words.part_words(parts[name]) if name in parts else _("at rest")
            dancing.setdefault(said, []).append(name)
        told = "  ·  ".join(f"{words.who_words(plan, v)}: {k}" for k, v in dancing.items())
        advice = text("  " + _("Press a to give them a movement."), "dim")
        rows.append(("dancing", text(told) if parts else text(told) + advice))
        if formation := section.formation:
            taking = Marks(plan, self.index, formation.who)
            place = place_words(*taking.centre, plan.stage)
            said = words.formation_words(formation, place)
            rows.append(("formation", text(f"{words.who_words(plan, formation.who)}: {said}")))
        return rows
