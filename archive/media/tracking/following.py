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

from archive.engine.kinematics.vectors import Array
from archive.media.tracking.blazepose import BlazePose, Crop
from archive.media.tracking.clothes import difference
from archive.media.tracking.people import Sighting, everywhere, is_person, search, sight

SEARCH_S = 0.5  # between searches: of the whole picture for a lost dancer, else for newcomers
RETRY_S = 0.09  # between looks at where a hidden dancer should be
CLOSE_RADII, NEAR_RADII = 0.6, 1.5  # another is looked at in each frame, or every NEAR_S
OVERLAP_RADII, OVERLAPPED_VISIBILITY = 0.45, 0.4  # the points may then be partly another's
NEAR_S, FAR_S = 0.19, 0.49
FORGET_S = 3.0  # another who is not seen for so long has gone
PACE_S, COAST_S = 0.4, 1.5  # speed is measured over the first, and kept up unseen for the second
STEP_RADII, DRIFT_RADII_S = 0.05, 0.5  # the usual miss of a prediction, and its growth a second
SIZE_SPREAD, COLOUR_SPREAD = 0.15, 0.08  # the same for size, as a logarithm, and for clothes
REACH_RADII, FASTEST_RADII_S = 0.5, 4.0  # nobody is further from where they were expected
UNBROKEN_S = 0.15
UNBROKEN_COLOUR, SAME_COLOUR = 0.3, 0.42  # clothes differ by less: from moment to moment, or ever
MEMORY_S, MEMORIES = 0.5, 120  # clothes are remembered from all sides


class Person:
    def __init__(self, seen: Sighting, time: float) -> None:
        self.last = seen
        self.seen_at = time
        self.tried_at = time
        self._path = deque([(time, seen)])
        self._clothes = deque([seen.clothes], MEMORIES)
        self._remembered_at = time

    def see(self, seen: Sighting, time: float, overlapped: bool) -> None:
        """Record a sighting of this person.

        Two bodies that overlap are seen as a mixture, which must not bend either's path.
        """
        self.last = seen
        self.seen_at = time
        since = abs(time - self._path[-1][0])
        if overlapped and since < COAST_S:
            return
        if since > COAST_S or self._miss(seen, time) > 1:
            self._path.clear()
        self._path.append((time, seen))
        while len(self._path) > 2 and abs(time - self._path[1][0]) > PACE_S:
            self._path.popleft()
        if abs(time - self._remembered_at) > MEMORY_S and not overlapped:
            self._clothes.append(seen.clothes)
            self._remembered_at = time

    def expected(self, time: float) -> Crop:
        is_fresh = abs(time - self.seen_at) < RETRY_S
        then, seen = (self.seen_at, self.last) if is_fresh else self._path[-1]
        return replace(seen.pose.crop, centre=seen.hips + self._travel(time - then))

    def cost(self, seen: Sighting, time: float) -> float:
        """Return how unlikely it is that this is the same person, as a negative logarithm."""
        unseen_s = abs(time - self.seen_at)
        away = math.dist(seen.hips, self.expected(time).centre) / self.last.radius
        if away > REACH_RADII + FASTEST_RADII_S * unseen_s:
            return math.inf
        colour = difference(seen.clothes, np.array(self._clothes))
        if colour > SAME_COLOUR:
            change = difference(seen.clothes, self.last.clothes[None])
            if unseen_s > UNBROKEN_S or change > UNBROKEN_COLOUR:
                return math.inf
        then, before = self._path[-1]
        spread = STEP_RADII + DRIFT_RADII_S * min(abs(time - then), COAST_S)
        place = self._miss(seen, time) / spread + math.log(spread)
        grown = abs(math.log(seen.radius / before.radius))
        return place + grown / SIZE_SPREAD + colour / COLOUR_SPREAD

    def _travel(self, seconds: float) -> Array:
        (then, there), (now, here) = self._path[0], self._path[-1]
        if now == then:
            return np.zeros(2)
        velocity = (here.hips - there.hips) / (now - then)
        return np.asarray(velocity * np.clip(seconds, -COAST_S, COAST_S))

    def _miss(self, seen: Sighting, time: float) -> float:
        then, before = self._path[-1]
        misses = seen.pose.image - before.pose.image - self._travel(time - then)
        return float(np.linalg.norm(misses[11:], axis=1).mean() / before.radius)  # not the face


