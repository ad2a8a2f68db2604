"""Puts a movement on the beat: its footfalls on the counts, or else its accents."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array
from archive.engine.memo import remembered
from archive.engine.staging.gait import EDGE, Footfall, Gait, footfalls_of
from archive.engine.staging.resting import liveliness

STEP_COUNTS = (4.0, 2.0, 1.0, 0.5)
"""The rhythms that are chosen from, slowest first."""
FIRST_SWING_S = 0.33  # the least time for the first step, from a standstill
SETTLING_S = 0.1  # after the last footfall
QUICKEST_S = 0.27  # from one footfall to the next, unless the step itself is quicker
BRISKEST = 2.3  # times its own speed, while it moves; teachers show a step slowly
SHORT_GAP, LONG_GAP = 0.7, 1.45  # against the usual gap between footfalls
STILL_WEIGHT = 0.2  # when time is short, a still moment gets this much of a lively one's
ACCENT_SPEED, FOOTFALL_SPEED = 0.15, 0.25  # the change of speed that may draw each to a count
ACCENT_DEPTH = 0.15  # of the movement's briskest speed; a shallower lull is no accent


@dataclass(frozen=True)
class Grid:
    """The counts within a step's time, in frames from where its dance may start."""

    counts: tuple[float, ...]
    """Each count's frame, from the one on which its part starts to one beyond its end."""
    frames: int

    @property
    def count_frames(self) -> float:
        return (self.counts[-1] - self.counts[0]) / (len(self.counts) - 1)

    def at(self, counts: float) -> float:
        """Return the frame at which so many counts have passed, or infinity beyond the last."""
        passed = np.arange(len(self.counts))
        return float(np.interp(counts, passed, self.counts, right=math.inf))


class Rhythm(NamedTuple):
    counts: float
    """From one footfall to the next."""
    is_even: bool = False
    """Whether each takes those counts. Otherwise a quick step takes half, and a slow one twice."""
    closes_quickly: bool = False
    """Whether a slow step may take a quick one more at its end, to close the feet."""


class Stepping(NamedTuple):
    """Which of a movement's frames are danced when. Ticks count frames from the dance's start."""

    late: int
    """The frames of its time that pass before the dance starts."""
    ticks: int
    enter: int
    leave: int
    keys: tuple[tuple[float, float], ...]
    """Ticks with the movement's frames, between its two ends."""
    swings: tuple[tuple[int, int, int], ...]
    """For each step, its foot and the movement's frames from and up to which it is in the air."""
    step_counts: float
    loops: bool
    briskness: float
    """How many times its own speed it moves at, apart from its pauses."""


def rhythms_for(gait: Gait, motion: Motion, grid: Grid) -> list[float]:
    """Return the counts a step that a movement can keep: the nearest to its own, then brisker."""
    own = gait.gap / grid.count_frames
    nearest = min(STEP_COUNTS, key=lambda counts: round(abs(math.log(counts / own)), 3))
    least = min(motion.frames_in(QUICKEST_S), gait.gap)
    brisker = (counts for counts in STEP_COUNTS if counts < nearest)
    return [nearest, *(counts for counts in brisker if counts * grid.count_frames >= least)]


