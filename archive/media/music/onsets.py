"""The moments at which a recording's sounds begin, and how they repeat."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from archive.engine.kinematics.vectors import Array, Indices

RATE = 22_050  # samples a second
WINDOW, HOP = 1024, 147  # 46 ms, which parts bass notes, at 150 frames a second
FPS = RATE / HOP
RISE = 3  # frames over which a rise is measured, so that a soft onset still shows
BAND_EDGES_HZ = np.geomspace(40, 8000, 37)  # even in pitch, or cymbals would outvote the drum
SHORTEST_S = 4


def is_too_little(samples: NDArray[np.int16]) -> bool:
    """Whether a recording is too short or too quiet to have a beat."""
    return len(samples) < SHORTEST_S * RATE or int(samples.max()) - int(samples.min()) < 8


def onsets_of(samples: NDArray[np.int16]) -> tuple[Array, Array]:
    """Return each frame's spectral flux above its local mean, and its level."""
    padded = np.pad(samples, (WINDOW // 2 + RISE * HOP, WINDOW // 2))
    frames, taper = sliding_window_view(padded, WINDOW)[::HOP], np.hanning(WINDOW).astype("f4")
    edges = np.unique(np.round(BAND_EDGES_HZ * WINDOW / RATE).astype(int))
    power = np.concatenate(
        [
            np.add.reduceat(np.abs(fft.rfft(some * taper)) ** 2, edges, axis=1)[:, :-1]
            for some in np.array_split(frames, len(frames) // 2000 + 1)
        ]
    )
    bands = power.astype(float) ** 0.25  # a logarithm would flatten the accents
    flux = np.maximum(bands[RISE:] - bands[:-RISE], 0).sum(1)
    flux = gaussian_filter1d(flux, 1.5)
    onsets = np.maximum(flux - uniform_filter1d(flux, round(FPS)), 0)
    return onsets, np.sqrt(power[RISE:].sum(1))


def periodicity(onsets: Array, tempi: Array) -> Array:
    """Return, for each tempo, the onsets' mean autocorrelation at one to four of its beats."""
    smooth = gaussian_filter1d(onsets, 2)
    spectrum = np.abs(fft.rfft(smooth - smooth.mean(), 2 * len(smooth))) ** 2
    alike = fft.irfft(spectrum)[: len(smooth)]
    alike /= max(alike[0], 1e-12)
    lags = np.outer(60 * FPS / tempi, [1, 2, 3, 4])
    return np.asarray(np.interp(lags, np.arange(len(alike)), alike, right=0).mean(1))


def notes_in(onsets: Array, level: Array, period: float) -> Indices:
    """Return the frames in which a note starts that stands out from a lead-in's hiss."""
    peaks = [maximum_filter1d(each, round(period)) for each in (onsets, level)]
    usual_onset, usual_level = np.percentile(peaks, 75, axis=1).tolist()
    loud = maximum_filter1d(level, 2 * RISE + 1) > 0.2 * usual_level
    return np.flatnonzero((onsets > 0.2 * usual_onset) & loud)
