"""Every way to check a dancer judges them with their partners, and agrees with the others."""

import csv
from pathlib import Path

import numpy as np
import pytest

from archive import Archive
from archive.engine.kinematics.skeleton import SIDES
from archive.engine.kinematics.vectors import length
from archive.store.access.rights import rights_of
from archive.store.export.bundle import bundle_of, with_faults
from tests.couples import abreast, leaning, leaning_out, standing
from tests.joint_takes import written

slow = pytest.mark.slow


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


def add_couple(archive, motions):
    files = [written(f"{name}.bvh", motion) for name, motion in zip("ab", motions, strict=True)]
    archive.versions.import_together(files, "couple", {"unit": "cm"})


def page_of(archive, ref):
    ids = [version.id for version in archive.versions.named(ref)]
    database = archive.versions._database
    with database.read() as session:
        bundle = bundle_of(session, ids, rights_of(session, ids))
    return with_faults(database, bundle).performances


def assert_all_agree(archive, ref):
    found, figure = archive.versions.check(ref), archive.versions.figure(ref)
    (performance,) = page_of(archive, ref)
    assert figure.physics["zmp_outside_cm"] == found["figures"]["zmp_outside_cm"]
    assert np.array_equal(performance.check.zmp, figure.check.zmp)
    assert [f.kind for f in performance.faults] == [f["kind"] for f in found["faults"]]
    assert archive.audit.diff(ref, ref).physics["after"].items() <= found["figures"].items()
    return found


@slow
def test_a_couple_that_leans_out_is_sound_though_each_own_clip_is_not(archive):
    add_couple(archive, leaning_out())
    assert [fault["kind"] for fault in archive.versions.check("a")["faults"]] == ["balance"]
    found = archive.versions.check("couple", forces="forces.csv")
    assert found["figures"]["faults"] == found["figures"]["group_zmp_outside_cm"] == 0
    assert found["figures"]["joined_s"] == pytest.approx(3, abs=0.05)
    assert [own["ref"] for own in found["dancers"]] == ["couple@1/1", "couple@1/2"]
    assert [touch["parts"] for touch in found["joined"]] == [
        ["left-hand", "right-hand"],
        ["right-hand", "left-hand"],
    ]
    assert assert_all_agree(archive, "couple/2")["figures"] == found["dancers"][1]["figures"]
    rows = [*csv.DictReader(Path("forces.csv").read_text().splitlines())]
    first, second = rows[45 :: len(rows) // 2]
    assert float(first["partners_fz_bw"]) == -float(second["partners_fz_bw"]) > 0.05
    assert first["group_zmp_z_m"] == second["group_zmp_z_m"] != ""


@slow
def test_a_trial_is_judged_as_its_stored_version_will_be(archive):
    add_couple(archive, leaning_out())
    bench = archive.versions.workbench("couple")
    assert bench.figures[0].member.cast is bench.figures[1].member.cast
    assert [figure.faults for figure in bench.attempt("trim", {"to": "2s"}).figures] == [[], []]


@slow
def test_the_commands_check_chart_and_correct_a_couple(shell):
    with Archive(shell.location) as archive:
        add_couple(archive, abreast(20))
    said = shell("check", "couple", "--plot", "couple.png").stdout
    assert said.count("archive correct couple@1\n") == 2
    assert "couple@1/1 left-hand" in said
    assert Path("couple.png").stat().st_size > 10_000
    assert "左手" in shell("--lang", "zh", "check", "couple").stdout
    assert "Name that dancer" in shell("check", "couple", "--contact", "head=on", status=2).stderr
    made = shell.json("correct", "couple")["versions"]
    assert [each["report"]["after"]["faults"] for each in made] == [0, 0]
    assert "couple@2 (edited): no fault" in shell("check", "--query", "couple").stdout
    shell("check", "couple@1", "couple@2", "--plot", "both.png")
    shell("verify", "--replay")


def add_line(archive, by, spacing):
    archive.versions.import_file(written("lean.bvh", leaning(standing(), 19)), {"unit": "cm"})
    dancers = [{"name": str(k + 1), "position": (spacing * k, 0), "facing": 0} for k in range(3)]
    sections = [{"counts": 6, "parts": ["lean"], "holds": [{"by": by}]}]
    archive.sequences.add("line", tempo=96, dancers=dancers, sections=sections)


def slipped(archive, made):
    """How far a correction has moved a wrist that is in a hold."""
    before, after = (archive.versions.motion(ref) for ref in (made.inputs[0], made.version))
    moves = [
        length(after.position(f"{side}-hand") - before.position(f"{side}-hand"))[held[:, 0] > 0.99]
        for side in SIDES
        if (held := before.tracks.get(f"hold/{side}")) is not None
    ]
    return np.concatenate(moves).max()


@slow
@pytest.mark.parametrize(("by", "spacing"), [("hands", 0.9), ("shoulders", 0.6)])
def test_rendered_dancers_are_checked_together_and_no_correction_parts_them(archive, by, spacing):
    add_line(archive, by, spacing)
    archive.sequences.render("line")
    found = assert_all_agree(archive, "line-2")
    partners = {ref for touch in found["joined"] for ref in touch["dancers"]}
    assert partners == {"line-1@1", "line-2@1", "line-3@1"}
    assert "balance" in [fault["kind"] for fault in found["faults"]]

    (later,) = archive.versions.derive("correct", "line-2")
    before = later.report["before"]
    assert before["zmp_outside_cm"] == pytest.approx(found["figures"]["zmp_outside_cm"], abs=0.1)
    assert later.parameters["touches"]
    assert slipped(archive, later) < 0.01
    assert "line-2@2" in archive.versions.check("line-1")["joined"][0]["dancers"]

    made = archive.sequences.render("line", correct=True)[:3]
    assert max(slipped(archive, each) for each in made) < 0.01
    assert any(each.report["moved"]["most_cm"] > 1 for each in made)
    assert archive.audit.verify(replay=True).ok

    archive.versions.derive("place", "line-2", {"position": "4,4"})
    assert "joined" not in archive.versions.check("line-2")
