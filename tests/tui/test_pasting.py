import shlex
import shutil
from pathlib import Path

import pytest
from textual import events

from archive.exports.writers.bvh import write_bvh
from archive.tui import pasting
from archive.tui.pasting import afresh, paths_in
from tests.motions import sketch_file, stand_in
from tests.tui.pilots import drive

AWKWARD = Path(__file__).parents[1] / "data" / "awkward"
DROPS = [
    ("/a/b c.bvh", ["/a/b c.bvh"]),
    ("/a/Li's and Wu's.bvh", ["/a/Li's and Wu's.bvh"]),
    ("'/a/b c.bvh' ", ["/a/b c.bvh"]),
    ('"/a/b c.bvh"', ["/a/b c.bvh"]),
    (r"'/a/Li'\''s.bvh'", ["/a/Li's.bvh"]),
    (r"/a/滚灯\ \(1\).bvh ", ["/a/滚灯 (1).bvh"]),
    (r"/a/b\ c.bvh /d.bvh '/e f'", ["/a/b c.bvh", "/d.bvh", "/e f"]),
    ("'/a b' /c", ["/a b", "/c"]),
    ("file:///a/%E7%81%AF%20100%25+#1.bvh", ["/a/灯 100%+#1.bvh"]),
    ("file://localhost/a's file:/b", ["/a's", "/b"]),
    ("'file:///a%20b'", ["/a b"]),
    ("file://server/share/a", [r"\\server\share\a"]),
    ("file:///Q:/a%20b/c.bvh", ["Q:/a b/c.bvh"]),
    (r"Q:\a b\c.bvh", [r"Q:\a b\c.bvh"]),
    (r'"Q:\a b\c.bvh" Q:\d.bvh "\\server\e f"', [r"Q:\a b\c.bvh", r"Q:\d.bvh", r"\\server\e f"]),
    (r"& 'Q:\Li''s b.bvh'", [r"Q:\Li's b.bvh"]),
]


async def paste(user, text):
    await user.app.on_event(events.Paste(text))
    await user.settle()


@pytest.mark.parametrize(("dropped", "paths"), DROPS)
def test_a_drop_is_read_whether_pasted_or_typed_after_a_folder(dropped, paths):
    assert paths_in(dropped) == paths_in(afresh(f"/start/{dropped}")) == paths


@pytest.mark.parametrize("name", ["my take.html", r"out\a.html", "Li's.html", "'85 tape.html"])
def test_a_plain_name_stays_as_it_is(name):
    assert paths_in(name) == [name]


def test_lines_real_names_and_windows_drives(tmp_path, monkeypatch):
    assert paths_in("/a b\r\n\r\nfile:///c\r") == ["/a b", "/c"]
    (odd := tmp_path / r"a\ b").touch()
    assert paths_in(str(odd)) == [str(odd)]
    (tmp_path / "d").mkdir()
    monkeypatch.setattr(pasting, "WSL_DRIVES", tmp_path)
    assert paths_in('"D:\\a b\\c"\nfile:///d%3A/a%20b/c') == [f"{tmp_path}/d/a b/c"] * 2


@pytest.mark.slow
def test_dropped_files_are_all_imported(archive, tmp_path):
    (capture := tmp_path / "Li's 转 (1).bvh").write_bytes(write_bvh(stand_in("turn")))
    sketch = shutil.copy(sketch_file("jump"), tmp_path / "a jump.toml")

    async def script(user):
        await user.press("i", wait=False)
        await paste(user, f"{capture.as_uri()}\n{shlex.quote(str(sketch))}\n{tmp_path}/gone.bvh\n")
        assert "Take all 3" in user.sees
        await user.press("enter", "ctrl+s")
        assert "gone.bvh" in str(user.screen.rows)

    drive(archive, script)
    assert {clip.name for clip in archive.clips.list()} == {"Li's 转 (1)", "a jump"}


@pytest.mark.slow
def test_no_pasted_line_is_lost(stocked, tmp_path):
    async def script(user):
        await user.press("E")
        await paste(user, "/a\n/b")
        await user.press("enter")
        assert "Give one path here, not 2." in user.sees
        await user.fill(file=(tmp_path / "a b.bvh").as_uri())
        assert (tmp_path / "a b.bvh").exists()
        await user.press("escape", "c")
        for name, joined in (("tags", "one; two"), ("description", "one two")):
            (box := user.screen.boxes[name]).clear()
            box.focus()
            await paste(user, "one\r\ntwo\r\n")
            assert box.value == joined
        await user.press("escape", "/")
        await paste(user, "one\ntwo")
        assert user.screen.search_box.value == "one two"

    drive(stocked, script)


def test_a_dropped_mass_table_reports_its_extra_column(archive):
    archive.performers.add("p")

    async def script(user):
        await user.press("m", "enter", *"own", "enter")
        await paste(user, "/a /b")
        assert "Give one path here, not 2." in user.sees
        await paste(user, f"'{AWKWARD}/mass-remarks.csv' ")
        await user.press("enter", "ctrl+s")
        assert "'Remarks' is unknown" in user.sees and "60.1 kg" in user.sees

    drive(archive, script)
