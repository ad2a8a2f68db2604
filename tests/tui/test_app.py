import re

from archive import Archive
from archive.tui.widgets.player import Player
from tests.formats.test_bvh import assert_pybvh_agrees
from tests.motions import CLEAN
from tests.tui.pilots import drive


def test_an_empty_archive_says_what_to_do(sqlite_places):
    async def script(user):
        assert "no clips yet" in user.sees
        await user.press("a", "l", "v", "p", "question_mark")
        assert "Search the library" in user.sees

    with Archive(sqlite_places.new()) as archive:
        drive(archive, script, size=(80, 24))


def test_search_play_and_trace(stocked):
    stocked.versions.derive("path", "run", {"arc": 4})
    stocked.versions.import_file(CLEAN, name="[bold]x", description="\x1b[2J")

    async def script(user):
        assert "[bold]x@1" in user.sees and "\x1b" not in user.sees
        await user.press("slash")
        await user.enter("ru")
        assert [listing.latest.ref for listing in user.app.screen.found] == ["run@2"]
        await user.press("p")
        before, frame = user.sees, user.app.screen.query_one(Player).frame
        await user.press(*["full_stop"] * 3)
        assert user.app.screen.query_one(Player).frame == (frame + 3) % 169
        assert user.sees != before and re.search("[⠁-⣿]", before)
        await user.press("l", "down")
        assert "stand-in-run.toml" in user.sees and user.app.screen.shown.ref == "run@1"
        await user.press("v")
        assert "2 versions were made again" in user.notices

    drive(stocked, script)


def test_arrange_reorder_remove_and_render(stocked):
    async def script(user):
        await user.press("a")
        await user.enter("suite")
        await user.press("s")
        for name in ("run", "turn"):
            await user.press("a")
            await user.enter(name)
        await user.press("K", "down", "x", "r")
        assert user.app.screen.shown.ref == "suite@1"
        stocked.sequences.append("suite", "run")
        await user.press("x")
        assert "Someone else" in user.notices

    drive(stocked, script)
    assert [s.ref for s in stocked.sequences.get("suite").dancers[0].steps] == [
        "greeting@1",
        "turn@1",
        "run@1",
    ]
    assert stocked.versions.derivation("suite").inputs == tuple(
        stocked.versions.get(n).id for n in ("greeting", "turn")
    )


def test_a_real_dance_from_import_to_export(archive, captures, tmp_path):
    outcomes = archive.versions.import_files(
        [captures / "vietnamese-dance"], set="Basics", movement_from_name=True
    )
    assert all(outcome.is_new for _, outcome in outcomes)
    assert len(archive.movements.list(set="Basics")) == 19

    async def script(user):
        await user.press("s")
        await user.enter("five")
        for name in ("Bay", "GatLua", "ChanDemGot", "HaiChan", "HoaSenNo"):
            await user.press("a")
            await user.enter(name)
        await user.press("c")

    drive(archive, script)
    assert [(v.operation, v.origin) for v in archive.clips.versions("five")] == [
        ("arrange", "edited"),
        ("correct", "edited"),
    ]
    assert len(archive.versions.derivation("five@1").inputs) == 5
    archive.versions.export("five", tmp_path / "five.bvh")
    assert_pybvh_agrees(tmp_path / "five.bvh", archive.versions.motion("five"))
    found = archive.audit.verify("five", replay=True)
    assert found.ok and found.replayed == 7
