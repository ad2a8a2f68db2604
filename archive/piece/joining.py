"""Who is joined to whom in one section, by which arms, and from which count to which."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from archive.engine.kinematics.signals import spans
from archive.engine.kinematics.vectors import Array, Mask
from archive.engine.staging import neighbours
from archive.engine.staging.routes import PHASES
from archive.piece import lines
from archive.piece.links import Arm, Line, Link
from archive.piece.sections import Hold, Section
from archive.piece.standing import Standing

LAST = len(PHASES) - 1
WORTH_TAKING = 0.3  # the least share of a section for a hold that does not last to its end
HEAD_START = 0.2  # so that those who start joined change hands late, if they must
TO_CHANGE = 1.5  # counts in which an arm goes from one hold to another


@dataclass(frozen=True)
class Join:
    hold: Hold
    link: Link
    start: float = 0
    end: float | None = None
    """These two are the counts that have passed in the section. None is its end."""

    @property
    def is_throughout(self) -> bool:
        return not self.start and self.end is None


@dataclass(frozen=True)
class Joining:
    """All that a section's holds come to."""

    lines: tuple[tuple[Hold, Line], ...] = ()
    joins: tuple[Join, ...] = ()
    unfit: tuple[tuple[Hold, Link], ...] = ()
    """Those who at no time face as their hold needs."""

    @property
    def at_the_end(self) -> tuple[Link, ...]:
        return tuple(join.link for join in self.joins if join.end is None)

    def travelling_joined(self) -> list[tuple[int, ...]]:
        """Return the rows of each line that is joined all through. A ring may close only later."""
        whole = {frozenset(join.link.rows) for join in self.joins if join.is_throughout}
        return [
            line.rows
            for _, line in self.lines
            if sum(frozenset(pair) in whole for pair in line.neighbours) >= len(line.rows) - 1
        ]


def joining_of(
    section: Section, start: Standing, routes: Array, times: Array, before: Joining
) -> Joining:
    """Work out a section's holds. A later one takes its arms from an earlier one.

    `times` (cast, 2) are the shares of the section at which each sets off and arrives.
    """
    if not section.holds:
        return Joining()
    end = start.after(section)
    own = tuple(
        (hold, line)
        for hold in section.holds
        for line in _lines(hold, section, start, end, routes[:, -1], before)
    )
    return _joining(own, routes.tobytes(), times.tobytes(), section.counts or 0, before.at_the_end)


@lru_cache(256)
def _joining(
    own: tuple[tuple[Hold, Line], ...],
    routes: bytes,
    times: bytes,
    counts: float,
    carried: tuple[Link, ...],
) -> Joining:
    """Join these lines. The arrays come as bytes, so that they can be the key of a cache."""
    in_time = _in_time(
        np.frombuffer(routes).reshape(-1, len(PHASES), 3), np.frombuffer(times).reshape(-1, 2)
    )
    found = _Joins(in_time, counts, carried)
    for hold, line in reversed(own):
        found.add(hold, line)
    joins = sorted(found.joins, key=lambda join: (join.start, join.link))
    return Joining(own, tuple(joins), tuple(found.unfit))


def _in_time(routes: Array, times: Array) -> Array:
    """Return the routes at even moments of the section, and not of each dancer's own time."""
    phases = (PHASES - times[:, :1]) / np.maximum(np.diff(times), 1e-6)
    return np.array(
        [
            np.column_stack([np.interp(own, PHASES, values) for values in route.T])
            for own, route in zip(phases, routes, strict=True)
        ]
    )


def _lines(
    hold: Hold, section: Section, start: Standing, end: Standing, marks: Array, before: Joining
) -> Iterator[Line]:
    """Yield the lines, rings or pairs of a hold, as its dancers stand when the section ends."""
    cast = start.plan.cast
    names = tuple(name for name in cast if name in start.plan.members(hold.who))
    if hold.by == "both-hands" and all(end.partners.get(name) in names for name in names):
        pairs = (end.rows((name, end.partners[name])) for name in names)
        yield from (Line(hold.by, (a, b)) for a, b in pairs if a < b)
        return
    for members in lines.apart([end.figures.get(name) for name in names]):
        rows = start.rows(tuple(names[each] for each in members))
        file = [] if hold.by == "both-hands" else _file(section, start, rows)
        orders = [file] if file else _orders(hold, marks[rows].tobytes())
        for order in orders:
            line = Line(hold.by, tuple(rows[each] for each in order), hold.ring)
            yield _as_before(line, marks, before)


@lru_cache(256)
def _orders(hold: Hold, marks: bytes) -> list[list[int]]:
    own = np.frombuffer(marks).reshape(-1, 3)
    if hold.by == "both-hands":
        return lines.pairs(own)
    return lines.rings(own) if hold.ring else lines.open_lines(own)


