"""The props that lie or roll on the floor in each section of a piece, for routes to go round."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from archive.engine.operations.arrange.props.passes import ROLL_M_S
from archive.piece.custody import HAND_REACH_M, Custody, Deed, PropStory
from archive.piece.prop_uses import Point
from archive.piece.pulse import tempos_of
from archive.piece.reforming import points_of
from archive.piece.whereabouts import When, Whereabouts


class Obstacle(NamedTuple):
    prop: str
    x: float
    z: float
    radius_m: float
    rolls_to: Point | None = None
    shares: tuple[float, float] = (0, 1)
    """Of the section, from and to which it rolls."""


def props_on_the_floor(custody: Custody, section: int) -> list[Obstacle]:
    if not (where := custody.where):
        return []
    return [each for story in custody.stories for each in _of_one(where, story, section)]


def _of_one(where: Whereabouts, story: PropStory, section: int) -> Iterator[Obstacle]:
    """Yield where a prop lies or rolls. It is in nobody's way who leaves it, or leaves with it."""
    name, radius_m = story.prop.name, story.prop.size / 2
    deeds = [deed for deed in story.deeds if deed.when.section == section]
    _holder, lies = story.before(When(section, 0))
    if lies and not (deeds and _is_soon_gone(where, deeds[0])):
        yield Obstacle(name, *lies, radius_m)
    for deed in deeds:
        if deed.handling.kind == "roll":
            yield _rolling(where, deed, name, radius_m)
        elif deed.handling.kind == "put-down" and not _is_left_late(where, deed):
            yield Obstacle(name, *deed.place, radius_m)


def _is_soon_gone(where: Whereabouts, pick_up: Deed) -> bool:
    sets_off = where.travels(pick_up.handling.dancer, pick_up.when.section)
    return not pick_up.when.after or (sets_off and where.share(pick_up.when) < 0.5)


def _is_left_late(where: Whereabouts, put_down: Deed) -> bool:
    section, after = put_down.when
    done = When(section, after + (put_down.handling.counts or 0))
    return where.share(done) == 1 or where.travels(put_down.handling.dancer, section)


def _rolling(where: Whereabouts, roll: Deed, name: str, radius_m: float) -> Obstacle:
    """Return a prop as it rolls, from one dancer's hands to the other's."""
    (section, after), marks = roll.when, np.array([roll.place, roll.arrives])
    inset = min((HAND_REACH_M + radius_m) / max(math.dist(*marks), 0.01), 0.45)
    start, end = points_of(marks + inset * (marks[::-1] - marks))
    if not where.plan.sections[section].counts:
        return Obstacle(name, *start, radius_m, end)
    seconds = math.dist(start, end) / ROLL_M_S
    counts = roll.handling.counts or seconds * (tempos_of(where.plan)[section] or 60) / 60
    shares = where.share(roll.when), where.share(When(section, after + max(counts, 1)))
    return Obstacle(name, *start, radius_m, end, shares)
