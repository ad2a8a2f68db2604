"""What a choreographer does with a sequence. The numerics load only when they are needed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

from sqlalchemy import select

from archive.engine.records import Name, Record
from archive.errors import ArchiveError, ConflictError, InvalidError, NotFoundError
from archive.media.music.beat import Beat, tapped
from archive.models.sequences import SequenceRow
from archive.piece import sequence_toml
from archive.piece.sequence import Sequence, Step
from archive.store.access.release import Leaving, write_logged
from archive.store.access.rights import Rights
from archive.store.access.viewing import Viewing
from archive.store.catalog.kinds import sequence_states
from archive.store.catalog.kinds.attachments import Attachments
from archive.store.catalog.kinds.movements import Movements
from archive.store.catalog.kinds.sequence_rows import SequenceRepository
from archive.store.catalog.kinds.sequence_states import State
from archive.store.db import content
from archive.store.db.database import Database
from archive.store.db.files import read_file
from archive.store.graph.pins import places_of_pins
from archive.store.graph.versions import Derivation, Progress, no_progress, version_row

if TYPE_CHECKING:
    from archive.media.music.recording import Recording
    from archive.piece.blocking import Blocking
    from archive.store.editing.rehearsal import Preview, Studio
    from archive.store.editing.suggesting import Suggestions


class _StateName(Record):
    name: Name


def of_steps(sequence: Sequence) -> Sequence:
    """The same value, for something that only applies to a dancer's own steps."""
    if sequence.sections:
        raise ArchiveError(
            "in-sections",
            "'{name}' is in sections, so its dancers have no steps of their own. Change a section "
            "or one of its parts.",
            name=sequence.name,
        )
    return sequence


