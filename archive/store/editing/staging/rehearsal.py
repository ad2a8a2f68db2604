"""A sequence as it would be rendered, with what is wrong in it. Nothing is stored."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from threading import Lock
from typing import Any

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import Stretch
from archive.engine.memo import Memo, remembered
from archive.engine.operations.arrange.records import ArrangeParameters
from archive.engine.operations.reporting.reports import finger_warnings
from archive.engine.physics.partners.cast import Member
from archive.engine.staging.incidents import Held, Incident, Partners, incidents, prop_incidents
from archive.errors import ArchiveError
from archive.messages import Message
from archive.piece.blocking import blocking_of
from archive.piece.layout import Layout
from archive.piece.sequence import Sequence
from archive.store.db.database import Database
from archive.store.editing.figures import Figure
from archive.store.editing.partners import in_holds
from archive.store.editing.staging.casting import Casting, Danced, DancedPiece
from archive.store.editing.staging.cautions import (
    OF_HANDLING,
    Caution,
    merged,
    of_blocked_ways,
    of_handlings,
    of_incidents,
    of_props,
    of_the_music,
    of_what_is_left_out,
    without_repeats,
)


@dataclass(frozen=True)
class Rehearsal:
    """One dancer's whole dance."""

    dancer: str
    figure: Figure | None
    """None where the dancer has no steps, or the warning says why they cannot be danced."""
    steps: tuple[dict[str, Any], ...] = ()
    seams: tuple[dict[str, Any], ...] = ()
    warnings: tuple[Message, ...] = ()
    time_map: tuple[Stretch, ...] = ()
    inputs: tuple[int, ...] = ()
    """For each step, the input that the time map has for its clip."""

    def time_in_step(self, index: int, seconds: float) -> float | None:
        """Return the time in a step's own clip that is danced at this moment, if it is."""
        if not self.figure:
            return None
        motion, step = self.figure.motion, self.steps[index]
        start = self.seams[index - 1]["from_s"] if index else 0
        stop = self.seams[index]["to_s"] if index < len(self.seams) else step["to_s"]
        if not start <= seconds <= stop:
            return None
        at = motion.frames_in(seconds)
        here = [
            s for s in self.time_map if s.input == self.inputs[index] and s.first <= at <= s.last
        ]
        if not here:
            return None
        # In the seam between two steps of one clip, the later step has the later stretch.
        is_entering = index and seconds <= self.seams[index - 1]["to_s"]
        return here[-1 if is_entering else 0].source_of(at) * motion.frame_time


@dataclass(frozen=True)
class Preview:
    parts: tuple[Rehearsal, ...]
    incidents: tuple[Incident, ...]
    """Their dancers are places in `parts`."""
    cautions: tuple[Caution, ...]
    layout: Layout

    @property
    def warnings(self) -> tuple[Message, ...]:
        return tuple(caution.text for caution in self.cautions)


