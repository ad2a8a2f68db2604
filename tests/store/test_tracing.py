import json
import shutil
from pathlib import Path
from uuid import uuid4

import pytest
from prov.model import ProvDerivation, ProvDocument
from sqlalchemy import insert

from archive import Archive, ArchiveError
from archive.exports.writers.bvh import write_bvh
from archive.models.versions import DerivationRow, InputRow, VersionRow
from tests.motions import CLEAN, stand_in


@pytest.fixture
def taken(archive):
    """Stand-ins as BVH files with no label, so that they count as captures."""
    for name in ("run", "turn"):
        Path(f"{name}.bvh").write_bytes(write_bvh(stand_in(name)))
        archive.versions.import_file(f"{name}.bvh")
    return archive


def frames(archive, ref, at):
    return {s.file_name: s.file_frame for s in archive.audit.trace(ref, at).sources}


def test_a_moment_is_traced_through_a_trim_a_retime_and_a_splice(taken):
    derive = taken.versions.derive
    derive("trim", "run", {"from_": "20f"})
    derive("retime", "run", {"speed": 0.5})
    assert frames(taken, "run", "40f") == {"run.bvh": pytest.approx(40, abs=0.5)}
    (made,) = derive("splice", ["run", "turn"], name="both")
    seam, last = made.report["seams"][0], made.version.frames - 1
    assert set(frames(taken, "both", (seam["from_s"] + seam["to_s"]) / 2)) == {
        "run.bvh",
        "turn.bvh",
    }
    assert frames(taken, "both", f"{last}f") == {"turn.bvh": len(stand_in("turn")) - 1}
    passages = taken.audit.sources("both").passages
    assert [(p.source.clip, p.untouched) for p in passages] == [
        ("run", False),
        ("turn", False),
        ("turn", True),
    ]
    assert taken.audit.diff("run@2", "run@3").joints == ()
    edits = taken.audit.trace("both", "2f").edits
    assert [(e.version.operation, e.changed) for e in edits] == [
        ("splice", False),
        ("retime", True),
        ("trim", False),
    ]
    with pytest.raises(ArchiveError, match="outside the clip"):
        taken.audit.trace("both", "999s")


def test_a_blend_and_a_borrowed_pose_name_both_files(taken):
    taken.versions.derive("blend", ["run", "turn"], {"part": "arms"}, name="mixed")
    taken.versions.derive("pose", ["run", "turn"], {"take": "arms", "at": "30f", "fade": "10f"})
    assert set(frames(taken, "mixed", "30f")) == {"run.bvh", "turn.bvh"}
    assert frames(taken, "run", "35f") == {"run.bvh": 35, "turn.bvh": 30}
    assert frames(taken, "run", "50f") == {"run.bvh": 50}


def test_the_untouched_share_and_the_diff_agree_on_a_local_edit(taken):
    count = taken.versions.get("turn").frames
    turn = {"joint": "left-elbow", "rotate": "0,20,0", "at": "60f", "fade": "20f"}
    taken.versions.derive("pose", "turn", turn)
    taken.versions.derive("trim", "turn", {"from_": "10f"})
    assert taken.audit.sources("turn@1").untouched_share == 1
    assert taken.audit.sources("turn").untouched_share == pytest.approx(1 - 39 / (count - 10), 0.02)
    found = taken.audit.diff("turn@1", "turn@3")
    (change,) = found.joints
    assert (change.turned_deg, found.matched_through.ref) == (20, "turn@1")
    assert change.most_at_s == pytest.approx(50 * found.second.frame_time, abs=0.01)
    assert found.physics["before"].keys() == found.physics["after"].keys() != set()
    assert taken.audit.diff("turn@3", "turn@1").joints[0].joint == change.joint
    assert taken.audit.diff("run", "turn").matched_through is None


def test_a_stand_in_has_no_untouched_capture_and_never_comes_back_as_one(stocked, places):
    assert stocked.audit.sources("run").untouched_share == 0
    stocked.versions.export("run", "out.bvh")
    shutil.copy("out.bvh", "renamed.bvh")
    assert [v.ref for v in stocked.audit.identify("renamed.bvh").versions] == ["run@1"]
    back = stocked.versions.import_file("renamed.bvh").derivation
    assert (back.version.origin, back.inputs) == ("synthetic", (stocked.versions.get("run").id,))
    assert len(frames(stocked, "renamed", "5f")) == 2
    with Archive(places.new()) as other:
        assert other.audit.identify("out.bvh").label_names == "run@1"
        assert not other.audit.identify("out.bvh").known
        assert other.versions.import_file("out.bvh").derivation.version.origin == "synthetic"


