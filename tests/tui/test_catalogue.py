"""Sheets, tapes and duplicates, by keys."""

from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest

from archive import Archive
from archive.messages.language import _
from tests.tui.pilots import drive

pytestmark = pytest.mark.slow


def test_a_tape_list_goes_in_and_its_video_opens(sqlite_places, monkeypatch):
    Path("a.mp4").write_text("A video")
    Path("tapes.csv").write_text(
        "名称,动作,谁,文件,密级\n录像一,旭日东升,表演者甲,a.mp4,看情况\n", "utf-8"
    )
    opened = []

    def launch(address):
        opened.append(Path(url2pathname(urlparse(address).path)).read_text())
        return 0

    monkeypatch.setattr("click.launch", launch)

    async def script(user):
        await user.do("Import a catalogue sheet")
        await user.press(*"tapes", "enter", "enter")
        assert "谁 → a field of your own" in user.sees
        await user.press("enter")
        assert "may say who can see it" in user.sees
        await user.press("escape", *"密级", "enter", *"left out", "enter", *"谁", "enter")
        await user.press(*"performer", "enter", "enter")
        assert "attach file a.mp4" in user.sees
        await user.press("y", "/", *"xuri", "enter")
        assert "录像一" in user.sees and "It has no motion" in user.sees
        await user.press("w", "e")
        assert opened == ["A video"] and "has none" in user.notices
        await user.press("c")
        await user.fill(extra="Shelf=3", captured_on="1980s")
        await user.press("t", "down", "down", "P")
        assert "filmed  录像一, a.mp4" in user.sees and "missing" in user.sees
        await user.press("escape", "t", "n", *"performer", "enter")
        await user.fill(name="表演者假")
        assert "may be one" in user.notices
        await user.do("merge duplicates")
        await user.press("enter", *"甲", "enter", "y")

    with Archive(sqlite_places.new()) as archive:
        drive(archive, script)
        clip = archive.clips.get("录像一")
        assert (clip.performers, clip.extra, clip.captured_on) == (
            ("表演者甲",),
            {"Shelf": "3"},
            "198X",
        )
        assert [(p.name, p.variants) for p in archive.performers.list()] == [
            ("表演者甲", ("表演者假",))
        ]


def test_in_chinese_a_sheets_faults_and_a_tapes_access_are_chinese(sqlite_places):
    Path("tapes.csv").write_text("名称,日期,密级,地点\n录像一,3/4/2006,秘密,某村\n", "utf-8")

    async def script(user):
        await user.do(_("Import a catalogue sheet"))
        await user.press(*"tapes", "enter", "enter", "enter")
        assert "有歧义" in user.sees and "date-order" not in user.sees
        await user.press("escape", *"日期", "enter", *_("left out"), "enter", "enter")
        assert "访问级别 受限" in user.sees
        await user.press("y")
        assert "无动作数据 受限" in user.sees and "restricted" not in user.sees

    with Archive(sqlite_places.new()) as archive:
        drive(archive, script, language="zh")
