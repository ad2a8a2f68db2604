"""An ensemble is one clip with a row for each dancer, and the store treats it as one."""

import json
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import pytest

from archive import Archive, ArchiveError
from archive.describe.making import joint_report_rows
from archive.store.editing.remedies import with_remedy
from tests.conftest import Shell, prepared
from tests.joint_takes import add_couple, dancer, written
from tests.store.logins import as_login, name_of
from tests.store.raw import ERRORS, sql

slow = pytest.mark.slow
PAIR = ("performer-a", "performer-b")


@prepared
def couple(stocked):
    add_couple(stocked)


def refs(found):
    return [getattr(each, "version", each).ref for each in found]


def refused(code, action, *arguments, **options):
    with pytest.raises(ArchiveError) as caught:
        action(*arguments, **options)
    assert caught.value.code == code


def test_an_edit_of_one_dancer_makes_the_next_version_for_all(couple):
    made = couple.versions.derive("trim", "couple/performer-b", {"to": "20f"})
    assert refs(made) == ["couple@2/1", "couple@2/2"]
    assert [each.version.frames for each in made] == [21, 21]
    assert refs(couple.versions.named("couple")) == refs(made)
    for ref in ("couple/2", "couple@2/2", "couple/b", "couple@2/performer-b", made[1].version.id):
        assert couple.versions.named(ref) == (made[1].version,)
    assert couple.clips.get("couple").performers == PAIR
    assert couple.versions.get("b").number == 1


@slow
def test_a_name_wins_over_a_dancer_and_a_wrong_dancer_is_refused(couple):
    versions = couple.versions
    versions.derive("revert", "couple", name="x/y")
    assert refs(versions.named("x/y/2")) == ["x/y@1/2"]
    versions.derive("revert", "a", name="couple/2")
    assert (versions.get("couple/2").ref, versions.get("couple@1/2").dancer) == ("couple/2@1", 2)
    for ref in ("couple/3", "couple/0", "couple@1/", "couple/run"):
        refused("no-such-dancer", versions.get, ref)
    refused("not-an-ensemble", versions.get, "a@1/1")
    couple.clips.update("b", performer="performer-a")
    refused("ambiguous-dancer", versions.get, "couple/performer-a")
    assert [each.name for each in versions.cast("couple")] == ["a", "b"]


@slow
def test_whole_ensembles_and_single_dancers_do_not_mix(couple):
    versions = couple.versions
    versions.import_file(written("c.bvh", dancer(3)), {"unit": "cm"})
    versions.derive("join", ["a", "b", "c"], name="trio")
    for other in ("a", "trio", "couple/1"):
        refused("casts-differ", versions.derive, "splice", ["couple", other])
    refused("one-dancer-needed", versions.derive, "splice", ["a", "couple"])
    refused("one-dancer-needed", couple.audit.diff, "couple", "a")
    refused("casts-differ", couple.audit.diff, "couple", "trio")
    refused("not-imported", versions.reimport, "couple", {"unit": "m"})
    (alone,) = versions.derive("blend", ["couple/2", "couple@1/2"], name="alone")
    assert alone.version.ref == "alone@1"
    assert couple.clips.get("alone").performers == ("performer-b",)


@slow
def test_a_second_ensemble_is_converted_as_one(couple):
    for number, name in enumerate("cd", 1):
        couple.versions.import_file(written(f"{name}.bvh", dancer(number, 0.9)), {"unit": "cm"})
    couple.versions.derive("join", ["c", "d"], name="other")
    couple.versions.derive("retime", "other", {"fps": 60})
    made = couple.versions.derive("splice", ["couple", "other"], name="both")
    assert [(each.version.operation, each.version.dancer) for each in made] == [
        (operation, number) for operation in ("splice", "retime", "retarget") for number in (1, 2)
    ]
    assert couple.audit.verify("both", replay=True).replayed == 16


