"""Tries edits on one version, as often as need be, and stores one only when it is accepted."""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from archive.messages import Message
from archive.store.access.viewing import Viewing
from archive.store.db.database import Database
from archive.store.db.refs import whole_ref_of
from archive.store.editing import committing, drafts, gathering, planner
from archive.store.editing.figures import Figure, figures_of, load_figure
from archive.store.graph.versions import (
    Derivation,
    Ref,
    Version,
    get_version,
    held_motion,
    in_reverse,
    meant_by,
)


@dataclass(frozen=True)
class Trial:
    figure: Figure
    """Of an ensemble, the chosen dancer's, or else the first."""
    report: Mapping[str, Any]
    warnings: tuple[Message, ...]
    _name: str
    _drafts: tuple[drafts.Draft, ...]
    _inputs: gathering.EditInputs
    figures: tuple[Figure, ...] = ()
    """Every dancer's, in order."""

    @property
    def sources(self) -> tuple[UUID, ...]:
        """All the stored versions that it is made from."""
        return tuple(source.id for source in self._inputs.sources)


class Workbench:
    def __init__(
        self, database: Database, viewing: Viewing, ref: Ref, on_show: MutableMapping[UUID, Figure]
    ) -> None:
        self._database = database
        self._viewing = viewing
        with database.read() as session:
            meant = meant_by(session, ref)
            for row in meant.rows:
                held_motion(session, row)
        ids = [row.id for row in meant.rows]
        viewing.show(ids)
        with database.read() as session:
            loaded = [load_figure(session, id, on_show) for id in ids]
            self.versions = tuple(get_version(session, id) for id in ids)
            """Every dancer's, in order. An ordinary version is alone here."""
        self.figures = tuple(figure for figure, _ in loaded)
        self.chosen = meant.chosen
        """The dancer of an ensemble whom the edits are for, from 0. It may be set."""
        self._inputs = loaded[0][1]

    @property
    def version(self) -> Version:
        return self.versions[self.chosen or 0]

    @property
    def figure(self) -> Figure:
        return self.figures[self.chosen or 0]

    def _gathered(self, name: str, others: Sequence[Ref]) -> gathering.EditInputs:
        if not (others or self.version.dancer):
            return self._inputs
        pairs = zip(self.versions, self.figures, strict=True)
        at_hand = {version.id: figure.motion for version, figure in pairs}
        with self._database.read() as session:
            is_whole = self.version.dancer and self.chosen is None
            own: Ref = whole_ref_of(session, self.version.id) if is_whole else self.version
            inputs = gathering.gather_for(session, name, [own, *others], at_hand)
        if others:
            self._viewing.show([source.id for source in inputs.sources])
        return inputs

    def attempt(
        self,
        name: str,
        options: Mapping[str, Any],
        others: Sequence[Ref] = (),
        *,
        correct: bool = False,
    ) -> Trial:
        """Try an operation without storing its result. `others` are its further sources."""
        inputs = self._gathered(name, others)
        planned = planner.plan(
            self._database, name, options, inputs, inputs.clip_ids[0], correct=correct
        )
        models = [model for _, model in inputs.mass_models]
        figures = tuple(figures_of(planned, models, self.figure))
        shown = inputs.chosen or 0
        results = [made.result for made in planned if made.dancer in (0, shown + 1)]
        report = {key: value for result in results for key, value in result.report.items()}
        warnings = tuple(warning for made in planned for warning in made.result.warnings)
        return Trial(figures[shown], report, warnings, name, tuple(planned), inputs, figures)

    def accept(self, trial: Trial, *, name: str | None = None, note: str = "") -> Derivation:
        """Store a trial's motion exactly as it was shown, without computing it again.

        Of an ensemble, it returns the chosen dancer's new version, or else the first.
        """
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
            return in_reverse(committing.commit(writer, planned))[trial._inputs.chosen or 0]