class Sequences(SequenceRepository):
    def __init__(self, database: Database, viewing: Viewing) -> None:
        super().__init__(database)
        self._viewing = viewing
        self._studio: Studio | None = None
        self._decoded: tuple[tuple[str, str], Recording] | None = None

    def add_from_set(self, name: str, set: str, **fields: Any) -> Sequence:
        """Start from a set's traditional order: the reference of each movement that has one."""
        steps = [m.reference for m in Movements(self._database).list(set=set) if m.reference]
        if not steps:
            raise ArchiveError(
                "set-without-captures", "No movement of '{set}' has a capture yet.", set=set
            )
        return self.add(name, dancers=[{"steps": steps}], **fields)

    def save(self, sequence: Sequence) -> Sequence:
        """Store a changed value. It refuses if someone else has changed the sequence since."""
        return self.update(sequence, **sequence.model_dump(exclude={"id", "revision"}))

    def append(self, name: str, step: Step | str, dancer: str | None = None) -> Sequence:
        sequence = of_steps(self.get(name))
        place = sequence.place_of(dancer)
        end = len(sequence.dancers[place].steps)
        return self.save(sequence.with_steps_at(place, slice(end, end), [step]))

    def set_music(self, name: str, path: str | Path) -> Sequence:
        """Attach a sound file, and make it the sequence's music."""
        return self.update(name, music=Attachments(self._database).add(path, sequence=name).name)

    def music(self, sequence: Sequence | str) -> "Recording | None":
        """Its music, decoded, if it has any. The last one is kept."""
        from archive.media.music.recording import Recording

        if not (name := (self.get(sequence) if isinstance(sequence, str) else sequence).music):
            return None
        with self._database.read() as session:
            row = Attachments.find(session, name)
            if row.withdrawn:
                raise content.WithdrawnError(
                    "withdrawn", "This music was withdrawn from the archive."
                )
            if not row.stored:
                raise ArchiveError(
                    "not-stored",
                    "The music '{name}' was too large to store. Attach a smaller file.",
                    name=row.name,
                )
            id, key, last = row.id, (row.name, row.sha256), self._decoded
        self._viewing.show([id])
        if last and last[0] == key:
            return last[1]
        with self._database.read() as session:
            data = content.get(session, key[1])
        recording = Recording(key[0], data)
        self._decoded = key, recording
        return recording

    def beat(self, sequence: Sequence | str, taps: Iterable[float] | None = None) -> Beat:
        """That of its music, or of taps at these seconds. Nothing is saved."""
        if taps is not None:
            return tapped(tuple(taps))
        if not (music := self.music(sequence)):
            raise NotFoundError(
                "no-music", "The sequence has no music to find a beat in. Attach some first."
            )
        return music.beat()

    def write_file(
        self, name: str, path: str | Path, *, force: bool = False, reason: str = ""
    ) -> Rights:
        """Write the sequence as TOML. Returns the terms under which it left."""
        with self._database.read() as session:
            sequence = self.value(session, self.find(session, name))
            leaving = Leaving.of(session, [sequence.id])
        data = sequence_toml.write_plan(sequence)
        write_logged(self._database, leaving, Path(path), data, [sequence.id], force, reason)
        return leaving.rights

    def read_file(
        self, path: str | Path, *, name: str | None = None, replace: bool = False
    ) -> Sequence:
        """Add the sequence in a TOML file. With `replace`, it may take the place of one."""
        path = Path(path)
        try:
            fields = sequence_toml.read_plan(read_file(path), path.stem, name).model_dump()
        except ArchiveError as error:
            raise ArchiveError(error.message.within(path)) from None
        with self._database.write() as writer:
            row = writer.session.scalar(select(SequenceRow).filter_by(name=fields["name"]))
            if row and not replace:
                raise ConflictError(
                    "name-taken",
                    "There is a sequence '{name}'. Use --name or --replace.",
                    name=row.name,
                )
            if row:
                self.edit(writer, row, fields)
            return self.value(writer.session, row or self.insert(writer, fields))

    def states(self, name: str) -> tuple[State, ...]:
        """Each saved state, from the first, with what changed in words."""
        with self._database.read() as session:
            return sequence_states.states_of(session, self.find(session, name))

    def compare(self, name: str, old: int | str, new: int | str | None = None) -> tuple[str, ...]:
        """What changed from one state to another, or to today's. A state is a number or a name."""
        with self._database.read() as session:
            row = self.find(session, name)
            a, b = (
                self.value(session, row)
                if state is None
                else sequence_states.find_state(session, row, state)[1]
                for state in (old, new)
            )
            return sequence_states.differences(a, b)

    def restore(self, sequence: Sequence | str, state: int | str) -> Sequence:
        """Save an earlier state again, as the latest. The sequence keeps its name."""
        with self._database.write() as writer:
            row = self.current(writer.session, sequence)
            _, fields = sequence_states.find_state(writer.session, row, state)
            self.edit(writer, row, fields.model_dump(exclude={"name", "retired"}))
            return self.value(writer.session, row)

    def name_state(self, sequence: str, name: str, state: int | str | None = None) -> State:
        """Today's, if none is given. A name that is in use moves to this state."""
        if (name := _StateName.of({"name": name}).name).isdigit():
            raise InvalidError(
                "state-name-is-number",
                "A state's name cannot be a number, as states have those already.",
            )
        with self._database.write() as writer:
            session, row = writer.session, self.find(writer.session, sequence)
            wanted = len(sequence_states.saved_states(session, row)) if state is None else state
            number, _ = sequence_states.find_state(session, row, wanted)
            writer.log(sequence_states.NAMING, row.id, {"state": number, "name": name})
            return sequence_states.states_of(session, row)[number - 1]

    def blocking(self, sequence: Sequence) -> tuple["Blocking", ...]:
        """For each section, every dancer's route and mark. It is quick, and loads no motion."""
        from archive.piece.blocking import blocking_of

        return tuple(blocking_of(sequence))

    def with_marks_moved(
        self, sequence: Sequence, index: int, who: Iterable[str], x: float, z: float
    ) -> Sequence:
        """The value with some dancers' marks moved: at a section's end, or with -1 at the start."""
        from archive.piece.blocking import with_marks_moved

        return with_marks_moved(sequence, index, tuple(who), x, z)

    def with_cast_of(self, sequence: Sequence, size: int) -> Sequence:
        """The value with so many dancers. New ones are like the first, and the last leave first."""
        while len(sequence.dancers) < size:
            sequence = sequence.with_new_dancer()
        while len(sequence.dancers) > size:
            sequence = sequence.without_dancer(len(sequence.dancers) - 1)
        return sequence

    def in_sections(self, sequence: Sequence) -> Sequence:
        """The value with its dancers' steps turned into sections, as nearly as they allow."""
        from archive.store.editing.sectioning import in_sections

        return in_sections(sequence, self.preview(sequence))

    def preview(self, sequence: Sequence | str) -> "Preview":
        """What rendering would give, with its seams and warnings. The value need not be saved."""
        from archive.store.editing.rehearsal import Studio

        plan = self.get(sequence) if isinstance(sequence, str) else sequence
        self._viewing.show(self._pinned(plan))
        self._studio = self._studio or Studio(self._database)
        return self._studio.preview(plan)

    def _pinned(self, plan: Sequence) -> set[UUID]:
        """A name that finds nothing is left for the preview to tell of."""
        fields, ids = plan.model_dump(), set()
        refs = {step.ref for dancer in plan.dancers for step in dancer.steps}
        with self._database.read() as session:
            for ref in refs | {holder[key] for holder, key in places_of_pins(fields)}:
                with suppress(ArchiveError):
                    ids.add(version_row(session, ref).id)
        return ids

    def suggest(
        self, sequence: Sequence | str, *, dancer: str | None = None, after: int | None = None
    ) -> "Suggestions":
        """The clips that could follow step number `after`, or the last, and a route to the next."""
        from archive.store.editing.suggesting import suggest

        plan = of_steps(self.get(sequence) if isinstance(sequence, str) else sequence)
        place = plan.place_of(dancer)
        steps = plan.dancers[place].steps
        index = (len(steps) if after is None else after) - 1
        plan.step(place, index)
        with self._database.read() as session:
            return suggest(session, *steps[index : index + 2])

    def superseded(self, sequence: Sequence | str) -> tuple[str, ...]:
        """The edits of dancers' clips since the last render, which another would leave behind."""
        from archive.store.editing.sequence_render import later_edits

        with self._database.read() as session:
            return later_edits(session, self.current(session, sequence))

    def render(
        self,
        sequence: Sequence | str,
        *,
        correct: bool = False,
        note: str = "",
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> tuple[Derivation, ...]:
        """Store a version for each dancer, in that dancer's own clip.

        Returns each dancer's result first, then the versions that were made on the way.
        """
        from archive.store.editing.sequence_render import render

        return render(self._database, sequence, correct, note, dry_run, progress)