@slow
def test_each_dancer_is_corrected_and_replayed_with_their_own_masses(couple):
    made = couple.versions.derive("trim", "couple", {"to": "30f"}, correct=True)
    assert refs(made) == ["couple@3/1", "couple@3/2", "couple@2/1", "couple@2/2"]
    own = [couple.masses.get(name).id for name in PAIR]
    assert [each.mass_model for each in made] == [*own, None, None]
    found = couple.audit.verify("couple", replay=True)
    assert (found.faults, found.replayed) == ((), 8)


@slow
def test_a_batch_takes_an_ensemble_as_one(couple):
    couple.clips.update("couple", tags="pair")
    couple.versions.derive("retime", "couple", {"speed": 2})
    made = [outcome for _, outcome in couple.batch.correct("tag:pair")]
    assert refs(made) == ["couple@3/1", "couple@3/2"]
    assert [outcome for _, outcome in couple.batch.correct("tag:pair")] == [None]
    for pattern, options in (("{name}.bvh", {}), ("own-{name}.bvh", {"original": True})):
        ((_, done),) = couple.batch.export("tag:pair", pattern, options)
        assert len(done.files) == 2
        assert [each for _, each in couple.batch.export("tag:pair", pattern, options)] == [None]


@slow
def test_a_workbench_tries_and_stores_all_dancers(couple):
    bench = couple.versions.workbench("couple/2")
    trial = bench.attempt("trim", {"to": "10f"})
    assert [len(figure.motion) for figure in trial.figures] == [11, 11]
    assert bench.accept(trial, name="short").version.ref == "short@1/2"
    assert couple.clips.get("short").performers == PAIR


@slow
def test_commands_name_an_ensemble_once(couple, location):
    shell = Shell(location)
    said = shell("trim", "couple", "--to", "30f").stdout
    assert said == "Stored couple@2 (captured): 2 dancers, 1.00 s, 31 frames at 30 fps\n"
    assert [each["ref"] for each in shell.json("list", "couple")["clips"]] == ["couple@2"]
    shown = shell("show", "couple").stdout
    assert "performer-b, clip b, Credit B" in shown and "couple@1/" not in shown
    tree = shell("lineage", "couple", "--up").stdout
    assert tree.count("couple@1 ") == 1 and "shown above" not in tree
    listed = [each["ref"] for each in shell.json("lineage", "couple")["versions"]]
    assert listed == ["couple@2/1", "couple@2/2", "couple@1/1", "couple@1/2", "a@1", "b@1"]
    for ref, files in (("couple", ["a.bvh", "b.bvh"]), ("couple/2", ["b.bvh"])):
        assert [s["file_name"] for s in shell.json("trace", ref, "--at", "5f")["sources"]] == files
    (second,) = shell.json("diff", "couple@1", "couple")["partners"]
    assert (second["second"]["ref"], second["joints"]) == ("couple@2/2", [])
    assert "couple@2/2" in [
        each["ref"] for each in shell.json("similar", "b", "--to", "1s")["matches"]
    ]


@slow
def test_a_movement_has_the_whole_ensemble_as_its_reference(couple):
    assert couple.movements.get("basic").reference == "couple@1"
    couple.movements.update("basic", reference="b")
    couple.clips.update("couple", tags="pair", published="couple/2")
    assert couple.movements.get("basic").reference == "b@1"
    assert couple.clips.get("couple").published == "couple@1"


@slow
def test_the_database_keeps_an_ensemble_whole(couple, location):
    def added(number, dancer, output):
        made = uuid4().hex
        columns = "origin, motion, frames, joints, frame_time"
        return (
            f"INSERT INTO derivations (id, operation, revision, record, actor, created_at) SELECT "
            f"'{made}', operation, revision, record, actor, created_at FROM derivations LIMIT 1",
            f"INSERT INTO versions (id, clip_id, number, dancer, output, derivation_id, {columns}) "
            f"SELECT '{uuid4().hex}', clip_id, {number}, {dancer}, {output}, '{made}', {columns} "
            "FROM versions WHERE dancer = 1",
        )

    for row in ((2, 0, 0), (2, 2, 1), (1, 3, 2), (1, 1, 0), (3, 1, 0), (2, 1, 5)):
        with pytest.raises(ERRORS, match=r"dancer|gap|frozen"):
            sql(location, *added(*row))
    sql(location, *added(2, 1, 0))
    assert "The version couple@2/1 is not in the log." in couple.audit.verify().faults


