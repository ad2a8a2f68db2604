"""Staying with one dancer from frame to frame.

The network reports whoever fills its crop, so it would leave with anyone who crosses in front.
The others are therefore followed too, less often, and each body that is seen goes to the person
whose path, pose and clothes it continues best. A person who gets none is hidden.
"""

import math
from collections import deque
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

from archive.engine.kinematics.vectors import Array
from archive.tracking.blazepose import BlazePose, Crop
from archive.tracking.people import (
    SURE_PRESENCE,
    Sighting,
    colour_distance,
    everywhere,
    search,
    sight,
)

SEARCH_S = 0.5  # between searches: of the whole picture for a lost dancer, else for newcomers
RETRY_S = 0.09  # between looks at where a hidden dancer should be
CLOSE_RADII, NEAR_RADII = 0.6, 1.5  # another is looked at in each frame, or every NEAR_S
NEAR_S, FAR_S = 0.19, 0.49
FORGET_S = 3.0  # another who is not seen for so long has gone
PACE_S, COAST_S = 0.4, 1.5  # speed is measured over the first, and kept up unseen for the second
STEP_RADII, DRIFT_RADII_S = 0.05, 0.5  # the usual miss of a prediction, and its growth a second
SIZE_SPREAD, COLOUR_SPREAD = 0.15, 0.04  # the same for size, as a logarithm, and for clothes
UNBROKEN_S = 0.15
UNBROKEN_COLOUR, SAME_COLOUR = 0.25, 0.14  # clothes differ by less: from moment to moment, or ever
MEMORY_S, MEMORIES = 0.5, 120  # clothes are remembered from all sides
IMPOSSIBLE = 1e6


class Person:
    def __init__(self, seen: Sighting, time: float) -> None:
        self.last, self.seen_at, self.tried_at = seen, time, time
        self._path = deque([(time, seen.hips)])
        self._clothes = deque([seen.colours], MEMORIES)
        self._remembered_at = time

    def see(self, seen: Sighting, time: float) -> None:
        if abs(time - self.seen_at) > COAST_S or self._miss(seen, time) > 1:
            self._path.clear()
        self.last, self.seen_at = seen, time
        self._path.append((time, seen.hips))
        while len(self._path) > 2 and abs(time - self._path[1][0]) > PACE_S:
            self._path.popleft()
        if abs(time - self._remembered_at) > MEMORY_S:
            self._clothes.append(seen.colours)
            self._remembered_at = time

    def expected(self, time: float) -> Crop:
        return replace(self.last.pose.crop, centre=self.last.hips + self._travel(time))

    def cost(self, seen: Sighting, time: float) -> float:
        """How unlikely it is that this is the same person, as a negative logarithm."""
        unseen_s, miss = abs(time - self.seen_at), self._miss(seen, time)
        if unseen_s > UNBROKEN_S and seen.pose.presence < SURE_PRESENCE:
            return IMPOSSIBLE
        colour = colour_distance(seen.colours, np.array(self._clothes))
        if colour > SAME_COLOUR:
            change = colour_distance(seen.colours, self.last.colours[None])
            if unseen_s > UNBROKEN_S or miss > CLOSE_RADII or change > UNBROKEN_COLOUR:
                return IMPOSSIBLE
        spread = STEP_RADII + DRIFT_RADII_S * min(unseen_s, COAST_S)
        grown = abs(math.log(seen.radius / self.last.radius))
        return miss / spread + math.log(spread) + grown / SIZE_SPREAD + colour / COLOUR_SPREAD

    def _travel(self, time: float) -> Array:
        (then, there), (now, here) = self._path[0], self._path[-1]
        if now == then:
            return np.zeros(2)
        return np.asarray((here - there) / (now - then) * np.clip(time - now, -COAST_S, COAST_S))

    def _miss(self, seen: Sighting, time: float) -> float:
        misses = seen.pose.image - self.last.pose.image - self._travel(time)
        return float(np.linalg.norm(misses[11:], axis=1).mean() / self.last.radius)  # no face


class Follower:
    """Give it each frame in turn, forwards or backwards in time."""

    def __init__(
        self,
        model: BlazePose,
        dancer: Sighting,
        others: list[Sighting],
        time: float,
        searches: bool = True,
    ) -> None:
        self._searches = searches
        self._model, self._searched_at, self._time = model, time, time
        self.dancer = Person(dancer, time)
        self.others = [Person(other, time) for other in others]

    def step(self, picture: Image.Image, time: float) -> Sighting | None:
        dancer = self.dancer
        self.others = [other for other in self.others if abs(time - other.seen_at) < FORGET_S]
        had_dancer, self._time = dancer.seen_at == self._time, time
        bodies: list[Sighting] = []
        for person in [dancer, *self.others]:
            if self._is_due(person, had_dancer, time):
                person.tried_at = time
                runs = 2 if person is dancer and not had_dancer else 1
                _add(bodies, [sight(self._model, picture, person.expected(time), runs)])
        owners = self._assign(bodies, time)
        lost = dancer not in owners
        is_time = abs(time - self._searched_at) >= SEARCH_S or (lost and had_dancer)
        if self._searches and is_time:
            self._searched_at = time
            around = replace(dancer.expected(time), turn=0.0)
            areas = everywhere(picture.size) if lost else _beside(around)
            _add(bodies, [*search(self._model, picture, areas, bodies)])
            owners = self._assign(bodies, time)
        for body, owner in zip(bodies, owners, strict=True):
            if owner:
                owner.see(body, time)
            elif dancer in owners and body.is_sure:  # only then is it surely someone else
                self.others.append(Person(body, time))
        return dancer.last if dancer in owners else None

    def _is_due(self, person: Person, had_dancer: bool, time: float) -> bool:
        waited = abs(time - person.tried_at)
        if person is self.dancer:
            return had_dancer or waited > RETRY_S
        apart = math.dist(person.expected(time).centre, self.dancer.expected(time).centre)
        apart /= self.dancer.last.radius
        return apart < CLOSE_RADII or waited > (NEAR_S if apart < NEAR_RADII else FAR_S)

    def _assign(self, bodies: list[Sighting], time: float) -> list[Person | None]:
        people = [self.dancer, *self.others]
        owners: list[Person | None] = [None] * len(bodies)
        costs = np.array([[person.cost(body, time) for person in people] for body in bodies])
        for body, person in zip(
            *linear_sum_assignment(costs.reshape(-1, len(people))), strict=True
        ):
            if costs[body, person] < IMPOSSIBLE:
                owners[body] = people[person]
        return owners


def _add(bodies: list[Sighting], found: list[Sighting | None]) -> None:
    for new in found:
        if new and not any(map(new.is_same_body, bodies)):
            bodies.append(new)


def _beside(crop: Crop) -> list[Crop]:
    return [
        replace(crop, centre=crop.centre + np.array([way * crop.side / 2, 0])) for way in (-1, 1)
    ]
