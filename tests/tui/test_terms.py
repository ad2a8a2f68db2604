"""Restricted clips and merged archives, by keys."""

from pathlib import Path

import pytest

from archive import Archive
from tests.conftest import stock
from tests.formats.scenes import character, texture
from tests.tui.pilots import drive

pytestmark = pytest.mark.slow


@pytest.fixture
def closed(sqlite_places):
    with Archive(sqlite_places.new(stock)) as archive:
        archive.performers.add("performer-a", consent_scope="Teaching only")
        archive.clips.update("greeting", access="restricted", performer="performer-a")
        yield archive


def reasons(archive):
    return [event.details["reason"] for event in archive.audit.log() if event.kind == "view"]


def test_a_restricted_clip_plays_and_leaves_only_with_a_reason(closed):
    async def script(user):
        assert user.screen.player.show is None and "press Y" in user.sees
        await user.press("e", "escape")
        assert user.screen.NAME == "Library" and reasons(closed) == []
        await user.press("Y")
        await user.fill(reason="To check the hands")
        assert user.screen.player.show and reasons(closed) == ["To check the hands"]
        await user.press("E")
        await user.fill(file="out.bvh")
        assert "Say why it leaves" in user.sees and not Path("out.bvh").exists()
        await user.fill(reason="For its owner")
        assert "Teaching only" in user.sees and Path("out.bvh").exists()

    drive(closed, script)


def test_a_sequence_with_a_restricted_step_is_not_previewed_unasked(closed):
    closed.sequences.add("piece", dancers=[{"steps": ["run", "greeting"]}])

    async def script(user):
        await user.press("down", "s", "enter")
        assert user.screen.player.show is None and reasons(closed) == []
        await user.press("Y")
        await user.fill(reason="A rehearsal")
        assert user.screen.player.show and reasons(closed) == ["A rehearsal"]

    drive(closed, script)


def test_unpacking_goes_on_to_the_conflicts(sqlite_places):
    with Archive(sqlite_places.new(stock)) as here, Archive(sqlite_places.new(stock)) as there:
        here.clips.update("run", place="The hall")
        there.clips.update("run", place="The square")
        there.bags.pack("bag")

        async def script(user):
            await user.do("Unpack a bag")
            await user.press(*f"{Path.cwd()}/bag", "enter", "enter")
            await user.press("y")
            assert "clip run: place" in user.sees
            await user.press("enter")
            assert "The hall" in user.sees and "The square" in user.sees
            await user.enter("square")

        drive(here, script)
        assert here.clips.get("run").place == "The square" and here.conflicts.list() == ()


def test_publishing_shows_what_goes_out_first(sqlite_places):
    with Archive(sqlite_places.new()) as archive:
        archive.sets.add("rite", access="restricted")

        async def script(user):
            await user.do("Publish a web site")
            await user.press(*"site", "ctrl+s")
            assert "It is restricted. rite" in user.sees and not Path("site").exists()
            await user.press("y")

        drive(archive, script)
        assert "Yuhang" in Path("site/index.html").read_text()


def test_an_export_may_be_in_costume(closed):
    Path("my figure.gltf").write_bytes(character().data)

    async def script(user):
        await user.press("E")
        await user.fill(file="out.glb", figure="'my figure.gltf'", reason="For its owner")
        assert texture() in Path("out.glb").read_bytes()

    drive(closed, script)
