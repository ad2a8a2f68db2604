"""The tempo and the first beat of a recording, from the onsets of its notes."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from archive.engine.kinematics.vectors import Array
from archive.media.music.beat import Beat
from archive.media.music.onsets import FPS, RATE, is_too_little, notes_in, onsets_of, periodicity

EARLY = 0.2  # a first note may come this share of a beat before the beat, and still be on it
SLOWEST, FASTEST = 50, 200
USUAL_TEMPO, USUAL_OCTAVES = 105, 0.8  # the prior: most dances are counted near a walk
EVEN = 0.8  # off-beats that are this strong, against the beats, are beats too
FASTEST_EVEN = 185  # even notes that are quicker than this are counted in twos
PERIODIC = 0.3  # the autocorrelation of a plain beat. That of noise stays below a third of it.
LONGEST_S = 600
PHASES = 200  # places within a beat that are tried: 3 ms apart at the usual tempo
NO_BEAT = Beat(USUAL_TEMPO, 0.0, 0.0)


def find_beat(samples: NDArray[np.int16]) -> Beat:
    """Find the beat of mono samples at `RATE`. The tempo is taken to be constant."""
    samples = samples[: LONGEST_S * RATE]
    if is_too_little(samples):
        return NO_BEAT
    onsets, level = onsets_of(samples)
    tempo, periodic = _rough_tempo(onsets)
    period = _refined(onsets, 60 * FPS / tempo)
    fold = _by_beat(onsets, period, 0).mean(0)
    if 2 * tempo <= FASTEST_EVEN and _off_beat(fold) > EVEN:
        period /= 2
        fold = _by_beat(onsets, period, 0).mean(0)
    notes, phase = notes_in(onsets, level, period), fold.argmax() / PHASES
    if len(notes) == 0 or np.ptp(notes) < 3 * period:
        return NO_BEAT
    first = (np.ceil(notes[0] / period - phase - EARLY) + phase) * period
    steady = _steadiness(_by_beat(onsets[: notes[-1]], period, first))
    confidence, first_s = steady * min(1, periodic / PERIODIC), max(0.0, float(first) / FPS)
    return Beat(round(60 * FPS / period, 3), round(first_s, 3), round(max(0.0, confidence), 2))


def how_usual(tempi: Array) -> Array:
    """Weigh tempos, from 0 to 1, by how often dances are counted at them."""
    return np.asarray(np.exp(-0.5 * (np.log2(tempi / USUAL_TEMPO) / USUAL_OCTAVES) ** 2))


def _rough_tempo(onsets: Array) -> tuple[float, float]:
    """Return the likeliest tempo, and the mean autocorrelation at one to four of its beats."""
    tempi = np.geomspace(SLOWEST, FASTEST, 1000)
    periodic = periodicity(onsets, tempi)
    best = np.argmax(periodic * how_usual(tempi))
    return float(tempi[best]), float(periodic[best])


def _refined(onsets: Array, period: float) -> float:
    """Return the period, in frames, whose harmonics hold most of the whole recording's onsets."""
    size = fft.next_fast_len(32 * len(onsets), real=True)
    power = np.abs(fft.rfft(onsets - onsets.mean(), size)) ** 2
    periods = period * np.linspace(0.985, 1.015, 6001)  # a step is 1 ms in three minutes
    bins = np.outer(size / periods, np.arange(1, 9))
    return float(periods[np.interp(bins, np.arange(len(power)), power).sum(1).argmax()])


def _by_beat(onsets: Array, period: float, first: float) -> Array:
    """Return the onsets through each beat, shaped (beats, PHASES)."""
    starts = np.arange(first, len(onsets) - 1, period)
    frames = starts[:, None] + np.arange(PHASES) * period / PHASES
    return np.asarray(np.interp(frames, np.arange(len(onsets)), onsets, right=0))


def _off_beat(fold: Array) -> float:
    halfway = np.roll(fold, -fold.argmax())[PHASES // 2 - 4 : PHASES // 2 + 5]
    return float(halfway.max() / max(fold.max(), 1e-12))


def _steadiness(by_beat: Array) -> float:
    """Return the share of the eights whose strongest onsets are on the beat."""
    eights = np.array([e.mean(0) for e in np.array_split(by_beat, max(1, len(by_beat) // 8))])
    on_beat = np.roll(eights, PHASES // 20, axis=1)[:, : PHASES // 10].max(1)
    return float(np.mean(on_beat > 0.8 * eights.max(1)))
