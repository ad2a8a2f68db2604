"""Where each dancer is on any count, before routes are bent round anything."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from archive.engine.kinematics.vectors import Array
from archive.engine.staging import routes
from archive.piece.courses import route_along
from archive.piece.layout import Reached
from archive.piece.pulse import tempos_of
from archive.piece.sequence import Sequence
from archive.piece.standing import Standing
from archive.piece.turns import counts_of, travel_shares


class When(NamedTuple):
    """A time in a piece. Times sort in their order."""

    section: int
    after: float
    """The counts that have passed in it. A section with no counts ends at infinity."""


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Each list has an array for each section, with a row for each dancer."""

    plan: Sequence
    routes: list[Array]
    """(dancers, samples, 3): x, z and facing."""
    counts: list[Array]
    """(dancers, 2): after how many counts each starts, and for how many they dance."""
    travel: list[Array]
    """(dancers, 2): the shares of the section at which each sets off and arrives."""

    @classmethod
    def of(cls, plan: Sequence, reached: Reached) -> Self:
        found, standing = cls(plan, [], [], []), Standing.at_the_start(plan)
        for index, (section, tempo) in enumerate(zip(plan.sections, tempos_of(plan), strict=True)):
            after = standing.after(section).as_reached(reached.get(index, ()))
            ways = np.linspace(standing.marks, after.marks, routes.SAMPLES, axis=1)
            for formation, names, course in standing.courses(section):
                for member, row in enumerate(standing.rows(names)):
                    way, facing = course.ways[member], standing.marks[row, 2]
                    ways[row] = route_along(formation, course, member, way, facing)
            found.routes.append(ways)
            found.counts.append(counts_of(plan, section, standing))
            found.travel.append(travel_shares(plan, section, tempo, found.counts[-1]))
            standing = after
        return found

    def share(self, when: When) -> float:
        """Return how much of its section has passed at a time."""
        return min(when.after / (self.plan.sections[when.section].counts or 1), 1)

    def mark(self, dancer: str, when: When) -> Array:
        """Return a dancer's x, z and facing."""
        row = self.plan.cast.index(dancer)
        along = np.interp(self.share(when), self.travel[when.section][row], [0, 1])
        return np.asarray(self.routes[when.section][row, round(along * (routes.SAMPLES - 1))])

    def turn_of(self, dancer: str, section: int) -> tuple[float, float]:
        """Return the counts after which a dancer starts their part, and after which they end it."""
        wait, dances = self.counts[section][self.plan.cast.index(dancer)].tolist()
        return wait, wait + dances

    def travels(self, dancer: str, section: int) -> bool:
        way = self.routes[section][self.plan.cast.index(dancer), :, :2]
        return bool(np.ptp(way, axis=0).max() > routes.ON_THE_SPOT_M)
