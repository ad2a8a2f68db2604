"""Other systems' encodings, shells and paths, the longest names, and a disk with no room."""

import errno
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from archive import Archive, ArchiveError
from archive.cli import windows_paths
from archive.cli.main import cli, main
from archive.exports.film import encoding as video
from archive.media import viewing_copies
from archive.store.db.sqlite_files import address_of
from tests.conftest import Shell, need
from tests.motions import CLEAN


@pytest.mark.slow
def test_what_a_pipe_cannot_encode_is_spelled_out(shell):
    shell("set", "add", "é练习")
    words = [sys.executable, "-m", "archive", "set", "list", "--db", shell.location]
    done = subprocess.run(
        words, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert r"é\u7ec3\u4e60" in done.stdout.decode("cp1252")


def test_click_is_told_to_expand_nothing(monkeypatch):
    asked = {}
    monkeypatch.setattr(cli, "main", lambda **settings: asked.update(settings))
    main()
    assert asked["windows_expand_args"] is False


def test_on_windows_only_paths_are_expanded(shell, monkeypatch):
    monkeypatch.setattr(windows_paths, "SHELL_EXPANDS", False)
    monkeypatch.setenv("KEPT", shell.location)
    (takes := Path.home() / "takes [1]").mkdir(parents=True)
    for number, path in enumerate([takes / "a.bvh", takes / "b.bvh", Path("~5 $KEPT.bvh")]):
        path.write_bytes(CLEAN.read_bytes() + b"\n" * number)
    shell("--db", "$KEPT", "import", "~/takes [1]/*.bvh", "~5 $KEPT.bvh")
    for note in ("~", "~/5 s cut", "$KEPT", "*"):
        (made,) = shell.json("mirror", "a", "--note", note, "--db", "$KEPT")["versions"]
        assert made["note"] == note
    assert {clip["name"] for clip in shell.json("clip", "list")["clips"]} == {"a", "b", "~5 $KEPT"}
    shell("export", "a", "~/out.bvh")
    shell("identify", "~/o?t.bvh")
    assert "2 files match" in shell("identify", "~/*/*.bvh", status=2).stderr


@pytest.mark.parametrize(
    ("path", "address"),
    [
        (PureWindowsPath(r"\\server\share\a b.db"), "file:////server/share/a%20b.db"),
        (PureWindowsPath(r"C:\dance\50%.db"), "file:///C:/dance/50%25.db"),
        (PureWindowsPath(r"\\?\C:\a.db"), "file:%5C%5C%3F%5CC:%5Ca.db"),
        (PurePosixPath("/dance/a?#.db"), "file:///dance/a%3F%23.db"),
    ],
)
def test_a_sqlite_address_has_no_host(path, address):
    assert address_of(path) == f"{address}?mode=rw"


def test_sqlite_opens_the_address_of_a_unc_path(tmp_path):
    """Outside Windows, //tmp/x is the local /tmp/x."""
    (path := tmp_path / "a #1.db").touch()
    with closing(sqlite3.connect(address_of(PureWindowsPath(f"/{path}")), uri=True)) as connection:
        connection.execute("CREATE TABLE made (id)")
    assert path.stat().st_size


@pytest.mark.parametrize("stem", ["a" * 249, "舞" * 83, "a" * 251], ids=["253", "Chinese", "255"])
@pytest.mark.slow
def test_the_longest_names_keep_their_labels(shell, sqlite_places, stem):
    shell("import", CLEAN, "--access", "internal")
    for name in (f"{stem}.bvh", f"{stem[:-1]}b.bvh"):
        shell("export", "clean", name)
    assert [json.loads(p.read_text())["ref"] for p in Path().glob("*.json")] == ["clean@1"] * 2
    shell("identify", f"{stem}.bvh")
    (other := Shell(sqlite_places.new()))("import", f"{stem}.bvh")
    assert [clip["access"] for clip in other.json("clip", "list")["clips"]] == ["internal"]
    shell("export", "--query", "clean", f"{stem[:-6]}{{name}}.npz")
    assert "shorter name" in shell("export", "clean", f"{stem}-longer.bvh", status=1).stderr


@pytest.mark.parametrize("dancers", [("left", "right"), ("a?", "a*"), ("舞" * 70, "舞" * 71)])
@pytest.mark.slow
def test_a_long_name_gives_a_file_for_each_dancer(shell, dancers):
    with Archive(shell.location) as archive:
        archive.versions.import_file(CLEAN)
        archive.sequences.add("pair", dancers=[{"name": n, "steps": ["clean"]} for n in dancers])
        archive.sequences.render("pair")
    for middle in "ab":
        shell("export", "pair", f"{'a' * 200}{middle}{'a' * 50}.bvh")
    assert len([*Path().glob("*.bvh")]) == 4 == len([*Path().glob("*.json")])


def test_an_archives_name_leaves_room_for_its_journal():
    with pytest.raises(ArchiveError, match="at most 247 bytes"):
        Archive("a" * 248, create=True)
    with Archive("a" * 247, create=True) as archive, Archive(archive._database.backend.back_up()):
        assert len([*Path().glob("a*")]) == 2


@pytest.mark.parametrize(
    ("number", "text"), [(1e-5, "0.00001"), (1e-17, "0"), (30, "30"), (1e16, "1" + "0" * 16)]
)
def test_ffmpeg_gets_no_exponent(number, text):
    assert video.decimal(number) == text


@pytest.mark.slow
def test_music_from_a_tiny_time(troupe):
    need("ffmpeg")
    troupe.sequences.update("pair", music_from=0.00001)
    troupe.sequences.render("pair")
    troupe.versions.export("pair", "pair.mp4", {"width": 200, "to": "0.2s"})
    assert b"mp4a" in Path("pair.mp4").read_bytes()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("os.fsync", ("export", "clean", "out.bvh")),
        ("os.fsync", ("catalog", "export", "out.csv")),
        ("os.mkdir", ("pack", "bag")),
        ("os.mkdir", ("view", "clean")),
    ],
)
def test_a_full_disk_is_named(shell, monkeypatch, call, words):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    shell("import", CLEAN)
    monkeypatch.setattr(call, full)
    said = shell(*words, status=1).stderr
    assert "The disk is full" in said and "path" not in said
    assert [*Path().iterdir()] == [Path("home")]  # which has the copy of the engine


def test_ffmpeg_on_a_full_disk_does_not_blame_its_input(troupe, monkeypatch):
    (ffmpeg := Path("ffmpeg").absolute()).write_text(
        "#!/bin/sh\necho 'Error writing trailer: No space left on device' >&2\nexit 1\n"
    )
    ffmpeg.chmod(0o755)
    Path("ffprobe").symlink_to(ffmpeg)
    monkeypatch.setenv("PATH", str(ffmpeg.parent))
    with pytest.raises(ArchiveError, match="is full"):
        troupe.versions.export("pair", "pair.mp4", {"width": 200, "to": "0.2s"})
    with pytest.raises(ArchiveError, match="is full"):
        viewing_copies.video_copy(b"a video")
