"""Gives a sequence's clips its one body, and makes the drafts of each dancer's dance."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.engine import limits
from archive.engine.memo import let_go, remembered
from archive.engine.operations.arrange.records import ArrangeRequest
from archive.engine.operations.arrange.timing import planned_frames
from archive.engine.physics.mass import MassModel
from archive.errors import ArchiveError
from archive.models.versions import DerivationRow, InputRow, VersionRow
from archive.piece.cueing import Cues, cues_of
from archive.piece.sequence import Sequence
from archive.replay import engines
from archive.store.db.database import Database
from archive.store.editing import planner
from archive.store.editing.drafts import Draft, NewClip, Source, draft
from archive.store.graph.versions import get_derivations, held_motion, version_row

UNFILED = NewClip({}, renamable=True)
REMEMBERED_JOINT_FRAMES = 10_000_000  # what a dance is made from takes several times its own size


@dataclass(frozen=True, eq=False)
class Danced:
    conversions: tuple[Draft, ...]
    drafts: tuple[Draft, ...]
    """The arrangement, then any corrections. They are in no clip yet."""
    model: MassModel


class Casting:
    """Within a memo's run, whatever dancers have in common is made once."""

    def __init__(self, database: Database, sequence: Sequence) -> None:
        self._database, self._sequence, self._found = database, sequence, dict[str, UUID]()
        self._size, self._on_bodies = 0, set[tuple[UUID, UUID]]()

    def _ids(self, refs: tuple[str, ...]) -> tuple[UUID, ...]:
        with self._database.read() as session:
            for ref in set(refs) - self._found.keys():
                row = version_row(session, ref)
                held_motion(session, row)  # what is remembered may have been withdrawn since
                self._found[ref] = row.id
        return tuple(self._found[ref] for ref in refs)

    @cached_property
    def _lengths(self) -> dict[str, float]:
        refs = dict.fromkeys(ref for cues in cues_of(self._sequence) for ref in cues.refs)
        with self._database.read() as session:
            rows = {ref: version_row(session, ref) for ref in refs}
            return {ref: row.frames * row.frame_time for ref, row in rows.items()}

    def body_for(self, cues: Cues) -> str:
        """Return the clip whose body a dancer gets.

        With none stated, a cast in sections shares one. Other dancers each have their own.
        """
        refs = self._lengths if self._sequence.sections else cues.refs
        return self._sequence.body or max(refs, key=self._lengths.__getitem__)

    def check_size(self, cast: list[Cues]) -> None:
        """Refuse a cast that is too large, before any work.

        A dancer who will be refused for another reason is not counted.
        """
        for cues in (cues for cues in cast if cues.refs):
            with suppress(ArchiveError):
                body, *ids = self._ids((self.body_for(cues), *cues.refs))
                motions = [_converted(self._database, id, body)[0].motion for id in ids]
                self._on_bodies |= {(id, body) for id in ids}
                self._size += (
                    planned_frames(motions, cues.request) * motions[0].skeleton.joint_count
                )
            limits.check_sequence_size(self._size)

    def danced(self, cues: Cues, correct: bool = False, state: str | None = None) -> Danced:
        """Compute one dancer's motion. With no `state` to name, it is for a preview."""
        if self._size > REMEMBERED_JOINT_FRAMES:  # a dancer then shares only with the one before
            let_go()
            for pair in self._on_bodies:  # but no conversion may be made, and stored, twice
                _converted(self._database, *pair)
        body, *ids = self._ids((self.body_for(cues), *cues.refs))
        request = cues.request.model_copy(update={"state": state, "rough": state is None})
        return _danced(self._database, request, tuple(ids), body, correct)


@remembered
def _loaded(database: Database, id: UUID) -> planner.EditInputs:
    with database.read() as session:
        return planner.gather(session, [id.hex])


@remembered
def _converted(database: Database, id: UUID, body: UUID) -> tuple[Source, list[Draft]]:
    """Return a version on another body, with any new drafts that this takes.

    The conversions of an earlier render are used again.
    """
    own, like = _loaded(database, id), _loaded(database, body)
    with database.read() as session:
        for operation, others in (("retarget", [body]), ("retime", [])):
            fps = 1 / like.sources[0].motion.frame_time
            id = _made_before(session, operation, [id, *others], fps) or id
    source = _loaded(database, id).sources[0]
    drafts = planner.conversions(source, own.clip_fields[0], like)
    return drafts[-1].as_source if drafts else source, drafts


def _made_before(session: Session, operation: str, inputs: list[UUID], fps: float) -> UUID | None:
    """Find a conversion that today's engine has already made of these inputs.

    A retime counts only if it changed the rate and nothing else.
    """
    children = select(VersionRow.id).join(DerivationRow).filter_by(operation=operation)
    children = children.join(InputRow, InputRow.derivation_id == DerivationRow.id)
    ids = session.scalars(children.where(InputRow.version_id == inputs[0])).all()
    source = session.get_one(VersionRow, inputs[0])
    for id, made in sorted(get_derivations(session, ids).items(), key=lambda item: item[0]):
        own = made.version
        same = [*made.inputs] == inputs and made.engine == engines.live_digest()
        lasts = abs(own.duration - (source.frames - 1) * source.frame_time) < own.frame_time
        resampled = lasts and len(made.time_map) == 1 and math.isclose(own.frame_time * fps, 1)
        if same and not own.withdrawn and (operation == "retarget" or resampled):
            return id
    return None


@remembered
def _danced(
    database: Database, request: ArrangeRequest, ids: tuple[UUID, ...], body: UUID, correct: bool
) -> Danced:
    model, converted = (
        _loaded(database, body).mass_model,
        {id: _converted(database, id, body) for id in ids},
    )
    conversions = tuple(made for _, own in converted.values() for made in own)
    rates = (_loaded(database, id).sources[0].motion.frame_time for id in converted)
    if not all(
        math.isclose(rate, _loaded(database, body).sources[0].motion.frame_time, rel_tol=1e-3)
        for rate in rates
    ):
        planner.refuse_frame_numbers(request)
    sources = [converted[id][0] for id in ids]
    drafts = [draft("arrange", dict(request), sources, UNFILED)]
    times = zip(request.steps, drafts[0].result.report["steps"], strict=True)
    end = drafts[0].result.motion.duration
    spans = [
        {"from": own["from_s"], "to": min(own["to_s"], end)} for step, own in times if step.correct
    ]
    for span in [{}] if correct else spans:
        edited_spans = planner.edited_spans_of(database, drafts[-1].id, [*conversions, *drafts])
        source = drafts[-1].as_source
        drafts.append(
            draft("correct", span, [source], UNFILED, mass_model=model, edited_spans=edited_spans)
        )
    return Danced(conversions, tuple(drafts), model[1])
