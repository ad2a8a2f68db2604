"""Every version that a release made still replays, whatever today's engine does."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from archive import Archive, ArchiveError
from archive.engine.operations import OPERATIONS
from archive.engine.operations.shaping import mirror
from archive.engine.physics.terms import fidelity
from archive.replay import driver, engines
from archive.store.audit import replaying
from tests.motions import CLEAN
from tests.releases import specimen

pytestmark = pytest.mark.slow

FROZEN = engines.frozen()
each_engine = pytest.mark.parametrize("digest", FROZEN, ids=[p.stem for p in FROZEN.values()])


def unpacked(digest):
    shutil.unpack_archive(specimen.KEPT / f"{FROZEN[digest].stem}.tar.xz", "kept")
    Archive.upgrade("kept/archive.db")
    return json.loads(Path("kept/operations.json").read_text())


def replayed_by(archive):
    found = archive.audit.verify(replay=True)
    assert (found.faults, found.not_replayed) == ((), ())
    by_engine = archive.audit.log(limit=1)[0].details["engines"]
    return {engine: len(ids) for engine, ids in by_engine.items()}


@each_engine
def test_a_frozen_engine_is_the_pinned_one(digest):
    assert hashlib.sha256(FROZEN[digest].read_bytes()).hexdigest() == digest


def test_every_zip_is_pinned_and_the_first_release_is_one():
    assert set(engines.FROZEN.glob("*.zip")) == set(FROZEN.values())
    assert FROZEN[engines.FIRST_RELEASE].stem == "411f2c8"


@each_engine
def test_an_upgrade_stores_the_engine_of_the_versions_that_it_finds(digest):
    unpacked(digest)
    with closing(sqlite3.connect("kept/archive.db")) as database:
        (size,) = database.execute(
            "SELECT size FROM contents WHERE digest = ?", [digest]
        ).fetchone()
    assert size == FROZEN[digest].stat().st_size


@each_engine
def test_its_own_engine_replays_every_operation_of_a_release(digest, monkeypatch):
    """This also shows a drift in numpy or scipy."""
    operations = unpacked(digest)
    shutil.unpack_archive(FROZEN[digest], "source")
    (path,) = Path("source").rglob("operations/__init__.py")
    registry = path.read_text("utf-8")
    assert set(operations) == {name for name in OPERATIONS if f'    "{name}": ' in registry}
    monkeypatch.setattr(replaying.driver, "make", lambda job: ({"refusal": "Not today."}, []))
    with Archive("kept/archive.db") as archive:
        assert replayed_by(archive) == {digest: len(operations)}


@each_engine
def test_a_bag_replays_in_full_with_a_solver_constant_changed(digest, archive, monkeypatch):
    operations = unpacked(digest)
    archive.bags.unpack("kept/bag")
    monkeypatch.setitem(fidelity.CHANGE, "pelvis", 0.1)
    counts = replayed_by(archive)
    assert sum(counts.values()) == len(operations)
    assert counts[digest] >= operations.count("correct") and counts[engines.live_digest()]


def test_a_false_time_map_fails_under_a_frozen_engine_too(shell, monkeypatch):
    shell("import", CLEAN)
    with monkeypatch.context() as patch:
        patch.setattr(engines, "live_digest", lambda: engines.FIRST_RELEASE)
        forged = replace(mirror.OPERATION, apply=lambda *a: replace(mirror.apply(*a), time_map=[]))
        patch.setattr(mirror, "OPERATION", forged)
        shell("mirror", "clean")
    (missed,) = shell.json("verify", "--replay", status=1)["not_replayed"]
    assert missed["ref"] == "clean@2" and "another time map" in missed["reason"]


def test_todays_engine_is_whole_and_a_bag_carries_each_one_that_it_needs(monkeypatch):
    unpacked(engines.FIRST_RELEASE)
    with Archive("kept/archive.db") as archive:
        (made,) = archive.versions.derive("correct", "curve", {"calm": 0.1})
        archive.bags.pack("bag")
        carried = {path.stem: path.resolve() for path in Path("bag/data/engines").iterdir()}
        assert carried.keys() == {engines.FIRST_RELEASE, made.engine}
        assert all(hashlib.sha256(p.read_bytes()).hexdigest() == d for d, p in carried.items())
        # As the next release will run it.
        monkeypatch.setattr(engines, "frozen", lambda: carried)
        monkeypatch.setattr(engines, "live_digest", lambda: "next")
        monkeypatch.setattr(driver, "make", lambda job: ({"refusal": "Not today."}, []))
        assert archive.audit.verify("curve", replay=True).replayed == 4


def test_a_zip_that_is_not_the_pinned_one_is_never_run(monkeypatch):
    Path("other.zip").write_bytes(FROZEN[engines.FIRST_RELEASE].read_bytes() + b" ")
    monkeypatch.setattr(engines, "frozen", lambda: {engines.FIRST_RELEASE: Path("other.zip")})
    with pytest.raises(ArchiveError, match="is damaged"):
        engines.source_of(engines.FIRST_RELEASE)


@each_engine
def test_a_sequence_that_a_release_stored_opens_exports_and_renders_again(digest):
    unpacked(digest)
    with Archive("kept/archive.db") as archive:
        plan = archive.sequences.get("suite")
        assert plan.sections[0].parts[0].steps == plan.dancers[0].steps != ()
        assert len(archive.sequences.states("suite")) == 1
        stored = archive.versions.derivation("suite@1")
        archive.versions.export(plan, "as-rendered.bvh")
        assert archive.sequences.save(plan).revision == plan.revision
        again = archive.sequences.render("suite")[0]
        assert (again.version.number, again.version.frames) == (2, stored.version.frames)
        for before, after in zip(stored.report["steps"], again.report["steps"], strict=True):
            assert (after["from_s"], after["to_s"]) == (before["from_s"], before["to_s"])
        archive.sequences.save(archive.sequences.in_sections(archive.sequences.get("suite")))
        in_sections = archive.sequences.render("suite")[0].version
        assert (in_sections.number, in_sections.digest) == (3, again.version.digest)
        assert archive.audit.verify().ok


def test_the_sections_sequence_file_and_site_of_a_release_still_serve():
    (digest,) = (digest for digest, path in FROZEN.items() if path.stem == "cfe746b")
    unpacked(digest)
    Path("site").mkdir()
    shutil.copy("kept/published.json", "site/.published.json")
    with Archive("kept/archive.db") as archive:
        read = archive.sequences.read_file("kept/staged.toml", name="again")
        assert read.sections == archive.sequences.get("staged").sections
        assert [made.version.number for made in archive.sequences.render("staged")] == [2, 2]
        assert "staged" in archive.publish("site").going["sequence"]
