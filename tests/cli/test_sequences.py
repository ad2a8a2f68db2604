from pathlib import Path

import pytest

from tests.motions import sketch_file


@pytest.fixture
def suite(shell):
    for name in ("greeting", "turn", "sway-step", "lunge"):
        shell("keyframes", sketch_file(name), "--name", name)
    shell("sequence", "add", "suite", "greeting", "turn", "--tempo", "90")
    return lambda verb, *words, **how: shell.json("sequence", verb, "suite", *words, **how)


@pytest.mark.slow
def test_arranging(suite, shell):
    suite("steps", "sway-step", "--after", "1")
    suite("step", "2", "--repeat", "2", "--counts", "12", "--mirror", "--move-to", "1")
    suite("step", "1", "--repeat", "", "--counts", "8")
    suite("spread", "--shape", "circle", "--dancers", "3", "--facing", "in", "--delay", "1c")
    plan = suite("dancer", "far", "--like", "1", "--position=9,0")["sequence"]
    assert [(d["facing"], d["delay"]) for d in plan["dancers"][:3]] == [
        (-180, None),
        (-60, "1c"),
        (60, "2c"),
    ]
    found = suite("preview")
    assert found["dancers"][1]["steps"][0]["to_s"] == pytest.approx(6, abs=0.01)
    assert any("far is off the stage" in warning for warning in found["warnings"])
    assert {s["ref"] for s in suite("suggest")["next"]} == {"greeting@1", "lunge@1", "sway-step@1"}
    assert [v["ref"] for v in suite("render")["versions"]] == [
        f"suite-{n}@1" for n in (1, 2, 3, "far")
    ]
    suite("step", "1", "--remove")
    asked = shell.json("show", "suite-2")["version"]["parameters"]["asked"]
    assert (len(asked["steps"]), asked["tempo"], asked["steps"][0]["outset"]["delay"]) == (
        3,
        90,
        "1c",
    )


def test_a_sequence_goes_through_toml(suite, shell):
    suite("step", "2", "--from", "0.5s", "--facing", "captured", "--hold", "2 counts")
    before = suite("dancer", "舞者", "--like", "1", "--path", "1,2 3,-1")["sequence"]
    suite("write", "suite.toml")
    assert "--replace" in shell.json("sequence", "read", "suite.toml", status=1)["error"]
    text = Path("suite.toml").read_text("utf-8")
    Path("saved.toml").write_bytes(
        b"\xef\xbb\xbf" + text.replace("tempo", "Tempo").replace("\n", "\r\n").encode()
    )
    after = shell.json("sequence", "read", "saved.toml", "--name", "copy")["sequence"]
    assert (after["dancers"], after["tempo"]) == (before["dancers"], 90)
    Path("wrong.toml").write_text(text.replace("hold", "holds"), "utf-8")
    Path("suite.toml").write_text("# nothing\n")
    assert "empty" in shell.json("sequence", "read", "suite.toml", "--replace", status=1)["error"]
    assert "holds" in shell.json("sequence", "read", "wrong.toml", status=1)["error"]


def test_a_route_across_a_bad_real_seam_is_better_when_danced(shell, captures):
    shell("import", captures / "vietnamese-dance", "--set", "Basics")
    shell("sequence", "add", "two", "HaiChanCungQuy", "DangHoa")
    found = shell.json("sequence", "suggest", "two", "--after", "1")

    def worst():
        seams = shell.json("sequence", "preview", "two")["dancers"][0]["seams"]
        return max(seam["poses_apart_deg"] for seam in seams)

    direct = worst()
    shell("sequence", "steps", "two", *(v["ref"] for v in found["route"]), "--after", "1")
    assert found["route"] and worst() < direct
