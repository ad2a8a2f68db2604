"""A motion with all that is needed to show it."""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from archive.engine import limits, memory
from archive.engine.kinematics.motion import Motion
from archive.engine.operations.reporting import findings
from archive.engine.physics.check import Check, check_of
from archive.engine.physics.faults import find_faults
from archive.engine.physics.mass import MassModel
from archive.engine.physics.partners.cast import Cast, Member, members_of
from archive.store.editing.drafts import Draft
from archive.store.editing.gathering import EditInputs, gather
from archive.store.editing.partners import IN_PLACE, member_of
from archive.store.graph.versions import Ref, get_derivations, version_row

KEEPS_TIME = (
    "correct",
    "plant",
    "level",
    "pose",
    "drag",
    "place",
    "prop",
    "smooth",
    "mirror",
    "push",
    "toss",
    "spin",
    "swing",
)


@dataclass(frozen=True, eq=False)
class Figure:
    motion: Motion
    model: MassModel
    origin: str
    seams: tuple[tuple[float, float], ...] = ()
    """From and to, in seconds."""
    member: Member | None = None
    """Its place among the dancers whom it is judged with."""

    @cached_property
    def check(self) -> Check | None:
        """Measure the physics. Returns None if it is no body, or too long for this memory."""
        size = self.member.cast.size if self.member else self.motion.size
        if size > memory.most_for(limits.MEASURING) or not self.motion.skeleton.is_body:
            return None
        return self.member.check if self.member else check_of(self.motion, self.model)

    @cached_property
    def faults(self) -> list[dict[str, Any]]:
        check = self.check
        return [findings.fault_report(f, check) for f in find_faults(check)] if check else []

    @cached_property
    def physics(self) -> dict[str, Any]:
        return findings.figures(self.check) | {"faults": len(self.faults)} if self.check else {}


def _seams(report: Any) -> tuple[tuple[float, float], ...]:
    return tuple((seam["from_s"], seam["to_s"]) for seam in report.get("seams", ()))


def figures_of(
    drafts: Sequence[Draft], models: Sequence[MassModel], before: Figure
) -> list[Figure]:
    """Return a figure for each dancer of an edit's result. `drafts` are all that the edit made."""
    last = drafts[-(drafts[-1].dancer or 1) :]
    motions = tuple(made.result.motion for made in last)
    members = members_of(Cast(motions, tuple(models)))
    if len(last) == 1 and before.member and all(made.operation in IN_PLACE for made in drafts):
        members = [before.member.dancing(motions[0])]
    return [
        Figure(made.result.motion, model, made.origin, _seams(made.result.report), member)
        for made, model, member in zip(last, models, members, strict=False)
    ]


def load_figure(
    session: Session, ref: Ref, on_show: MutableMapping[UUID, Figure]
) -> tuple[Figure, EditInputs]:
    """Load a version to be shown and edited.

    What is in `on_show` is neither loaded nor measured again, unless masses or partners changed.
    """
    id = version_row(session, ref).id
    figure = on_show.get(id)
    known = [each.member for each in [figure, *on_show.values()] if each and each.member]
    at_hand = {id: figure.motion} if figure else {}
    for other in known:
        at_hand |= zip(other.cast.keys, other.cast.motions, strict=True)
    inputs = gather(session, [id.hex], at_hand)
    (source,) = inputs.sources
    model = inputs.mass_model[1]
    member = member_of(session, id, at_hand | {id: source.motion}, known)
    if figure and (figure.model, figure.member) == (model, member):
        return figure, inputs
    made = get_derivations(session, [source.id])[source.id]
    for _ in range(20):  # far enough back to find the splice under a few edits
        if made.version.operation in KEEPS_TIME:
            (made,) = get_derivations(session, [made.source]).values()
    figure = Figure(source.motion, model, source.origin, _seams(made.report), member)
    on_show[source.id] = figure
    return figure, inputs