def test_lineage_goes_both_ways_and_exports(taken):
    taken.versions.derive("mirror", "run", note='a "quoted" \\ note')
    taken.versions.derive("splice", ["run@1", "run@2"], name="both", correct=True)
    walked = [(d.version.ref, again) for _, d, again in taken.audit.lineage("both@1").walk()]
    assert walked == [("both@1", False), ("run@1", False), ("run@2", False), ("run@1", True)]
    lineage = taken.audit.lineage("run@1")
    assert {d.version.ref for _, d, _ in lineage.walk_down()} == {
        "run@1",
        "run@2",
        "both@1",
        "both@2",
    }
    for name in ("lineage.json", "lineage.dot"):
        taken.audit.export_lineage(lineage, name)
    document = ProvDocument.deserialize("lineage.json")
    assert len(list(document.get_records(ProvDerivation))) == 5
    assert Path("lineage.dot").read_text().count("->") == 5
    assert r"a \"quoted\" \\ note" in Path("lineage.dot").read_text()


def test_the_log_filters(taken, location):
    with Archive(location, user="other") as other:
        other.versions.derive("mirror", "run")
    today = f"{taken.audit.log()[-1].at:%Y-%m-%d}"

    def subjects(**filters):
        return [event.subject for event in taken.audit.log(**filters)]

    assert subjects(by="other") == subjects(operation="mirror") == ["run@2"]
    assert subjects(clip="run", since=today, until=today[:7]) == ["run", "run@1", "run@2"]
    assert subjects(until="2001") == subjects(clip="turn", by="other") == []


def test_rights_are_inherited_and_a_restricted_export_needs_a_reason(taken):
    taken.performers.add("performer-a")
    taken.sets.add("A dance")
    terms = {"access": "restricted", "performer": "performer-a", "credit": "A"}
    taken.clips.update("run", set="A dance", **terms)
    taken.clips.update("turn", credit="B", licence="CC0")
    taken.versions.derive("splice", ["run", "turn"], name="both")
    with pytest.raises(ArchiveError, match="'reason'"):
        taken.versions.export("both", "both.bvh")
    with pytest.raises(ArchiveError, match="'reason'"):
        taken.bags.pack("bag", set="A dance")
    assert not Path("both.bvh").exists() and not Path("bag").exists()
    label = json.loads(
        taken.versions.export("both", "both.bvh", reason="teaching").files[0].label.read_text()
    )
    assert (label["credits"], label["performers"]) == (["A", "B"], ["performer-a"])
    assert taken.audit.log(operation="export")[-1].details["reason"] == "teaching"


@pytest.mark.slow
def test_a_chain_5000_deep(archive):
    archive.versions.import_file(CLEAN, name="deep")
    archive.versions.derive("trim", "deep", {"to": "1f"})
    (made,) = archive.versions.derive("trim", "deep")
    with archive._database.write() as writer:  # copies of that last trim, each made from the last
        row = writer.session.get_one(VersionRow, before := made.version.id)
        version, derivation = (
            {column.key: getattr(r, column.key) for column in r.__table__.columns}
            for r in (row, row.derivation)
        )
        derivations = [derivation | {"id": uuid4()} for _ in range(4997)]
        writer.session.execute(insert(DerivationRow), derivations)
        connection, links, versions = (
            writer.session.connection(),
            insert(InputRow),
            insert(VersionRow),
        )
        for number, own in enumerate(derivations, 4):
            key = {"derivation_id": own["id"]}
            connection.execute(links, key | {"position": 0, "name": "clip", "version_id": before})
            connection.execute(
                versions, version | key | {"id": (before := uuid4()), "number": number}
            )
    assert [depth for depth, _, _ in archive.audit.lineage("deep").walk()] == [*range(5000)]
    assert len([*archive.audit.lineage("deep@1").walk_down()]) == 5000
    assert frames(archive, "deep", "1f") == {"clean.bvh": 1}
    assert archive.audit.sources("deep").untouched_share == 1
