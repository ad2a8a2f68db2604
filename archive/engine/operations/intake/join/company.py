"""Tells from their bodies whether dancers can have been on one floor at one time."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from archive.engine.kinematics.capsules import capsules_of, overlaps_of
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import spans
from archive.engine.kinematics.vectors import Array, Mask, length
from archive.engine.operations.intake.join.histories import same_take_twice
from archive.errors import ArchiveError
from archive.messages import Message

SAME_BODY_M = 0.01
# Shares of the depth at which two trunks have one axis. A close embrace, on skeletons that are
# not the dancers' own, may reach the first. No bodies reach the second.
PRESSED, INSIDE = 0.3, 0.6
INSIDE_S = 0.1  # longer than a spike
SAME_FLOOR_M = 0.12  # skeletons that fit their dancers badly stand some centimetres off
CARRIED_M, CARRIED_SHARE = 0.15, 0.8  # so near a partner for so much of the take
FRAMES_LOOKED_AT = 200


def judge(motions: Sequence[Motion], names: Sequence[str]) -> list[list[Message]]:
    """Refuse dancers who cannot be one take, and return the warnings about each."""
    doubts: list[list[Message]] = [[] for _ in motions]
    trunks = [_trunk(motion) for motion in motions]
    for a, b in combinations(range(len(motions)), 2):
        if length(trunks[a] - trunks[b]).max() < SAME_BODY_M:
            raise same_take_twice(names[a], names[b])
        radii = np.array(sum(capsules_of(motions[each].skeleton).radii[0] for each in (a, b)))
        depth = overlaps_of(np.stack([trunks[a], trunks[b]], 1), radii).depth / radii
        if span := _longest_s(depth > INSIDE, motions[a]):
            raise ArchiveError(
                "bodies-inside-each-other",
                "{first} and {second} stand inside each other from {from_s:.2f}s to {to_s:.2f}s, "
                "so they are not one take. If they are, export them again with their places on "
                "the floor, and not each from its own origin.",
                first=names[a],
                second=names[b],
                from_s=span[0],
                to_s=span[1],
            )
        if span := _longest_s(depth > PRESSED, motions[a]):
            warning = Message(
                "bodies-overlap",
                "Their trunk is partly inside that of dancer {partner} from {from_s:.2f}s to "
                "{to_s:.2f}s. Check that the files are one take.",
                partner=a + 1,
                from_s=span[0],
                to_s=span[1],
            )
            doubts[b].append(warning.during(*span))
    _refuse_other_floors(motions, names)
    return doubts


def _trunk(motion: Motion) -> Array:
    """Return the ends of the trunk's axis, (frames, 2, 3)."""
    capsules = capsules_of(motion.skeleton)
    return motion.per_frame(lambda part: capsules.axes(part.world)[:, 0])


def _longest_s(frames: Mask, motion: Motion) -> tuple[float, float] | None:
    """Return the start and end of the longest run of frames, unless it is only a moment."""
    run = max(spans(frames), key=lambda each: each.stop - each.start, default=None)
    if not run or run.stop - run.start < min(motion.frames_in(INSIDE_S), len(motion)):
        return None
    return run.start * motion.frame_time, (run.stop - 1) * motion.frame_time


def _refuse_other_floors(motions: Sequence[Motion], names: Sequence[str]) -> None:
    floors = [find_contacts(motion).floor for motion in motions]
    places = np.array([motion.position("pelvis").mean(0) for motion in motions])
    levels = [float(floor.under(place)) for floor, place in zip(floors, places, strict=True)]
    lowest = levels.index(min(levels))
    for own, motion in enumerate(motions):
        # Dancers who are far apart may stand at two heights of one floor that tilts.
        along_tilts = (floors[own].under(places) - floors[lowest].under(places))[[own, lowest]]
        rise = min(levels[own] - levels[lowest], *along_tilts)
        partners = [each for each in motions if each is not motion]
        if rise > SAME_FLOOR_M and not _is_carried(motion, partners):
            raise ArchiveError(
                "floors-differ",
                "The floor of {first} is {rise_cm:.0f} cm above that of {second}, so they are "
                "not one take. If they are, 'archive level' each of them, and join those.",
                first=names[own],
                rise_cm=100 * rise,
                second=names[lowest],
            )


def _is_carried(motion: Motion, partners: Sequence[Motion]) -> bool:
    """Tell whether a dancer rests on partners nearly all the time, as on their shoulders."""
    some = slice(None, None, max(len(motion) // FRAMES_LOOKED_AT, 1))

    def balls(body: Motion) -> tuple[Array, Array]:
        return capsules_of(body.skeleton).spheres(body[some].world)

    centres, radii = balls(motion)
    gaps = [
        (length(centres[:, :, None] - others[:, None]) - radii[:, None] - sizes).min((1, 2))
        for others, sizes in map(balls, partners)
    ]
    return bool((np.min(gaps, axis=0) < CARRIED_M).mean() > CARRIED_SHARE)
