"""A sound file, decoded by ffmpeg."""

import numpy as np
from numpy.typing import NDArray

from archive.engine.kinematics.vectors import Array
from archive.errors import ArchiveError
from archive.media.music.beat import Beat, FollowedBeats
from archive.media.music.beat_finding import find_beat
from archive.media.music.beat_tracking import track_beats
from archive.media.music.onsets import RATE
from archive.media.sound_files import convert_sound

LONGEST_S = 3600  # 160 MB of samples
BLOCK = 147  # samples for each value of loudness: 150 a second


class Recording:
    """Times are the music's own, from the start of its file."""

    rate = RATE

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data
        self.samples = _decoded(name, data)
        """Mono, with `rate` of them a second."""
        self._levels = _levels(self.samples)
        self._beat: Beat | None = None

    @property
    def duration(self) -> float:
        return len(self.samples) / RATE

    def loudness(self, from_s: float, to_s: float, columns: int) -> Array:
        """Return the loudest moment of each of `columns` equal spans, from 0 to 1.

        It is 0 outside the recording.
        """
        if columns < 1 or to_s <= from_s:
            return np.zeros(max(columns, 0))
        edges, count = np.linspace(from_s, to_s, columns + 1) * RATE / BLOCK, len(self._levels)
        starts = np.clip(np.floor(edges), 0, count).astype(int)
        peaks = np.maximum.reduceat(np.append(self._levels[: starts[-1] + 1], 0), starts)[:-1]
        return np.where((edges[1:] > 0) & (edges[:-1] < count), peaks, 0.0)

    def beat(self) -> Beat:
        """Return the beat, which is found only once.

        Its `problem` says when there is none to trust.
        """
        self._beat = self._beat or find_beat(self.samples)
        return self._beat

    def beats(self, about: float | None = None) -> FollowedBeats:
        """Follow the beat through every change of pace. `about` is roughly the opening tempo."""
        return track_beats(self.samples, about)


def _decoded(name: str, data: bytes) -> NDArray[np.int16]:
    samples = convert_sound(name, data, f"-ac 1 -ar {RATE} -f s16le".split(), LONGEST_S + 1)
    if len(samples) > 2 * LONGEST_S * RATE:
        raise ArchiveError(
            "music-too-long",
            "'{name}' lasts more than an hour. Attach the part that is danced.",
            name=name,
        )
    return np.frombuffer(samples, "<i2")


def _levels(samples: NDArray[np.int16]) -> Array:
    """Return the root mean square of each block, against the loudest."""
    blocks = np.pad(samples, (0, -len(samples) % BLOCK)).reshape(-1, BLOCK)
    levels = np.sqrt(np.einsum("ij,ij->i", blocks, blocks, dtype=float))
    return np.asarray(levels / max(levels.max(), 1))
