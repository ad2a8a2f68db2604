"""When one of two dancers in a file withdraws, the file goes and the partner's own clip stays."""

from pathlib import Path

import pytest

from archive import Archive, ArchiveError
from tests.joint_takes import bvh, dancer, in_one_bvh

pytestmark = pytest.mark.slow


@pytest.fixture
def duet(archive):
    Path("duet.bvh").write_bytes(in_one_bvh(bvh(dancer(1)), bvh(dancer(2))))
    for name in ("leaver", "stayer"):
        archive.performers.add(name, agrees_to=["web", "partners"])
    archive.versions.import_file("duet.bvh", performers=["leaver", "stayer"])
    archive.versions.derive("mirror", "duet-dancer-2")
    return archive


def live(archive):
    found = archive.clips.search("")
    return [clip.latest.ref for clip in found if not clip.latest.withdrawn]


def assert_only_the_partner_is_left(archive):
    assert live(archive) == ["duet-dancer-2@2"]
    assert len(archive.versions.motion("duet-dancer-2@1")) == len(dancer(2))
    with pytest.raises(ArchiveError, match="withdrawn"):
        archive.versions.export("duet-dancer-2@1", "again.bvh", {"original": True})
    with pytest.raises(ArchiveError, match="withdrawn"):
        archive.versions.import_file("duet.bvh", {"root": "1"})
    verified = archive.audit.verify(replay=True)
    assert not verified.faults
    assert [each.ref for each in verified.not_replayed] == ["duet-dancer-2@1"]


def test_the_file_goes_and_the_partner_stays_through_later_withdrawals(duet):
    duet.sets.add("dance")
    duet.attachments.add("duet.bvh", set="dance")
    going = duet.consent.withdraw(performer="leaver", reason="asked")
    assert going.clips == ("duet", "duet-dancer-1") and going.attachments == ("duet.bvh",)
    assert going.without_original == ("duet-dancer-2@1",)
    duet.performers.add("other")
    later = duet.consent.withdraw(performer="other", reason="asked")
    assert not later.versions and not later.without_original
    assert_only_the_partner_is_left(duet)
    assert duet.consent.withdraw(performer="stayer", reason="asked").clips == ("duet-dancer-2",)
    assert not live(duet) and not duet.audit.verify().faults


def test_the_file_binds_both_while_it_is_there(duet):
    duet.performers.update("leaver", access="internal")
    assert duet.versions.get("duet-dancer-2").access == "internal"


def test_to_withdraw_the_file_itself_takes_both(duet):
    duet.sets.add("dance")
    duet.attachments.add("duet.bvh", set="dance")
    going = duet.consent.withdraw(attachment="duet.bvh", reason="asked")
    assert going.clips == ("duet", "duet-dancer-1", "duet-dancer-2")


@pytest.mark.parametrize("share", [False, True])
def test_bags_carry_the_partner_and_the_withdrawal(duet, sqlite_places, share):
    duet.bags.pack("before", share=share)
    duet.consent.withdraw(performer="leaver", reason="asked")
    duet.bags.pack("after", share=share)
    assert not [*Path("after").rglob("duet.bvh")]
    for order in (["after"], ["before", "after"], ["after", "before"]):
        with Archive(sqlite_places.new()) as other:
            for bag in order:
                other.bags.unpack(bag, erase=True)
            assert_only_the_partner_is_left(other)


def test_the_partner_can_still_be_published(duet):
    duet.consent.withdraw(performer="leaver", reason="asked")
    duet.publish("site")
    assert "duet-dancer-2" in "".join(page.read_text() for page in Path("site").rglob("*.html"))
