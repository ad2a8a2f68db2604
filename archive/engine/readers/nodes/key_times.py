"""Finds the frame rate of curves that each have keys at times of their own."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from archive.engine import limits
from archive.engine.kinematics.vectors import Array
from archive.messages import Message

DRAWN_FPS = 30.0
LONGEST_FRAME_S = 0.1001  # keys that are never closer than this were drawn, and not captured
SHORTEST_FRAME_S = 9e-4
ROUNDED_TIME_S = 1.1e-3  # some exporters round times to a millisecond
MOST_OFF_FRAME = 0.15
MOST_FRAMES_APART = 3  # how far apart the two closest keys of a thinned curve may be
ODD_SHARE = 0.1  # of the curves; so few do not set the rate


class FrameTimes(NamedTuple):
    times: Array
    frame_time: float
    warnings: tuple[Message, ...] = ()


def frames_of(curves: Sequence[Array], least_fps: float = 1.0) -> FrameTimes:
    """Choose even times over all the keys, at the lowest rate that nearly all curves fit.

    Exporters drop the keys that a straight line can stand in for, so keys need not be even.
    """
    first = min(times[0] for times in curves)
    last = max(times[-1] for times in curves)
    limits.check_motion_size(last - first, 1)
    counts = Counter(times.tobytes() for times in curves if len(times) > 2)
    counts = counts or Counter(times.tobytes() for times in curves if len(times) > 1)
    keyed = [(_uncut(np.frombuffer(times)), count) for times, count in counts.items()]
    rated = [(times, count, _rate_of(times)) for times, count in keyed]
    gridded = [(times, count, rate) for times, count, rate in rated if rate]

    def off_frame(fps: float) -> int:
        return sum(count for times, count, _ in gridded if not _fits(times, fps))

    fps = _usual_rate(keyed)
    on_grid = sum(count for _, count, _ in gridded)
    total = max(on_grid, sum(count for times, count in keyed if _is_dense(times)))
    odd = max(ODD_SHARE * total, 1) if total > 2 else 0
    if on_grid > odd:
        # The longest curve at each rate knows that rate best.
        rates = {round(r, 1): r for _, _, r in sorted(gridded, key=lambda curve: len(curve[0]))}
        fps = min(rates.values(), key=lambda r: (max(off_frame(r), min(odd, on_grid / 3)), r))
    fps = max(fps, least_fps)
    limits.check_motion_size((last - first) * fps, 1)
    if starts := [t[0] for t, count, _ in gridded if _fits(t, fps) for _ in range(count)]:
        usual = sorted(starts)[len(starts) // 2]  # nor does an odd curve say when frames fall
        early = (usual - first) * fps
        if abs(early - round(early)) > MOST_OFF_FRAME:
            first = usual - round(early) / fps
    between = sum(count for times, count in keyed if _is_dense(times) and not _fits(times, fps))
    warning = Message(
        "keys-between-frames",
        "Some curves ({between} of {count}) have keys between the frames. They are "
        "sampled at {fps:.5g} frames a second.",
        between=between,
        count=len(curves),
        fps=fps,
    )
    times = first + np.arange(round((last - first) * fps) + 1) / fps
    return FrameTimes(times, 1 / fps, (warning,) if between else ())


def _uncut(times: Array) -> Array:
    """Drop an end key that is closer to its neighbour than any others are.

    A take that was cut between two frames has such a key.
    """
    gaps = np.diff(times)
    if len(gaps) < 4:
        return times
    first, last = gaps[[0, -1]] < gaps[1:-1].min() - ROUNDED_TIME_S
    return times[int(first) : len(times) - int(last)]


def _is_dense(times: Array) -> bool:
    return bool(np.median(np.diff(times)) < LONGEST_FRAME_S)


def _misses(times: Array, fps: float) -> Array:
    """Return how far each key is from a frame, in frames."""
    frames = (times - times[0]) * fps
    return np.asarray(np.abs(frames - frames.round()))


def _fits(times: Array, fps: float) -> bool:
    return bool(_misses(times, fps).max() < min(ROUNDED_TIME_S * fps, MOST_OFF_FRAME))


def _rate_of(times: Array) -> float | None:
    """Return the lowest rate that has a frame at every key, or None."""
    gaps = np.diff(times)
    if not SHORTEST_FRAME_S < gaps.min() < LONGEST_FRAME_S:
        return None
    closest = gaps[gaps < gaps.min() + min(ROUNDED_TIME_S, gaps.min() / 2)].mean()
    for apart in range(1, MOST_FRAMES_APART + 1):
        fps = apart / float(closest)
        for reach in (8, 64, np.inf):  # short gaps sharpen the rate that counts the long ones
            near = gaps[gaps * fps < reach]
            fps = float((near * fps).round().sum() / near.sum())
        if _fits(times, fps):
            # Rounding 59.999 to 60 would slide a long take off its own frames.
            slide = abs(fps - round(fps)) * (times[-1] - times[0])
            return round(fps) if slide < max(0.002, 2 * _misses(times, fps).max()) else fps
    return None


def _usual_rate(keyed: Sequence[tuple[Array, int]]) -> float:
    """Choose a rate for keys that are on no frames: a jittering clock's, or drawn ones."""
    dense = [(np.diff(times), count) for times, count in keyed if _is_dense(times)]
    if 2 * sum(count for _, count in dense) <= sum(count for _, count in keyed):
        return DRAWN_FPS
    gaps = max(dense, key=lambda curve: curve[1])[0]
    if (usual := np.sort(gaps)[len(gaps) // 2]) < SHORTEST_FRAME_S:
        return DRAWN_FPS
    fps = 1 / float(gaps[np.abs(gaps / usual - 1) < 0.5].mean())
    return round(fps) if abs(fps - round(fps)) < 0.005 else fps
