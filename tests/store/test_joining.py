"""Clips and files of one take become an ensemble, and what is no one take is refused."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from archive import Archive, ArchiveError
from archive.engine.kinematics.body.conventions import z_up
from archive.engine.kinematics.timeline import join
from tests import markers
from tests.joint_takes import (
    FRAMES,
    STICK,
    bvh,
    dancer,
    in_one_bvh,
    in_one_fbx,
    raised,
    with_calibration,
    written,
)
from tests.motions import joined, placed

slow = pytest.mark.slow


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


def motions(archive, ref):
    return [archive.versions.motion(each) for each in archive.versions.dancers(ref)]


def off_cm(made, wanted):
    """How far any joint is from its place, once all dancers are scaled as one."""
    ours, theirs = (np.hstack([each.world.positions for each in group]) for group in (made, wanted))
    scale = np.vdot(ours, theirs) / np.vdot(theirs, theirs)
    return 100 * np.abs(ours - scale * theirs).max()


def codes(derivations):
    return [warning.code for made in derivations for warning in made.warnings]


def imported(archive, *dancers, scale=1.0):
    names = [*"abc"[: len(dancers)]]
    for name, motion in zip(names, dancers, strict=True):
        archive.versions.import_file(written(f"{name}.bvh", motion, scale))
    return names


def test_files_of_one_take_come_in_together(shell):
    files = written("a.bvh", dancer(1)), written("b.bvh", dancer(2))
    people = "--performer", "first", "--performer", "second"
    answer = shell.json("import", *files, "--together", "couple", *people)
    assert [each["ref"] for each in answer["versions"]] == [
        *("couple@1/1", "couple@1/2", "a@1", "b@1")
    ]
    assert {each["origin"] for each in answer["versions"]} == {"captured"}


@slow
def test_clips_at_different_guessed_units_are_brought_to_one(archive):
    take = dancer(1), dancer(2, size=0.88)
    names = imported(archive, *take, scale=1.55)
    made = archive.versions.derive("join", names, name="couple")
    assert off_cm([archive.versions.motion(name) for name in names], take) > 5
    assert off_cm(motions(archive, "couple"), take) < 0.01
    assert codes(made) == ["unit-made-one"] * 2
    assert made[0].report["size_percent"] > 100 > made[1].report["size_percent"]
    assert not archive.audit.verify(replay=True).faults


@slow
def test_the_performers_heights_settle_one_unit_for_all_the_clips(archive):
    take = dancer(1), dancer(2, size=0.88), dancer(3)
    files = [written(f"{name}.bvh", each, 1.55) for name, each in zip("abc", take, strict=True)]
    archive.performers.add("tall", height_m=1.9)
    archive.performers.add("short", height_m=1.9 * 0.88)
    done = archive.versions.import_together(files, "trio", performers=["tall", "short", ""])
    assert [own.derivation.report["height_m"] for own in done.own_clips] == [1.9, 1.67, 1.9]
    assert len({own.derivation.parameters["unit_m"] for own in done.own_clips}) == 1
    assert [archive.clips.get(name).performers for name in ("a", "b", "c", "trio")] == [
        *(("tall",), ("short",), (), ("tall", "short"))
    ]
    assert off_cm(motions(archive, "trio"), take) < 0.01


@slow
def test_files_in_truly_different_units_and_axes_keep_theirs(archive):
    files = written("a.bvh", dancer(1)), written("b.bvh", z_up(dancer(2)), 10)
    done = archive.versions.import_together(files, "couple")
    assert off_cm(motions(archive, "couple"), [dancer(1), dancer(2)]) < 0.01
    assert codes(done.dancers) == ["up-axes-differ"]


@slow
def test_stated_units_that_differ_need_the_right_one(archive):
    for name, number, unit in (("a", 1, 0.01), ("b", 2, 0.011)):
        archive.versions.import_file(written(f"{name}.bvh", dancer(number)), {"unit": unit})
    with pytest.raises(ArchiveError, match="one take has one unit"):
        archive.versions.derive("join", ["a", "b"])
    archive.versions.derive("join", ["a", "b"], {"unit": "cm"}, name="couple")
    assert off_cm(motions(archive, "couple"), [dancer(1), dancer(2)]) < 0.01


@slow
@pytest.mark.parametrize("is_extra", [False, True])
def test_a_calibration_frame_in_one_file_leaves_them_in_time(archive, is_extra):
    second = join([dancer(2)[:1], dancer(2)]) if is_extra else dancer(2)
    names = imported(archive, dancer(1), with_calibration(second))
    made = archive.versions.derive("join", names, name="couple")
    first = 0 if is_extra else 1
    assert off_cm(motions(archive, "couple"), [dancer(1)[first:], dancer(2)[first:]]) < 0.01
    assert codes(made) == ["start-left-out"] * first


@slow
def test_lengths_two_frames_apart_are_one_take(archive):
    made = archive.versions.derive("join", imported(archive, dancer(1), dancer(2)[:-2]))
    assert [each.version.frames for each in made] == [FRAMES - 2] * 2
    assert made[0].report["frames_left_out"] == 2


@slow
@pytest.mark.parametrize(
    ("code", "second"),
    [
        ("lengths-differ", lambda: bvh(dancer(2)[:-5])),
        ("rates-differ", lambda: bvh(replace(dancer(2), frame_time=1 / 25))),
        ("floors-differ", lambda: bvh(raised(dancer(2), 0.3))),
        ("bodies-inside-each-other", lambda: bvh(placed(dancer(1), 0, 0.03, 0))),
        ("same-take-twice", lambda: bvh(dancer(1))),
        ("same-take-twice", lambda: bvh(dancer(1)).replace(b"\n", b"\r\n")),
        ("dancer-is-no-body", lambda: STICK),
        ("not-bvh", lambda: b"no capture"),
    ],
)
def test_what_is_no_one_take_stores_nothing(archive, code, second):
    Path("b.bvh").write_bytes(second())
    with pytest.raises(ArchiveError, match=r"b\.bvh") as refusal:
        archive.versions.import_together([written("a.bvh", dancer(1)), "b.bvh"], "x", set="dance")
    assert refusal.value.code == code
    assert not archive.clips.list() and "dance" not in [e.name for e in archive.sets.list()]


@slow
@pytest.mark.parametrize(
    ("code", "edit", "options"),
    [
        ("moved-alone", "place", {"position": "3,0"}),
        ("moved-alone", "mirror", {}),
        ("retimed-alone", "retime", {"speed": 0.8}),
        ("trimmed-alone", "trim", {"from_": "0.3s"}),
    ],
)
def test_a_dancer_who_was_edited_out_of_the_take_is_refused(archive, code, edit, options):
    names = imported(archive, dancer(1), dancer(2))
    archive.versions.derive(edit, "b", options)
    with pytest.raises(ArchiveError) as refusal:
        archive.versions.derive("join", names)
    assert refusal.value.code == code
    assert len(archive.versions.derive("join", ["a", "b@1"])) == 2


@slow
def test_what_the_refusals_advise_makes_one_take(archive):
    early = raised(join([dancer(2)[:1]] * 10 + [dancer(2)]), 0.3)
    names = imported(archive, dancer(1), early)
    archive.versions.derive("trim", "b", {"from_": "10f"})
    archive.versions.derive("level", "b")
    for name in names:
        archive.versions.derive("retime", name, {"speed": 0.5})
    assert codes(archive.versions.derive("join", names)) == ["edited-alone"]


@slow
def test_a_third_dancer_joins_a_couple_at_its_unit(archive):
    take = dancer(1), dancer(2, size=0.88), dancer(3, size=1.05)
    imported(archive, *take, scale=1.55)
    archive.versions.derive("join", ["a", "b"], name="couple")
    archive.versions.derive("join", ["couple/1", "couple/2", "c"], name="trio")
    assert off_cm(motions(archive, "trio"), take) < 0.01


@slow
def test_a_dancer_who_is_carried_needs_no_floor():
    below = dancer(1)
    assert len(joined(below, raised(placed(below, 0, 0, 0), 1.45))) == 2
    with pytest.raises(ArchiveError, match="floor"):
        joined(below, raised(placed(below, 0, 2, 0), 1.45))


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_a_tiny_take_is_joined(frames):
    made = joined(dancer(1)[:frames], dancer(2)[:frames])
    assert [len(each.motion) for each in made] == [frames] * 2


@slow
def test_a_dry_run_stores_nothing_and_a_second_import_adds_only_terms(archive):
    files = written("a.bvh", dancer(1)), written("b.bvh", dancer(2))
    versions = archive.versions
    versions.import_file("a.bvh", name="early")
    assert versions.import_together(files, "couple", dry_run=True).is_new
    assert [clip.name for clip in archive.clips.list()] == ["early"]
    done = versions.import_together(files, "couple", set="dance", movement="basic")
    assert [own.is_new for own in done.own_clips] == [False, True]
    assert archive.movements.get("basic").reference.startswith("couple@1")
    again = versions.import_together(files, "couple", access="internal")
    assert not again.is_new and versions.get("couple").access == "internal"
    assert len(archive.clips.list()) == 3


@slow
@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["b.bvh", "--performer", "one"], "for each of them"),
        (["b.bvh", "--performer", "one", "--performer", "one"], "cannot be two"),
        (["b.bvh", "--name", "other"], "names the ensemble"),
        (["b.mp4"], "is a video"),
        ([], "two dancers or more"),
    ],
)
def test_wrong_options_are_refused(shell, words, reason):
    written("b.bvh", dancer(2))
    done = shell("import", written("a.bvh", dancer(1)), *words, "--together", "x", status=2)
    assert reason in done.output


@slow
def test_a_name_that_is_taken_stores_nothing(archive):
    archive.versions.import_file(written("c.bvh", dancer(3)))
    with pytest.raises(ArchiveError, match="already"):
        archive.versions.import_together(
            [written("a.bvh", dancer(1)), written("b.bvh", dancer(2))], "c"
        )
    assert len(archive.clips.list()) == 1


@slow
def test_a_clip_that_was_catalogued_ahead_gives_its_terms_and_performers_to_all(archive):
    for name in ("one", "two"):
        archive.performers.add(name)
    archive.clips.add("both", access="internal", performers=["one", "two"])
    Path("both.bvh").write_bytes(in_one_bvh(bvh(dancer(1)), bvh(dancer(2))))
    done = archive.versions.import_file("both.bvh")
    assert done.derivation.version.ref == "both@1/1"
    assert [said.code for said in done.terms] == ["performers-not-told-apart"]
    own = archive.clips.get("both-dancer-2")
    assert (own.access, own.performers) == ("internal", ("one", "two"))


@slow
def test_a_dancers_clip_that_was_catalogued_ahead_keeps_its_performer(archive):
    archive.performers.add("one")
    archive.clips.add("a", performer="one")
    archive.versions.import_together(
        [written("a.bvh", dancer(1)), written("b.bvh", dancer(2))], "x"
    )
    assert [each.performers for each in archive.versions.cast("x")] == [("one",), ()]


def two_subjects():
    points = markers.take(frames=30)[0]
    both = np.hstack([points, points + np.array([0, 0, 1.5]), points[:, :3] + 3]) * 1000
    labels = [f"{name}:{label}" for name in "AB" for label in markers.GAIT]
    return [*labels, "Fan:M1", "Fan:M2", "Fan:M3"], both


@slow
def test_a_folder_brings_each_file_with_several_dancers_as_an_ensemble(shell):
    Path("in").mkdir()
    Path("in/skeletons.bvh").write_bytes(in_one_bvh(bvh(dancer(1)), STICK, bvh(dancer(2))))
    Path("in/solo.bvh").write_bytes(in_one_bvh(STICK, bvh(dancer(3))))
    Path("in/points.c3d").write_bytes(markers.c3d(*two_subjects()))
    Path("in/text.trc").write_bytes(markers.trc(*two_subjects()))
    assert (
        shell.json("import", "in/points.c3d", "--subject", "B")["versions"][0]["ref"] == "points@1"
    )
    answer = shell.json("import", "in", "--jobs", 2)
    assert [each["ref"] for each in answer["versions"]] == [
        *("points-2@1/1", "points-2@1/2", "points-dancer-1@1", "points@1"),
        *("skeletons@1/1", "skeletons@1/2", "skeletons-dancer-1@1", "skeletons-dancer-2@1"),
        "solo@1",
        *("text@1/1", "text@1/2", "text-dancer-1@1", "text-dancer-2@1"),
    ]
    assert "were left out: staff" in answer["versions"][8]["warnings"][-1]
    assert "0 new, 4 already there" in shell("import", "in").output
    shell("verify", "--replay")


@slow
def test_an_fbx_with_two_skeletons_is_an_ensemble(archive):
    Path("both.fbx").write_bytes(in_one_fbx(dancer(1), dancer(2)))
    assert len(archive.versions.import_file("both.fbx").dancers) == 2
    for made, number in zip(motions(archive, "both"), (1, 2), strict=True):
        assert made.position("pelvis") == pytest.approx(dancer(number).position("pelvis"), abs=1e-4)


@slow
def test_an_ensembles_gltf_comes_into_another_archive_as_one(archive, places):
    archive.versions.derive("join", imported(archive, dancer(1), dancer(2)), name="couple")
    archive.versions.export("couple", "couple.glb")
    with Archive(places.new()) as other:
        other.versions.import_file("couple.glb")
        for made, number in zip(motions(other, "couple"), (1, 2), strict=True):
            wanted = dancer(number).position("left-hand")
            assert made.position("left-hand") == pytest.approx(wanted, abs=1e-3)


@slow
def test_bodies_in_one_file_that_are_no_take_can_be_picked(archive):
    Path("rigs.bvh").write_bytes(in_one_bvh(bvh(dancer(1)), bvh(placed(dancer(1), 0, 0.03, 0))))
    with pytest.raises(ArchiveError, match=r"inside each other.*alone, use 'root'"):
        archive.versions.import_file("rigs.bvh")
    assert not archive.versions.import_file("rigs.bvh", {"root": "2"}).dancers


@slow
def test_a_sheet_brings_an_ensemble_with_a_performer_for_each_dancer(archive):
    Path("both.bvh").write_bytes(in_one_bvh(bvh(dancer(1), 1.55), bvh(dancer(2), 1.55)))
    rows = ["kind,name,height,file,performer,access", "performer,one,1.8,,,"]
    Path("sheet.csv").write_text("\n".join([*rows, "clip,duet,,both.bvh,one; two,internal\n"]))
    done = archive.catalog.import_file("sheet.csv")
    assert [note.code for note in done.notes].count("dancer-of-ensemble") == 2
    assert archive.versions.derivation("duet/two").report["height_m"] == 1.8
    own = archive.clips.get("duet-dancer-2")
    assert (own.access, own.performers) == ("internal", ("two",))
    assert not archive.catalog.import_file("sheet.csv").changes


@slow
def test_the_salsa_keeps_its_relation(archive, captures):
    files = sorted((captures / "salsa-duet").iterdir())
    names = ["first", "second"]
    for name, file, height in zip(names, files, (1.85, 1.6), strict=True):
        archive.versions.import_file(file, {"height": height}, name=name)
    made = archive.versions.derive("join", names, name="couple")
    assert codes(made) == ["unit-made-one"] * 2
    for name in names:
        archive.versions.reimport(name, {"unit": "m"})
    as_filed = [archive.versions.motion(name) for name in names]
    assert off_cm(motions(archive, "couple"), as_filed) < 0.001
