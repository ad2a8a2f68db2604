"""The manual's commands run, its links lead somewhere, and its API is there."""

import contextlib
import re
import subprocess
from functools import reduce
from pathlib import Path

import pytest
from click.testing import CliRunner

from archive import Archive
from archive.cli.main import cli
from tests.conftest import need
from tests.motions import sketch_file

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


RELAY = r"""
archive() { printf '%s\0' "$PWD" "$ARCHIVE_DB" "$@" >&3; echo >&3; read -r status; return $status; }
exec 3>&1 >/dev/null
"""


def run_script(script):
    """Bash reads it, and hands each `archive` command to this process, which is loaded."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([need("bash"), "-ec", RELAY + script], **pipes) as bash:
        for line in bash.stdout:
            folder, location, *words, _ = line.split("\0")
            with contextlib.chdir(folder):
                done = CliRunner().invoke(cli, words, env={"ARCHIVE_DB": location or None})
            print("archive", *words, "\n", done.output)
            print(done.exit_code, file=bash.stdin, flush=True)
    assert bash.returncode == 0


@pytest.mark.parametrize("page", ["walk-throughs.md", "quick-start.zh.md"])
@pytest.mark.slow
def test_a_walk_through_runs_as_it_is_written(page, monkeypatch):
    monkeypatch.setenv("PROJECT", str(ROOT))
    run_script("".join(blocks(page, "sh")))
    with Archive("dance.db") as archive:
        latest = [listing.latest for listing in archive.clips.search()]
    assert {version.origin for version in latest} == {"synthetic"}
    assert {"import", "correct"} <= {version.operation for version in latest}
    assert Path("site/index.html").exists()


@pytest.mark.slow
def test_the_api_example_runs_and_what_is_called_public_is_there(archive):
    archive.versions.import_file(sketch_file("run"), operation="keyframes", name="run")
    archive.versions.export("run", "run.bvh")
    exec(blocks("api.md", "python")[0], {})
    assert Path("curve.bvh").exists()

    calls = (ROOT / "docs/api.md").read_text("utf-8").partition("## Messages and codes")[0]
    table = re.findall(r"^\| (`.*?) \| (.*) \|$", calls, re.M)
    assert table
    for parts, methods in table:
        for part in re.findall(r"`(\w+)", parts):
            for method in re.findall(r"`(\w+)[(`]", methods):
                names = [method] if part == "Archive" else [part, method]
                assert callable(reduce(getattr, names, archive))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_each_page(page):
    assert page == PAGES[0] or f"({page.relative_to(ROOT).as_posix()})" in PAGES[0].read_text(
        "utf-8"
    )
    for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
