"""An estimate never passes for a capture. Stand-ins are given those origins here."""

import json
import shutil
from pathlib import Path

import pytest

from archive import Archive, ArchiveError
from archive.exports.writers.bvh import write_bvh
from tests.motions import CLEAN, stand_in


def read_as(archive, name, origin, **fields):
    Path(f"{name}.bvh").write_bytes(write_bvh(stand_in(name)))
    return archive.versions.import_file(f"{name}.bvh", {"origin": origin}, **fields).derivation


@pytest.mark.slow
def test_it_is_inherited_unless_an_ancestor_is_synthetic(archive):
    for name, origin in (("run", "estimated"), ("turn", "captured"), ("jump", "synthetic")):
        read_as(archive, name, origin)

    def origin_of(*how, **more):
        return archive.versions.derive(*how, **more)[0].version.origin

    assert origin_of("trim", "run", {"to": "1s"}, name="cut") == "estimated"
    assert origin_of("mirror", "cut") == "estimated"
    assert origin_of("splice", ["turn", "run"], name="joined") == "estimated"
    assert origin_of("blend", ["turn", "run"], {"part": "arms"}, name="mixed") == "estimated"
    assert origin_of("splice", ["run", "jump"], name="sketched") == "synthetic"
    found = {clip.name for clip in archive.clips.search("origin:estimated")}
    assert found == {"run", "cut", "joined", "mixed"}


@pytest.mark.parametrize("suffix", [".bvh", ".glb"])
def test_its_export_comes_back_as_an_estimate_here_and_elsewhere(sqlite_places, suffix):
    with Archive(sqlite_places.new()) as ours, Archive(sqlite_places.new()) as theirs:
        read_as(ours, "run", "estimated")
        ours.versions.derive("mirror", "run")
        ours.versions.export("run", out := f"out{suffix}")
        for archive, file in ((theirs, out), (ours, shutil.copy(out, f"unlabelled{suffix}"))):
            made = archive.versions.import_file(file, {"origin": "captured"}).derivation
            assert made.version.origin == "estimated"


def test_pages_tables_graphs_and_bags_say_it(sqlite_places):
    with Archive(sqlite_places.new()) as ours, Archive(sqlite_places.new()) as theirs:
        read_as(ours, "run", "estimated")
        for name, words in (("a.html", "Estimated from video"), ("a.csv", ",estimated,")):
            ours.versions.export("run", name)
            assert words in Path(name).read_text("utf-8")
        ours.audit.export_lineage(ours.audit.lineage("run"), "a.dot")
        assert "run@1 (estimated)" in Path("a.dot").read_text()
        ours.bags.pack("bag")
        (label,) = Path("bag").rglob("*.bvh.json")
        assert json.loads(label.read_text())["origin"] == "estimated"
        theirs.bags.unpack("bag")
        assert theirs.versions.get("run").origin == "estimated"


@pytest.mark.parametrize("first_read_as", ["estimated", "captured"])
def test_it_is_no_reference_by_itself_and_no_masses_are_fitted_to_it(archive, first_read_as):
    read_as(archive, "run", first_read_as, set="s", movement="m", performer="p")
    if first_read_as == "captured":
        archive.versions.reimport("run", {"origin": "estimated"})
    archive.clips.update("run", description="Saving a clip offers it to its movement.")
    assert archive.movements.get("s/m").reference is None
    with pytest.raises(ArchiveError, match="no captured clips"):
        archive.masses.fit("p")
    archive.movements.update("s/m", reference="run")
    assert [held.state for _, held in archive.movements.holdings("s")] == ["filmed"]


def test_reading_it_again_does_not_make_an_estimate_a_capture(archive):
    archive.versions.import_file(CLEAN, {"origin": "estimated"}, name="take")
    with pytest.raises(ArchiveError, match="stays one"):
        archive.versions.reimport("take", {"origin": "captured"})
    assert archive.versions.reimport("take", {"fps": 25}).derivation.version.origin == "estimated"
