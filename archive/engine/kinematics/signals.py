"""Filters, easing and spans over time, which is always the first axis."""

from typing import Any

import numpy as np
import scipy  # which loads its parts on first use, so the terminal UI opens sooner
from numpy.typing import NDArray

from archive.engine.kinematics.vectors import Array, Mask

MEMORY_CYCLES = 3  # of the cutoff, for each order: the response has then fallen a millionfold


def ease(share: Array | float) -> Array:
    """Ease a share from 0 to 1, with no speed at either end. It is flat beyond them."""
    share = np.clip(share, 0.0, 1.0)
    return np.asarray(share * share * (3 - 2 * share))


def ease_softly(share: Array | float) -> Array:
    """Ease a share from 0 to 1, with neither speed nor acceleration at either end."""
    share = np.clip(share, 0.0, 1.0)
    return np.asarray(share**3 * (10 - 15 * share + 6 * share * share))


def lowpass(values: Array, frame_time: float, cutoff_hz: float, order: int = 2) -> Array:
    """Filter the values by a Butterworth filter that runs both ways, and so has no delay.

    The signal is continued by point reflection: both ends stay where they are, and steady
    travel passes unchanged.
    """
    count = len(values)
    if count < 3:
        return values
    shape = (-1,) + (1,) * (values.ndim - 1)
    line = values[0] + np.linspace(0, 1, count).reshape(shape) * (values[-1] - values[0])
    # Reflected, the signal repeats. A long one needs only a margin in which the filter dies away,
    # and can then have a length that transforms quickly.
    margin = round(MEMORY_CYCLES * order / (cutoff_hz * frame_time))
    size = scipy.fft.next_fast_len(count + 2 * margin, real=True)
    if size > 2 * (count - 1):
        margin = 0
        size = 2 * (count - 1)
    pads = [(margin, size - count - margin)] + [(0, 0)] * (values.ndim - 1)
    spectrum = scipy.fft.rfft(np.pad(values - line, pads, "reflect", reflect_type="odd"), axis=0)
    spectrum /= 1 + (scipy.fft.rfftfreq(size, frame_time).reshape(shape) / cutoff_hz) ** (2 * order)
    line[1:-1] += scipy.fft.irfft(spectrum, size, axis=0)[margin + 1 : margin + count - 1]
    return np.asarray(line)


def blur(values: NDArray[Any], frame_time: float, sigma_s: float) -> Array:
    """Smooth the values by a Gaussian average, which never overshoots."""
    spread = max(sigma_s / frame_time, 0.01)
    return scipy.ndimage.gaussian_filter1d(
        np.asarray(values, float), spread, axis=0, mode="nearest"
    )


def blur_reach(frame_time: float, sigma_s: float) -> int:
    """Return how many frames to each side `blur` looks at. Scipy cuts it off at four sigmas."""
    return int(4 * sigma_s / frame_time) + 1


def envelope(values: Array, frame_time: float, reach_s: float) -> Array:
    """Return a smooth curve that is nowhere below the values.

    It is zero far from any value that is not zero.
    """
    reach = max(1, round(reach_s / frame_time))
    peaks = scipy.ndimage.maximum_filter1d(values, 2 * reach + 1, axis=0, mode="nearest")
    return scipy.ndimage.gaussian_filter1d(peaks, reach / 2.5, axis=0, mode="nearest", radius=reach)


def rate(values: Array, frame_time: float) -> Array:
    """Return the derivative in time. That of a single frame is zero."""
    if len(values) < 2:
        return np.zeros_like(values)
    return np.asarray(np.gradient(values, frame_time, axis=0))


def interpolate(values: Array, frames: Array) -> Array:
    """Return the values at fractional frames, along straight lines between neighbours."""
    frames = np.clip(frames, 0, len(values) - 1)
    below = frames.astype(int)
    share = (frames - below).reshape((-1,) + (1,) * (values.ndim - 1))
    above = np.minimum(below + 1, len(values) - 1)
    return np.asarray(values[below] + share * (values[above] - values[below]))


def spans(mask: Mask) -> list[slice]:
    """Return the unbroken runs of True."""
    padded = np.concatenate([[False], mask, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return [*map(slice, edges[::2], edges[1::2])]


def widen(mask: Mask, frames: int) -> Mask:
    """Lengthen each run of True by some frames on both sides."""
    return np.asarray(scipy.ndimage.maximum_filter1d(mask, 2 * frames + 1, axis=0, mode="nearest"))


def debounce(mask: Mask, shortest_gap: int, shortest_run: int) -> Mask:
    """Fill brief gaps between runs of True, then drop brief runs."""
    runs: list[slice] = []
    for run in spans(mask):
        joins = runs and run.start - runs[-1].stop < shortest_gap
        runs.append(slice(runs.pop().start, run.stop) if joins else run)
    steady = np.zeros(len(mask), bool)
    for run in runs:
        steady[run] = run.stop - run.start >= shortest_run
    return steady


def fading(value: Array, step: Array, frames: int) -> Array:
    """Return the frames (frames, 3) after one with this value and step, as both die away."""
    u = (np.arange(1, frames + 1) / (frames + 1))[:, None]
    return np.asarray(value * (1 - ease(u)) + step * (frames + 1) * u * (1 - u) ** 2)


def with_gaps_faded(values: Array, known: Mask, frames: int) -> Array:
    """Fill the gaps between known values (frames, 3), so that those come and go with no kink."""
    filled = np.where(known[:, None], values, 0.0)
    for gap in spans(~known):
        count = min(frames, gap.stop - gap.start)
        for edge, way in ((gap.start - 1, 1), (gap.stop, -1)):
            if 0 <= edge < len(known):
                inner = edge - way if 0 <= edge - way < len(known) and known[edge - way] else edge
                faded = fading(values[edge], values[edge] - values[inner], count)
                filled[edge + way * np.arange(1, count + 1)] += faded
    return filled
