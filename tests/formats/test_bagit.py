"""Whatever a file is called, the bag is sound."""

import hashlib
import random
import subprocess
import sys
import tracemalloc
from pathlib import Path
from unicodedata import category, normalize

import bagit
import pytest

from archive import Archive, ArchiveError
from archive.store.db.files import file_name, safe_name
from archive.store.preservation.bagit import BLOCK_BYTES, BagWriter, checked_payload
from tests.conftest import need
from tests.motions import CLEAN

BLANKS = [c for c in map(chr, range(0x3001)) if c.isspace() or category(c) == "Cc"]
PIECES = [*BLANKS, *'%\\/*#~$:."aAéß舞𠀀\u0301\u212b\u0344\ufeff\u200b\udc80', "%0A", "..", "nul"]


def assert_sound(folder):
    bagit.Bag(str(folder)).validate()
    manifests = ["manifest-sha256.txt", "tagmanifest-sha256.txt"]
    subprocess.run(
        [need("sha256sum"), "-c", "--strict", "--quiet", *manifests], cwd=folder, check=True
    )


def names():
    dice = random.Random(8493)
    yield from (f"{piece}a{piece}b{piece}" for piece in PIECES)
    for _ in range(300):
        anything = [chr(dice.randrange(sys.maxunicode)) for _ in range(20)]
        yield "".join(dice.choices(PIECES + anything, k=dice.choice([0, 1, 2, 5, 12, 300])))


def test_any_name_gives_a_bag_that_both_checkers_accept():
    bag, info, payload = BagWriter(Path("bag")), {}, {}
    for number, name in enumerate(names()):
        safe = safe_name(name)
        assert safe == normalize("NFC", safe) and len(safe.encode()) <= 230
        payload[bag.add(f"{number}/{safe}", b"%d" % number)] = Path(f"bag/data/{number}/{safe}")
        info[f"Note-{number}"] = f"{name}Access: open"
    bag.close(info)
    assert_sound("bag")
    assert checked_payload(Path("bag")) == payload
    assert set(bagit.Bag("bag").info) == {*info, "Payload-Oxum"}


def test_an_ordinary_name_is_kept():
    for name in ("秧歌\u3000第一段.bvh", "take 1 (é).bvh"):
        assert safe_name(name) == file_name(Path(name)) == name
    assert file_name(Path("a\u2028b.bvh\x01\u3000")) == "a b.bvh"


@pytest.mark.parametrize(
    "name", ["a\u2028b", "a\u3000", "a%0A", "a\\b", "../a", "/a", "a./b", "", "e\u0301"]
)
def test_a_name_that_would_spoil_the_bag_is_refused(name):
    with pytest.raises(ArchiveError, match="cannot hold a file named"):
        BagWriter(Path("bag")).add(name, b"")
    assert not Path("bag").exists()


@pytest.mark.parametrize("pair", [("a", "A"), ("é", "É"), ("a/one", "A/two")])
def test_names_that_some_disks_confuse_are_refused(pair):
    bag = BagWriter(Path("bag"))
    bag.add(pair[0], b"")
    with pytest.raises(ArchiveError, match="one name"):
        bag.add(pair[1], b"")


def test_a_bag_is_read_from_a_disk_that_normalised_its_names():
    bag = BagWriter(Path("bag"))
    digest = bag.add("é", b"data")
    bag.close({})
    Path("bag/data/é").rename("bag/data/e\u0301")
    assert checked_payload(Path("bag"))[digest].read_bytes() == b"data"


def test_a_file_is_copied_without_being_held_in_memory():
    Path("video").write_bytes(data := random.Random(1).randbytes(8 * BLOCK_BYTES + 1))
    bag = BagWriter(Path("bag"))
    tracemalloc.start()
    digest = bag.copy("attachments/video", Path("video"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    bag.close({})
    assert digest == hashlib.sha256(data).hexdigest() and peak < 3 * BLOCK_BYTES
    assert_sound("bag")


def test_an_archive_with_awkward_names_is_packed_and_unpacked(sqlite_places):
    with Archive(sqlite_places.new()) as archive, Archive(sqlite_places.new()) as other:
        Path("a\u2028b.bvh").write_bytes(CLEAN.read_bytes())
        archive.versions.import_file("a\u2028b.bvh", name="a\u2029b")
        archive.versions.derive("mirror", "a\u2029b", name="A\u2028B")
        for name in ("photo\u3000.", "PHOTO\u3000", "100%0A\\\x85"):
            Path(name).write_text(name, "utf-8")
            archive.attachments.add(name, clip="a\u2029b")
        archive.bags.pack("bag")
        assert_sound("bag")
        other.bags.unpack("bag")
        assert other.attachments.list() == archive.attachments.list()
        assert other.audit.verify().ok
