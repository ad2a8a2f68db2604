"""What a piece's plan says of its props, with the times at which they were danced."""

from collections.abc import Iterable, Mapping
from typing import Any

from archive.exports.directions import PropCue, PropDirections
from archive.piece.custody import Deed, custody_of
from archive.piece.layout import Layout
from archive.piece.sequence import Sequence as Plan

Reports = Mapping[str, Iterable[Mapping[str, Any]]]
"""By dancer: what their render reports that they did with props."""


def prop_directions(plan: Plan, layout: Layout, reports: Reports) -> list[PropDirections]:
    found = []
    for story in custody_of(plan, layout.reached).stories:
        prop = story.prop
        cues = tuple(_timed(plan, layout, reports, prop.name, deed) for deed in story.deeds)
        found.append(PropDirections(prop.name, prop.with_, prop.position, prop.hands, cues))
    return found


def _timed(plan: Plan, layout: Layout, reports: Reports, name: str, deed: Deed) -> PropCue:
    """Give a deed its times. Only the render knows how long one lasts that states no counts."""
    handling, pulse, (section, after) = deed.handling, layout.pulse(plan), deed.when
    from_s = layout.seconds_at(pulse, section, handling.start.after)
    if handling.kind == "hand":
        return PropCue(from_s, from_s, handling)
    if handling.counts:
        return PropCue(from_s, layout.seconds_at(pulse, section, after + handling.counts), handling)
    own = (each for each in reports.get(handling.to or handling.dancer, ()) if each["prop"] == name)
    ends = (each["to_s"] for each in own if each["to_s"] > from_s + 0.01)
    return PropCue(from_s, min(ends, default=from_s), handling)
