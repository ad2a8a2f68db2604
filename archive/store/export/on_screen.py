"""Gathers the bundle of what a program is showing, which need not be stored. Nothing is written.

The motion stays on the viewer's screen, so it needs a reason for watching, and not for leaving.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from uuid import UUID

from sqlalchemy.orm import Session

from archive.engine.operations.base import least_original
from archive.exports.bundle import Bundle, Cue, Performance
from archive.messages import Phrase
from archive.piece.sequence import Sequence as Plan
from archive.piece.steps import steps_of
from archive.store.access.rights import rights_of, rights_rows
from archive.store.access.viewing import Viewing
from archive.store.db.database import Database
from archive.store.editing.figures import Figure
from archive.store.editing.sequences import pinned_versions
from archive.store.editing.staging.rehearsal import Preview, Rehearsal
from archive.store.export.bundle import bundle_of, check_room_for
from archive.store.export.staging import holdings_of, movement_name, section_cues
from archive.store.graph.versions import held_motion, version_row

TRIAL = Phrase("Not stored yet")
PREVIEW = Phrase("Preview: this motion is not stored")
PART_OF_PREVIEW = Phrase("Preview up to a section that is refused: this motion is not stored")


class OnScreen:
    def __init__(self, database: Database, viewing: Viewing) -> None:
        self._database = database
        self._viewing = viewing

    def stored(self, ids: Sequence[UUID]) -> Bundle:
        """Return the bundle of one version or ensemble, or of two side by side."""
        self._check_shown(ids)
        with self._database.read() as session:
            return bundle_of(session, ids, rights_of(session, ids))

    def trial(
        self, dancers: Sequence[UUID], others: Sequence[UUID], results: Sequence[Figure]
    ) -> Bundle:
        """Return a version's dancers, beside what an edit of them and of `others` would make."""
        ids = [*dancers, *others]
        self._check_shown(ids)
        with self._database.read() as session:
            before = bundle_of(session, dancers, rights_of(session, ids))
        sizes = [each.motion.size for each in before.performances]
        check_room_for(sizes + [each.motion.size for each in results])
        after = (
            Performance(own.name, "", "", new.origin, new.motion, new.model, (), member=new.member)
            for own, new in zip(before.performances, results, strict=True)
        )
        return replace(
            before,
            performances=(*before.performances, *after),
            label={**before.label, "origin": least_original(*(each.origin for each in results))},
            compares=True,
            unsaved=TRIAL,
        )

    def preview(self, plan: Plan, preview: Preview, is_whole: bool = True) -> Bundle:
        """Return a piece's preview, in which someone must dance. It has no music."""
        with self._database.read() as session:
            ids = pinned_versions(session, plan)
        self._check_shown(ids)
        with self._database.read() as session:
            rights = rights_of(session, ids)
            performances = _performances(session, plan, preview.parts)
        check_room_for([each.motion.size for each in performances])
        if not any(caution.refused for caution in preview.cautions):
            holds = holdings_of(plan, preview.layout)
            performances = tuple(replace(each, holds=holds[each.name]) for each in performances)
        return Bundle(
            title=plan.name,
            performances=performances,
            label={"origin": least_original(*(p.origin for p in performances))} | asdict(rights),
            stage=plan.stage,
            pulse=preview.layout.pulse(plan),
            facts=tuple(rights_rows(rights)),
            sections=section_cues(plan, preview.layout),
            unsaved=PREVIEW if is_whole else PART_OF_PREVIEW,
        )

    def _check_shown(self, ids: Collection[UUID]) -> None:
        """Refuse what has been withdrawn or restricted since the program loaded it."""
        with self._database.read() as session:
            for id in ids:
                held_motion(session, version_row(session, id))
        self._viewing.show(ids)


def _performances(
    session: Session, plan: Plan, parts: Sequence[Rehearsal]
) -> tuple[Performance, ...]:
    refs = {name: [each.step.ref for each in steps_of(plan, name)] for name in plan.cast}
    names = {ref: movement_name(session, ref) for ref in set().union(*refs.values())}
    found = []
    for part in parts:
        if figure := part.figure:
            danced = zip(part.steps, refs[part.dancer], strict=False)
            cues = tuple(Cue(step["from_s"], step["to_s"], names[ref]) for step, ref in danced)
            own = Performance(part.dancer, "", "", figure.origin, figure.motion, figure.model, cues)
            found.append(replace(own, member=figure.member))
    return tuple(found)
