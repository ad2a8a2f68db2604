"""Long takes and large casts: the same results in less memory, or a refusal before the work."""

import resource
import tracemalloc
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from archive import Archive, ArchiveError
from archive.engine import limits, memory
from archive.engine.kinematics import blocks
from archive.engine.kinematics.comparing.likeness import features_of
from archive.engine.operations import MODULES, OPERATIONS, arrange, operation
from archive.engine.operations.base import NoOptions
from archive.engine.stored import pack_motion, packed_parts, unpack_motion
from archive.exports.drawing.overlays import balance
from archive.exports.writers import bvh as write
from archive.store.db.content import Blob
from archive.tui.widgets import show
from tests.conftest import stock
from tests.motions import CLEAN, check, edit, sketch_file, stand_in


@pytest.fixture
def archive(sqlite_places):
    with Archive(sqlite_places.new(stock)) as opened:
        yield opened


def cast_of(archive, dancers, tempo=None, **step):
    steps = [{"ref": "run", **step}]
    each = [{"name": f"d{n}", "position": (n, 0), "steps": steps} for n in range(dancers)]
    return archive.sequences.add("cast", dancers=each, tempo=tempo)


def test_blocks_change_no_bit(monkeypatch):
    def measures():
        physics = check(motion := replace(take))
        contacts, outline = physics.contacts, balance(physics)[0].points
        found = contacts.points, contacts.planted, contacts.heights, physics.outside, physics.skate
        found += outline, features_of(motion), edit("retime", motion, speed=0.7).rotations
        return [rows.tobytes() for rows in found], physics.spikes

    take = edit("repeat", stand_in("run"), times=3)
    glitch = np.array(take.translations[0])
    glitch[37] += 0.5
    take = replace(take, translations={0: glitch})
    whole = measures()
    monkeypatch.setattr(blocks, "BLOCK_FRAMES", 37)
    assert whole[1] and measures() == whole


def test_a_bvh_file_is_the_same_in_blocks(monkeypatch):
    whole = write.write_bvh(stand_in("run"))
    monkeypatch.setattr(write, "BLOCK_FRAMES", 37)
    assert write.write_bvh(stand_in("run")) == whole


def test_a_motion_is_stored_the_same_in_parts_as_whole():
    motion = edit("prop", stand_in("run"), mass=1, size=0.3)[::2]
    assert Blob.of_motion(*packed_parts(motion)) == Blob.of_motion(pack_motion(motion))


