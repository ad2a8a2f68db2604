import csv
import re

import numpy as np
import pybvh
import pytest

from archive import ArchiveError
from archive.engine import limits
from archive.exports.writers.bvh import write_bvh
from archive.messages import Wording
from tests.motions import CLEAN, DIALECTS, apart, edit, placed, read, run, stand_in

EXPECTED = list(
    csv.DictReader((DIALECTS / "EXPECTED.tsv").read_text("utf-8").splitlines(), delimiter="\t")
)
RIGHT = np.loadtxt(
    DIALECTS / "clean.positions.csv", delimiter=",", skiprows=1, usecols=(2, 3, 4)
).reshape(12, -1, 3)


def as_option(name, given):
    return f"--{name}" if given is None else f"--{name} {given}"


with_options = Wording(setting=as_option)
"""The table of dialects names settings as the command line does."""


def joints(motion):
    real = [j for j in range(len(motion.skeleton)) if j not in motion.skeleton.end_sites]
    return motion.world.positions[:, real]


def assert_pybvh_agrees(path, motion):
    theirs = pybvh.read_bvh_file(path).joint_positions() * 0.01
    assert np.abs(theirs - joints(motion)).max() < 1e-4


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_every_dialect(row):
    data = (DIALECTS / row["file"]).read_bytes()
    if row["outcome"] == "refuse":
        with pytest.raises(ArchiveError) as refusal:
            run("import", file=data)
        assert row["message_has"].lower() in with_options(refusal.value).lower()
        return
    result = run("import", file=data)
    frames = int(row["frames"])
    assert np.abs(joints(result.motion)[:, -21:] - RIGHT[:frames]).max() < 1e-4
    assert len(result.motion) == frames and result.motion.skeleton.is_body
    if row["outcome"] == "warn":
        assert row["message_has"].lower() in " ".join(map(with_options, result.warnings)).lower()
    else:
        assert result.warnings == []


def test_the_options_that_refusals_name_work():
    gbk = edit("import", file=(DIALECTS / "refuse/gbk-names.bvh").read_bytes(), encoding="gbk")
    assert gbk.skeleton.names == read(DIALECTS / "same/chinese-names-utf8.bvh").skeleton.names
    second = edit(
        "import", file=(DIALECTS / "refuse/two-roots.bvh").read_bytes(), root="PartnerHips"
    )
    assert second.skeleton.names[0] == "PartnerHips" and second.skeleton.joint_count == 21


def test_what_was_inferred_is_reported_and_can_be_overruled():
    data = (DIALECTS / "same/z-up.bvh").read_bytes()
    report = run("import", file=data).report
    assert (report["unit"], report["up"], report["height_m"]) == ("cm", "z", 1.66)
    forced = run("import", file=data, unit="IN", up="Y", fps=60)
    assert (forced.report["unit"], forced.report["up"], forced.motion.frame_time) == (
        "in",
        "y",
        1 / 60,
    )
    assert "4.21 m tall" in forced.warnings[0]


@pytest.mark.parametrize(
    "source", ["same/euler-mixed-per-joint", "same/zero-channel-root", "same/z-up"]
)
def test_an_export_reads_back_the_same(source):
    motion = read(DIALECTS / f"{source}.bvh")
    again = edit("import", file=write_bvh(motion))
    assert again.skeleton.names == motion.skeleton.names
    assert apart(again, motion).max() < 1e-6


def test_pybvh_agrees_and_angles_are_continuous(tmp_path):
    motion = placed(stand_in("turn"), 100, 1, 2)
    path = tmp_path / "turn.bvh"
    path.write_bytes(write_bvh(motion))
    assert_pybvh_agrees(path, motion)
    numbers = path.read_text().split("Frame Time:")[1].split("\n", 1)[1]
    assert "e" not in numbers
    assert np.abs(np.diff(np.loadtxt(numbers.splitlines()), axis=0)).max() < 15


def test_limits_count_the_rows_found(monkeypatch):
    monkeypatch.setattr(limits, "JOINT_FRAMES", 21 * 12)
    assert len(edit("import", file=CLEAN.read_bytes() + b"\n \n" * 9)) == 12
    monkeypatch.setattr(limits, "JOINT_FRAMES", 21 * 11)
    with pytest.raises(ArchiveError, match="12 frames of 21 joints"):
        run("import", file=CLEAN.read_bytes() + b" ")


def test_every_exporter_s_file_comes_in_upright_and_human(captures):
    files = [path for path in (captures / "exporters").iterdir() if path.name != "damaged-rows.bvh"]
    assert len(files) == 23
    for path in files:
        motion = read(path)
        assert motion.skeleton.is_body and 1.3 < motion.skeleton.height < 2.1, path.name
        assert (
            np.median(motion.position("left-shoulder") - motion.position("left-foot"), 0)[1] > 0.8
        ), path.name
        assert re.search("(?i)l", motion.skeleton.names[motion.skeleton["left-knee"]]), path.name
    with pytest.raises(ArchiveError, match="Line 327"):
        read(captures / "exporters/damaged-rows.bvh")
