"""All that a piece asks to be done with its props, before it is known who has them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from archive.engine.operations.options.handling import Hands, PassBy, usual_lifting_counts
from archive.piece.prop_uses import (
    Use,
    adjoin,
    before_the_toes,
    by_prop,
    is_within_reach,
    uses_in,
)
from archive.piece.props import PieceProp, Technique
from archive.piece.pulse import tempos_of
from archive.piece.whereabouts import When, Whereabouts

ORDER = ("put-down", "pass", "need", "pick-up", "technique")
"""Of what is asked for on one count."""


@dataclass(frozen=True)
class Asked:
    when: When
    kind: Literal["put-down", "pass", "need", "pick-up", "technique"]
    """A dancer who needs a prop gets it in whichever way is left: by a pass, or from the floor."""
    dancer: str
    """Who does it, or who receives a pass."""
    prop: int | None
    """Its place among the props. A technique is with the one that the dancer has."""
    counts: float | None = None
    by: PassBy | None = None
    hands: Hands | None = None
    technique: Technique | None = None


@dataclass
class Events:
    props: list[PieceProp] = field(default_factory=list)
    """The piece's own, and then those that keys make. Several of those may have one name."""
    asked: list[Asked] = field(default_factory=list)
    """In order of time."""
    contested: list[Use] = field(default_factory=list)
    """These ask for one of the piece's own props while another dancer's part has it."""


def events_in(where: Whereabouts) -> Events:
    plan, uses = where.plan, uses_in(where)
    found = Events([*plan.props])
    names = [prop.name for prop in plan.props]
    for place, name in enumerate(names):
        free_from = When(0, 0)
        for use in (use for use in uses if use.step.prop == name):
            if use.start < free_from:
                found.contested.append(use)
                continue
            found.asked += _of_a_use(where, use, place, use.puts_down)
            free_from = use.put_down_at or use.end
    for key in dict.fromkeys(use.step.prop for use in uses if use.step.prop not in names):
        props = by_prop(where, [use for use in uses if use.step.prop == key])
        if not _stay_with_their_steps(props):
            for own in props:
                _add_keyed(found, where, own)
    for index, section in enumerate(plan.sections):
        for each in section.passes:
            when, place = When(index, each.on - 1), names.index(each.prop or "")
            found.asked.append(Asked(when, "pass", each.to, place, each.counts, each.by))
        for name, part in plan.parts_in(section).items():
            for move in part.technique:
                when = When(index, where.turn_of(name, index)[0] + move.on - 1)
                found.asked.append(
                    Asked(when, "technique", name, None, move.counts, technique=move)
                )
    found.asked.sort(key=lambda each: (each.when, ORDER.index(each.kind)))
    return found


def _stay_with_their_steps(props: list[list[Use]]) -> bool:
    """Say whether the props of one name are better left to the steps that have the key.

    Only the motion can time some steps, and only a seam changes a grip. That is enough for props
    that stay with one dancer each, who does nothing with them on a count.
    """
    parts = [use.part for uses in props for use in uses]
    is_shared = any(len({use.dancer for use in uses}) > 1 for uses in props)
    if is_shared or any(part.technique or part.times_its_lifting for part in parts):
        return False
    for uses in props:
        grips = {(use.step.prop_mass, use.step.prop_size, use.step.prop_on) for use in uses}
        if len(grips) > 1 or not all(use.is_timed for use in uses):
            return True
    return False


def _add_keyed(found: Events, where: Whereabouts, uses: list[Use]) -> None:
    """Add a prop that only keys make. It lies on the floor while nobody's part asks for it."""
    first, step = uses[0], uses[0].step
    is_lying = first.picks_up or not first.is_first
    when = first.pick_up_at or first.start
    prop = PieceProp(
        name=step.prop or "",
        mass=step.prop_mass,
        size=step.prop_size,
        with_=None if is_lying else first.dancer,
        position=before_the_toes(where, first.dancer, when, step.prop_size) if is_lying else None,
        hands=step.prop_on,
    )
    for use, later in zip(uses, [*uses[1:], None], strict=True):
        puts_down = use.puts_down or _is_left_lying(where, use, later)
        found.asked += _of_a_use(where, use, len(found.props), puts_down)
    found.props.append(prop)


def _is_left_lying(where: Whereabouts, use: Use, later: Use | None) -> bool:
    """Say whether a prop is put down after a use. It is kept if it would then be out of reach."""
    if later:
        return later.picks_up or (not adjoin(use, later) and is_within_reach(where, use, later))
    return use.end.section + 1 < len(where.plan.sections) or not use.closes_part


def _of_a_use(where: Whereabouts, use: Use, prop: int, puts_down: bool) -> Iterator[Asked]:
    tempo = tempos_of(where.plan)[use.start.section]
    usual = min(usual_lifting_counts(tempo or 0), (use.end.after - use.start.after) / 2)
    is_counted = use.end.after < math.inf
    stated = use.step.model_dump(exclude_defaults=True)
    yield Asked(
        use.pick_up_at or use.start,
        "pick-up" if use.picks_up else "need",
        use.dancer,
        prop,
        (use.part.pick_up_counts or usual) if is_counted else None,
        hands=stated.get("prop_on"),
    )
    if puts_down and is_counted:
        counts = use.part.put_down_counts or usual
        when = use.put_down_at or When(use.end.section, max(use.end.after - counts, 0))
        yield Asked(when, "put-down", use.dancer, prop, counts)
    elif puts_down:
        yield Asked(use.end, "put-down", use.dancer, prop)
