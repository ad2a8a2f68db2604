import csv
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from archive import Archive, ArchiveError, InvalidError
from archive.exports import paper
from archive.store.export.export_options import SUFFIXES
from tests.conftest import lacking, need
from tests.formats.test_bvh import assert_pybvh_agrees
from tests.motions import CLEAN, apart, edit


def text_of(path):
    if path.suffix == ".npz":
        return str(np.load(path)["label"])
    if path.suffix == ".pdf":
        return subprocess.run([need("pdfinfo"), path], capture_output=True, text=True).stdout
    return Path(f"{path}.json" if path.suffix == ".bvh" else path).read_bytes().decode("latin-1")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_carries_its_label_and_is_logged(troupe, suffix):
    need("ffmpeg")
    brief = {"to": "0.2s"} if suffix in (".gif", ".mp4") else {}
    files = troupe.versions.export("pair", f"out{suffix}", brief).files
    assert len(files) == 1 + (suffix == ".bvh")
    for file in files:
        for word in (*(str(v.id) for v in file.versions), "ynthetic", "A credit", "CC0"):
            assert word in text_of(file.path)
        assert set(troupe.audit.identify(file.path).versions) == set(file.versions)
    with pytest.raises(ArchiveError, match="'force'"):
        troupe.versions.export("pair", f"out{suffix}", brief)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.slow
def test_one_frame_and_no_body(sqlite_places, suffix):
    need("ffmpeg")
    Path("stick.bvh").write_text(
        "HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nCHANNELS 3 Zrotation Xrotation Yrotation\nEnd Site\n"
        "{\nOFFSET 0 50 0\n}\n}\nMOTION\nFrames: 1\nFrame Time: 0.1\n10 0 0\n"
    )
    with Archive(sqlite_places.new()) as archive:
        archive.versions.import_file("stick.bvh")
        assert archive.versions.export("stick", f"out{suffix}").files[0].path.stat().st_size


def test_a_sequence_must_be_rendered_as_it_is(troupe):
    troupe.versions.derive("plant", "pair-1")
    assert troupe.versions.export("pair", "a.npz").files[0].versions[0].ref == "pair-1@2"
    troupe.sequences.save(troupe.sequences.get("pair").with_part(0, ["1"], mirror=True))
    with pytest.raises(ArchiveError, match="Render it first"):
        troupe.versions.export("pair", "b.npz")
    with pytest.raises(InvalidError, match=r"'t-pose' does not apply to \.glb"):
        troupe.versions.export("turn", "b.glb", {"t_pose": True})


def assert_valid_glb(path):
    script = (
        "require('gltf-validator').validateBytes(new Uint8Array(require('fs').readFileSync("
        "process.argv[1]))).then((report) => console.log(JSON.stringify(report)))"
    )
    if not Path(os.environ.get("NODE_PATH", "/nowhere"), "gltf-validator").is_dir():
        lacking("npm's gltf-validator: set NODE_PATH to the folder that holds it")
    report = json.loads(subprocess.check_output([need("node"), "-e", script, path]))
    assert not [message for message in report["issues"]["messages"] if message["severity"] < 2]
    return report


def test_glb_is_valid_and_reads_back(troupe, captures):
    troupe.versions.import_file(captures / "vietnamese-dance/CheoDo.bvh")
    for ref in ("CheoDo", "lantern"):
        troupe.versions.export(ref, f"{ref}.glb")
        ours, back = (
            troupe.versions.motion(ref),
            edit("import", file=Path(f"{ref}.glb").read_bytes(), format="gltf"),
        )
        joints = [back.skeleton.names.index(name) for name in ours.skeleton.names]
        assert np.abs(back.world.positions[:, joints] - ours.world.positions).max() < 1e-4
    troupe.versions.export("pair", "pair.glb")
    for name, skins in (("CheoDo", 1), ("lantern", 1), ("pair", 2)):
        report = assert_valid_glb(f"{name}.glb")
        assert report["info"]["hasSkins"] and report["info"]["drawCallCount"] >= 3 * skins


