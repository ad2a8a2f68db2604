"""Keeps the music in step with a player."""

import time

from archive.media.music.recording import Recording
from archive.tui.sound import Speaker
from archive.tui.work import WorkingApp

ASTRAY_S = 0.08  # a playhead further than this from the music has jumped


class Accompaniment:
    def __init__(self, app: WorkingApp) -> None:
        self.music: Recording | None = None
        self.speaker, self.muted = Speaker(), False
        self._app, self._told = app, False
        self._started: tuple[Recording, float, float, float] | None = None
        """The music, its speed, and the second of it that played at this time of the clock."""

    def follow(self, seconds: float, speed: float = 1) -> None:
        """Have this second of the music sound now. It goes on by itself if it is there already."""
        if not self.music or self.muted:
            self.stop()
            return
        if not self.speaker.available:  # a missing device shows only after a while
            if not self._told:
                self._app.tell(self.speaker.problem or "")
            self._told = True
            return
        now = time.monotonic()
        if self._started:
            music, was, from_s, at = self._started
            astray = abs(from_s + (now - at) * speed - seconds)
            if music is self.music and was == speed and astray < ASTRAY_S:
                return
        self._started = self.music, speed, seconds, now
        self.speaker.play(self.music, seconds, speed)

    def stop(self) -> None:
        if self._started:
            self._started = None
            self.speaker.stop()
