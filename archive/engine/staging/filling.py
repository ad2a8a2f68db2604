"""Chooses how a movement fills its counts, from the movement alone, and so alike for everyone."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from archive.engine.edits.seams.repeat import find_loop, repeated
from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.transition import transition
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array
from archive.engine.memo import remembered
from archive.engine.staging.beat import (
    BRISKEST,
    Grid,
    Rhythm,
    Stepping,
    accent_keys,
    rhythms_for,
    stepping,
)
from archive.engine.staging.gait import Gait, gait_of
from archive.engine.staging.resting import STILL_M_S, liveliness, unrest
from archive.engine.staging.travel import TooFarError, steps_for
from archive.errors import ArchiveError

SLOWEST, FASTEST = 0.8, 1.25  # a modest change of speed
LEAD_S = 0.3  # of a capture's standing about, this much is kept at each end
LOOPS = np.radians(25)  # poses further apart make no loop
SHORT_REST_S = 1.5
A_TURN = np.radians(120)  # steps that turn so far are a figure, which is danced whole
MOSTLY = 0.75  # of a movement's length; if its steps take that much, it is all steps
EASY_STRIDE, LONG_STRIDE = 0.6, 0.8  # of the leg's length, on average
UNHURRIED, UTMOST = 1.5, 3.0  # times a step's own speed
OFF_SPEED = 4.0  # against the unrest of a frame to stop at, for each factor of e


@dataclass(frozen=True)
class Fit:
    """The frames `first` to `last` are looped, and that is danced from `enter` to `leave`."""

    first: int
    last: int
    times: int
    loop: Seam | None
    enter: int
    leave: int
    speed: float
    keys: tuple[tuple[float, float], ...] = ()
    """As `Pace.keys`, and so are the swings."""
    swings: tuple[tuple[int, int, int], ...] = ()
    late: int = 0
    """The frames of its time that pass before it starts."""
    step_counts: float | None = None


@dataclass(frozen=True)
class FillRequest:
    """What a part asks of its movement."""

    grid: Grid
    how: str | None
    """Its `fill`."""
    keeps: tuple[bool, bool]
    """Whether the user chose its start, and its end."""
    step_counts: float | None = None
    first_side: int | None = None
    metres: float | None = None
    """The longest way that it must travel, if it must, as `travel.effort_m` measures that."""
    steady: Grid | None = None
    """If the `grid` follows the music: the counts at their mean tempo. The rhythm is chosen on
    these, so that it is the same for each voice of a canon."""


def fit(motion: Motion, asked: FillRequest) -> Fit:
    """Step on the counts if it travels or steps steadily, and else draw its accents to them."""
    if asked.metres is not None:
        return _stepping(motion, journey(motion, asked))
    gait, is_asked = gait_of(motion), asked.step_counts or asked.first_side is not None
    if is_asked and not gait:
        raise ArchiveError(
            "movement-has-no-steps",
            "This movement does not step with both feet, so it has no footfalls to count.",
        )
    if gait and (is_asked or _is_all_steps(gait, motion, asked)):
        counts = asked.step_counts or rhythms_for(gait, motion, asked.steady or asked.grid)[0]
        if found := _at(gait, motion, asked, counts):
            return _stepping(motion, found)
    even = _evenly(motion, asked.grid.frames, asked.how, asked.keeps)
    if asked.how == "speed" or even.leave == even.enter:
        return even
    own = _cut(motion, even.first, even.last)
    own = repeated(own, even.loop, even.times).motion if even.loop else own
    ticks = round((even.leave - even.enter) / even.speed)
    return replace(even, keys=accent_keys(own, even.enter, even.leave, asked.grid, ticks))


def _is_all_steps(gait: Gait, motion: Motion, asked: FillRequest) -> bool:
    """Whether a movement is a steady step and little else, which may be cut or looped anywhere."""
    first, last = _danced(motion, asked.keeps)
    stepping_for = gait.footfalls[-1].stop - gait.footfalls[0].lift + gait.gap
    is_free = asked.how in (None, "repeat") and not all(asked.keeps)
    turns = np.ptp(motion.facing[first : last + 1]) > A_TURN
    return is_free and not turns and gait.is_steady and stepping_for > MOSTLY * (last - first)


def _at(gait: Gait, motion: Motion, asked: FillRequest, counts: float) -> Stepping | None:
    rhythm = Rhythm(counts, is_even=bool(asked.step_counts))
    return stepping(gait, motion, asked.grid, rhythm, asked.first_side)


def journey(motion: Motion, asked: FillRequest) -> Stepping:
    """Choose a journey's rhythm: the movement's own, or a brisker one if the way is long."""
    if not (gait := gait_of(motion)):
        raise TooFarError()
    if asked.step_counts:
        found = _at(gait, motion, asked, asked.step_counts)
    else:
        rhythm = _rhythm_for_the_way(gait, motion, asked)
        found = stepping(gait, motion, asked.grid, rhythm, asked.first_side)
    if not found:
        raise TooFarError()
    return found


def _rhythm_for_the_way(gait: Gait, motion: Motion, asked: FillRequest) -> Rhythm:
    grid = asked.steady or asked.grid
    # An uneven step keeps its rhythm, unless only even footfalls are enough for the way.
    rhythms = [
        Rhythm(counts, *way)
        for counts in rhythms_for(gait, motion, grid)
        for way in product((False, True), repeat=2)
    ]
    tries = {each: stepping(gait, motion, grid, each, asked.first_side) for each in rhythms}
    if not (possible := {each: found for each, found in tries.items() if found}):
        raise TooFarError()
    own = next(iter(possible))
    possible = {r: found for r, found in possible.items() if r is own or found.briskness <= UTMOST}
    # Easy strides are best, but long ones are better than a step that is hurried.
    for stride, briskest in (
        (EASY_STRIDE, UNHURRIED),
        (LONG_STRIDE, BRISKEST),
        (LONG_STRIDE, UTMOST),
    ):
        wanted = steps_for(asked.metres or 0, motion, stride)
        for rhythm, found in possible.items():
            if _strides(found) >= wanted and (rhythm is own or found.briskness <= briskest):
                return rhythm
    return max(possible, key=lambda rhythm: _strides(possible[rhythm]))


def _strides(found: Stepping) -> int:
    """Count the footfalls that gain ground. A second one of the same foot does not."""
    return 1 + sum(a[0] != b[0] for a, b in pairwise(found.swings))


def _stepping(motion: Motion, found: Stepping) -> Fit:
    gait = gait_of(motion)
    loop, times = gait.loop if gait and found.loops else None, 1
    if loop:  # the frames after the last seam are not those of the loop, and must not be danced
        times += max(math.ceil((found.leave - loop.leave) / (loop.leave - loop.enter)), 1)
    speed = (found.leave - found.enter) / found.ticks
    window = found.enter, found.leave, speed
    return Fit(
        0,
        len(motion) - 1,
        times,
        loop,
        *window,
        found.keys,
        found.swings,
        found.late,
        found.step_counts,
    )


def _evenly(motion: Motion, frames: int, how: str | None, keep: tuple[bool, bool]) -> Fit:
    """Fill some frames at one speed: by a modest change of it, by a cut, by a rest or by a loop."""
    first, last = _danced(motion, keep)
    own, size = _cut(motion, first, last), last - first
    if how == "speed" or SLOWEST <= size / frames <= FASTEST or (size > frames and all(keep)):
        return Fit(first, last, 1, None, 0, size, size / frames)
    if size > frames:
        kept = restful_stop(unrest(own)[:: -1 if keep[1] else 1], frames)
        return Fit(
            first, last, 1, None, (size - kept) * keep[1], size if keep[1] else kept, kept / frames
        )
    nearly = how is None and (frames - size / SLOWEST) * motion.frame_time < SHORT_REST_S
    if nearly or how in ("rest", "freeze") or not (loop := _loop(own, how)):
        return Fit(first, last, 1, None, 0, size, SLOWEST if nearly else 1)
    # Whole rounds are best, if a modest change of speed lets them fit.
    cycle = loop.leave - loop.enter
    times = 1 + round((frames - size) / cycle)
    if SLOWEST <= (whole := size + (times - 1) * cycle) / frames <= FASTEST:
        return Fit(first, last, times, loop, 0, whole, whole / frames)
    times = 1 + math.ceil((frames - size) / cycle)
    leave = restful_stop(unrest(repeated(own, loop, times).motion), frames)
    return Fit(first, last, times, loop, 0, leave, leave / frames)


@remembered
def _cut(motion: Motion, first: int, last: int) -> Motion:
    """Cut a motion, and give the same one each time, so that its loop is remembered too."""
    return motion[first : last + 1]


def _danced(motion: Motion, keep: tuple[bool, bool]) -> tuple[int, int]:
    """Return the first and last frame, without the standing about at a capture's ends."""
    speed = liveliness(motion)
    lively = np.flatnonzero(speed >= min(STILL_M_S, float(np.percentile(speed, 90)) / 3))
    ends = int(lively[0]), int(lively[-1])
    lead = motion.frames_in(LEAD_S)
    first, last = max(ends[0] - lead, 0), min(ends[1] + lead, len(motion) - 1)
    return 0 if keep[0] else first, len(motion) - 1 if keep[1] else last


def _loop(motion: Motion, how: str | None) -> Seam | None:
    try:
        seam = find_loop(motion)
    except ArchiveError:
        if how == "repeat":
            raise
        return None
    return (
        seam if how == "repeat" or transition(motion, motion, seam).pose_distance < LOOPS else None
    )


def restful_stop(unrests: Array, frames: int) -> int:
    """Find the most restful frame that a modest change of speed reaches in so many frames."""
    ends = np.arange(math.ceil(SLOWEST * frames), int(FASTEST * frames) + 1)
    ends = ends[ends < len(unrests)]
    if not len(ends):
        return len(unrests) - 1
    cost = unrests[ends] + OFF_SPEED * np.abs(np.log(ends / frames))
    return int(ends[cost.round(3).argmin()])