def test_bvh_options(troupe):
    troupe.versions.import_file(CLEAN)
    ours = troupe.versions.motion("clean")
    troupe.versions.export("clean", "plain.bvh")
    assert_pybvh_agrees(Path("plain.bvh"), ours)
    troupe.versions.export("clean", "z.bvh", {"unit": "m", "up": "Z", "t_pose": True})
    back = edit("import", file=Path("z.bvh").read_bytes(), unit="m", up="z", first_frame="keep")
    assert apart(back[1:], ours).max() < 1e-5
    arm = back.position("left-hand")[0] - back.position("left-shoulder")[0]
    assert arm[0] > 0.99 * np.linalg.norm(arm) and back.world.positions[
        0, :, 1
    ].min() == pytest.approx(0, abs=1e-4)
    troupe.versions.export("turn", "slow.bvh", {"fps": 30})
    slow = edit("retime", troupe.versions.motion("turn"), fps=30)
    assert apart(edit("import", file=Path("slow.bvh").read_bytes()), slow).max() < 1e-5


def test_tables_hold_the_motion(troupe):
    ours = troupe.versions.motion("pair-=2")
    for name in ("t.csv", "t.npz"):
        troupe.versions.export("pair", name)
    assert np.array_equal(np.load("t.npz")["2/positions"], ours.world.positions)
    with Path("t.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["dancer"] == "'=2"]
    hand = [[float(row[f"LeftHand.{axis}_m"]) for axis in "xyz"] for row in rows]
    assert np.abs(hand - ours.position("left-hand")).max() < 1e-6


@pytest.mark.slow
def test_video(troupe, monkeypatch):
    troupe.versions.export(
        "turn", "t.gif", {"before": "lantern", "fps": 15, "from_": "1s", "to": "2s"}
    )
    gif = Image.open("t.gif")
    assert sum(gif.seek(n) or gif.info["duration"] for n in range(gif.n_frames)) == 1070
    need("ffmpeg")
    troupe.versions.export("pair", "p.mp4", {"to": "1s", "width": 320})
    probe = "ffprobe -v error -show_entries stream=codec_type -of csv=p=0 p.mp4"
    assert subprocess.check_output(probe.split()).split() == [b"video", b"audio"]
    Path("notes.mp3").write_text("no sound")
    troupe.sequences.set_music("pair", "notes.mp3")
    with pytest.raises(ArchiveError, match="found no sound in"):
        troupe.versions.export("pair", "q.mp4", {"to": "1s"})
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ArchiveError, match="needs ffmpeg"):
        troupe.versions.export("pair", "q.mp4")
    assert not any("q.mp4" in p.name or "partial" in p.name for p in Path().iterdir())


@pytest.mark.slow
def test_chinese_is_drawn_or_refused(troupe, monkeypatch):
    troupe.clips.update("turn", name="转身 $x^$")
    troupe.versions.export("转身 $x^$", "a.svg", {"sheet": "cues"})
    assert "CJK" in Path("a.svg").read_text("utf-8")
    monkeypatch.setattr(paper, "_installed", list)
    with pytest.raises(ArchiveError, match="fonts-noto-cjk"):
        troupe.versions.export("转身 $x^$", "a.png")


@pytest.mark.slow
def test_the_plot_and_view_commands(troupe, shell, monkeypatch):
    shell.location, opened = troupe.location, []
    shell("check", "turn", "lantern", "--plot", "plot.png")
    colours = {colour[:3] for _, colour in Image.open("plot.png").getcolors(10**6)}
    assert {(0xD1, 0x49, 0x5B), (0x00, 0x79, 0x8C)} <= colours
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr("tempfile.tempdir", str(Path.cwd()))
    (file,) = shell.json("view", "turn", "lantern")["files"]
    assert opened == [Path(file["path"]).as_uri()] and len(file["versions"]) == 2
