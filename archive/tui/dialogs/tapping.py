"""Tapping a tempo, with the music if there is any."""

import time
from collections.abc import Iterator
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Static

from archive.exports.words import count_words
from archive.media.music.beat import tapped
from archive.messages.language import _
from archive.tui.accompaniment import Accompaniment
from archive.tui.dialogs.base import Dialog
from archive.tui.widgets.text import text
from archive.tui.work import app_of

LEAST_TAPS = 4


class Tapping(Dialog[list[float]]):
    """A dialog for tapping along to music, which answers with the taps in seconds of the music."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "confirm"),
        Binding("backspace", "again"),
    ]

    def __init__(self, sound: Accompaniment) -> None:
        keys = _("space taps · bksp starts again · enter accepts · esc cancels")
        super().__init__(_("Tap the tempo"), keys, _("OK"))
        self.taps: list[float] = []
        self._sound = sound
        self._zero = time.monotonic()

    def body(self) -> Iterator[Widget]:
        yield Static(text(_("Tap on every count, from count 1 on. Four taps are the fewest.")))
        yield Static(id="hint")

    def on_mount(self) -> None:
        self.call_after_refresh(self.action_again)  # after the screen below has stopped its music

    def on_unmount(self) -> None:
        self._sound.stop()

    def action_again(self) -> None:
        self._sound.stop()
        self._sound.follow(0)
        self.taps = []
        self._zero = time.monotonic()
        self.query_one("#hint", Static).update("")

    def on_key(self, event: events.Key) -> None:
        if event.key in ("space", "t"):
            self.taps.append(event.time - self._zero)  # when it came, not when its turn did
            said = count_words(len(self.taps) - 1)
            if len(self.taps) >= LEAST_TAPS:
                with app_of(self).errors_as_notices():
                    tempo = round(tapped(self.taps).tempo, 1)
                    said += " · " + _("{tempo:g} counts a minute", tempo=tempo)
            self.query_one("#hint", Static).update(text(said, "bold"))

    def action_confirm(self) -> None:
        if len(self.taps) >= LEAST_TAPS:
            self.finish(self.taps)
