"""Corrects the physics of a dancer's part in a piece."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from archive.engine.kinematics.motion import Motion
from archive.engine.memo import remembered
from archive.engine.operations.arrange.records import DancerCues
from archive.engine.physics.mass import MassModel
from archive.engine.physics.partners.cast import Member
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
    member: Member | None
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
    member: Member | None,
) -> tuple[Draft, ...]:
    """Correct the physics of the whole dance, or of each step that asks for it.

    A dancer in a hold, who is a `member`, has the partners' support, and stays where they touch.
    """
    motion = arranged.result.motion
    times = zip(cues.steps, arranged.result.report["steps"], strict=True)
    spans = [(t["from_s"], min(t["to_s"], motion.duration)) for step, t in times if step.correct]
    if not (whole or spans):
        return ()
    asked = _ToCorrect(
        motion, (None,) if whole else tuple(spans), model[0], member, model, arranged, conversions
    )
    return _corrected(database, asked)


@remembered
def _corrected(database: Database, asked: _ToCorrect) -> tuple[Draft, ...]:
    drafts = [asked.arranged]
    for span in asked.spans:
        request = {"from": span[0], "to": span[1]} if span else {}
        edited = planner.edited_spans_of(database, drafts[-1].id, [*asked.conversions, *drafts])
        own: dict[str, Any] = {"mass_model": asked.model, "member": asked.member}
        source = drafts[-1].as_source
        drafts.append(draft("correct", request, [source], UNFILED, edited_spans=edited, **own))
    return tuple(drafts[1:])
