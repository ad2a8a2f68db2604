"""Sequences: editable arrangements, and rendering them into versions."""

from collections.abc import Callable, Iterable
from typing import Any, Self
from uuid import UUID, uuid4

from pydantic import Field, model_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.errors import ArchiveError
from archive.models import ClipRow, DancerRow, SequenceRow, StepRow
from archive.records import ClipName, Record, Text
from archive.store.entries import Fields, Stamp
from archive.store.references import find_version, ref_of
from archive.store.shelf import Shelf, snapshot
from archive.store.values import Derivation


class Step(Record):
    ref: Text
    """The version. Saving pins it, so later edits of its clip do not change the sequence."""
    enter: str | None = None
    leave: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_ref(cls, value: Any) -> Any:
        return {"ref": value} if isinstance(value, str) else value


class Dancer(Record):
    name: ClipName = "1"
    steps: tuple[Step, ...] = ()


class SequenceFields(Fields):
    name: ClipName
    """The name that commands know it by."""
    dancers: tuple[Dancer, ...] = Field((Dancer(),), min_length=1)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({dancer.name for dancer in self.dancers}) < len(self.dancers):
            raise ValueError("Each dancer needs a name of their own")
        return self


class Sequence(Stamp, SequenceFields):
    def with_steps(self, steps: Iterable[Step | str]) -> list[Dancer]:
        """The dancers, with other steps for the first one."""
        first, *others = self.dancers
        return [Dancer.of({**dict(first), "steps": tuple(steps)}), *others]


def _target(session: Session, dancer: DancerRow) -> UUID | None:
    """The clip that takes a dancer's renders, unless it was withdrawn."""
    return session.scalar(select(ClipRow.id).filter_by(id=dancer.clip_id, withdrawn=False))


class Sequences(Shelf[SequenceRow, Sequence]):
    kind, table, fields, entry = "sequence", SequenceRow, SequenceFields, Sequence

    def append(self, name: str, step: Step | str) -> Sequence:
        """Add a step at the end of the first dancer's."""
        sequence = self.get(name)
        return self.update(
            sequence, dancers=sequence.with_steps([*sequence.dancers[0].steps, step])
        )

    def render(
        self,
        sequence: Sequence | str,
        *,
        correct: bool = False,
        note: str = "",
        dry_run: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> tuple[Derivation, ...]:
        """Store a version for each dancer, in that dancer's own clip.

        Returns each dancer's result first, then the versions that were made on the way.
        """
        from archive.store import drafts, editing

        with self._database.read() as session:
            row = self.current(session, sequence)
            saved, clips = self.value(session, row), [_target(session, d) for d in row.dancers]
            if idle := [dancer.name for dancer in saved.dancers if not dancer.steps]:
                who = f"dancer '{idle[0]}'" if len(clips) > 1 else f"'{saved.name}'"
                raise ArchiveError(f"There is nothing to render: {who} has no steps. Add a clip.")
            materials = [editing.gather(session, [s.ref for s in d.steps]) for d in saved.dancers]
        plans: list[list[drafts.Draft]] = []
        for dancer, material, clip in zip(saved.dancers, materials, clips, strict=True):
            if progress:
                progress(len(plans), len(clips))
            name = saved.name if len(clips) == 1 else f"{saved.name}-{dancer.name}"
            target = clip or drafts.NewClip(material.new_clip(name).fields, renamable=True)
            request = {"steps": [step.model_dump(exclude={"ref"}) for step in dancer.steps]}
            plans.append(editing.plan("arrange", request, material, target, note, correct))
        with self._database.write(keep=not dry_run) as writer:
            row = self.current(writer.session, saved)
            old, stored = snapshot(row), [drafts.commit(writer, plan) for plan in plans]
            for dancer_row, plan in zip(row.dancers, plans, strict=True):
                target = plan[-1].clip
                dancer_row.clip_id = target.id if isinstance(target, drafts.NewClip) else target
            self.log_edit(writer, row, old)
        return (*(own[-1] for own in stored), *(d for own in stored for d in reversed(own[:-1])))

    @classmethod
    def read(cls, session: Session, row: SequenceRow) -> dict[str, Any]:
        dancers = [
            {
                "name": dancer.name,
                "steps": [
                    {"ref": ref_of(session, s.version_id), **s.options} for s in dancer.steps
                ],
                **dancer.options,
            }
            for dancer in row.dancers
        ]
        return super().read(session, row) | row.options | {"dancers": dancers}

    @classmethod
    def write(cls, session: Session, row: SequenceRow, fields: dict[str, Any]) -> None:
        known, dancers = {dancer.name: dancer for dancer in row.dancers}, []
        for position, options in enumerate(fields.pop("dancers")):
            name, steps = options.pop("name"), options.pop("steps")
            dancer = known.get(name) or DancerRow(id=uuid4(), name=name)
            dancer.position, dancer.options = position, options
            del dancer.steps[len(steps) :]
            dancer.steps += [StepRow(position=i) for i in range(len(dancer.steps), len(steps))]
            for step_row, step in zip(dancer.steps, steps, strict=True):
                step_row.version_id, step_row.options = (
                    find_version(session, step.pop("ref")).id,
                    step,
                )
            dancers.append(dancer)
        row.dancers = dancers
        super().write(session, row, {key: fields.pop(key) for key in Fields.model_fields})
        row.options = fields
