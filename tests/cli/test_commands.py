import subprocess
import sys
from pathlib import Path

import pytest

from archive.cli.main import COMMANDS
from tests.motions import CLEAN, DIALECTS, sketch_file
from tests.store.raw import tamper

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_whole_job(shell, tmp_path):
    shell("keyframes", sketch_file("run"), "--name", "run")
    shell("keyframes", sketch_file("jump"), "--name", "jump")
    (bent,) = shell.json("path", "run", "--arc", "-4", "--note", "wide", "--user", "someone")[
        "versions"
    ]
    assert (bent["ref"], bent["user"], bent["warnings"]) == ("run@2", "someone", [])
    checked = shell.json("check", "run")
    (fixed,) = shell.json("correct", "run")["versions"]
    assert (
        checked["figures"] == fixed["report"]["before"]
        and checked["faults"][0]["kind"] == "balance"
    )
    shell("sequence", "add", "suite", "run", "jump")
    assert "run@3" in shell("sequence", "show", "suite").stdout
    assert shell.json("sequence", "render", "suite")["versions"][0]["ref"] == "suite@1"
    tree = shell("lineage", "suite").stdout
    assert "├─ run@3" in tree and "│     └─ run@1" in tree and "stand-in-jump.toml" in tree
    assert (
        "synthetic" in shell("export", "suite", "out.bvh").stdout
        and (tmp_path / "out.bvh").exists()
    )
    assert shell.json("verify", "--replay")["replayed"] == 5
    assert [clip["ref"] for clip in shell.json("list")["clips"]] == ["jump@1", "run@3", "suite@1"]
    assert (
        shell.json("list", "--limit", "2")["more"]
        and not shell.json("list", "--limit", "3")["more"]
    )
    assert "wide" in shell("show", "run@2").stdout


def test_the_catalogue(shell):
    shell("performer", "add", "Test subject", "--height-m", "1.67", "--sex", "F")
    shell("set", "add", "Test set", "--region", "Nowhere")
    shell("movement", "add", "One", "--set", "Test set")
    shell("movement", "add", "Two", "--set", "Test set")
    shell("import", CLEAN, "--movement", "One", "--performer", "Test subject")
    assert "Of its 2 listed movements: 1 captured" in shell("set", "show", "Test set").stdout
    assert shell.json("performer", "edit", "Test subject", "--sex", "")["performer"]["sex"] is None
    assert [
        m["reference"] for m in shell.json("movement", "list", "--set", "Test set")["movements"]
    ] == ["clean@1", None]
    for kind in ("performer", "set", "clip"):
        assert "Test" in shell(kind, "list").stdout


@pytest.mark.slow
def test_a_folder_goes_on_past_bad_files(shell):
    answer = shell.json("import", DIALECTS / "refuse", DIALECTS / "warn", status=1)
    assert (len(answer["versions"]), len(answer["failures"])) == (8, 13)


def test_exit_status(shell):
    assert "no clip 'nothing'" in shell.json("show", "nothing", status=1)["error"]
    assert "unit is" in shell("import", CLEAN, "--unit", "cubit", status=2).stderr
    assert "cannot be read" in shell("import", "missing.bvh", status=1).stderr
    assert "needs a terminal" in shell(status=2).stderr
    tamper(shell.location, "UPDATE dance_sets SET region = 'x'")
    assert "FAILED" in shell("verify", status=1).stdout


def test_users_text_stays_text(shell):
    shell("import", CLEAN, "--name", "[bold]x", "--description", "a\x1b[2Jb")
    shown = shell("show", "[bold]x").stdout
    assert "[bold]x@1" in shown and "a\\x1b[2Jb" in shown


@pytest.mark.slow
def test_the_demo_runs_twice_and_keeps_out_of_the_real_archive(shell):
    first, second = shell.json("demo"), shell.json("demo")
    assert first == second and {v["origin"] for v in first["versions"]} == {"synthetic"}
    assert shell.json("list")["clips"] == []
    said = shell("demo", "--no-tui").stdout
    assert "ZMP outside" in said and len(said.splitlines()) <= 24
    assert not [v["warnings"] for v in first["versions"] if v["warnings"]]
    assert (
        shell.json("sequence", "preview", "stand-in-suite", "--db", first["location"])["warnings"]
        == []
    )
    assert shell.json("verify", "--replay", "--db", first["location"])["ok"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(shell, name):
    assert COMMANDS[name][1][:20] in shell(name, "--help").stdout
    assert any(
        f"archive {name}" in page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md")
    )


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [(["--help"], {"numpy", "sqlalchemy", "textual"}), (["list"], {"numpy", "textual", "alembic"})],
)
def test_quick_commands_load_no_heavy_library(shell, words, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "archive", "--db", shell.location, *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & unwanted