class Studio:
    """Keeps what did not change from one preview to the next."""

    def __init__(self, database: Database) -> None:
        self._casting, self._shown, self._busy = Casting(database), Memo(), Lock()

    def preview(self, plan: Sequence) -> Preview:
        with self._busy:
            try:
                piece = self._casting.preview(plan)
            except ArchiveError as error:
                refused = (Rehearsal(name, None, warnings=(error.message,)) for name in plan.cast)
                caution = Caution(error.message, None, None, plan.cast, refused=True)
                return Preview(tuple(refused), (), (caution,), Layout.planned(plan))
            with self._shown.run():
                holding = {
                    name: ((own.arranged, *own.corrections)[-1].result.motion, own.model[1])
                    for name, own in piece.dancers.items()
                    if own.arranged.result.report.get("holds")
                }
                members = in_holds(holding, self._shown)
                parts = tuple(
                    _rehearsal(piece, name, members.get(name), self._shown) for name in plan.cast
                )
        places = [place for place, part in enumerate(parts) if part.figure]
        motions = [part.figure.motion for part in parts if part.figure]
        names = [part.dancer for part in parts if part.figure]
        holds, partners = _holds_in(piece, names), _partners_in(piece, names)
        found = [
            each._replace(dancers=tuple(places[n] for n in each.dancers))
            for each in (incidents(motions, *plan.stage, holds, partners) if motions else ())
        ]
        of_handling = [w for part in parts for w in part.warnings if w.code in OF_HANDLING]
        warnings = [
            (part.dancer, warning, not part.figure)
            for part in parts
            for warning in part.warnings
            if warning.code not in OF_HANDLING
        ]
        cautions = merged(warnings, piece.layout) + of_incidents(plan.cast, found, piece.layout)
        blockings = blocking_of(plan, piece.layout.reached, piece.layout.lying)
        cautions += of_blocked_ways(blockings, piece.layout)
        cautions += of_handlings(of_handling, piece.layout)
        cautions += without_repeats(
            of_props(names, prop_incidents(motions), piece.layout), cautions
        )
        cautions += of_what_is_left_out(piece.left_out, piece.layout)
        cautions += of_the_music(plan, piece.layout)
        cautions.sort(key=lambda caution: (not caution.refused, caution.seconds or 0))
        return Preview(parts, tuple(found), tuple(cautions), piece.layout)


def _holds_in(piece: DancedPiece, names: list[str]) -> list[Held]:
    """List the holds of these dancers, with each as their place among them."""
    return [
        Held((place, names.index(hold["with"])), hold["side"], hold["from_s"], hold["to_s"])
        for place, name in enumerate(names)
        for hold in piece.dancers[name].arranged.result.report.get("holds", ())
        if hold["with"] in names
    ]


def _partners_in(piece: DancedPiece, names: list[str]) -> list[Partners]:
    """List who dances an ensemble with whom, with each as their place among these dancers."""
    groups = defaultdict[tuple[object, float, float], list[int]](list)
    for place, name in enumerate(names):
        danced = piece.dancers[name]
        for step, made in zip(
            danced.cues.steps, danced.arranged.result.report["steps"], strict=True
        ):
            if step.shared:
                groups[step.shared.routes, made["from_s"], made["to_s"]].append(place)
    return [
        Partners(pair, from_s, to_s)
        for (_, from_s, to_s), group in groups.items()
        for pair in combinations(group, 2)
    ]


def _rehearsal(piece: DancedPiece, name: str, member: Member | None, shown: Memo) -> Rehearsal:
    if refusal := piece.refusals.get(name):
        return Rehearsal(name, None, warnings=(refusal,))
    return (
        _as_danced(name, piece.dancers[name], member, shown)
        if name in piece.dancers
        else Rehearsal(name, None)
    )


def _as_danced(name: str, danced: Danced, member: Member | None, shown: Memo) -> Rehearsal:
    drafts = [danced.arranged, *danced.corrections]
    arranged, parameters = danced.arranged.result, danced.arranged.parameters
    assert isinstance(parameters, ArrangeParameters)
    steps, seams = (tuple(arranged.report[key]) for key in ("steps", "seams"))
    spans = tuple((seam["from_s"], seam["to_s"]) for seam in seams)
    motion, origin, (model_id, model) = drafts[-1].result.motion, drafts[-1].origin, danced.model
    # A figure keeps its physics once that has been measured, so an unchanged dancer keeps theirs.
    figure = shown.get(
        (motion, origin, model_id, member), lambda: Figure(motion, model, origin, spans, member)
    )
    warnings = [warning for made in drafts for warning in made.result.warnings]
    for made in danced.conversions:  # their other warnings have times that are not the sequence's
        warnings += _finger_warnings(made.sources[0].motion, made.result.motion)
    inputs = parameters.outputs[danced.arranged.output].inputs[: len(steps)]
    return Rehearsal(name, figure, steps, seams, tuple(warnings), tuple(arranged.time_map), inputs)


@remembered
def _finger_warnings(source: Motion, converted: Motion) -> list[Message]:
    return finger_warnings(source, converted.skeleton)
