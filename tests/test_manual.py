"""The manual's commands run, its links lead somewhere, and its API is there."""

import os
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

from archive import Archive
from tests.conftest import need
from tests.motions import sketch_file

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


@pytest.mark.parametrize("page", ["walk-throughs.md", "quick-start.zh.md"])
def test_a_walk_through_runs_as_it_is_written(page):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [need("bash"), "-exc", "".join(blocks(page, "sh"))],
        env=os.environ | {"PATH": path},
        capture_output=True,
        stdin=subprocess.DEVNULL,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr[-2000:]
    with Archive("dance.db") as archive:
        latest = [listing.latest for listing in archive.clips.search()]
    assert {version.origin for version in latest} == {"synthetic"}
    assert {"import", "correct"} <= {version.operation for version in latest}


def test_the_api_example_runs_and_what_is_called_public_is_there(archive):
    archive.versions.import_file(sketch_file("run"), operation="keyframes", name="run")
    archive.versions.export("run", "run.bvh")
    exec(blocks("api.md", "python")[0], {})
    assert Path("curve.bvh").exists()

    table = re.findall(r"^\| (`.*?) \| (.*) \|$", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    assert table
    for parts, methods in table:
        for part in re.findall(r"`(\w+)", parts):
            for method in re.findall(r"`(\w+)[(`]", methods):
                names = [method] if part == "Archive" else [part, method]
                assert callable(reduce(getattr, names, archive))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_each_page(page):
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")
    for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
