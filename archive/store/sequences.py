"""Sequences: editable arrangements. The numerics load only when they are needed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError, ConflictError
from archive.models import AttachmentRow, DancerRow, SequenceRow, StepRow
from archive.store import plan_files, rights
from archive.store.catalogue import Movements
from archive.store.database import Database
from archive.store.entries import Fields
from archive.store.plans import Sequence, SequenceFields, Step
from archive.store.references import find_named, find_version, ref_of
from archive.store.shelf import Shelf
from archive.store.values import Derivation, Progress, unwatched

if TYPE_CHECKING:
    from archive.store.rehearsal import Preview
    from archive.store.suggesting import Suggestions


class Sequences(Shelf[SequenceRow, Sequence]):
    kind, table, fields, entry = "sequence", SequenceRow, SequenceFields, Sequence

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._rehearsed: dict[Any, Any] = {}

    def add_from_set(self, name: str, set: str, **fields: Any) -> Sequence:
        """Start from a set's traditional order: the reference of each movement that has one."""
        steps = [m.reference for m in Movements(self._database).list(set=set) if m.reference]
        if not steps:
            raise ArchiveError(f"No movement of '{set}' has a capture yet.")
        return self.add(name, dancers=[{"steps": steps}], **fields)

    def save(self, sequence: Sequence) -> Sequence:
        """Store a changed value. It refuses if someone else has changed the sequence since."""
        return self.update(sequence, **sequence.model_dump(exclude={"id", "revision"}))

    def append(self, name: str, step: Step | str, dancer: str | None = None) -> Sequence:
        sequence = self.get(name)
        place = sequence.place_of(dancer)
        end = len(sequence.dancers[place].steps)
        return self.save(sequence.with_steps_at(place, slice(end, end), [step]))

    def set_music(self, name: str, path: str | Path) -> Sequence:
        """Attach a sound file, and make it the sequence's music."""
        from archive.store.attachments import Attachments

        return self.update(name, music=Attachments(self._database).add(path, sequence=name).name)

    def write_file(self, name: str, path: str | Path, *, force: bool = False) -> None:
        """Write the sequence as TOML."""
        sequence = self.get(name)
        data = plan_files.write_plan(sequence)
        rights.hand_out(self._database, Path(path), data, force, [sequence.id])

    def read_file(
        self, path: str | Path, *, name: str | None = None, replace: bool = False
    ) -> Sequence:
        """Add the sequence in a TOML file. With `replace`, it may take the place of one."""
        fields = plan_files.read_plan(Path(path), name).model_dump()
        with self._database.write() as writer:
            row = writer.session.scalar(select(SequenceRow).filter_by(name=fields["name"]))
            if row and not replace:
                raise ConflictError(f"There is a sequence '{row.name}'. Use --name or --replace.")
            if row:
                self.edit(writer, row, fields)
            return self.value(writer.session, row or self.insert(writer, fields))

    def preview(self, sequence: Sequence | str) -> "Preview":
        """What rendering would give, with its seams and warnings. The value need not be saved."""
        from archive.store.rehearsal import preview

        plan = self.get(sequence) if isinstance(sequence, str) else sequence
        return preview(self._database, plan, self._rehearsed)

    def suggest(
        self, sequence: Sequence | str, *, dancer: str | None = None, after: int | None = None
    ) -> "Suggestions":
        """The clips that could follow step number `after`, or the last, and a route to the next."""
        from archive.store.suggesting import suggest

        plan = self.get(sequence) if isinstance(sequence, str) else sequence
        steps = plan.dancers[place := plan.place_of(dancer)].steps
        index = (len(steps) if after is None else after) - 1
        plan.step(place, index)
        with self._database.read() as session:
            return suggest(session, *steps[index : index + 2])

    def render(
        self,
        sequence: Sequence | str,
        *,
        correct: bool = False,
        note: str = "",
        dry_run: bool = False,
        progress: Progress = unwatched,
    ) -> tuple[Derivation, ...]:
        """Store a version for each dancer, in that dancer's own clip.

        Returns each dancer's result first, then the versions that were made on the way.
        """
        from archive.store.rehearsal import render

        return render(self._database, sequence, correct, note, dry_run, progress)

    @classmethod
    def read(cls, session: Session, row: SequenceRow) -> dict[str, Any]:
        refs = {
            id: ref_of(session, id) for id in {s.version_id for d in row.dancers for s in d.steps}
        }
        dancers = [
            {
                "name": dancer.name,
                "steps": [{"ref": refs[step.version_id], **step.options} for step in dancer.steps],
                **dancer.options,
            }
            for dancer in row.dancers
        ]
        music = (id := row.options.get("music")) and session.get(AttachmentRow, UUID(id))
        named = {"dancers": dancers, "music": music.name if music and not music.withdrawn else None}
        return super().read(session, row) | row.options | named

    @classmethod
    def write(cls, session: Session, row: SequenceRow, fields: dict[str, Any]) -> None:
        known, dancers = {dancer.name: dancer for dancer in row.dancers}, []
        refs = {step["ref"] for dancer in fields["dancers"] for step in dancer["steps"]}
        ids = {ref: find_version(session, ref).id for ref in refs}
        for position, options in enumerate(fields.pop("dancers")):
            name, steps = options.pop("name"), options.pop("steps")
            dancer = known.get(name) or DancerRow(id=uuid4(), name=name)
            dancer.position, dancer.options = position, options
            del dancer.steps[len(steps) :]
            dancer.steps += [StepRow(position=i) for i in range(len(dancer.steps), len(steps))]
            for step_row, step in zip(dancer.steps, steps, strict=True):
                step_row.version_id = ids[step.pop("ref")]
                step_row.options = Step.of({"ref": "", **step}).model_dump(
                    mode="json", exclude={"ref"}, exclude_defaults=True
                )
            dancers.append(dancer)
        row.dancers = dancers
        if music := fields["music"]:
            fields["music"] = str(find_named(session, AttachmentRow, "attachment", music).id)
        super().write(session, row, {key: fields.pop(key) for key in Fields.model_fields})
        row.options = fields
