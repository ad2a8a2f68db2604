"""What a sequence's plan tells those who rehearse it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any
from uuid import UUID

from sqlalchemy.orm import Session

from archive.engine.operations.arrange.clock import crouches
from archive.engine.operations.arrange.records import DancerCues, Moment
from archive.exports.bundle import Cue, Performance
from archive.exports.directions import Direction, Holding
from archive.piece.blocking import Blocking, blocking_of
from archive.piece.cueing import cues_of, is_on_marks
from archive.piece.holding import holds_of
from archive.piece.layout import Layout
from archive.piece.partnering import groups_in
from archive.piece.sequence import Sequence as Plan
from archive.piece.steps import steps_of
from archive.piece.turns import turns_of
from archive.store.editing.figures import KEEPS_TIME
from archive.store.editing.staging.renders import layout_of
from archive.store.export.movement_names import movements_above, name_of
from archive.store.export.prop_directions import prop_directions
from archive.store.graph.lineage import ancestry
from archive.store.graph.versions import Derivation, version_row

KEEPS_PLAN = set(KEEPS_TIME) - {"place", "mirror"}
RELEASED_LIFTING_S = 2.8  # how long a step waited for its prop, in a render that has no `props`


def _render_of(above: Mapping[UUID, Derivation], id: UUID) -> Derivation:
    """Go back from a dancer's version, through the edits after which its plan still holds."""
    made = above[id]
    while made.version.operation in KEEPS_PLAN:
        made = above[made.inputs[0]]
    return made


def _props_as_planned(above: Mapping[UUID, Derivation], id: UUID) -> set[str]:
    """Name the props that a render took from the plan, unless an edit has since changed them."""
    made, edited = above[id], set[str]()
    while made.version.operation in KEEPS_PLAN:
        edited.add(made.parameters["prop"] if made.version.operation == "prop" else "")
        made = above[made.inputs[0]]
    return {each["name"] for each in made.parameters.get("props", ())} - edited


def directed(
    session: Session, performances: Sequence[Performance], plan: Plan
) -> tuple[tuple[Performance, ...], Layout]:
    """Return the performances with their dancers' names and directions, and their layout.

    A dancer whose version has since been moved or retimed gets no directions.
    """
    above = ancestry(session, *(UUID(each.id) for each in performances))
    layout = layout_of(plan, above.values())
    steps = [each.step for name in plan.cast for each in steps_of(plan, name)]
    arms = {ref: movement_name(session, ref) for ref in {step.arms for step in steps} if ref}
    blockings, found = blocking_of(plan, layout.reached, layout.lying), []
    holds = holdings_of(plan, layout)
    renders = zip(plan.cast, (_render_of(above, UUID(p.id)) for p in performances), strict=True)
    props = prop_directions(plan, layout, {n: own.report.get("props", ()) for n, own in renders})
    for each, cues in zip(performances, cues_of(plan, layout.reached, layout.lying), strict=True):
        made, directions = _render_of(above, UUID(each.id)), list[Direction]()
        if made.version.operation == "arrange" and cues.asked:
            danced = zip(each.cues, _reports(made, cues.asked), strict=True)
            for index, blocking in enumerate(blockings):
                asked = _in_section(plan, index, cues.dancer, layout, blocking)
                directions += _as_danced(plan, asked, cues.dancer, danced, arms)
        own = replace(each, name=cues.dancer, directions=_with_poses_held(directions))
        if directions:
            planned = _props_as_planned(above, UUID(each.id))
            had = tuple(prop for prop in props if prop.name in planned and prop.is_for(own.name))
            own = replace(own, holds=holds[own.name], props=had)
        found.append(own)
    return tuple(found), layout


def holdings_of(plan: Plan, layout: Layout) -> dict[str, tuple[Holding, ...]]:
    """Return each dancer's holds, with their times."""
    pulse, found = layout.pulse(plan), dict.fromkeys(plan.cast, tuple[Holding, ...]())

    def seconds(moment: Moment) -> float:
        return layout.seconds_at(pulse, moment.section, moment.after)

    if not any(section.holds for section in plan.sections):
        return found
    for arms in holds_of(plan, blocking_of(plan, layout.reached, layout.lying)):
        (first, second), (side, other_side) = arms.dancers, arms.sides
        shared = seconds(arms.start), seconds(arms.end), arms.by, arms.height == "high"
        found[first] += (Holding(*shared, second, side, other_side),)
        found[second] += (Holding(*shared, first, None if arms.one_way else other_side, side),)
    return found


