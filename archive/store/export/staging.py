"""What a sequence's plan tells those who rehearse it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from archive.engine.operations.arrange.records import ArrangeRequest
from archive.engine.operations.arrange.timing import LIFTING_S, crouches
from archive.exports.bundle import Cue, Performance
from archive.exports.directions import Direction
from archive.models.catalogue import ClipRow, MovementRow
from archive.piece.blocking import blocking_of
from archive.piece.sections import Part
from archive.piece.sequence import Sequence as Plan
from archive.piece.sequence import Step
from archive.store.editing.figures import KEEPS_TIME
from archive.store.graph.lineage import ancestry
from archive.store.graph.versions import Derivation, version_row

KEEPS_PLAN = set(KEEPS_TIME) - {"place", "mirror"}


def sections_of(plan: Plan) -> tuple[Cue, ...]:
    if not plan.tempo:
        return ()
    spans = pairwise(passed * 60 / plan.tempo for passed in plan.starts)
    return tuple(
        Cue(*span, section.name or str(number))
        for number, (section, span) in enumerate(zip(plan.sections, spans, strict=True), 1)
    )


def directed(
    session: Session, performances: Sequence[Performance], plan: Plan
) -> tuple[Performance, ...]:
    """Each with the dancer's name, and with directions where the plan still describes it."""
    above = ancestry(session, *(UUID(each.id) for each in performances))
    steps: list[Step | Part] = [step for dancer in plan.dancers for step in dancer.steps]
    steps += [part for section in plan.sections for part in section.parts]
    arms = {ref: _movement_name(session, ref) for ref in {step.arms for step in steps} if ref}
    found = []
    for each, dancer, asked in zip(performances, plan.dancers, _by_section(plan), strict=True):
        made = above[UUID(each.id)]
        while made.version.operation in KEEPS_PLAN:
            made = above[made.inputs[0]]
        directions = []
        if made.version.operation == "arrange":
            danced = zip(each.cues, _reports(made), strict=True)
            if plan.sections:
                directions = [
                    _as_danced(own, part, *next(danced), arms) if part else own
                    for own, part in asked
                ]
            else:
                directions = [
                    _as_danced(Direction(cue.from_s, cue.to_s), step, cue, report, arms)
                    for step, (cue, report) in zip(dancer.steps, danced, strict=True)
                ]
        found.append(replace(each, name=dancer.name, directions=tuple(directions)))
    return tuple(found)


def _reports(made: Derivation) -> list[dict[str, Any]]:
    """Each step's, with how long it takes to pick up a prop."""
    reports, steps = made.report["steps"], made.parameters["asked"]["steps"]
    if not any(step.get("prop") for step in steps):
        return list(reports)
    asked = ArrangeRequest.of(made.parameters["asked"])
    return [
        report | {"lifting_s": LIFTING_S if crouches(asked, index)[0] else 0}
        for index, report in enumerate(reports)
    ]


def _movement_name(session: Session, ref: str) -> str:
    clip = session.get_one(ClipRow, version_row(session, ref).clip_id)
    if clip.movement_id is None:
        return clip.name
    movement = session.get_one(MovementRow, clip.movement_id)
    return " ".join(dict.fromkeys([movement.name_zh, movement.name])).strip()


def _by_section(plan: Plan) -> list[list[tuple[Direction, Part | None]]]:
    """For each dancer and section, the way and the turn to start, with the part."""
    found: list[list[tuple[Direction, Part | None]]] = [[] for _ in plan.dancers]
    for section, span, blocking in zip(
        plan.sections, sections_of(plan), blocking_of(plan), strict=True
    ):
        parts, formation = plan.parts_in(section), section.formation
        count_s = (span.to_s - span.from_s) / section.counts
        waits = dict(zip(plan.cast, (blocking.counts[:, 0] * count_s).tolist(), strict=True))
        for name, route, directions in zip(plan.cast, blocking.routes, found, strict=True):
            own = Direction(span.from_s, span.to_s, wait_s=waits[name], route=route)
            if part := parts.get(name):
                order = tuple(other for other in plan.members(part.who) if parts[other] is part)
                if waits[order[-1]]:
                    own = replace(own, canon=order, lag_s=waits[order[1]])
            if formation and name in plan.members(formation.who):
                own = replace(
                    own, shape=formation.shape, facing=formation.facing, wheel=formation.wheel
                )
            directions.append((own, part))
    return found


def _as_danced(
    own: Direction, step: Step | Part, cue: Cue, report: Mapping[str, Any], arms: Mapping[str, str]
) -> Direction:
    """Renders of older releases report neither holds nor rounds."""
    times = step.repeat if isinstance(step, Step) else 1
    lifting_s = report.get("lifting_s", 0)
    if isinstance(step, Step):  # its cue starts only after the prop is up
        own = replace(own, from_s=max(own.from_s - lifting_s, 0))
    return replace(
        own,
        movement=cue.name,
        lifting_s=lifting_s,
        hold_s=report.get("hold_s", 0),
        freezes=step.fill == "freeze" or (isinstance(step, Step) and bool(step.hold)),
        mirror=step.mirror,
        arms=arms[step.arms] if step.arms else "",
        times=times,
        repeats=report.get("rounds", times) > times,
    )