@pytest.mark.slow
def test_making_and_storing_a_long_take_holds_it_less_than_three_times(archive, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_FRAMES", 1024)
    archive.versions.derive("repeat", "run", name="imports-are-done")
    tracemalloc.start()
    try:
        (made,) = archive.versions.derive("repeat", "run", {"times": 150})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * archive.versions.motion(made.version).rotations.nbytes


def test_a_skeleton_does_not_keep_its_take_in_memory():
    data = pack_motion(stand_in("run"))
    skeleton, take = unpack_motion(data).skeleton, np.frombuffer(data, "u1")
    assert not any(np.shares_memory(take, rows) for rows in (skeleton.offsets, skeleton.t_pose))


def test_an_editor_shares_the_figure_on_show_until_its_masses_change(archive):
    figure = archive.versions.figure("run")
    assert archive.versions.workbench("run").figure is figure
    archive.performers.add("performer-a", mass_kg=45, height_m=1.5)
    archive.masses.add("performer-a")
    archive.clips.update("run", performer="performer-a")
    lighter = archive.versions.workbench("run").figure
    assert lighter.motion is figure.motion and lighter.check.body.mass_kg == pytest.approx(45)


@pytest.mark.parametrize("step", [{"repeat": 5}, {"counts": 8, "fill": "repeat", "hold": "2c"}])
def test_a_sequence_is_refused_just_over_the_limit_before_anyone_dances(archive, monkeypatch, step):
    plan = cast_of(archive, 3, tempo=100, **step)
    motions = [part.figure.motion for part in archive.sequences.preview(plan).parts]
    size = sum(len(motion) * motion.skeleton.joint_count for motion in motions)
    monkeypatch.setattr(limits, "SEQUENCE_JOINT_FRAMES", size)
    assert all(part.figure for part in archive.sequences.preview(plan).parts)

    monkeypatch.setattr(limits, "SEQUENCE_JOINT_FRAMES", int(0.98 * size))
    monkeypatch.delattr(arrange.one_dancer, "schedule_of")
    (caution,) = archive.sequences.preview(plan).cautions
    assert caution.refused and "over the limit" in caution.text
    with pytest.raises(ArchiveError, match="over the limit"):
        archive.sequences.render(plan)


def test_a_large_cast_dances_the_same_and_converts_a_clip_once(archive, monkeypatch):
    archive.versions.derive("retime", "turn", {"fps": 25}, name="slow")
    refs = ["slow", "run", "run", "run", "slow"]
    each = [{"name": f"d{n}", "steps": [ref]} for n, ref in enumerate(refs)]
    plan = archive.sequences.add("cast", dancers=each, body="run")
    usual = archive.sequences.render(plan, dry_run=True)
    monkeypatch.setattr(arrange, "REMEMBERED_JOINT_FRAMES", 0)
    large = archive.sequences.render(plan, dry_run=True)
    assert [made.version.operation for made in large].count("retime") == 1
    assert [made.version.digest for made in large] == [made.version.digest for made in usual]


def test_a_large_cast_is_shown_thinned_at_the_same_times(archive, monkeypatch):
    figures = [part.figure for part in archive.sequences.preview(cast_of(archive, 3)).parts]
    whole = show.show_of(figures).scene
    motion = figures[0].motion
    monkeypatch.setattr(show, "CAST_JOINT_FRAMES", len(motion) * motion.skeleton.joint_count)
    thinned, at = show.show_of(figures).scene, 30 * motion.frame_time
    pairs = [*zip(whole.showing(()), thinned.showing(()), strict=True)]
    assert thinned.frames == whole.frames
    assert any(len(b.points) < len(a.points) for a, b in pairs)
    assert all(np.allclose(a.at(at), b.at(at)) for a, b in pairs if a.style != "floor")


def leave_room(monkeypatch, size, room):
    """So much memory that work with this room may be on `size` frames times joints."""
    monkeypatch.setenv("ARCHIVE_MEMORY", str(limits.BASE_MEMORY_GB * size / room))


def edits(name, **request):
    return lambda versions: versions.derive(name, "run", request)


@pytest.mark.parametrize(
    ("work", "room", "copies"),
    [
        (edits("mirror"), limits.RESHAPING, 1),
        (edits("correct"), limits.RESHAPING, 1),
        (edits("level"), limits.MEASURING, 1),
        (edits("retime", speed=0.5), limits.MEASURING, 2),
        (lambda versions: versions.check("run"), limits.MEASURING, 1),
        (lambda versions: versions.export("run", "a.bvh"), limits.MEASURING, 1),
        (lambda versions: versions.export("run", "a.npz"), limits.RESHAPING, 1),
        (lambda made: made.export("run", "a.html", {"before": "run"}), limits.RESHAPING, 1.5),
    ],
)
def test_work_is_refused_just_past_its_room(archive, monkeypatch, work, room, copies):
    size = copies * archive.versions.motion("run").size
    leave_room(monkeypatch, 0.95 * size, room)
    with pytest.raises(ArchiveError, match="GB of memory"):
        work(archive.versions)
    assert archive.versions.get("run").number == 1 and not [*Path().glob("a.*")]
    leave_room(monkeypatch, 1.05 * size, room)
    work(archive.versions)


def test_no_edit_begins_on_a_take_that_it_has_no_room_for(archive, monkeypatch):
    leave_room(monkeypatch, 1, limits.MEASURING)
    entries = {name: operation(name) for name in OPERATIONS}
    limited = {name: each for name, each in entries.items() if each.room and not each.takes_file}
    assert {"mirror", "smooth", "blend", "retarget"} < limited.keys()
    for name, entry in limited.items():
        begun = replace(entry, request=NoOptions, resolve=lambda *_: pytest.fail("It began."))
        monkeypatch.setattr(f"archive.engine.operations.{MODULES[name]}.OPERATION", begun)
        with pytest.raises(ArchiveError, match="GB of memory"):
            archive.versions.derive(name, ["run"] * len(entry.sources))


def test_what_would_grow_past_its_room_is_refused(archive, monkeypatch):
    leave_room(monkeypatch, 1.05 * archive.versions.motion("run").size, limits.RESHAPING)
    with pytest.raises(ArchiveError, match="GB of memory"):
        archive.versions.derive("path", "run", {"shape": "circle", "radius": 20, "fill": True})
    with pytest.raises(ArchiveError, match="GB of memory"):
        archive.versions.export("run", "a.bvh", {"fps": 1000})
    leave_room(monkeypatch, 1, limits.MEASURING)
    with pytest.raises(ArchiveError, match="GB of memory"):
        archive.versions.import_file(CLEAN)
    with pytest.raises(ArchiveError, match="GB of memory"):
        archive.versions.import_file(sketch_file("jump"), operation="keyframes")
    with pytest.raises(ArchiveError, match="GB of memory"):
        archive.audit.diff("run", "turn")


def test_a_take_too_long_to_work_on_is_still_shown_cut_and_replayed(archive, monkeypatch):
    archive.versions.derive("mirror", "run")
    leave_room(monkeypatch, 1, limits.MEASURING)
    figure = archive.versions.figure("run")
    assert figure.check is None and show.show_of([figure]).scene.frames == len(figure.motion)
    archive.versions.derive("trim", "run", {"to": "1s"})
    assert archive.audit.verify(replay=True).ok


@pytest.mark.parametrize(
    ("machine", "capped", "gigabytes"), [(16, -1, 16), (16, 6e9, 6), (8, 2**63 - 1, 8), (2, -1, 4)]
)
def test_the_room_grows_with_the_memory(monkeypatch, machine, capped, gigabytes):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=machine * 1e9))
    monkeypatch.setattr(resource, "getrlimit", lambda _: (capped, capped))
    assert memory.most_for(limits.RESHAPING) == gigabytes * 1_250_000


@pytest.mark.parametrize("stated", ["8GB", "0", "-1", "nan", "inf"])
def test_a_memory_that_is_no_number_is_named(monkeypatch, stated):
    monkeypatch.setenv("ARCHIVE_MEMORY", stated)
    with pytest.raises(ArchiveError, match="ARCHIVE_MEMORY"):
        memory.memory_gb()