def section_cues(plan: Plan, layout: Layout) -> tuple[Cue, ...]:
    """Return the sections to show. A piece that is one list of steps goes by its steps."""
    named = zip(plan.sections, pairwise(layout.starts_s), strict=True)
    cues = (Cue(*span, section.name or str(n)) for n, (section, span) in enumerate(named, 1))
    return () if plan.is_one_list else tuple(cues)


def _with_poses_held(directions: Iterable[Direction]) -> tuple[Direction, ...]:
    """Mark the rests that follow a freeze, as the dancer stays in that pose through them."""
    found: list[Direction] = []
    for each in directions:
        stays_frozen = bool(found) and found[-1].freezes and not each.movement
        found.append(replace(each, freezes=True) if stays_frozen else each)
    return tuple(found)


def _reports(made: Derivation, cues: DancerCues) -> list[dict[str, Any]]:
    """Return each step's report, with how long it waits for a prop of its own to be picked up."""
    of_the_stage = {each["name"] for each in made.parameters.get("props", ())}
    reports = []
    for index, report in enumerate(made.report["steps"]):
        lifts = crouches(cues, index)[0] and cues.steps[index].prop not in of_the_stage
        waits_s = report.get("lifting_s", 0) if "props" in made.parameters else RELEASED_LIFTING_S
        reports.append(report | {"lifting_s": waits_s if lifts else 0})
    return reports


def movement_name(session: Session, ref: str) -> str:
    id = version_row(session, ref).id
    return name_of(id, ancestry(session, id), movements_above(session, [id]))


def _in_section(plan: Plan, index: int, name: str, layout: Layout, blocking: Blocking) -> Direction:
    """Return what a section asks of a dancer, apart from their movement: the way, and the turn."""
    section, place = plan.sections[index], plan.cast.index(name)
    start, stop = layout.starts_s[index : index + 2]
    own = Direction(start, stop, section=index, route=blocking.routes[place])
    part, pulse = plan.parts_in(section).get(name), layout.pulse(plan)
    if part and part.ensemble and pulse:
        group = next(each for each in groups_in(blocking.start, section, part) if name in each)
        begins = pulse.seconds_at(pulse.counts_at(start) + blocking.counts[place, 0])
        others = tuple(each for each in group if each != name)
        # The dance moves and turns them round their marks, so only the motion tells their way.
        own = replace(own, wait_s=round(float(begins - start), 9), route=None)
        own = replace(own, partners=others, role=group.index(name) + 1)
    elif part and pulse:
        order, lag = turns_of(plan, section, name)
        first = pulse.counts_at(start)
        if lag and len(order) > 1:
            waits_s = [pulse.seconds_at(first + n * lag) - start for n in (order.index(name), 1)]
            wait_s, lag_s = (round(float(seconds), 9) for seconds in waits_s)
            own = replace(own, wait_s=wait_s, canon=order, lag_s=lag_s)
    if not (formation := plan.formation_of(section, name)):
        return own
    names, (course, member) = plan.members(formation.who), blocking.courses[name]

    def other(members: tuple[int, ...]) -> str:
        return names[members[member]] if members and members[member] != member else ""

    return replace(
        own,
        shape=formation.shape,
        facing=None if own.partners else formation.facing,
        wheel=float(course.wheels[member]),
        partner=other(course.partners),
        follows=other(course.follows),
        leads=formation.leader == name,
        passes=formation.weave,
    )


def _as_danced(
    plan: Plan,
    asked: Direction,
    name: str,
    danced: Iterator[tuple[Cue, Mapping[str, Any]]],
    arms: Mapping[str, str],
) -> Iterator[Direction]:
    """Yield a dancer's directions for one section, taking its steps from `danced`.

    One movement on marks has the section's times and its route. Steps have their own times.
    """
    section = plan.sections[asked.section]
    part = plan.parts_in(section).get(name)
    if part is None:
        if section.counts:
            yield asked
        return
    for place, step in enumerate(part.as_steps):
        cue, report = next(danced)
        own, lifting_s = asked, report["lifting_s"]
        if not (part.ref and section.counts):
            # The cue of a step that goes on freely starts only once its prop is up.
            lifted_s = 0 if is_on_marks(plan, section, name) else lifting_s
            own = Direction(max(cue.from_s - lifted_s, 0), cue.to_s, section=asked.section)
            if place + 1 == len(part.as_steps):
                own = replace(own, shape=asked.shape)
        yield replace(
            own,
            movement=cue.name,
            lifting_s=lifting_s,
            hold_s=report.get("hold_s", 0),  # the first release reported no holds and no rounds
            freezes=step.fill == "freeze" or bool(step.hold),
            note="" if place else part.note,
            mirror=step.mirror,
            arms=arms[step.arms] if step.arms else "",
            times=step.repeat,
            repeats=report.get("rounds", step.repeat) > step.repeat,
        )
