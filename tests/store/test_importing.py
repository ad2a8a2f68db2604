import shutil

import pytest

from archive import ArchiveError
from archive.engine import limits
from tests.motions import CLEAN, DIALECTS


def test_a_wrong_reading_is_put_right_and_says_what_rests_on_the_old(archive):
    archive.versions.import_file(CLEAN, {"unit": "mm", "fps": 60}, name="a", set="s", movement="m")
    archive.versions.derive("trim", "a", {"to": "5f"}, name="part")
    archive.sequences.add("suite", dancers=[{"steps": ["part"]}])
    done = archive.versions.reimport("a", {"unit": "cm"})
    assert (done.versions, done.sequences) == (("part@1",), ("suite",))
    assert done.derivation.version.ref == archive.movements.get("m").reference == "a@2"
    assert done.derivation.version.frame_time == 1 / 60
    old, new = (archive.versions.motion(ref).skeleton.height for ref in ("a@1", "a@2"))
    assert new == pytest.approx(10 * old)
    assert archive.versions.import_file(CLEAN).derivation.version.ref == "a@2"
    with pytest.raises(ArchiveError, match="nothing was stored"):
        archive.versions.reimport("a", {"unit": "cm"})
    assert archive.audit.verify(replay=True).ok


def test_a_clip_that_was_catalogued_first_takes_its_file_and_no_second(archive, tmp_path):
    archive.clips.add("clean", place="hall")
    assert archive.versions.import_file(CLEAN).derivation.version.ref == "clean@1"
    assert archive.clips.get("clean").place == "hall"
    shutil.copy(DIALECTS / "same/crlf.bvh", "clean.bvh")
    assert archive.versions.import_file("clean.bvh").derivation.version.ref == "clean-2@1"


def test_odd_file_names_do_not_stop_a_folder(shell, tmp_path):
    (tmp_path / "in").mkdir()
    for name, source in (("a\tb@c", "crlf"), ("x" * 240, "tabs"), (" ", "bom")):
        shutil.copy(DIALECTS / f"same/{source}.bvh", f"in/{name}.bvh")
    done = shell.json("import", "in", "--set", "s", "--movement-from-name")
    assert len(done["versions"]) == 3


def test_a_refiled_clip_stops_being_its_old_movements_record(archive):
    archive.versions.import_file(CLEAN, set="s", movement="m")
    archive.sets.add("t")
    archive.movements.add("n", set="t")
    assert archive.clips.update("clean", movement="t/n").set == "t"
    assert [archive.movements.get(m).reference for m in "mn"] == [None, "clean@1"]
    assert archive.clips.update("clean", set="s").movement is None
    assert archive.clips.update("clean", set=None).set is None


def test_attachments_come_back_and_large_ones_are_only_recorded(archive, tmp_path, monkeypatch):
    archive.performers.add("p")
    (tmp_path / "同意书.pdf").write_bytes(b"%PDF" * 99)
    (tmp_path / "film.mp4").write_bytes(b"0" * 5000)
    (tmp_path / "out").mkdir()
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    form, again, film = (
        archive.attachments.add(name, performer="p") for name in ("同意书.pdf",) * 2 + ("film.mp4",)
    )
    assert form == again and archive.attachments.list(performer="p") == (film, form)
    assert archive.attachments.save(form.name, "out").read_bytes() == b"%PDF" * 99
    with pytest.raises(ArchiveError, match=f"film.mp4.*{film.sha256}"):
        archive.attachments.save(film.name, "out")
    assert archive.audit.verify().ok


@pytest.mark.parametrize("target", [".", "", "a.bvh/x.bvh", "x" * 300 + ".bvh", "none/x.bvh"])
def test_a_file_that_cannot_be_written_gets_a_message(shell, target):
    shutil.copy(CLEAN, "a.bvh")
    shell("import", "a.bvh")
    assert "Error" in shell("export", "a", target, status=1).output


def test_the_archive_itself_is_never_overwritten(shell):
    shell("import", CLEAN)
    refusal = shell("export", "clean", shell.location, "--original", "--force", status=1)
    assert "database" in refusal.output
