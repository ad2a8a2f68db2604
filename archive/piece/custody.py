"""Who has each of a piece's props when, and where it lies while nobody does."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from archive.engine.operations.arrange.records import Handling, Moment, StageProp
from archive.engine.operations.options.handling import PassBy
from archive.messages import Message, Phrase, Term
from archive.piece.fields import MOST_SECTIONS
from archive.piece.layout import Reached
from archive.piece.prop_events import Asked, events_in
from archive.piece.prop_uses import Point, Use, before_the_toes
from archive.piece.props import PieceProp
from archive.piece.sequence import Sequence
from archive.piece.whereabouts import When, Whereabouts

HAND_REACH_M = 0.55  # from each dancer's mark to the surface of a prop that both have hold of
THROWN_KG, THROWN_M = 8.0, 6.0  # a heavier prop, or one that has further to go, is rolled


class Deed(NamedTuple):
    """One thing that is done with a prop."""

    when: When
    handling: Handling
    place: Point
    """Where the prop is as it starts, or where it is put down."""
    arrives: Point | None = None
    """Where a pass ends."""


@dataclass
class PropStory:
    """One prop through a piece."""

    prop: PieceProp
    deeds: list[Deed] = field(default_factory=list)
    is_keyed: bool = False
    """Whether only keys make it. Then the motion settles where exactly it lies at the start."""

    def before(self, when: When) -> tuple[str | None, Point | None]:
        """Return who has it just before a time, or else where it lies."""
        for deed in reversed(self.deeds):
            if deed.when < when:
                if deed.handling.kind == "put-down":
                    return None, deed.place
                return deed.handling.to or deed.handling.dancer, None
        return self.prop.with_, self.prop.position

    @property
    def at_the_end(self) -> tuple[str | None, Point | None]:
        return self.before(When(MOST_SECTIONS, 0))

    @property
    def record(self) -> StageProp:
        """Return it as `arrange` takes it."""
        prop = self.prop
        return StageProp(
            name=prop.name,
            mass_kg=prop.mass,
            size_m=prop.size,
            dancer=prop.with_,
            hands=prop.hands,
            position=None if self.is_keyed else prop.position,
            handlings=tuple(deed.handling for deed in self.deeds),
        )


@dataclass(frozen=True)
class Custody:
    stories: tuple[PropStory, ...] = ()
    refusals: tuple[Message, ...] = ()
    """What they refuse is left out of the stories."""
    where: Whereabouts | None = None
    """None in a piece with no props."""

    @property
    def records(self) -> tuple[StageProp, ...]:
        return tuple(story.record for story in self.stories)

    def deeds_in(self, section: int) -> list[tuple[PropStory, Deed]]:
        """List all that is done with any prop in a section, in order of time."""
        own = ((s, deed) for s in self.stories for deed in s.deeds if deed.when.section == section)
        return sorted(own, key=lambda each: each[1].when)


def custody_of(plan: Sequence, reached: Reached | None = None) -> Custody:
    """Follow each prop through a piece. Without `reached`, steps end where they start."""
    if not plan.has_props:
        return Custody()
    where = Whereabouts.of(plan, reached or {})
    events = events_in(where)
    stories = [PropStory(prop, is_keyed=prop not in plan.props) for prop in events.props]
    contested = {(use.start.section, use.step.prop): use for use in events.contested}
    refusals = [_placed(_contested(use), use.start, use.dancer) for use in contested.values()]
    done, undone = set[object](), dict[object, Asked]()
    for asked in events.asked:
        # Dancers who share a technique leave it to those of them who have a prop.
        key = asked.when.section, asked.technique
        held = (story for story in stories if story.at_the_end[0] == asked.dancer)
        story = next(held, None) if asked.prop is None else stories[asked.prop]
        if story is None:
            undone.setdefault(key, asked)
            continue
        done.add(key)
        if refusal := _refusal(where, story, asked):
            refusals.append(_placed(refusal, asked.when, asked.dancer))
        elif deed := _deed(where, story, asked):
            story.deeds.append(deed)
    for asked in (asked for key, asked in undone.items() if key not in done):
        refusals.append(_placed(_empty_handed(asked), asked.when, asked.dancer))
    return Custody(tuple(stories), tuple(dict.fromkeys(refusals)), where)


def _placed(refusal: Message, when: When, dancer: str) -> Message:
    return refusal.about([dancer]).within(Phrase("Section {section}", section=when.section + 1))


def _contested(use: Use) -> Message:
    return Message(
        "prop-contested",
        "Several dancers' parts ask for '{prop}' at once, but the piece has only one. Leave the "
        "`prop` key to one of them.",
        prop=use.step.prop,
    )


def _empty_handed(asked: Asked) -> Message:
    assert asked.technique
    return Message(
        "technique-without-prop",
        "Dancer {name} has no prop in hand for the {technique} on count {on:g}.",
        name=asked.dancer,
        technique=Term(asked.technique.do),
        on=asked.when.after + 1,
    )


def _refusal(where: Whereabouts, story: PropStory, asked: Asked) -> Message | None:
    holder, _place = story.at_the_end
    name, prop, on = asked.dancer, story.prop.name, asked.when.after + 1
    if asked.kind == "need" and holder == name:
        return None
    if asked.kind == "pass" and holder == name:
        return Message(
            "pass-to-holder",
            "The pass of '{prop}' on count {on:g} goes to dancer {name}, who has it already.",
            prop=prop,
            on=on,
            name=name,
        )
    if asked.kind == "pass" and holder is None:
        return Message(
            "pass-from-floor",
            "Nobody can pass '{prop}' on count {on:g}, as it lies on the floor. Have a part pick "
            "it up first.",
            prop=prop,
            on=on,
        )
    if asked.kind == "pick-up" and holder is not None:
        return Message(
            "prop-not-on-floor",
            "Dancer {name} cannot pick '{prop}' up, as dancer {holder} has it.",
            name=name,
            prop=prop,
            holder=holder,
        )
    if asked.kind == "put-down" and holder != name:
        return Message(
            "prop-not-in-hand",
            "Dancer {name} cannot put '{prop}' down, as they do not have it then.",
            name=name,
            prop=prop,
        )
    return _refusal_of_time(where, story, asked)


def _refusal_of_time(where: Whereabouts, story: PropStory, asked: Asked) -> Message | None:
    counts = where.plan.sections[asked.when.section].counts
    lasts = 0 if asked.by == "hand" else asked.counts or 0
    if counts and (asked.when.after >= counts or asked.when.after + lasts > counts):
        return Message(
            "handling-overruns",
            "Dancer {name} starts late in a canon, and so has too few counts left for '{prop}'.",
            name=asked.dancer,
            prop=story.prop.name,
        )
    if not story.deeds:
        return None
    last = story.deeds[-1]
    lasts = 0 if last.handling.kind == "hand" else last.handling.counts or 0
    is_over = When(last.when.section, last.when.after + lasts) <= asked.when
    if is_over and last.when != asked.when:
        return None
    return Message(
        "prop-busy",
        "On count {on:g}, '{prop}' is still busy with what starts on count {last:g}. Move one of "
        "the two.",
        on=asked.when.after + 1,
        prop=story.prop.name,
        last=last.when.after + 1,
    )


def _deed(where: Whereabouts, story: PropStory, asked: Asked) -> Deed | None:
    (holder, lies), prop, when = story.at_the_end, story.prop, asked.when
    start = Moment(section=when.section, after=None if math.isinf(when.after) else when.after)
    fields: dict[str, Any] = {"dancer": asked.dancer, "start": start, "counts": asked.counts}
    hands = asked.hands or prop.hands
    here = before_the_toes(where, asked.dancer, when, prop.size)
    if asked.technique:
        options = asked.technique.options
        return Deed(when, Handling(kind="technique", technique=options, **fields), here)
    if asked.kind == "put-down":
        return Deed(when, Handling(kind="put-down", **fields), here)
    if holder is None:
        return Deed(when, Handling(kind="pick-up", hands=hands, **fields), lies or here)
    if holder == asked.dancer:
        return None
    leaves, arrives = (_point(where, name, when) for name in (holder, asked.dancer))
    fields |= {"dancer": holder, "counts": asked.counts if asked.kind == "pass" else None}
    by = asked.by or way_to_pass(prop, math.dist(leaves, arrives))
    return Deed(when, Handling(kind=by, to=asked.dancer, hands=hands, **fields), leaves, arrives)


def _point(where: Whereabouts, dancer: str, when: When) -> Point:
    x, z, _facing = where.mark(dancer, when).tolist()
    return x, z


def way_to_pass(prop: PieceProp, metres: float) -> PassBy:
    """Choose how a prop gets to a dancer who stands so far away."""
    if round(metres - prop.size, 3) <= 2 * HAND_REACH_M:
        return "hand"
    return "throw" if prop.mass <= THROWN_KG and round(metres, 3) <= THROWN_M else "roll"
