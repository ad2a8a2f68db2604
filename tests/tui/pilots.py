import asyncio

from textual import events
from textual.keys import _character_to_key

from archive.tui.app import ArchiveApp
from archive.tui.dialogs.forms import Form
from archive.tui.dialogs.notices import Working


class User:
    """Sends keys in a burst, as a fast typist would, and then waits for all that they start."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def settle(self):
        app, quiet = self.app, 0
        while quiet < 3:
            await asyncio.sleep(0.01)
            await app.keys.join()
            quiet = (
                0 if app.busy or app.background or isinstance(app.screen, Working) else quiet + 1
            )

    async def press(self, *keys, wait=True):
        for key in keys:
            single = len(key) == 1
            name = _character_to_key(key) if single else key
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
        for name, typed in fields.items():
            names = [*form.boxes]
            distance = (names.index(name) - names.index(form.focused.name)) % len(names)
            await self.press(*["down"] * distance, "end", "ctrl+u", *typed)
        await self.press("ctrl+s")

    @property
    def screen(self):
        return self.app.screen

    @property
    def sees(self):
        return "\n".join(strip.text for strip in self.screen._compositor.render_strips())

    @property
    def notices(self):
        return " ".join(notice.message for notice in self.app._notifications)


def drive(archive, script, size=(120, 36), language="en"):
    async def run():
        async with (app := ArchiveApp(archive, language)).run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            await script(user)
        if app.surprises:
            raise app.surprises[0]

    asyncio.run(asyncio.wait_for(run(), 300))
