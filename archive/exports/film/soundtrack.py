"""What a video sounds like: its music at the pace of the dance, and a click on each count."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from archive.exports.bundle import Music
from archive.exports.counts import EIGHT
from archive.media.ffmpeg import decimal
from archive.media.music.stretching import stretched_in_time
from archive.media.sound_files import SOUND_FORMATS, check_sound
from archive.piece.pulse import Pulse

RATE = 22_050
CLICK_S, CLICK_HZ, FIRST_OF_EIGHT_HZ = 0.04, 1000, 1500
CLICK_LEVEL = 0.6  # of the loudest that a sample can be


@dataclass(frozen=True)
class Soundtrack:
    music: Music | None = None
    clicks: Pulse | None = None
    from_s: float = 0
    to_s: float = 0
    """Both are times of the piece."""
    speed: float = 1
    """How many seconds of the piece pass in one of the video."""

    @property
    def _lasts(self) -> str:
        return decimal((self.to_s - self.from_s) / self.speed)

    def ffmpeg_options(self, folder: Path) -> list[str]:
        """Write its files to a folder, and return the options that add it to the first input."""
        inputs, chains = list[str](), list[list[str]]()
        if music := self.music:
            check_sound(music.name, music.data)
            (folder / "music").write_bytes(music.data)
            start = decimal(music.from_s + self.from_s * music.pace)
            inputs += ["-format_whitelist", SOUND_FORMATS, "-ss", start]
            inputs += ["-i", str(folder / "music")]
            chains.append(
                [*stretched_in_time(music.pace * self.speed), f"apad=whole_dur={self._lasts}"]
            )
        if self.clicks:
            (folder / "clicks").write_bytes(self._clicked(self.clicks))
            inputs += ["-f", "s16le", "-ar", str(RATE), "-i", str(folder / "clicks")]
            chains.append([f"apad=whole_dur={self._lasts}"])
        if not chains:
            return []
        graph = [f"[{n}:a:0]{','.join(chain)}[in{n}]" for n, chain in enumerate(chains, 1)]
        mixed = "[in1][in2]amix," if len(chains) > 1 else "[in1]"
        graph.append(f"{mixed}atrim=duration={self._lasts}[sound]")
        return [*inputs, "-filter_complex", ";".join(graph), "-map", "0:v", "-map", "[sound]"]

    def _clicked(self, pulse: Pulse) -> bytes:
        """Return samples with a click on each count, and a higher one on the first of an eight."""
        times = np.arange(round(CLICK_S * RATE)) / RATE
        fading = CLICK_LEVEL * np.iinfo(np.int16).max * (1 - times / CLICK_S) ** 2
        length = math.ceil((self.to_s - self.from_s) / self.speed * RATE)
        samples = np.zeros(length + len(times), "<i2")
        first, stop = (math.ceil(pulse.counts_at(at)) for at in (self.from_s, self.to_s))
        for count in range(first, stop):
            pitch = CLICK_HZ if count % EIGHT else FIRST_OF_EIGHT_HZ
            seconds = max(pulse.seconds_at(count) - self.from_s, 0) / self.speed
            start = round(seconds * RATE)
            samples[start : start + len(times)] = fading * np.sin(2 * np.pi * pitch * times)
        return samples.tobytes()
