"""Tries edits on one version, as often as need be, and stores one only when it is accepted."""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from archive.messages import Message
from archive.store.access.viewing import Viewing
from archive.store.db.database import Database
from archive.store.editing import drafts, planner
from archive.store.editing.figures import Figure, figure_of, load_figure
from archive.store.graph.versions import Derivation, Ref, get_version


@dataclass(frozen=True)
class Trial:
    figure: Figure
    report: Mapping[str, Any]
    warnings: tuple[Message, ...]
    _name: str
    _drafts: tuple[drafts.Draft, ...]
    _inputs: planner.EditInputs


class Workbench:
    def __init__(
        self, database: Database, viewing: Viewing, ref: Ref, on_show: MutableMapping[UUID, Figure]
    ) -> None:
        self._database = database
        self._viewing = viewing
        with database.read() as session:
            self.figure, self._inputs = load_figure(session, ref, on_show)
            self.version = get_version(session, self._inputs.sources[0].id)

    def attempt(
        self,
        name: str,
        options: Mapping[str, Any],
        others: Sequence[Ref] = (),
        *,
        correct: bool = False,
    ) -> Trial:
        """Try an operation without storing its result. `others` are its further sources."""
        inputs = self._inputs
        if others:
            with self._database.read() as session:
                own = {self.version.id: self.figure.motion}
                inputs = planner.gather(session, [self.version, *others], own)
            self._viewing.show([source.id for source in inputs.sources])
        planned = planner.plan(
            self._database, name, options, inputs, inputs.clip_ids[0], correct=correct
        )
        results = [made.result for made in planned]
        report = {key: value for result in results for key, value in result.report.items()}
        warnings = tuple(warning for result in results for warning in result.warnings)
        figure = figure_of(planned[-1], inputs.mass_model[1])
        return Trial(figure, report, warnings, name, tuple(planned), inputs)

    def accept(self, trial: Trial, *, name: str | None = None, note: str = "") -> Derivation:
        """Store a trial's motion exactly as it was shown, without computing it again."""
        own = trial._inputs.clip_ids[0]
        clip = trial._inputs.target(trial._name, name)
        notes = {trial._name: note}  # not for a correction that follows it
        planned = drafts.ready(
            [
                d.filed(clip, notes.get(d.operation, "")) if d.clip == own else d
                for d in trial._drafts
            ]
        )
        with self._database.write() as writer:
            return drafts.commit(writer, planned)[-1]
