"""Finding the people in one picture, and what tells them apart."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from archive.engine.kinematics.vectors import Array
from archive.errors import InvalidError
from archive.media.tracking.blazepose import CROP_IN_RADII, BlazePose, Crop, PoseLandmarks
from archive.media.tracking.clothes import TRUNK, clothes
from archive.messages import Phrase, joined

LEAST_SCORE = 0.4  # the detector only proposes, and the second network decides
LEAST_PRESENCE, SURE_PRESENCE = 0.5, 0.9  # to stay with a person, and to take up a new one
# In a crop that is turned and widened, a person's points stay within 0.03 radii. Those of
# furniture that passes for a person move by 0.2 or more.
TRIAL_TURN, TRIAL_WIDENING, STEADY_RADII = 0.3, 1.1, 0.08
SETTLING_RUNS, SETTLED_RADII = 6, 0.08  # a crop is found again until it moves less than this
SAME_BODY_RADII, ON_BODY_RADII = 0.15, 0.2
OTHER_SIDE = [0, 4, 5, 6, 1, 2, 3, *(point + (1 if point % 2 else -1) for point in range(7, 33))]


@dataclass(frozen=True, eq=False)
class Sighting:
    pose: PoseLandmarks
    clothes: Array

    @property
    def hips(self) -> Array:
        return self.pose.crop.centre

    @property
    def radius(self) -> float:
        """Return the radius in pixels of the circle round the body: about half its height."""
        return self.pose.crop.side / CROP_IN_RADII

    def covers(self, points: Array) -> bool:
        """Say whether most of (n, 2) points lie on this body."""
        own = np.vstack([self.pose.image, self.pose.image[TRUNK].mean(axis=0)])
        nearest = np.linalg.norm(points[:, None] - own, axis=-1).min(axis=1)
        return bool(np.quantile(nearest, 0.8) < ON_BODY_RADII * self.radius)

    def is_same_body(self, other: "Sighting") -> bool:
        mine, theirs = (s.pose.image[TRUNK].reshape(2, 2, 2).mean(axis=1) for s in (self, other))
        apart = np.linalg.norm(mine - theirs, axis=1).mean()
        return bool(apart < SAME_BODY_RADII * max(self.radius, other.radius))


def sight(model: BlazePose, picture: Image.Image, crop: Crop, runs: int = 1) -> Sighting | None:
    """Find whoever is in the crop. With more runs, a crop that fitted badly is tried again."""
    for _ in range(runs):
        pose = model.pose(picture, crop)
        if pose.presence < LEAST_PRESENCE or pose.crop.side < 1:
            return None
        moved = math.dist(pose.crop.centre, crop.centre) + abs(pose.crop.side - crop.side) / 2
        crop = pose.crop
        if moved < SETTLED_RADII * crop.side / CROP_IN_RADII:
            break
    if not ((crop.centre >= 0) & (crop.centre < picture.size)).all():
        return None
    return Sighting(pose, clothes(picture, pose.image))


def is_person(model: BlazePose, picture: Image.Image, seen: Sighting) -> bool:
    """Say whether a sighting holds still when its crop is turned and widened, as a person does.

    The network's own confidence is no proof: it gives 0.999 to a folding screen.
    """
    if seen.pose.presence < SURE_PRESENCE:
        return False
    crop = seen.pose.crop
    again = model.pose(
        picture, Crop(crop.centre, crop.side * TRIAL_WIDENING, crop.turn + TRIAL_TURN)
    )
    moved = np.linalg.norm(again.image[:, None] - seen.pose.image, axis=-1)
    same_joint = np.minimum(moved.diagonal(), moved[np.arange(len(moved)), OTHER_SIDE])
    return bool(again.presence > SURE_PRESENCE and same_joint.mean() < STEADY_RADII * seen.radius)


def search(
    model: BlazePose, picture: Image.Image, areas: Iterable[Crop], known: Iterable[Sighting] = ()
) -> list[Sighting]:
    """Find the people in these areas who are not known. Give the largest areas first."""
    everyone = list(known)
    before = len(everyone)
    for area in areas:
        for crop in model.detect(picture, area, LEAST_SCORE):
            is_inside = np.abs(crop.centre - area.centre).max() < area.side / 2
            if is_inside and not any(one.covers(crop.centre[None]) for one in everyone):
                new = sight(model, picture, crop, SETTLING_RUNS)
                if not new or any(one.covers(new.pose.image) for one in everyone):
                    continue
                if is_person(model, picture, new):
                    everyone.append(new)
    return everyone[before:]


def everywhere(size: tuple[int, int]) -> list[Crop]:
    """Return the areas to search: the whole picture, then overlapping squares.

    The detector misses a small figure in a large area.
    """
    areas = [Crop(np.divide(size, 2), max(size))]
    for side in (max(size) / 2, max(size) / 3.5):
        across, down = (
            np.linspace(side / 2, n - side / 2, math.ceil(1.5 * (n / side - 1)) + 1)
            if n > side
            else [n / 2]
            for n in size
        )
        areas += [Crop(np.array([x, y]), side) for x in across for y in down]
    return areas


def pick(
    people: list[Sighting], person: int | None, size: tuple[int, int], at_s: float
) -> Sighting:
    """Pick the dancer among the people in view, who are numbered from the picture's left."""
    people = sorted(people, key=lambda one: float(one.hips[0]))
    if person is None and len(people) == 1:
        return people[0]
    if person is not None and 1 <= person <= len(people):
        return people[person - 1]
    if person is None:
        lines = [
            Phrase(
                "{count} people are in view at {at_s:.1f} s. Pick one with `person`.",
                count=len(people),
                at_s=at_s,
            )
        ]
    else:
        lines = [
            Phrase(
                "There is no person {person} in view at {at_s:.1f} s. Pick one with `person`.",
                person=person,
                at_s=at_s,
            )
        ]
    for number, one in enumerate(people, 1):
        across, down = np.rint(100 * one.hips / size).astype(int)
        lines.append(
            Phrase(
                "Person {number} stands {across}% from the left and {down}% from the top.",
                number=number,
                across=across,
                down=down,
            )
        )
    raise InvalidError("person-needed", joined("{first}\n{second}", lines)).on_field("person")
