import asyncio
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from rich.cells import cell_len
from textual import events
from textual.keys import key_to_character

from archive import tui
from archive.tui.actions import ACTIONS
from archive.tui.app import ArchiveApp
from archive.tui.dialogs.forms import Form
from archive.tui.dialogs.notices import Working
from archive.tui.widgets import player
from tests.conftest import error_log

NAMED = {key for actions in ACTIONS.values() for a in actions for key in a.keys.split(",") if key}
KEY_NAMES = {key_to_character(name): name for name in NAMED} | {
    "/": "slash",
    "+": "plus",
    "-": "minus",
}
CELL_WIDTH = 12.2  # in a screenshot


class WatchedApp(ArchiveApp):
    CSS_PATH = Path(tui.__file__).with_name(ArchiveApp.CSS_PATH)
    notice = ""

    def notify(self, message, **options):
        self.notice = message
        super().notify(message, **options)


class User:
    """Sends keys in a burst, as a fast typist would, and then waits for all that they start."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def settle(self):
        app, quiet = self.app, 0
        while quiet < 3:
            await asyncio.sleep(0.004)
            await app.keys.join()
            quiet = (
                0 if app.busy or app.background or isinstance(app.screen, Working) else quiet + 1
            )

        await self.pilot.pause(0)

    async def press(self, *keys, wait=True):
        for key in keys:
            single = len(key) == 1
            name = KEY_NAMES.get(key, key)
            await self.app.on_event(events.Key(name, key if single else None))
        if wait:
            await self.settle()

    async def enter(self, text):
        await self.press(*text, "enter")

    async def do(self, title):
        await self.press("ctrl+p", *title, "enter")

    async def fill(self, **fields):
        """Go down the open form, type into these fields, and accept."""
        form = self.app.screen
        assert isinstance(form, Form) and fields.keys() <= form.boxes.keys(), self.sees
        names, at = [*form.boxes], form.focused.name
        for name, typed in fields.items():
            distance, at = (names.index(name) - names.index(at)) % len(names), name
            await self.press(*["down"] * distance, "end", "ctrl+u", *typed, wait=False)
        await self.press("ctrl+s")

    @property
    def screen(self):
        return self.app.screen

    @property
    def sees(self):
        """The screen's text, from a screenshot. That has a line break where each line ends."""
        lines, picture = [""], ElementTree.fromstring(self.app.export_screenshot(simplify=True))
        for run in picture.iterfind(".//{*}text[@clip-path]"):
            gap = round(float(run.get("x")) / CELL_WIDTH) - cell_len(lines[-1])
            lines[-1] += " " * gap + run.text.replace("\xa0", " ")
            if run.text.endswith("\n"):
                lines.append("")
        return "".join(lines)

    @property
    def notices(self):
        return self.app.notice


def drive(archive, script, size=(120, 36), language="en", frames_a_second=2):
    """The player draws few frames by itself, which leaves the processor to the tests."""

    async def run():
        async with WatchedApp(archive, language).run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            await script(user)
        assert error_log() == ""

    with mock.patch.object(player, "FRAMES_A_SECOND", frames_a_second):
        asyncio.run(asyncio.wait_for(run(), 300))