def stepping(
    gait: Gait, motion: Motion, grid: Grid, rhythm: Rhythm, side: int | None
) -> Stepping | None:
    """Lay a movement's footfalls on the counts. Returns None if there is no time for two.

    `side` is the foot that starts, if that is asked for.
    """
    step_counts = rhythm.counts
    for loops in (False, True):
        before, landings, after = _on_counts(gait.onwards(loops), gait, motion, grid, rhythm, side)
        if after or loops or not gait.loop:  # otherwise the steps ran out before the counts did
            break
    if len(landings) < 2:
        return None
    (first_tick, first), (last_tick, last) = landings[0], landings[-1]
    speed = min(gait.gap / (step_counts * grid.count_frames), BRISKEST)
    enter = _entry(before, first, motion)
    leave = last.stop if not after else max(last.stop, min(after.lift, _soon(last.stop, motion)))
    late = max(round(first_tick - (first.land - enter) / speed), 0)
    late = 0 if late < motion.frames_in(FIRST_SWING_S) else late  # a moment is no wait
    ticks = min(math.ceil(last_tick + max((leave - last.land) / speed, 1)), grid.frames) - late
    falls = [fall for _, fall in landings]
    cut_off = [after] if after and leave - after.lift > motion.frames_in(SETTLING_S) else []
    swings = tuple((f.side, max(f.lift, enter), min(f.stop, leave)) for f in (*falls, *cut_off))
    weights = _weights(motion)
    keys, speeds = [(first_tick - late, first.land)], []
    for earlier, later in pairwise(landings):
        needs = _pause_needs(earlier[1], later[1], weights, gait)
        keys += [(tick - late, frame) for tick, frame in _keys(earlier, later, needs)]
        speeds.append(
            (needs + later[1].land - max(later[1].lift, earlier[1].land)) / (later[0] - earlier[0])
        )
    rounded = tuple((round(tick, 3), round(frame, 3)) for tick, frame in keys if frame < leave)
    briskness = round(float(np.percentile(speeds, 75)), 3)
    return Stepping(late, ticks, enter, leave, rounded, swings, step_counts, loops, briskness)


def _soon(frame: int, motion: Motion) -> int:
    return frame + motion.frames_in(SETTLING_S)


def _entry(before: Footfall | None, first: Footfall, motion: Motion) -> int:
    """Return the frame to start from: as the last foot has come down, before the first lifts."""
    lead = max(first.lift - motion.frames_in(SETTLING_S), min(EDGE, int(first.land) - 1))
    return min(max(lead, before.stop), math.floor(first.land) - 1) if before else lead


def _on_counts(
    falls: Iterator[Footfall],
    gait: Gait,
    motion: Motion,
    grid: Grid,
    rhythm: Rhythm,
    side: int | None,
) -> tuple[Footfall | None, list[tuple[float, Footfall]], Footfall | None]:
    """Return the footfalls that there is time for, with their frames, between their neighbours."""
    step_counts, is_even, closes_quickly = rhythm
    before, landings, counts = None, list[tuple[float, Footfall]](), 0.0
    for fall in falls:
        if not landings and side not in (None, fall.side):
            before = fall
            continue
        if landings:
            gap = 1.0 if is_even else (fall.land - landings[-1][1].land) / gait.gap
            counts = _next_count(counts, gap, step_counts)
        else:
            unit = min(step_counts, 2)
            while grid.at(counts) < motion.frames_in(FIRST_SWING_S * max(unit, 1)):
                counts += unit
        end = grid.frames - motion.frames_in(SETTLING_S)
        if grid.at(counts) > end and landings and closes_quickly and step_counts >= 2:
            counts = max((n for n in range(math.ceil(counts)) if grid.at(n) <= end), default=0)
            if grid.at(counts) - landings[-1][0] < (fall.land - fall.lift) / BRISKEST + 1:
                return before, landings, fall
        if grid.at(counts) > end:
            return before, landings, fall
        landings.append((grid.at(counts), fall))
    return before, landings, None


def _next_count(counts: float, gap: float, step_counts: float) -> float:
    """Return the count of the next footfall, whose `gap` is a share of the usual one.

    A quick step may fall between two of the rhythm's counts. Any other comes back onto one.
    """
    if gap < SHORT_GAP and step_counts >= 1:
        return counts + step_counts / 2
    wanted = counts + step_counts * (2 if gap > LONG_GAP else 1)
    unit = min(step_counts, 2)
    return math.ceil(wanted / unit - 1e-9) * unit if (step_counts / unit).is_integer() else wanted


