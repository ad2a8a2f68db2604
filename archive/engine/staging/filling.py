"""Chooses how a movement fills its counts, from the movement alone, and so alike for everyone."""

import math
from dataclasses import dataclass

import numpy as np

from archive.engine.edits.seams.repeat import find_loop, repeated
from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.transition import transition
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.vectors import Array
from archive.engine.memo import remembered
from archive.engine.staging.footprints import steps_of
from archive.engine.staging.resting import STILL_M_S, liveliness, unrest
from archive.engine.staging.travel import steps_for
from archive.errors import ArchiveError

SLOWEST, FASTEST = 0.8, 1.25  # a modest change of speed
LEAD_S = 0.3  # of a capture's standing about, this much is kept at each end
LOOPS = np.radians(25)  # poses further apart make no loop
SHORT_REST_S = 1.5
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


def fit(
    motion: Motion, frames: int, how: str | None, metres: float | None, keep: tuple[bool, bool]
) -> Fit:
    """`metres` is the longest way that it must travel, if it must. `keep` says whether the user
    chose its start, and its end."""
    first, last = _danced(motion, metres is not None, keep)
    own, size = _cut(motion, first, last), last - first
    if metres is not None:
        return _journey(own, frames, metres, first)
    if how == "speed" or SLOWEST <= size / frames <= FASTEST or (size > frames and all(keep)):
        return Fit(first, last, 1, None, 0, size, size / frames)
    if size > frames:
        kept = _stop(unrest(own)[:: -1 if keep[1] else 1], 0, frames, SLOWEST)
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
    leave = _stop(unrest(repeated(own, loop, times).motion), 0, frames, SLOWEST)
    return Fit(first, last, times, loop, 0, leave, leave / frames)


def _journey(own: Motion, frames: int, metres: float, first: int) -> Fit:
    """It steps throughout, from both feet to both feet, and more briskly for a long way."""
    size, steps = len(own) - 1, [step for foot in steps_of(own) for step in foot]
    starts = np.sort([step.start for step in steps])
    # A long capture is entered where its steps come thickest.
    within = [
        ((starts >= at) & (starts < at + frames)).sum() * (at + frames < size) for at in starts
    ]
    near = max(int(starts[np.argmax(within)]) - own.frames_in(LEAD_S), 0)
    enter = near + int(unrest(own)[near : near + own.frames_in(0.7) + 1].round(2).argmin())
    footfalls = max(within) or len(steps) * frames / size
    slowest = float(np.clip(steps_for(metres, own) / max(footfalls, 1), SLOWEST, FASTEST))
    fastest, times, loop = max(FASTEST, slowest + own.frames_in(0.7) / frames), 1, None
    if size - enter < frames * max(slowest, 1) and (loop := _loop(own, "repeat")):
        times = 1 + math.ceil((frames * fastest + enter - size) / (loop.leave - loop.enter))
        own = repeated(own, loop, times).motion
    leave = _stop(unrest(own), enter, frames, slowest, fastest)
    return Fit(first, first + size, times, loop, enter, leave, (leave - enter) / frames)


@remembered
def _cut(motion: Motion, first: int, last: int) -> Motion:
    """The same one each time, so that its loop is remembered too."""
    return motion[first : last + 1]


def _danced(motion: Motion, travels: bool, keep: tuple[bool, bool]) -> tuple[int, int]:
    """Without the standing about at a capture's ends. To travel, only its steps count."""
    if travels:
        steps = [step for foot in steps_of(motion) for step in foot]
        if not all(steps_of(motion)):
            raise ArchiveError(
                "movement-cannot-travel",
                "This movement does not step with both feet, so it cannot travel. Give it as the "
                "arms of one that does.",
            )
        ends = min(step.start for step in steps), max(step.stop for step in steps)
    else:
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


def _stop(unrests: Array, enter: int, frames: int, slowest: float, fastest: float = FASTEST) -> int:
    """The most restful frame that a modest change of speed reaches in so many frames."""
    ends = np.arange(enter + math.ceil(slowest * frames), enter + int(fastest * frames) + 1)
    ends = ends[ends < len(unrests)]
    if not len(ends):
        return len(unrests) - 1
    cost = unrests[ends] + OFF_SPEED * np.abs(np.log((ends - enter) / frames))
    return int(ends[cost.round(3).argmin()])