@slow
def test_later_terms_and_performers_of_an_own_clip_bind_the_ensemble(couple):
    couple.versions.derive("trim", "couple", {"to": "20f"}, name="short")
    couple.performers.add("performer-c", refuses="web")
    couple.clips.update("b", performer="performer-c")
    for name in ("couple", "short"):
        assert couple.clips.get(name).performers == ("performer-a", "performer-c")
        refused("use-refused", couple.versions.export, f"{name}/1", "a.npz", {"for": "web"})
    couple.consent.withdraw(performer="performer-b")
    assert not couple.versions.get("short").withdrawn
    couple.clips.update("b", access="restricted")
    refused("reason-needed", couple.versions.export, "short/1", "a.npz")
    couple.versions.export("a", "a.npz", {"for": "web"})
    assert couple.audit.verify().ok


@slow
def test_an_ensemble_keeps_its_dancers_performers(couple):
    refused("performer-of-a-dancer", couple.clips.update, "couple", performers=["performer-a"])
    assert couple.clips.get("couple").performers == ("performer-a", "performer-b")


@slow
def test_a_sheet_may_change_a_dancers_performer(couple):
    couple.performers.add("performer-c", agrees_to="web,partners")
    couple.catalog.export("all.csv")
    head, *rows = Path("all.csv").read_text("utf-8").splitlines()
    rows = [r.replace("performer-b", "performer-c") if "Credit B" in r else r for r in rows]
    Path("all.csv").write_text("\n".join([head, *rows]), "utf-8")
    couple.catalog.import_file("all.csv")
    assert couple.clips.get("couple").performers == ("performer-a", "performer-c")


@slow
def test_a_bag_and_a_settled_conflict_may_change_a_dancers_performer(couple, places):
    for name in ("performer-c", "performer-d", "performer-e"):
        couple.performers.add(name, agrees_to="web,partners")
    couple.bags.pack("first")
    couple.versions.derive("trim", "couple", {"to": "20f"}, name="short")
    with Archive(places.new()) as other:
        other.bags.unpack("first")
        other.clips.update("b", performer="performer-c")
        other.bags.pack("second")
        other.clips.update("b", performer="performer-d")
        other.bags.pack("third")
    couple.bags.unpack("second")
    assert couple.clips.get("short").performers == ("performer-a", "performer-c")
    assert not couple.consent.withdraw(performer="performer-b").versions
    couple.clips.update("b", performer="performer-e")
    couple.bags.unpack("third")
    (conflict,) = (each for each in couple.conflicts.list() if each.name == "b")
    couple.conflicts.settle(conflict, 1)
    for name in ("couple", "short"):
        assert couple.clips.get(name).performers == ("performer-a", "performer-d")
    assert couple.audit.verify().ok


@slow
def test_withdrawing_one_partner_leaves_the_other_whole(couple):
    couple.versions.derive("correct", "couple")
    before = couple.versions.motion("b").rotations
    couple.consent.withdraw(performer="performer-a")
    assert not couple.clips.search("couple")
    assert (couple.versions.motion("b").rotations == before).all()
    assert couple.performers.get("performer-b").mass_kg == 80
    assert couple.movements.get("basic").reference == "b@1"
    couple.versions.export("b", "own.bvh", {"original": True, "for": "web"})
    assert couple.audit.verify(replay=True).ok
    assert couple.bags.pack("bag").versions == 9


