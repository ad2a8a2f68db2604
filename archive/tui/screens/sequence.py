"""The sequence: add, reorder and remove steps, and render them. Every change is saved."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.widget import Widget
from textual.widgets import DataTable

from archive.store.sequences import Sequence, Step
from archive.store.values import Derivation, Version
from archive.tui.actions import bindings
from archive.tui.screens.base import ArchiveScreen, app_of
from archive.tui.screens.dialogs import Choices, Picker
from archive.tui.screens.lineage import LineageScreen
from archive.tui.widgets.details import origin_text, text

SHOWN_CHOICES = 100
Change = Callable[[list[Step], int], int]
"""Edits the steps in place, given the cursor's row, and returns the row to go to."""


def with_sequence(screen: ArchiveScreen, then: Callable[[str], object], ask: bool = False) -> None:
    """Go on with the sequence that is being arranged, after asking which if need be."""
    app, sequences = app_of(screen), screen.archive.sequences
    if app.sequence_name and not ask:
        then(app.sequence_name)
        return

    def find(typed: str) -> Choices:
        typed, known = typed.strip(), [sequence.name for sequence in sequences.list()]
        choices = [(name, text(name)) for name in known if typed.casefold() in name.casefold()]
        if typed in known:
            return sorted(choices, key=lambda choice: choice[0] != typed)
        return [*choices, (typed, text(f"Start '{typed}'", "italic"))] if typed else choices

    def open_or_start(name: str) -> str:
        known = {sequence.name for sequence in sequences.list(retired=True)}
        return name if name in known else sequences.add(name).name

    def opened(name: str) -> None:
        app.sequence_name = name
        then(name)

    def chosen(name: str | None) -> None:
        if name:
            app.call(screen, lambda: open_or_start(name), opened, in_turn=True)

    app.push_screen(Picker("Which sequence?", "Pick one, or type a new name", find), chosen)


class SequenceScreen(ArchiveScreen):
    NAME = "Sequence"
    BINDINGS: ClassVar[list[BindingType]] = bindings(NAME)
    AUTO_FOCUS = "DataTable"

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name_to_open = name
        self.sequence: Sequence | None = None
        self._versions: list[Version] = []

    @property
    def table(self) -> DataTable[Text]:
        return self.query_one(DataTable)

    def compose_left(self) -> Iterator[Widget]:
        yield DataTable(cursor_type="row", classes="panel")

    def on_mount(self) -> None:
        self._open(self._name_to_open)

    def _open(self, name: str) -> None:
        self._name_to_open = name
        self._work(lambda: (self.archive.sequences.get(name), 0), failed=lambda: None)

    def _work(self, work: Callable[[], tuple[Sequence, int]], failed: Callable[[], object]) -> None:
        def run() -> tuple[Sequence, list[Version], int]:
            sequence, row = work()
            return (
                sequence,
                [self.archive.versions.get(s.ref) for s in sequence.dancers[0].steps],
                row,
            )

        app_of(self).call(self, run, lambda done: self._show(*done), in_turn=True, failed=failed)

    def _show(self, sequence: Sequence, versions: list[Version], row: int) -> None:
        self.sequence, self._versions, table = sequence, versions, self.table
        with table.prevent(DataTable.RowHighlighted):
            table.clear(columns=True).add_columns("#", "Step", "Origin", "Length")
            for number, v in enumerate(versions, 1):
                table.add_row(
                    text(number), text(v.ref), origin_text(v.origin), text(f"{v.duration:5.1f} s")
                )
            table.move_cursor(row=row)
        table.border_title = text(sequence.name)
        table.border_subtitle = (
            f"{len(versions)} steps, {sum(v.duration for v in versions):.1f} s before seams"
        )
        self.on_data_table_row_highlighted()

    def on_data_table_row_highlighted(self) -> None:
        if self._versions:
            self.play(self._versions[self.table.cursor_row])
        else:
            self.play_nothing("This sequence has no steps yet. Press a to add a clip.")

    def _change(self, change: Change) -> None:
        table = self.table

        def save() -> tuple[Sequence, int]:
            # Writes take turns, so this sees the sequence and cursor that the last one left.
            sequence = self.sequence or self.archive.sequences.get(self._name_to_open)
            steps = list(sequence.dancers[0].steps)
            row = change(steps, table.cursor_row)
            return self.archive.sequences.update(sequence, dancers=sequence.with_steps(steps)), row

        self._work(save, failed=lambda: self._open(self._name_to_open))

    def action_add_step(self) -> None:
        def find(query: str) -> Choices:
            found = (listing.latest for listing in self.archive.clips.search(query, SHOWN_CHOICES))
            return [
                (v.id.hex, text(f"{v.ref}  {v.duration:.1f} s  ").append(origin_text(v.origin)))
                for v in found
            ]

        def chosen(ref: str | None) -> None:
            def insert(steps: list[Step], row: int) -> int:
                steps.insert(row + 1, Step(ref=str(ref)))
                return row + 1

            if ref:
                self._change(insert)

        self.app.push_screen(Picker("Add a clip", "Type to search", find), chosen)

    def action_remove_step(self) -> None:
        def remove(steps: list[Step], row: int) -> int:
            del steps[row : row + 1]
            return row

        self._change(remove)

    def action_move_step(self, by: int) -> None:
        def move(steps: list[Step], row: int) -> int:
            if not 0 <= row + by < len(steps):
                return row
            steps.insert(row + by, steps.pop(row))
            return row + by

        self._change(move)

    def action_render(self, correct: bool) -> None:
        app, sequences, table = app_of(self), self.archive.sequences, self.table

        def render() -> tuple[Derivation, Sequence]:
            made = sequences.render(self.sequence or self._name_to_open, correct=correct)[0]
            return made, sequences.get(self._name_to_open)

        def idle() -> None:
            table.loading = False
            table.focus()

        def done(rendered: tuple[Derivation, Sequence]) -> None:
            made, self.sequence = rendered
            idle()
            app.tell(f"Stored {made.version.ref}. Press l for its lineage.")
            self.play(made.version)

        if not table.loading:
            table.loading = True
            app.call(self, render, done, in_turn=True, failed=idle)

    def action_lineage(self) -> None:
        if self.shown:
            self.app.push_screen(LineageScreen(self.shown))

    def action_choose(self) -> None:
        with_sequence(self, self._open, ask=True)
