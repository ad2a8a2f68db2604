"""Versions share the frames that they have in common, and are none the worse for it."""

import re
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from archive import Archive
from archive.engine.kinematics.motion import Motion
from archive.engine.stored import pack_motion
from archive.exports.writers.bvh import write_bvh
from archive.store.db import content, pieces, strips
from archive.store.db.content import Blob
from tests.motions import CLEAN, edit, read, stand_in
from tests.store.raw import ERRORS, sql, tamper

NUDGE = {"joint": "left-elbow", "at": "1s", "rotate": "0,0,10", "fade": "0.1s"}


def stored(location):
    return {bytes(data) for (data,) in sql(location, "SELECT data FROM pieces")}


def size(location):
    return sum(map(len, stored(location)))


def two_takes(archive):
    """Two files that begin alike, so their versions share pieces and no ancestor."""
    for name, frames in (("long", slice(None)), ("short", slice(200))):
        Path(f"{name}.bvh").write_bytes(write_bvh(stand_in("turn")[frames]))
        archive.versions.import_file(f"{name}.bvh", {"origin": "synthetic"})


@given(st.integers(1, 300), st.integers(0, 99), st.booleans())
@pytest.mark.slow
def test_any_bits_come_back(frames, seed, is_still):
    skeleton, chance = read(CLEAN).skeleton, np.random.default_rng(seed)

    def bits(*shape):
        words = chance.integers(0, 2**64, (1 if is_still else frames, *shape), np.uint64)
        return words.repeat(frames if is_still else 1, 0).view(float)

    motion = Motion(
        skeleton, 0.01, bits(len(skeleton), 4), {0: bits(3)}, {"a": bits(1), "b": bits(0)}
    )
    data = pack_motion(motion)
    assert strips.joined(len(data), strips.cut(data)) == data
    assert Blob.of_motion(data + b"more").chunks and Blob.of_motion(b"no motion").chunks


def test_an_edit_stores_what_changed(archive, location):
    Path("t.bvh").write_bytes(write_bvh(stand_in("greeting")))
    archive.versions.import_file("t.bvh")
    whole = size(location)
    assert whole < 0.7 * len(pack_motion(archive.versions.motion("t")))
    for name, request in (("pose", NUDGE), ("trim", {"from": "7f"}), ("place", {"facing": 40})):
        before = size(location)
        archive.versions.derive(name, "t@1", request)
        assert 0 < size(location) - before < 0.35 * whole, name
    assert archive.audit.verify(replay=True).ok


def test_withdrawal_takes_its_own_pieces_and_no_others(places):
    with Archive(alone := places.new()) as archive:
        two_takes(archive)
        short = pack_motion(archive.versions.motion("short"))
        archive.versions.derive("pose", "long", NUDGE)
        before = stored(alone)
        archive.consent.withdraw(clip="long", reason="asked")
        assert pack_motion(archive.versions.motion("short")) == short and archive.audit.verify().ok
    assert stored(alone) == {piece for _, own in strips.cut(short) for piece in own}
    file = b"" if "://" in alone else Path(alone).read_bytes()
    assert not any(piece[20:60] in file for piece in before - stored(alone) if len(piece) > 999)


def test_a_login_reads_only_the_pieces_of_what_is_open(postgresql_places):
    with Archive(location := postgresql_places.new()) as owner:
        two_takes(owner)
        owner.clips.update("long", access="restricted")
        owner.set_up_roles(choreographer=["maker"])
        short = pack_motion(owner.versions.motion("short"))
    maker = location.replace("admin@", "maker@")
    assert (
        stored(maker) == {piece for _, own in strips.cut(short) for piece in own} < stored(location)
    )
    with pytest.raises(ERRORS, match="row-level security"):
        sql(
            maker,
            "INSERT INTO recipe_pieces SELECT (SELECT id FROM recipes), max(piece_id) "
            "FROM recipe_pieces WHERE piece_id NOT IN (SELECT id FROM pieces)",
        )
    with Archive(maker) as archive:
        archive.versions.derive("pose", "short", NUDGE)
        assert len(archive.versions.motion("short@2")) == 200


def test_a_damaged_piece_is_not_built_on(stocked, location):
    tamper(location, "UPDATE pieces SET data = substr(data, 2)")
    with stocked._database.write() as writer:
        data = pack_motion(stand_in("turn")[:-1])
        assert (
            content.get(writer.session, content.put(writer.session, Blob.of_motion(data))) == data
        )


def test_repacking_can_be_cut_short_and_keeps_every_seal(archive, location, monkeypatch):
    with monkeypatch.context() as patch:  # as the first release stored motions
        patch.setattr(Blob, "of_motion", lambda *parts: Blob.of(b"".join(parts), compress=False))
        two_takes(archive)
        archive.versions.derive("pose", "long", NUDGE)
    archive.audit.seal("seal.json")
    with monkeypatch.context() as patch, pytest.raises(Exception, match="did not read back"):
        patch.setattr(pieces, "get", lambda *_: [])
        archive.repack()
    with pytest.raises(ZeroDivisionError):
        archive.repack(lambda done, whole: 1 / (1 - done))
    assert archive.audit.verify().ok
    done = archive.repack()
    assert (done.motions, done.damaged, archive.repack().motions) == (2, (), 0)
    assert done.bytes_after < done.bytes_before
    assert archive.audit.verify(replay=True, seal="seal.json").ok


def test_the_manual_reads_a_motion_with_numpy_and_zlib(sqlite_places):
    with Archive(location := sqlite_places.new()) as archive:
        two_takes(archive)
        digest = archive.versions.get("long").digest
    page = (Path(__file__).parents[2] / "docs/storage.md").read_text()
    (code,) = (
        block for block in re.findall(r"(?s)```python\n(.*?)```", page) if "recipes" in block
    )
    exec(code, names := {"path": location, "digest": digest})
    assert content.digest_of(names["data"]) == digest


def test_a_nudge_of_a_real_take_leaves_all_other_frames_bit_for_bit(captures):
    take = read(captures / "cmu/05_02.bvh")
    changed = edit("pose", take, **NUDGE).rotations.view("u8") != take.rotations.view("u8")
    assert 0 < changed.any((1, 2)).sum() < 30


def test_a_lack_of_memory_is_not_taken_for_damage(stocked, monkeypatch):
    monkeypatch.setattr(strips, "joined", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError):
        stocked.versions.motion("run")
