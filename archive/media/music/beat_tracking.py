"""Each beat of a recording whose tempo drifts or jumps.

First the tempo is followed through short windows. Then the beats are chosen together, by dynamic
programming: each on a strong onset, and about one period of that tempo after the last.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from archive.engine.kinematics.vectors import Array, Indices, lerp
from archive.media.music.beat import FollowedBeats
from archive.media.music.beat_finding import EARLY, EVEN, FASTEST_EVEN, how_usual
from archive.media.music.onsets import FPS, is_too_little, notes_in, onsets_of, periodicity

TEMPI = np.geomspace(45, 260, 220)  # each is 0.8% above the last
WINDOW_S, EVERY_S = 6, 0.5
CHANGE_COST = 6  # of a doubled tempo, in windows' periodicity: too much to flit between the two
TIGHTNESS = 40  # a beat that is a tenth early or late costs 0.4 of a usual onset
GAPS = (0.7, 1.4)  # the least and the most from one beat to the next, in periods
UNSURE_S = 3  # a jump in tempo is placed only this well, so either side's period may hold near it
OWN_PERIOD = 0.25  # how far a beat is drawn from those to its own frame's period
LOUDNESS_S = 3  # onsets are measured against the strongest within this time
OPENING_BEATS = 8
CUT_S = 0.06  # a recording that stops in mid-note ends with a click, which is no beat
PERIODIC = (0.08, 0.2)  # the mean periodicity that noise reaches, and that of a plain beat
FAINTEST = (
    0.02  # of onsets against the root of the level. A drone's ripple is regular, but fainter.
)
NO_BEATS = FollowedBeats((), 0.0)


def track_beats(samples: NDArray[np.int16], about: float | None = None) -> FollowedBeats:
    """Find the beats of mono samples at `RATE`.

    They are counted in halves or doubles if that starts them nearer to the tempo `about`.
    """
    if is_too_little(samples):
        return NO_BEATS
    onsets, level = (each[: -round(CUT_S * FPS)] for each in onsets_of(samples))
    periods, periodic = _periods(onsets)
    notes = notes_in(onsets, level, float(np.median(periods)))
    if len(notes) == 0:
        return NO_BEATS
    strongest = maximum_filter1d(onsets, round(LOUDNESS_S * FPS))
    strength = onsets / np.maximum(strongest, 0.3 * np.percentile(strongest, 90) + 1e-9)
    beats = _beats(strength, periods, notes)
    if len(beats) <= OPENING_BEATS or np.median(onsets[beats]) < FAINTEST * np.sqrt(
        level[beats].mean()
    ):
        return NO_BEATS
    if (times := _times_as_fast(strength, beats, about)) != 1:
        beats = _beats(strength, periods / times, notes)
    confidence = np.interp(periodic[beats].mean(), PERIODIC, (0, 1))
    return FollowedBeats(tuple((beats / FPS).round(3).tolist()), round(float(confidence), 2))


def _periods(onsets: Array) -> tuple[Array, Array]:
    """Return the beat's period at each frame, in frames, and how well the onsets repeat at it."""
    half = round(WINDOW_S * FPS / 2)
    middles = np.arange(0, len(onsets), round(EVERY_S * FPS))
    windows = (onsets[max(middle - half, 0) : middle + half] for middle in middles)
    periodic = np.array([periodicity(window, TEMPI) for window in windows])
    path = _best_path(periodic * how_usual(TEMPI))
    frames = np.arange(len(onsets))
    along = periodic[np.arange(len(path)), path]
    return np.interp(frames, middles, 60 * FPS / TEMPI[path]), np.interp(frames, middles, along)


def _best_path(merits: Array) -> Indices:
    """Choose a tempo for each window, for the most merit less the cost of its changes."""
    costs = CHANGE_COST * np.abs(np.log2(TEMPI[:, None] / TEMPI))
    totals, came_from = merits[0], []
    for merit in merits[1:]:
        ways = totals - costs
        came_from.append(ways.argmax(1))
        totals = merit + ways.max(1)
    path = [totals.argmax()]
    for earlier in reversed(came_from):
        path.append(earlier[path[-1]])
    return np.array(path[::-1])


def _beats(strength: Array, periods: Array, notes: Indices) -> Indices:
    """Return the frames of the beats, from the first note to the last."""
    start = max(round(notes[0] - EARLY * periods[notes[0]]), 0)
    stop = min(round(notes[-1] + EARLY * periods[notes[-1]]) + 1, len(strength))
    totals, before = strength.copy(), np.full(len(strength), -1)
    near = round(UNSURE_S * FPS)
    shortest, longest = minimum_filter1d(periods, near), maximum_filter1d(periods, near)
    for frame in range(start, stop):
        period = periods[frame]
        least, most = (round(gap * period) for gap in GAPS)
        earlier = np.arange(max(frame - most, start), frame - least + 1)
        if len(earlier) == 0:
            continue
        gaps = frame - earlier
        expected = lerp(gaps.clip(shortest[frame], longest[frame]), period, OWN_PERIOD)
        ways = totals[earlier] - TIGHTNESS * np.log(gaps / expected) ** 2
        best = ways.argmax()
        if ways[best] > 0 or frame - start > period:  # or else this is the first beat
            totals[frame] += ways[best]
            before[frame] = earlier[best]
    ending = max(stop - round(periods[stop - 1]), start)
    beats = [ending + int(totals[ending:stop].argmax())]
    while before[beats[-1]] >= 0:
        beats.append(before[beats[-1]])
    return np.array(beats[::-1])


def _times_as_fast(strength: Array, beats: Indices, about: float | None) -> float:
    """Return 2 if the off-beats should be counted too, a half for every other beat, or else 1."""
    opening = 60 * FPS * OPENING_BEATS / (beats[OPENING_BEATS] - beats[0])
    if about:
        return min((1, 2, 0.5), key=lambda times: abs(np.log(opening * times / about)))
    near = maximum_filter1d(strength, 7)
    is_even = near[(beats[:-1] + beats[1:]) // 2].mean() > EVEN * near[beats].mean()
    return 2 if is_even and 2 * opening <= FASTEST_EVEN else 1