class Follower:
    """Follows the dancer through frames that are given in turn, forwards or backwards in time."""

    def __init__(
        self,
        model: BlazePose,
        dancer: Sighting,
        others: list[Sighting],
        time: float,
        searches: bool = True,
    ) -> None:
        self._searches = searches
        self._model = model
        self._searched_at = time
        self._time = time
        self.dancer = Person(dancer, time)
        self.others = [Person(other, time) for other in others]

    def step(self, picture: Image.Image, time: float) -> Sighting | None:
        dancer = self.dancer
        self.others = [other for other in self.others if abs(time - other.seen_at) < FORGET_S]
        had_dancer = dancer.seen_at == self._time
        self._time = time
        bodies: list[Sighting] = []
        for person in [dancer, *self.others]:
            if self._is_due(person, had_dancer, time):
                person.tried_at = time
                was_lost = person is dancer and not had_dancer
                new = sight(self._model, picture, person.expected(time), 2 if was_lost else 1)
                if new and was_lost and not is_person(self._model, picture, new):
                    continue
                if new and not any(map(new.is_same_body, bodies)):
                    bodies.append(new)
        owners = self._assign(bodies, time)
        lost = dancer not in owners
        found: list[Sighting] = []
        is_time = abs(time - self._searched_at) >= SEARCH_S or (lost and had_dancer)
        if self._searches and is_time:
            self._searched_at = time
            around = replace(dancer.expected(time), turn=0.0)
            areas = everywhere(picture.size) if lost else _beside(around)
            found = search(self._model, picture, areas, bodies)
            bodies += found
            owners = self._assign(bodies, time)
        overlapped = [p for p in (dancer, *self.others) if self._is_overlapped(p, time)]
        for body, owner in zip(bodies, owners, strict=True):
            if owner:
                owner.see(body, time, owner in overlapped)
            elif dancer in owners and body in found:  # only then is it surely someone else
                self.others.append(Person(body, time))
        if dancer not in owners:
            return None
        trust = OVERLAPPED_VISIBILITY if dancer in overlapped else 1
        pose = dancer.last.pose
        return replace(dancer.last, pose=replace(pose, visibility=trust * pose.visibility))

    def _is_overlapped(self, person: Person, time: float) -> bool:
        others = (other for other in (self.dancer, *self.others) if other is not person)
        return any(_apart(person, other, time) < OVERLAP_RADII for other in others)

    def _is_due(self, person: Person, had_dancer: bool, time: float) -> bool:
        waited = abs(time - person.tried_at)
        if person is self.dancer:
            return had_dancer or waited > RETRY_S
        apart = _apart(self.dancer, person, time)
        return apart < CLOSE_RADII or waited > (NEAR_S if apart < NEAR_RADII else FAR_S)

    def _assign(self, bodies: list[Sighting], time: float) -> list[Person | None]:
        """Give each body to a person, the surest pair first.

        To minimise the total cost would shift a whole row of people to fill one gap.
        """
        pairs = [
            (person.cost(body, time), number, person)
            for number, body in enumerate(bodies)
            for person in (self.dancer, *self.others)
        ]
        owners: list[Person | None] = [None] * len(bodies)
        for cost, number, person in sorted(pairs, key=lambda pair: pair[0]):
            if cost < math.inf and not owners[number] and person not in owners:
                owners[number] = person
        return owners


def _apart(one: Person, other: Person, time: float) -> float:
    return math.dist(one.expected(time).centre, other.expected(time).centre) / one.last.radius


def _beside(crop: Crop) -> list[Crop]:
    return [
        replace(crop, centre=crop.centre + np.array([way * crop.side / 2, 0])) for way in (-1, 1)
    ]
