"""Corrects the physics of a dancer's part in a piece."""

from dataclasses import dataclass, field
from uuid import UUID

from archive.engine.kinematics.motion import Motion
from archive.engine.memo import remembered
from archive.engine.operations.arrange.records import DancerCues
from archive.engine.physics.mass import MassModel
from archive.store.db.database import Database
from archive.store.editing import planner
from archive.store.editing.drafting import draft
from archive.store.editing.drafts import UNFILED, Draft


@dataclass(frozen=True)
class _ToCorrect:
    """Two are the same if their motion is, whichever derivation it comes from."""

    motion: Motion
    spans: tuple[tuple[float, float] | None, ...]
    model_id: UUID
    model: tuple[UUID, MassModel] = field(compare=False)
    arranged: Draft = field(compare=False)
    conversions: tuple[Draft, ...] = field(compare=False)
    """Of the whole cast, as `arranged` may name any of them."""


def corrections_of(
    database: Database,
    arranged: Draft,
    cues: DancerCues,
    model: tuple[UUID, MassModel],
    conversions: tuple[Draft, ...],
    whole: bool,
) -> tuple[Draft, ...]:
    """Correct the physics of the whole dance, or of each step that asks for it."""
    motion = arranged.result.motion
    times = zip(cues.steps, arranged.result.report["steps"], strict=True)
    spans = [(t["from_s"], min(t["to_s"], motion.duration)) for step, t in times if step.correct]
    if not (whole or spans):
        return ()
    asked = _ToCorrect(
        motion, (None,) if whole else tuple(spans), model[0], model, arranged, conversions
    )
    return _corrected(database, asked)


@remembered
def _corrected(database: Database, asked: _ToCorrect) -> tuple[Draft, ...]:
    drafts = [asked.arranged]
    for span in asked.spans:
        request = {"from": span[0], "to": span[1]} if span else {}
        edited = planner.edited_spans_of(database, drafts[-1].id, [*asked.conversions, *drafts])
        source, model = drafts[-1].as_source, asked.model
        drafts.append(
            draft("correct", request, [source], UNFILED, mass_model=model, edited_spans=edited)
        )
    return tuple(drafts[1:])
