"""The live view in Chromium, as it follows the keys of the terminal UI."""

import asyncio
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright, expect

from archive.exports.live import pages
from archive.tui.live import view
from tests.conftest import need
from tests.joint_takes import dancer, written
from tests.render.conftest import QUIET
from tests.tui.pilots import User, WatchedApp, drive
from tests.tui.test_piece import add_piece

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)  # other tests share the processor


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """The addresses that the terminal UI has given to the user's browser."""
    addresses = []
    monkeypatch.setattr(view, "open_in_browser", lambda address: addresses.append(address) or True)
    return addresses


class Tab:
    def __init__(self, page):
        self.page = page
        self.dance = page.frame_locator("iframe:not(.loading)")

    async def says(self, words):
        await expect(self.page.locator("body")).to_contain_text(words)

    async def shows(self, selector, words):
        await expect(self.dance.locator(selector)).to_contain_text(words)

    async def value_of(self, script):
        return await self.dance.locator("body").evaluate(f"() => {script}")

    async def is_at(self, seconds):
        await self.shows("#clock", f"{seconds:.2f} s")
        assert await self.value_of("[state.seconds, state.playing]") == [seconds, False]

    async def has_no_dance(self):
        await expect(self.page.locator("iframe")).to_have_count(0)


@asynccontextmanager
async def browser(opened):
    """Give a function that presses the key and returns the tab. Nothing else may be fetched."""
    troubles, hosts = [], set()
    async with async_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{word}" for word in QUIET.split())]
        chromium = await playwright.chromium.launch(executable_path=need("chromium"), args=flags)

        tabs = await chromium.new_context(viewport={"width": 640, "height": 480})

        async def open_tab(user):
            await user.press("9")
            page = await tabs.new_page()
            page.on("pageerror", lambda error: troubles.append(error.stack))
            page.on("console", lambda said: "Policy" in said.text and troubles.append(said.text))
            page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
            await page.goto(opened[-1])
            return Tab(page)

        yield open_tab
    assert troubles == []
    assert hosts == {urlsplit(opened[0]).netloc}


def test_it_follows_a_change_and_a_seek_in_a_piece_and_keeps_the_camera(stocked, opened):
    add_piece(stocked, {"name": "<b>bow</b>", "counts": 8, "parts": [{"ref": "greeting"}]})

    async def script(user):
        await user.press("s", "enter")
        async with browser(opened) as open_tab:
            tab = await open_tab(user)
            await tab.shows("header", "Preview: this motion is not stored")
            await tab.shows(".now", "<b>bow</b> · greeting")
            await user.press("}", "}", "}")
            await tab.is_at(1.5)

            await tab.dance.locator("#dancer").select_option(label="2")
            await tab.dance.locator("#view").select_option("back")
            await tab.dance.locator("#mirror").click()
            for key in ("ArrowLeft", "ArrowUp", "Shift+ArrowRight", "+"):
                await tab.dance.locator(".picture").press(key)
            chosen = "[view, state.dancer, byId('view').value, pressed('mirror')]"
            camera = await tab.value_of(chosen)
            assert camera[0]["zoom"] > 1 and await tab.value_of("bundle.duration") < 4.1

            await user.press("a", *"turn")
            await tab.shows("h1", "turn@1")  # the picker's player is the uppermost
            await user.press("enter", "+")
            await tab.shows(".now", "<b>bow</b> · turn")
            await tab.says("Following the terminal")
            assert await tab.value_of("bundle.duration") == pytest.approx(8, abs=0.05)
            assert await tab.value_of(chosen) == camera
            await tab.is_at(1.5)

            await user.press("z", "space")
            await tab.shows("#play", "Pause")
            assert await tab.value_of("speed()") == 0.5
            await user.press("space")
            await tab.is_at(user.screen.player.seconds)

    drive(stocked, script)


def test_it_follows_the_library_and_an_edit_that_is_not_stored(stocked, opened):
    async def script(user):
        async with browser(opened) as open_tab:
            tab = await open_tab(user)
            await tab.shows("h1", "greeting@1")
            await user.press("down", "e", "space")
            await tab.shows("h1", "run@1")
            await user.press("p", "enter", "up")
            await tab.shows("figure:last-of-type", "Not stored yet")
            await tab.says("Following the terminal")
            turns = "bundle.panels[1].dancers[0].figure.turns.values.join()"
            once = await tab.value_of(turns)
            await user.press("up", "up")
            while await tab.value_of(turns) == once:
                await asyncio.sleep(0.05)
            assert len(stocked.clips.versions("run")) == 1

            await user.press("a", "ctrl+s")
            await tab.shows("h1", "run@2")
            await expect(tab.dance.locator(".unsaved")).to_have_count(0)
            await user.press("l", "m", "down")
            await tab.shows("h1", "run@1 → run@2")

    drive(stocked, script)


