"""Playing a sequence's music through ffplay."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import IO, TYPE_CHECKING

from archive.media import ffmpeg
from archive.media.music.stretching import stretched
from archive.messages import Phrase, Term

if TYPE_CHECKING:
    from archive.media.music.recording import Recording

NO_PLAYER = Phrase("ffplay is not installed. It comes with ffmpeg.")
NO_DEVICE = Phrase("ffplay could not open a sound device.")
OPENING_S = 3  # how long ffplay gets to say that it is ready, before it is fed all the same
PRIMER = bytes(32)  # silence: ffplay looks for a tag in the first bytes before it is ready
CHUNK = 4096  # samples in one write


class Speaker:
    """The samples go through a pipe, so there is no file, and ffplay ends if this program dies."""

    def __init__(self) -> None:
        self._program = ffmpeg.find("ffplay")
        self.problem: str | None = None if self._program else NO_PLAYER
        """Why it is silent. A missing sound device shows only a moment after `play`."""
        self._lock = Lock()
        self._stopped = Event()
        self._player: subprocess.Popen[bytes] | None = None
        self._threads: list[Thread] = []

    @property
    def available(self) -> bool:
        return self.problem is None

    def play(self, music: "Recording", from_s: float, speed: float = 1) -> None:
        """As if `from_s` were heard now. Before the music's start there is silence first."""
        self.stop()
        if self._program and speed > 0 and from_s < music.duration:
            self._stopped = Event()
            asked = self._program, music, from_s, speed, time.monotonic(), self._stopped
            thread = Thread(target=self._run, args=asked, daemon=True)
            self._threads = [*filter(Thread.is_alive, self._threads), thread]
            thread.start()

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            if self._player:
                self._player.kill()
                self._player = None

    def close(self) -> None:
        """Stop, and wait until the player is gone."""
        self.stop()
        for thread in self._threads:
            thread.join(OPENING_S)

    def _run(
        self, program: str, music: "Recording", from_s: float, speed: float, at: float, end: Event
    ) -> None:
        words, pipe = [program, *_options(music.rate, speed)], subprocess.PIPE
        try:
            player = subprocess.Popen(words, stdin=pipe, stdout=subprocess.DEVNULL, stderr=pipe)
        except OSError as error:
            self.problem = Phrase("ffplay did not start: {cause}.", cause=Term(str(error.strerror)))
            return
        with self._lock:
            if end.is_set():
                player.kill()
            else:
                self._player = player
        assert player.stdin and player.stderr
        ready, failed = Event(), Event()
        listener = Thread(target=_listen, args=(player.stderr, ready, failed), daemon=True)
        listener.start()
        with suppress(OSError), player.stdin as feed:
            feed.write(PRIMER)
            feed.flush()
            ready.wait(OPENING_S)
            # What would have been heard while ffplay started is skipped, to keep with the picture.
            for chunk in _chunks(music, from_s + (time.monotonic() - at) * speed):
                feed.write(chunk)
        status = player.wait()
        listener.join()
        if not end.is_set():
            self.problem = NO_DEVICE if status or failed.is_set() else None


def _options(rate: int, speed: float) -> list[str]:
    words = "-nodisp -autoexit -hide_banner -loglevel level+info -nofind_stream_info"
    filters = stretched(speed)
    paced = ["-af", ",".join(filters)] if filters else []
    return [*words.split(), *paced, "-f", "s16le", "-sample_rate", str(rate), "-i", "pipe:0"]


def _listen(messages: IO[bytes], ready: Event, failed: Event) -> None:
    """With no sound device ffplay may still exit with 0, so its messages are read."""
    with messages:
        for line in messages:
            if b"Input #0" in line:
                ready.set()
            if b"[fatal]" in line or b"[error]" in line:
                failed.set()
    ready.set()


def _chunks(music: "Recording", from_s: float) -> Iterator[bytes]:
    first = round(from_s * music.rate)
    for start in range(first, 0, CHUNK):
        yield bytes(2 * min(CHUNK, -start))
    for start in range(max(first, 0), len(music.samples), CHUNK):
        yield music.samples[start : start + CHUNK].tobytes()
