import asyncio

from archive.tui.app import ArchiveApp


class User:
    """Presses keys, and waits for what each one starts."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def settle(self):
        await self.pilot.pause()
        while any(not worker.is_finished for worker in self.app.workers):
            await self.pilot.pause(0.01)
        await self.pilot.pause()

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def enter(self, text):
        await self.pilot.press(*text)
        await self.press("enter")

    @property
    def sees(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text for strip in strips)

    @property
    def notices(self):
        return " ".join(notice.message for notice in self.app._notifications)


def drive(archive, script, size=(120, 36)):
    async def run():
        async with ArchiveApp(archive).run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            await script(user)

    asyncio.run(run())