@slow
@pytest.mark.parametrize("share", [False, True])
def test_a_partner_may_have_the_frames_that_a_withdrawn_ensemble_had(couple, places, share):
    cut = {"from": "5f", "to": "20f"}
    theirs, own = (made.version for made in couple.versions.derive("trim", "couple", cut))
    couple.bags.pack("before")
    assert not couple.consent.withdraw(performer="performer-a").kept
    couple.bags.pack("after", share=share)
    assert not [*Path("after").rglob(f"{theirs.digest}*")]
    with Archive(places.new()) as other, Archive(places.new()) as restored:
        other.bags.unpack("before")
        other.versions.derive("trim", "b", cut)
        other.bags.unpack("after", erase=True)
        assert len(other.versions.motion("b@2")) == 16
        restored.bags.unpack("after")
        assert restored.versions.derive("trim", "b", cut)[0].version.digest == own.digest
        assert other.audit.verify().ok and restored.audit.verify().ok
    assert couple.audit.verify().ok
    couple.consent.withdraw(performer="performer-b")
    couple.bags.pack("empty")
    assert own.digest in Path("empty/data/events.json").read_text()  # as a tombstone


@slow
def test_a_bag_carries_an_ensemble_and_forks_it_whole(couple, places):
    couple.bags.pack("first")
    with Archive(places.new()) as other:
        other.bags.unpack("first")
        other.versions.derive("trim", "couple", {"to": "10f"})
        couple.versions.derive("trim", "couple", {"to": "30f"}, correct=True)
        couple.bags.pack("second", set="pairs", share=True)
        other.bags.unpack("second")
        theirs = other.clips.versions("couple-2")
        assert refs(theirs) == [f"couple-2@{n}/{d}" for n in (1, 2) for d in (1, 2)]
        assert [each.id for each in theirs] == [v.id for v in couple.clips.versions("couple")[2:]]
        assert other.versions.get("couple-2/performer-b").ref == "couple-2@2/2"
        assert other.versions.derive("revert", "couple-2@1")[1].version.ref == "couple-2@3/2"
        assert other.audit.verify(replay=True).faults == ()


@slow
def test_a_partners_bag_lacks_an_ensemble_unless_all_agreed(couple):
    def packed(folder):
        couple.bags.pack(folder, set="pairs", share=True)
        lineage = json.loads(Path(folder, "data/lineage.json").read_text("utf-8"))
        return lineage["format"][-1], sorted(each["ref"] for each in lineage["versions"])

    assert packed("all") == ("4", ["a@1", "b@1", "couple@1/1", "couple@1/2"])
    couple.performers.update("performer-b", refuses="partners")
    assert packed("one") == ("3", ["a@1"])


@slow
def test_a_choreographer_joins_and_edits_but_cannot_recast(postgresql_places):
    location = postgresql_places.new(add_couple)
    login = f"{name_of(location)}_maker"
    with Archive(location) as owner:
        owner.set_up_roles(choreographer=[login])
        owner.movements.update("basic", reference="a")
    with Archive(theirs := as_login(location, login)) as archive:
        archive.versions.derive("join", ["b", "a"], name="swapped")
        archive.versions.derive("trim", "swapped", {"to": "30f"}, name="short", correct=True)
        assert archive.clips.get("short").performers == PAIR[::-1]
        assert archive.movements.get("basic").reference == "a@1"
        with pytest.raises(ERRORS, match="row-level security"):
            sql(
                theirs,
                "INSERT INTO clip_performers SELECT clips.id, performers.id, 1 FROM clips, "
                "performers WHERE clips.name = 'a' AND performers.name = 'performer-b'",
            )
        with Archive(location) as owner:
            owner.performers.update("performer-b", access="restricted")
        for ref in ("short", "couple/1"):
            refused("closed", archive.versions.motion, ref)
        assert len(archive.versions.motion("a"))


def test_a_remedy_names_the_dancer_or_the_ensemble_that_it_is_for(couple):
    made = couple.versions.derivation(couple.versions.get("couple/2"))
    fault = {"kind": "sinking", "from_s": 1, "to_s": 2, "size": 9, "unit": "cm"}
    left = [with_remedy(fault | {"cure": {"operation": name}}) for name in ("plant", "pose")]
    rows = joint_report_rows([replace(made, report={"not_corrected": left})])
    assert [text.split(", ")[-1] for _title, text in rows] == [
        "archive plant couple@1",
        "archive pose couple@1/2",
    ]
