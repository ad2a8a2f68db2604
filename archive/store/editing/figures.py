"""A motion with all that is needed to show it."""

from collections.abc import MutableMapping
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
from archive.store.editing.drafts import Draft
from archive.store.editing.gathering import EditInputs, gather
from archive.store.graph.versions import Ref, get_derivations, version_row

KEEPS_TIME = ("correct", "plant", "level", "pose", "drag", "place", "prop", "smooth", "mirror")


@dataclass(frozen=True, eq=False)
class Figure:
    motion: Motion
    model: MassModel
    origin: str
    seams: tuple[tuple[float, float], ...] = ()
    """From and to, in seconds."""

    @cached_property
    def check(self) -> Check | None:
        """Measure the physics. Returns None if it is no body, or too long for this memory."""
        fits = self.motion.size <= memory.most_for(limits.MEASURING)
        return check_of(self.motion, self.model) if fits and self.motion.skeleton.is_body else None

    @cached_property
    def faults(self) -> list[dict[str, Any]]:
        check = self.check
        return [findings.fault_report(f, check) for f in find_faults(check)] if check else []

    @cached_property
    def physics(self) -> dict[str, Any]:
        return findings.figures(self.check) | {"faults": len(self.faults)} if self.check else {}


def _seams(report: Any) -> tuple[tuple[float, float], ...]:
    return tuple((seam["from_s"], seam["to_s"]) for seam in report.get("seams", ()))


def figure_of(made: Draft, model: MassModel) -> Figure:
    return Figure(made.result.motion, model, made.origin, _seams(made.result.report))


def load_figure(
    session: Session, ref: Ref, on_show: MutableMapping[UUID, Figure]
) -> tuple[Figure, EditInputs]:
    """Load a version to be shown and edited.

    What is in `on_show` is neither loaded nor measured again, unless its masses changed.
    """
    id = version_row(session, ref).id
    figure = on_show.get(id)
    inputs = gather(session, [id.hex], {id: figure.motion} if figure else {})
    (source,) = inputs.sources
    model = inputs.mass_model[1]
    if figure and figure.model == model:
        return figure, inputs
    made = get_derivations(session, [source.id])[source.id]
    for _ in range(20):  # far enough back to find the splice under a few edits
        if made.version.operation in KEEPS_TIME:
            (made,) = get_derivations(session, made.inputs[:1]).values()
    figure = on_show[source.id] = Figure(source.motion, model, source.origin, _seams(made.report))
    return figure, inputs
