"""What the timeline shows of a prop: who has it, and a sign for all that is done with it."""

from collections.abc import Iterator
from typing import NamedTuple

from archive.formatting import plain
from archive.messages.language import _
from archive.piece.custody import Deed, PropStory
from archive.tui.piece.cursor import Cursor

SIGNS = {"hand": "→", "throw": "↷", "roll": "⇢", "pick-up": "↑", "put-down": "↓"}
HELD = "#f7e3a1 on #55491f", "#f7e3a1 on #3f4a26"  # in turn, from one holder to the next
LYING, AT_WORK = "#c9a53a on #24221a", "bold #11141a on #d9c067"
USUAL_COUNTS = 3  # how long a technique is drawn that states no counts


class LaneBlock(NamedTuple):
    from_s: float
    label: str
    style: str


def followed_props(cursor: Cursor) -> list[PropStory]:
    """List the props that get a lane. One that a part merely carries shows in that part."""
    own = len(cursor.plan.props)
    return [
        story
        for place, story in enumerate(cursor.custody.stories)
        if place < own or any(d.handling.to or d.handling.technique for d in story.deeds)
    ]


def _keeper(story: PropStory) -> LaneBlock:
    if story.prop.with_ is None:
        return LaneBlock(0, "◇ " + _("on the floor"), LYING)
    return LaneBlock(0, "▏" + plain(story.prop.with_), HELD[0])


def blocks_of(story: PropStory, cursor: Cursor) -> Iterator[LaneBlock]:
    """Yield the blocks of a prop's lane. Each lasts until the next one starts."""
    yield _keeper(story)
    passes = 0
    for deed in story.deeds:
        passes += deed.handling.to is not None
        yield from _of_a_deed(deed, cursor, HELD[passes % 2])


def _of_a_deed(deed: Deed, cursor: Cursor, held: str) -> Iterator[LaneBlock]:
    handling, layout, (section, after) = deed.handling, cursor.layout, deed.when
    seconds = layout.seconds_at(cursor.pulse, section, handling.start.after)
    if technique := handling.technique:
        names = {"toss": _("toss"), "roll": _("roll"), "spin": _("spin"), "swing": _("swing")}
        yield LaneBlock(seconds, "✦" + names[technique.do], AT_WORK)
        ends = after + (handling.counts or USUAL_COUNTS)
        until = layout.seconds_at(cursor.pulse, section, ends)
        yield LaneBlock(until, " " + plain(handling.dancer), held)
    elif handling.kind == "put-down":
        yield LaneBlock(seconds, SIGNS[handling.kind] + _("on the floor"), LYING)
    else:
        yield LaneBlock(seconds, SIGNS[handling.kind] + plain(handling.to or handling.dancer), held)