def _file(section: Section, start: Standing, rows: list[int]) -> list[int]:
    """Return the order of some dancers behind their leader, if they all follow the same one."""
    for formation, names, course in start.courses(section):
        taking = start.rows(names)
        if formation.leader and set(rows) <= set(taking):
            order = [names.index(formation.leader)]
            while len(order) < len(names):
                behind = (m for m, ahead in enumerate(course.follows) if ahead == order[-1] != m)
                order.append(next(behind))
            return [rows.index(taking[member]) for member in order if taking[member] in rows]
    return []


def _as_before(line: Line, marks: Array, before: Joining) -> Line:
    """Keep the order of the section before if it is as good, so an open ring keeps its gap."""
    places = marks[:, :2]
    shortest = lines.length_of(places, line.rows) + neighbours.TIE_M * len(line.rows)
    for _, earlier in before.lines:
        is_alike = set(earlier.rows) == set(line.rows) and not (earlier.is_ring or line.is_ring)
        if is_alike and lines.length_of(places, earlier.rows) < shortest:
            return Line(line.by, earlier.rows)
    return line


class _Choice(NamedTuple):
    """The links that a line has as it stands at one moment."""

    links: list[Link]
    moment: int
    fits: Mask
    """(links, moments): when each can be joined."""

    @property
    def worth(self) -> float:
        """The share of the section that they last. Those of its start count for more."""
        return round(float(self.fits.mean()), 6) + (HEAD_START if self.moment == 0 else 0)


@dataclass
class _Joins:
    """A section's joins, while they are gathered."""

    routes: Array
    counts: float
    carried: tuple[Link, ...]
    """Those that are joined as the section starts."""
    joins: list[Join] = field(default_factory=list)
    unfit: list[tuple[Hold, Link]] = field(default_factory=list)
    busy: dict[Arm, Mask] = field(default_factory=dict)

    def add(self, hold: Hold, line: Line) -> None:
        """Join a line as it stands for most of the section, and otherwise before or after that."""
        at_start = line.links(self.routes[:, 0], self.carried)
        on_the_way = line.links(self.routes[:, LAST // 2], at_start)
        at_end = line.links(self.routes[:, LAST], on_the_way)
        count = len(self.joins)
        choices = [
            _Choice(links, moment, self._fits(line, links, moment))
            for links, moment in ((at_end, LAST), (on_the_way, LAST // 2), (at_start, 0))
        ]
        for choice in sorted(choices, key=lambda each: -each.worth):
            self._join(hold, line, choice)
        joined = {frozenset(join.link.rows) for join in self.joins[count:]}
        for link in at_end:
            if frozenset(link.rows) not in joined and not line.stands_right(link, self.routes)[-1]:
                self.unfit.append((hold, link))

    def _fits(self, line: Line, links: list[Link], moment: int) -> Mask:
        return np.array(
            [
                line.stands_right(link, self.routes)
                & line.is_near(link, self.routes, on_marks=moment == LAST)
                for link in links
            ]
        )

    def _join(self, hold: Hold, line: Line, choice: _Choice) -> None:
        """Join these links for as long as they can be, around a moment. All take hold at once."""
        links, moment, fits = choice
        lasts = np.asarray(fits.all(1))
        only_closes = line.is_ring and (~lasts).sum() == 1
        stays = lasts & np.array([only_closes or link in self.carried for link in links])
        together = fits[fits[:, moment] | (moment < LAST)].all(0)
        for link, own, is_kept in zip(links, fits, stays, strict=True):
            possible = own if is_kept else own & together
            for arm in link.arms:
                possible = possible & ~self.busy.get(arm, np.zeros(len(PHASES), bool))
            for span in spans(possible):
                is_worth_it = moment == LAST or span.stop - span.start > WORTH_TAKING * LAST
                if span.start <= moment < span.stop and is_worth_it:
                    self._take(hold, link, span.start, span.stop - 1)

    def _take(self, hold: Hold, link: Link, first: int, last: int) -> None:
        """Add a join between two moments, on whole counts where there is time for that."""
        start, end = (round(moment / LAST * self.counts, 2) for moment in (first, last))
        start = min(math.ceil(start), max(start, self.counts - 1))
        if last < LAST and math.floor(end) <= start:
            return
        self.joins.append(Join(hold, link, start, None if last == LAST else math.floor(end)))
        counted = PHASES * self.counts
        taken = (counted > start - TO_CHANGE) & (counted < end + TO_CHANGE)
        for arm in link.arms:
            self.busy[arm] = self.busy.get(arm, taken) | taken
