import json
from pathlib import Path

import bagit
import pytest

from archive import Archive, ArchiveError, ConflictError
from tests.conftest import prepared
from tests.motions import CLEAN
from tests.store.raw import counts

pytestmark = pytest.mark.slow


def frozen(archive):
    refs = [v for c in archive.clips.list(retired=True) for v in archive.clips.versions(c.name)]
    return {version.id: archive.versions.derivation(version) for version in refs}


@prepared
def full(stocked):
    first = stocked.movements.list()[0]
    stocked.versions.import_file(CLEAN, set=first.set, movement=first.name, performer="performer-a")
    stocked.performers.update("performer-a", mass_kg=60, height_m=1.7)
    stocked.masses.add("performer-a")
    stocked.sets.update(first.set, description="A line\u2028break")
    stocked.sets.add("dance")
    stocked.versions.derive("mirror", "run")
    stocked.versions.derive("splice", ["run@2", "turn"], name="both")
    stocked.clips.update("both", set="dance")
    stocked.sequences.add("suite", dancers=[{"steps": ["run", "greeting"]}])
    stocked.sequences.render("suite")
    Path("photo.jpg").write_bytes(b"picture")
    stocked.attachments.add("photo.jpg", clip="both")


@pytest.fixture
def other(places):
    with Archive(places.new()) as opened:
        yield opened


def test_a_bag_goes_to_the_other_database_and_back(
    full, location, sqlite_places, postgresql_places
):
    full.audit.seal("seal.json")
    there = [postgresql_places, sqlite_places][:: -1 if "://" in location else 1]
    source = full
    for number, places in enumerate(there):
        source.bags.pack(f"bag{number}")
        assert bagit.Bag(f"bag{number}").is_valid()
        with Archive(places.new()) as source:
            assert source.bags.unpack(f"bag{number}").cases == ()
            assert frozen(source) == frozen(full)
            for part in ("clips", "sets", "movements", "performers", "sequences", "attachments"):
                assert getattr(source, part).list() == getattr(full, part).list()
            assert source.masses.list() == full.masses.list()
            assert source.clips.search("performer-a") == full.clips.search("performer-a") != ()
            assert source.versions.similar("turn") == full.versions.similar("turn")
            assert source.audit.verify(replay=True, seal="seal.json").faults == ()
    assert full.bags.unpack("bag1").added == {}
    assert full.audit.verify().ok
    assert next(Path("bag0/data/originals").rglob("clean.bvh")).read_bytes() == CLEAN.read_bytes()
    bvh = next(Path("bag0/data/versions").glob("both@1*.bvh"))
    assert [version.ref for version in full.audit.identify(bvh).versions] == ["both@1"]


def test_one_set_takes_its_ancestry_and_nothing_else(full, other):
    full.bags.pack("bag", set="dance")
    assert b"performer-a" not in b"".join(p.read_bytes() for p in Path("bag").rglob("*.*"))
    other.bags.unpack("bag")
    assert {d.version.ref for d in frozen(other).values()} == {"run@1", "run@2", "turn@1", "both@1"}
    assert other.audit.verify(replay=True).faults == ()
    full.bags.pack("all")
    other.bags.unpack("all")
    assert frozen(other) == frozen(full) and other.audit.verify().ok


def test_a_laptop_joins_and_each_clash_is_reported(stocked, other):
    stocked.bags.pack("out")
    other.bags.unpack("out")
    for archive, to in ((stocked, "20f"), (other, "30f")):
        archive.versions.derive("trim", "run", {"to": to})
        archive.versions.derive("trim", "greeting", {"to": to}, name="new")
        archive.clips.update("turn", place=to)
    other.versions.derive("mirror", "turn")
    other.bags.pack("back")
    before = frozen(stocked)
    assert stocked.bags.unpack("back", dry_run=True).added and frozen(stocked) == before
    cases = " ".join(stocked.bags.unpack("back").cases)
    assert "'new-2'" in cases and "run@2 starts 'run-2'" in cases and "kept of: place" in cases
    assert [stocked.versions.get(r).frames for r in ("run", "run-2", "new", "new-2")] == [
        21,
        31,
    ] * 2
    assert (stocked.clips.get("turn").place, stocked.versions.get("turn").number) == ("20f", 2)
    other.versions.derive("mirror", "run")
    other.bags.pack("later")
    stocked.bags.unpack("later")
    assert stocked.versions.get("run-2").number == 2 and stocked.audit.verify(replay=True).ok


def test_nothing_withdrawn_comes_back_and_a_withdrawal_travels(full, other, places):
    full.bags.pack("before")
    other.bags.unpack("before")
    other.versions.derive("mirror", "clean", name="made-on-the-laptop")
    other.bags.pack("laptop")
    full.consent.withdraw(performer="performer-a")
    assert "not taken in" in " ".join(full.bags.unpack("laptop").cases)
    full.bags.pack("after")
    assert b"performer-a" not in b"".join(p.read_bytes() for p in Path("after").rglob("*.*"))
    with pytest.raises(ConflictError, match=r"made-on-the-laptop@1.*'yes'"):
        other.bags.unpack("after")
    other.bags.unpack("after", erase=True)
    with Archive(places.new()) as third:
        third.bags.unpack("after")
        third.bags.unpack("before")
        for archive in (full, other, third):
            assert archive.performers.list() == archive.clips.search("clean") == ()
            assert archive.movements.list()[0].reference is None
            assert archive.audit.verify(replay=True).faults == ()
            assert "performer-a" not in str(archive.audit.log(limit=10_000))


def forge(name, change):
    """Alter a document, and make the manifests agree with it."""
    path = Path("bag/data") / name
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    bagit.Bag("bag").save(manifests=True)


def reach_outside(path):
    Path("bag-2").write_bytes(b"")
    with Path("bag/manifest-sha256.txt").open("a") as manifest:
        manifest.write(f"{'0' * 64}  {path}\n")


DAMAGE = {
    "bytes": lambda: next(Path("bag/data/motions").iterdir()).write_bytes(b"x"),
    "lost file": lambda: next(Path("bag/data/motions").iterdir()).unlink(),
    "no bag": lambda: Path("bag/bagit.txt").unlink(),
    "link": lambda: Path("bag/data/link").symlink_to(CLEAN),
    "relative path": lambda: reach_outside("data/../../bag-2"),
    "absolute path": lambda: reach_outside(Path("bag-2").absolute()),
    "origin": lambda: forge("lineage.json", lambda d: d["versions"][0].update(origin="captured")),
    "terms": lambda: forge("catalogue.json", lambda d: d["clips"][0].update(licence="free")),
    "event": lambda: forge("events.json", lambda d: d["events"].pop(5)),
    "tombstone": lambda: forge(
        "events.json", lambda d: d["tombstones"].append({"digest": "0" * 64, "event": d["head"]})
    ),
    "layout": lambda: forge("lineage.json", lambda d: d.update(versions=[1])),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_a_damaged_bag_is_refused_and_changes_nothing(stocked, other, case):
    stocked.bags.pack("bag")
    DAMAGE[case]()
    before = counts(other.location)
    with pytest.raises(ArchiveError, match=r"is refused|is not a bag"):
        other.bags.unpack("bag")
    assert counts(other.location) == before
