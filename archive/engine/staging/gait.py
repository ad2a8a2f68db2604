"""A movement's steps as a sequence of footfalls, which can go on for as long as it is needed."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from archive.engine.edits.seams.repeat import find_loop
from archive.engine.edits.seams.search import Seam, pose_distances
from archive.engine.kinematics.ground.surface import FEET
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.signals import blur, rate
from archive.engine.kinematics.timeline import sample
from archive.engine.kinematics.vectors import FLAT, length, wrapped
from archive.engine.memo import remembered
from archive.engine.staging.footprints import STEP_M, steps_of
from archive.errors import ArchiveError

LANDED = 0.25  # of its swing's greatest speed; a foot that has slowed to this is seen to land
TOUCH_S = 0.02  # from then until the heel is down
EASED_LANDING = 0.93  # the share of a short step at which that is so, once it is laid anew
PAUSE = 2.5  # times the usual gap between footfalls; a longer one ends a stretch of steps
EVEN = 0.35  # the gaps of a steady step differ from their median by less than this share
LONG_LOOP_DEG = 0.7  # a loop may join poses this much further apart for each step more in it
EDGE = 3  # frames at each end of a capture, which often jump
DRIFT = np.radians(15)  # a smaller turn in each round is drift, which must not add up


class Footfall(NamedTuple):
    side: int
    """0 is the left foot, and 1 the right."""
    lift: int
    land: float
    """The frame at which it is seen to land."""
    stop: int
    """The first frame of its stance."""

    @property
    def middle(self) -> int:
        return (self.lift + self.stop) // 2

    def later(self, frames: int) -> "Footfall":
        return Footfall(self.side, self.lift + frames, self.land + frames, self.stop + frames)


@dataclass(frozen=True, eq=False)
class Gait:
    footfalls: tuple[Footfall, ...]
    """In order of landing, with no long pause among them."""
    loop: Seam | None

    @property
    def gap(self) -> float:
        """The usual frames from one footfall to the next."""
        return float(np.median(np.diff([each.land for each in self.footfalls])))

    @property
    def is_steady(self) -> bool:
        gaps = np.diff([each.land for each in self.footfalls])
        return len(gaps) >= 3 and bool(np.median(np.abs(gaps / self.gap - 1)) < EVEN / 2)

    def onwards(self, loops: bool) -> Iterator[Footfall]:
        """Yield the footfalls as they are, or without end in the frames of the looped movement."""
        if not (loops and self.loop):
            yield from self.footfalls
            return
        enter, leave = self.loop.enter, self.loop.leave
        cycle = [each for each in self.footfalls if enter <= each.middle < leave]
        yield from (each for each in self.footfalls if each.middle < leave)
        for round_ in itertools.count(1) if cycle else ():
            yield from (each.later(round_ * (leave - enter)) for each in cycle)


def footfalls_of(motion: Motion) -> list[Footfall]:
    """Return every step of both feet, in order of landing."""
    found = []
    for side, (foot, steps) in enumerate(zip(FEET, steps_of(motion), strict=True)):
        at = motion.position(foot) * FLAT
        speed = blur(length(rate(at, motion.frame_time)), motion.frame_time, 0.025)
        for step in steps:
            land = step.start + EASED_LANDING * (step.stop - step.start)
            if length(at[step.stop] - at[step.start]) > 3 * STEP_M:
                fastest = step.start + int(speed[step].round(4).argmax())
                slowed = np.flatnonzero(speed[fastest : step.stop] < LANDED * speed[fastest])
                land = fastest + int(slowed[0]) if len(slowed) else step.stop
                land = min(land + TOUCH_S / motion.frame_time, step.stop)
            found.append(Footfall(side, step.start, float(land), step.stop))
    return sorted(found, key=lambda each: (each.land, each.side))


@remembered
def gait_of(motion: Motion) -> Gait | None:
    """Find a movement's longest stretch of steps. There is none unless both feet step."""
    every = footfalls_of(motion)
    if len({each.side for each in every}) < 2:
        return None
    stretches = [own for own in _stretches(every) if len({each.side for each in own}) == 2]
    longest = max(stretches, key=len, default=every)
    # A capture may start or end within a step. Those steps are left out if others remain.
    whole = [each for each in longest if each.lift > EDGE and each.stop < len(motion) - EDGE]
    for footfalls in (whole, longest):
        if loop := _loop_between(motion, footfalls):
            return Gait(tuple(footfalls), loop)
    loop = _any_loop(motion)
    if loop and len({f.side for f in longest if loop.enter <= f.middle < loop.leave}) == 2:
        return Gait(tuple(longest), loop)
    return Gait(tuple(whole if len({each.side for each in whole}) == 2 else longest), None)


def _stretches(footfalls: list[Footfall]) -> list[list[Footfall]]:
    gaps = np.diff([each.land for each in footfalls])
    edges = [0, *(np.flatnonzero(gaps > PAUSE * np.median(gaps)) + 1).tolist(), len(footfalls)]
    return [footfalls[start:stop] for start, stop in itertools.pairwise(edges)]


def _loop_between(motion: Motion, footfalls: list[Footfall]) -> Seam | None:
    """Find the two swings of one foot that are most alike, with a step of the other between.

    The seam lies within the swing, so that the foot in the air makes up any difference.
    """
    if not footfalls:
        return None
    poses = sample(motion, np.array([each.middle for each in footfalls], float))
    apart_deg = np.degrees(2 * pose_distances(poses, poses))
    costs = {
        (i, j): round(float(apart_deg[i, j]) - LONG_LOOP_DEG * min(j - i, 8), 3)
        for i, j in itertools.combinations(range(len(footfalls)), 2)
        if footfalls[i].side == footfalls[j].side
        and any(each.side != footfalls[i].side for each in footfalls[i:j])
    }
    if not costs:
        return None
    first, last = (footfalls[index] for index in min(costs, key=costs.__getitem__))
    reach = max(min(each.stop - each.lift for each in (first, last)) * 2 // 5, 1)
    seam = Seam(last.middle, first.middle, reach)
    turn = wrapped(motion.facing[seam.leave] - motion.facing[seam.enter])
    return replace(seam, turn=0.0) if abs(turn) < DRIFT else seam


def _any_loop(motion: Motion) -> Seam | None:
    try:
        return find_loop(motion)
    except ArchiveError:
        return None