@remembered
def _weights(motion: Motion) -> Array:
    """Return (frames,): how much of a step's time each frame needs, from a little to 1."""
    speed = liveliness(motion)
    weights = STILL_WEIGHT + (1 - STILL_WEIGHT) * np.minimum(speed / np.percentile(speed, 70), 1)
    for fall in footfalls_of(motion):
        weights[fall.lift : fall.stop] = 1
    return np.asarray(np.nan_to_num(weights, nan=1))


def _pause_needs(last: Footfall, fall: Footfall, weights: Array, gait: Gait) -> float:
    """Return the frames that the pause between two steps needs, if its stillness is cut short."""
    frames = np.arange(round(last.land), fall.lift)
    if loop := gait.loop:
        beyond = (frames - loop.enter) % (loop.leave - loop.enter) + loop.enter
        frames = np.where(frames < loop.leave, frames, beyond)
    return float(weights[np.minimum(frames, len(weights) - 1)].sum())


def _keys(
    earlier: tuple[float, Footfall], later: tuple[float, Footfall], pause_needs: float
) -> list[tuple[float, float]]:
    """Return the keys after one footfall, up to the next. A hurried step loses its pause first."""
    (start, last), (stop, fall) = earlier, later
    pause, swing = fall.lift - last.land, fall.land - fall.lift
    if pause < swing / 2 or pause + swing < 1.2 * (stop - start):
        return [(stop, fall.land)]
    to_swing = min((stop - start) * swing / (pause_needs + swing), swing)
    return [(stop - to_swing, fall.lift), (stop, fall.land)]


def accent_keys(
    motion: Motion, enter: int, leave: int, grid: Grid, ticks: int
) -> tuple[tuple[float, float], ...]:
    """Draw footfalls and accents to the nearest counts, as many as a slight change of speed allows.

    The frames from `enter` to `leave` are danced in so many `ticks`. An accent is a moment at which
    the limbs are slowest between two fast passages.
    """
    speed = liveliness(motion).round(5)
    lulls = find_peaks(-speed, prominence=ACCENT_DEPTH * float(np.percentile(speed, 95)))[0]
    falls = [fall.land for fall in footfalls_of(motion)]
    marks = [(frame, 2.0, FOOTFALL_SPEED) for frame in falls]
    apart = motion.frames_in(0.4)
    marks += [
        (float(frame), 1.0, ACCENT_SPEED)
        for frame in lulls
        if all(abs(frame - fall) > apart for fall in falls)
    ]
    even = (leave - enter) / ticks
    counts = [tick for tick in grid.counts if 0 < tick < ticks]
    candidates = [
        _Accent(tick, frame, worth, allowed)
        for frame, worth, allowed in sorted(marks)
        if enter < frame < leave
        for tick in counts
        if abs(tick - (frame - enter) / even) <= 0.75 * grid.count_frames
    ]
    ends = _Accent(0, enter, 0, FOOTFALL_SPEED), _Accent(ticks, leave, 0, FOOTFALL_SPEED)
    chosen = _best_chain([ends[0], *candidates, ends[1]], even)
    return tuple((round(each.tick, 3), round(each.frame, 3)) for each in chosen[1:-1])


class _Accent(NamedTuple):
    tick: float
    frame: float
    worth: float
    allowed: float
    """The change of speed that may bring it to its count."""


def _best_chain(accents: Sequence[_Accent], even: float) -> list[_Accent]:
    """Find the chain from the first to the last that is worth most, and changes the speed least."""
    best: list[tuple[float, int]] = [(0.0, -1)]
    for later in accents[1:]:
        ways = [(-math.inf, 0)]
        for index, (earlier, (worth, _)) in enumerate(zip(accents, best, strict=False)):
            if later.tick > earlier.tick and later.frame > earlier.frame:
                change = abs((later.frame - earlier.frame) / (later.tick - earlier.tick) / even - 1)
                if change <= min(earlier.allowed, later.allowed):
                    ways.append((round(worth + later.worth - change, 6), index))
        best.append(max(ways))
    chain, index = [], len(accents) - 1
    while index >= 0:
        chain.append(accents[index])
        index = best[index][1]
    return chain[::-1]
