"""An ensemble is exported and published as one, with each dancer's own performer and credit."""

import csv
import json
import struct
from pathlib import Path

import numpy as np
import pytest

from archive import ArchiveError
from tests.conftest import Shell, prepared
from tests.joint_takes import add_couple

slow = pytest.mark.slow


@pytest.fixture
def places(sqlite_places):
    return sqlite_places


@prepared
def couple(stocked):
    add_couple(stocked)


def gltf_of(path):
    data = Path(path).read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def data_of(path):
    text = Path(path).read_text("utf-8").partition('id="data">')[2]
    return json.loads(text.partition("</script>")[0])


def names_in(page):
    return [[dancer["name"] for dancer in panel["dancers"]] for panel in data_of(page)["panels"]]


def test_bvh_is_a_file_for_each_dancer_unless_one_is_named(couple):
    files = couple.versions.export("couple", "out.bvh").files
    assert [file.path.name for file in files] == ["out-performer-a.bvh", "out-performer-b.bvh"]
    (alone,) = couple.versions.export("couple@1/2", "alone.bvh").files
    assert (alone.path.name, alone.sha256) == ("alone.bvh", files[1].sha256)
    label = json.loads(alone.label.read_text("utf-8"))
    assert label["dancer"] == {"number": 2, "performers": ["performer-b"], "credit": "Credit B"}
    assert [version.ref for version in couple.audit.identify("alone.bvh").versions] == [
        "couple@1/2"
    ]


@slow
def test_each_dancer_has_their_own_original(couple):
    couple.versions.derive("trim", "couple", {"to": "20f"})
    for name in "ab":
        couple.versions.export(name, f"own-{name}.bvh", {"original": True})
    own = [Path(f"own-{name}.bvh").read_bytes() for name in "ab"]
    for ref, wanted in (("couple", own), ("couple/2", own[1:])):
        files = couple.versions.export(ref, "out.bvh", {"original": True}).files
        assert [file.path.read_bytes() for file in files] == wanted


@slow
def test_one_file_holds_all_dancers_with_their_credits(couple):
    for suffix in ("npz", "csv", "glb", "html", "png", "pdf"):
        (file,) = couple.versions.export("couple", f"out.{suffix}").files
        assert [version.dancer for version in file.versions] == [1, 2]
    arrays = np.load("out.npz")
    assert (arrays["2/dancer"], arrays["2/credit"]) == ("performer-b", "Credit B")
    assert np.allclose(arrays["2/positions"], couple.versions.motion("couple/2").world.positions)
    with Path("out.csv").open(encoding="utf-8-sig") as table:
        credits = {row["dancer"]: row["credit"] for row in csv.DictReader(table)}
    assert credits == {"performer-a": "Credit A", "performer-b": "Credit B"}
    extras = {node["name"]: node.get("extras") for node in gltf_of("out.glb")["nodes"]}
    assert extras["performer-b"]["credit"] == "Credit B"
    assert names_in("out.html") == [["performer-a", "performer-b"]]
    assert "2. performer-b · Credit B" in Path("out.html").read_text("utf-8")


@slow
def test_a_video_may_follow_a_dancer_by_name_or_number(couple):
    for name, follow in (("name", "performer-b"), ("number", "2"), ("other", "1")):
        options = {"to": "2f", "width": 200, "follow": follow}
        couple.versions.export("couple", f"{name}.gif", options)
    by_name, by_number, other = (Path(f"{n}.gif").read_bytes() for n in ("name", "number", "other"))
    assert by_name == by_number != other


@slow
def test_before_and_after_are_each_a_whole_ensemble(couple):
    couple.versions.derive("trim", "couple", {"to": "20f"})
    couple.versions.export("couple", "both.html", {"before": "couple@1"})
    assert names_in("both.html") == [["performer-a", "performer-b"]] * 2
    couple.versions.export("couple/2", "two.html", {"before": "couple/1"})
    assert names_in("two.html") == [["performer-a"], ["performer-b"]]
    with pytest.raises(ArchiveError, match="one dancer is needed"):
        couple.versions.export("couple", "odd.html", {"before": "a"})


@slow
def test_a_users_character_dances_each_part_in_its_place(couple):
    couple.versions.export("turn", "figure.glb")
    couple.versions.export("couple", "out.glb", {"figure": "figure.glb"})
    extras = [node.get("extras", {}) for node in gltf_of("out.glb")["nodes"]]
    assert [each["credit"] for each in extras if "credit" in each] == ["Credit A", "Credit B"]


@slow
def test_the_site_shows_one_recording_and_only_if_all_agreed(couple):
    for name in ("run", "turn", "greeting"):
        couple.clips.update(name, access="internal")

    def site():
        return "".join(path.read_text("utf-8") for path in Path("site").rglob("*.*ml"))

    assert couple.publish("site").going["clip"] == ("couple",)
    (player,) = Path("site/players").iterdir()
    assert names_in(player) == [["performer-a", "performer-b"]]
    (page,) = Path("site/recordings").iterdir()
    assert "performer-b</a> · Credit B</li>" in page.read_text("utf-8")

    couple.clips.update("a", credit="Credit B")
    couple.clips.update("b", credit="Credit A", consent_until="2999")
    assert "consent-ends" in [warning.code for warning in couple.publish("site").warnings]
    assert data_of(player)["label"]["versions"][0]["dancer"]["credit"] == "Credit B"

    couple.performers.update("performer-b", refuses="web")
    assert couple.publish("site").going["clip"] == ("a",)
    assert "performer-b" not in site() and "couple" not in site()


@slow
def test_the_site_keeps_the_dancers_own_masses_back(couple):
    couple.publish("before")
    couple.masses.add("performer-b", "de-leva-female")
    couple.publish("after")
    before, after = (next(Path(site, "players").glob("*")) for site in ("before", "after"))
    assert before.read_bytes() == after.read_bytes()


@slow
def test_the_command_line_says_once_what_is_about_all_the_dancers(couple, location):
    shell = Shell(location)
    shell("export", "couple", "couple.glb")
    assert shell("identify", "couple.glb").stdout.count("exported it") == 1
    shell("retarget", "couple", "b", "a")
    assert "dancer 1: body 1; dancer 2: body 2" in shell("lineage", "couple").stdout
