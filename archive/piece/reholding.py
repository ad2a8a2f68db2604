"""Changes to a section's holds. Each function returns all that the section then has."""

from collections.abc import Mapping
from typing import Any

from archive.errors import NotFoundError
from archive.piece import lines
from archive.piece.fields import SequenceFields
from archive.piece.sections import Hold
from archive.piece.travelling import plain_joinings


def for_dancers(
    plan: SequenceFields, index: int, who: tuple[str, ...], changes: Mapping[str, Any]
) -> list[Hold]:
    """Give some dancers a hold, or change theirs. It replaces those among just some of them."""
    chosen, own, others = set(plan.chosen(who)), Hold(who=who), []
    for hold in plan.sections[index].holds:
        names = set(plan.members(hold.who))
        if names == chosen:
            own = hold
        elif not names < chosen:
            others.append(hold)
    new = Hold.of({"by": own.by, **changes})
    is_ring = own.ring and new.by != "both-hands"
    return [*others, Hold.of({**dict(own), "ring": is_ring, **changes})]


def without(plan: SequenceFields, index: int, who: tuple[str, ...]) -> list[Hold]:
    """Let some dancers go. Those on either side of them keep the rest of their line."""
    chosen, holds = set(plan.chosen(who)), plan.sections[index].holds
    if not any(chosen.intersection(plan.members(hold.who)) for hold in holds):
        raise NotFoundError("no-hold", "They have no hold in this section.")
    joining, left = [*plain_joinings(plan)][index], []
    for hold in holds:
        if chosen.isdisjoint(plan.members(hold.who)):
            left.append(hold)
            continue
        for line in (line for own, line in joining.lines if own == hold):
            pairs = [p for p in line.neighbours if chosen.isdisjoint(plan.cast[row] for row in p)]
            for rows in lines.connected(len(plan.cast), pairs):
                if len(rows) > 1:
                    names = tuple(plan.cast[row] for row in rows)
                    is_ring = hold.ring and len(rows) == len(line.rows)
                    left.append(hold.model_copy(update={"who": names, "ring": is_ring}))
    return left
