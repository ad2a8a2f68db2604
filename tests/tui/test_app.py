import asyncio
import re
import threading
from pathlib import Path

import pytest

from archive import Archive
from archive.engine.operations import operation
from archive.store.editing import drafts
from archive.tui.actions import ACTIONS
from archive.tui.dialogs.forms import Form
from archive.tui.dialogs.notices import Working
from archive.tui.screens import library
from archive.tui.screens.trial import EDITS
from tests.motions import CLEAN
from tests.tui.pilots import drive

pytestmark = pytest.mark.slow


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


LEAVING = "app.leave", "back", "clear", "draw", "do('drawing.toggle')", "do('steps.to_sections')"


async def every_key(user, *groups, before=lambda: None):
    home = user.screen
    for action in (a for group in groups for a in ACTIONS[group]):
        if action.action not in LEAVING:
            before()
            home.action_act(action.action)
            await user.settle()
            while user.screen is not home and home in user.app.screen_stack:
                await user.press("y" if "not been stored" in user.sees else "escape")


@pytest.mark.parametrize("empty", [True, False])
def test_no_action_crashes(stocked, places, empty):
    async def script(user):
        await every_key(user, "Library", "Player")
        await user.press("s", *"new", "down", "enter", *([] if empty else ["a", *"turn", "enter"]))
        await every_key(user, "Stage", "Placing", "Player", "Steps", "Dancers", "Sequence")
        await user.press("b", "G")
        await every_key(user, "Log")
        if not empty:
            await user.press("b", "escape", "l")
            await every_key(user, "Lineage")
            await user.press("e", "p", "enter")
            await every_key(user, "Nudge", "Edit")
            await user.press("w")
            await every_key(user, "Stage")

    with Archive(places.new()) as other:
        drive(other if empty else stocked, script, (80, 24))


NEEDS = {
    "retime": "Give 'speed'",
    "path": "Give one of 'arc'",
    "pose": "Say what to change",
    "drag": "'joint' is required",
    "push": "'joint' is required",
    "prop": "Add it with 'mass'",
    "toss": "'at' is required",
    "roll": "Give one of 'round'",
    "spin": "has no prop",
    "swing": "has no prop",
}


def test_each_operation_has_the_form_of_its_record(stocked):
    async def script(user):
        await user.press("e")
        for name in EDITS:
            entry = operation(name)
            await user.press(
                "enter", *["enter"] * (len(entry.sources) - entry.optional_sources - 1)
            )
            if entry.request.model_fields:
                assert (
                    isinstance(user.screen, Form)
                    and user.screen.boxes.keys() >= entry.request.model_fields.keys()
                )
                await user.press("enter")  # with its defaults, it works or says what it lacks
                if name in NEEDS:
                    assert isinstance(user.screen, Form) and NEEDS[name] in user.sees, user.sees
                    await user.press("escape")
                else:
                    assert user.screen.trial and user.screen.operation == name
            else:
                assert user.screen.trial and user.screen.operation == name
            await user.press("down")

    drive(stocked, script)


def test_the_player(stocked):
    stocked.versions.derive("path", "run", {"arc": 3})

    async def script(user):
        await user.press("down")
        await user.press("space", "{", "{", "{", "{", "{", "{", ".", ".")
        player, pictures = user.screen.player, set()
        assert player.frame == 2 and re.search("[⠁-⣿]", user.sees)
        await user.press("f")
        fault = next(fault for fault in player.show.faults if fault["from_s"] == player.seconds)
        assert fault["kind"] in user.notices
        for keys in ("", "2", "3", "4", "1]", "5", "8"):
            await user.press(*keys)
            pictures.add(user.sees)
        assert len(pictures) == 7
        await user.pilot.click(player, offset=(player.size.width // 2, player.size.height))
        assert player.seconds == pytest.approx(player.show.scene.duration / 2, abs=0.06)

    drive(stocked, script)


def test_the_mouse_sorts_switches_screens_and_draws_a_path(stocked):
    stocked.sequences.add("suite", dancers=[{"steps": ["run", "run"]}])

    async def script(user):
        await user.pilot.click(user.screen.table, offset=(3, 1))
        await user.settle()
        assert [found.latest.clip for found in user.screen.found] == ["turn", "run", "greeting"]
        await user.pilot.click(offset=(14, 0))
        await user.press("enter")
        stage = user.screen.stage
        await user.pilot.click(user.screen.timeline, offset=(100, 2))
        await user.press("w")
        await user.pilot.click(stage, offset=(stage.size.width - 4, stage.size.height // 2 + 1))
        await user.settle()
        assert user.screen.cursor.place == 1 and "steps travel" in user.sees

    drive(stocked, script)
    ((x, z),) = stocked.sequences.get("suite").dancers[0].path
    assert x > 3 and abs(z) < 0.6


def test_users_text_stays_text(archive):
    archive.versions.import_file(CLEAN, name="[bold]x", set="[red]y", description="\x1b[2J")

    async def script(user):
        for keys in (
            [],
            ["c"],
            ["escape", "a", *"[i]s", "enter", "enter", "s"],
            ["l"],
            ["G"],
            ["b", "e"],
        ):
            await user.press(*keys)
            assert "[bold]x" in user.sees and "\x1b" not in user.sees

    drive(archive, script, (160, 48))


def test_the_table_loads_by_page(stocked, monkeypatch):
    monkeypatch.setattr(library, "PAGE", 2)

    async def script(user):
        await user.press("O")
        assert len(user.screen.found) == 2
        await user.press("down", "down")
        assert user.screen.version.clip == "greeting"

    drive(stocked, script)


def test_a_rival_change_and_a_lost_database_are_notices(stocked, location):
    stocked.sequences.add("suite", dancers=[{"steps": ["turn"]}])

    async def script(user):
        await user.press("s", "enter")
        stocked.sequences.append("suite", "run")
        await user.press("x")
        assert "Someone else" in user.notices and len(user.screen.cursor.steps) == 2
        Path(location).rename("away")
        await user.press("m", "b", "down", "l")
        assert "unable to open" in user.notices
        Path("away").rename(location)
        await user.press("s", "m")

    drive(stocked, script)
    assert stocked.sequences.get("suite").dancers[0].steps[0].mirror


def test_a_cancelled_render_stores_nothing(stocked, monkeypatch):
    stocked.sequences.add("suite", dancers=[{"steps": ["turn"]}])
    go_on, ready = threading.Event(), drafts.ready
    monkeypatch.setattr(drafts, "ready", lambda *given: go_on.wait(60) and ready(*given))

    async def script(user):
        await user.press("s", "enter")
        await user.press("r", wait=False)
        while not isinstance(user.screen, Working):
            await asyncio.sleep(0.01)
        await user.press("escape")
        go_on.set()
        while "ancel" not in user.notices:
            await asyncio.sleep(0.01)
        assert "Cancelled" in user.notices

    drive(stocked, script)
    assert stocked.clips.search("suite") == ()