def test_the_viewer_may_set_the_time_until_the_terminal_next_does(stocked, opened):
    async def script(user):
        await user.press("{", *["{"] * 20, "}")
        async with browser(opened) as open_tab:
            tab = await open_tab(user)
            await tab.is_at(0.5)
            await tab.dance.locator("#time").fill("0.25")
            await tab.says("You have set the time here.")
            await tab.is_at(0.25)
            await tab.page.locator("#follow").click()
            await tab.is_at(0.5)
            await tab.dance.locator("#play").click()
            await tab.shows("#play", "Pause")
            await user.press("}")
            await tab.is_at(1)
            await tab.says("Following the terminal")

    drive(stocked, script)


def test_what_is_restricted_waits_for_its_reason_and_goes_when_the_terminal_does(stocked, opened):
    stocked.clips.update("run", access="restricted")

    async def watch(user, tab):
        await tab.shows("h1", "greeting@1")
        await user.press("down")
        await tab.says("按 Y")
        await tab.has_no_dance()
        assert "run@1" not in await (await tab.page.request.get(f"{tab.page.url}page")).text()
        await user.press("Y")
        await user.fill(reason="To check the feet")
        await tab.shows("#terms", "受限")
        await tab.dance.locator("#language").click()
        await tab.says("Following the terminal")

    async def run():
        async with browser(opened) as open_tab:
            async with WatchedApp(stocked, "zh").run_test() as pilot:
                user = User(pilot)
                await user.settle()
                await watch(user, tab := await open_tab(user))
            await tab.says("The terminal UI has closed.")
            await tab.has_no_dance()

    before = len(stocked.audit.log())
    asyncio.run(run())
    added = [event for event in stocked.audit.log() if event.kind == "view"]
    assert [event.details["reason"] for event in added] == ["To check the feet"]
    assert len(stocked.audit.log()) == before + 1


def test_a_closed_tab_costs_nothing_and_the_key_opens_another(stocked, opened, monkeypatch):
    built, page = [], pages.page
    monkeypatch.setattr(pages, "page", lambda bundle: built.append(bundle.title) or page(bundle))

    async def script(user):
        assert user.app.live_view is None
        async with browser(opened) as open_tab:
            tab = await open_tab(user)
            await tab.shows("h1", "greeting@1")
            await tab.page.close()
            await user.press("down")
            await user.press("down")
            tab = await open_tab(user)
            await tab.shows("h1", "turn@1")
            assert built == ["greeting@1", "turn@1"]

            stocked.clips.update("turn", access="restricted")  # as another user might
            await tab.page.reload()
            await tab.says("Press Y in the terminal.")
            await tab.has_no_dance()
            await user.press("Y")
            await user.fill(reason="A rehearsal")
            await tab.shows("#terms", "restricted")

    drive(stocked, script)


def test_tabs_that_are_left_behind_do_not_use_up_the_connections(stocked, opened):
    set_hidden = """(value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }"""  # a headless browser hides no tab by itself

    async def script(user):
        await user.press("space")
        async with browser(opened) as open_tab:
            tabs = []
            for _ in range(7):
                tabs.append(await open_tab(user))
                await tabs[-1].shows("h1", "greeting@1")
                await tabs[-1].page.evaluate(set_hidden, True)
            await user.press("down")
            await tabs[0].page.evaluate(set_hidden, False)
            await tabs[0].shows("h1", "run@1")

    drive(stocked, script)


def test_a_piece_with_a_refused_section_is_shown_up_to_there(stocked, opened):
    far = {"marks": [(-4, 3), (0, 3), (4, -3)]}
    step = [{"ref": "greeting"}]
    add_piece(stocked, {"parts": step}, {"counts": 1, "parts": step, "formation": far})

    async def script(user):
        await user.press("s", "enter")
        async with browser(opened) as open_tab:
            await (await open_tab(user)).shows("header", "up to a section that is refused")

    drive(stocked, script)


def test_with_no_browser_the_address_is_shown_whole(stocked, monkeypatch):
    monkeypatch.setattr(view, "open_in_browser", lambda address: False)

    async def script(user):
        await user.press("9")
        server = user.app.live_view.server
        assert server.address in user.sees and f"ssh -N -L {server.port}:" in user.sees
        await user.press("c")
        assert user.app.clipboard == server.address and user.screen.NAME == "Library"

    drive(stocked, script, size=(80, 24))


def test_it_shows_an_ensemble_before_and_after_a_trial(archive, opened):
    files = written("x.bvh", dancer(1)), written("y.bvh", dancer(2))
    archive.versions.import_together(files, "couple", performers=["first", "second"])

    async def script(user):
        async with browser(opened) as open_tab:
            tab = await open_tab(user)
            await tab.shows("#dancer", "second")
            await user.press("e")
            user.screen.action_act("operate('mirror')")
            await user.settle()
            await tab.shows("header", "Not stored yet")
            await expect(tab.dance.locator("figure")).to_have_count(2)

    drive(archive, script)
