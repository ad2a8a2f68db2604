"""A public site of 2,000 clips, beside one of 20."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from archive import Archive
from archive.store.db.workers import Workers
from tests.benchmarks.measuring import best, row, shown
from tests.conftest import need
from tests.motions import sketch_file


def publish(folder, clips):
    """Stand-ins of 0.3 s, 25 movements to a dance. Returns the first run's time, and a second's."""
    with Archive(folder / "archive.db", create=True, user="bench") as archive:
        archive.versions.import_file(sketch_file("run"), operation="keyframes", name="run")
        archive.versions.derive("trim", "run", {"to": "0.3s"})
        for n in range(clips):
            name = f"片段{n}"
            archive.versions.derive("place", "run", {"facing": n % 360}, name=name)
            if n % 25 == 0:
                dance = archive.sets.add(f"舞蹈{n}").name
            archive.movements.add(f"动作{n}", set=dance)
            archive.clips.update(name, set=dance, movement=f"动作{n}", published=name)
        times = []
        for _ in range(2):
            start = time.perf_counter()
            site = archive.publish(folder / "site", workers=Workers(None))
            times.append(time.perf_counter() - start)
        assert len(site.going["clip"]) >= clips
        return times


def visit(browser, site):
    page = browser.new_page()

    def search():
        page.goto((site / "index.html").as_uri())
        page.fill("input", "dongzuo 12")
        page.wait_for_selector("#found li")

    return best(lambda: page.goto((site / "index.html").as_uri()), 5), best(search, 5)


def main():
    figures = []
    for clips in (2000, 20):
        with TemporaryDirectory() as name:
            times = publish(Path(name), clips)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=need("chromium"))
                figures.append([*times, *visit(browser, Path(name, "site"))])
    works = "publish", "publish again, unchanged", "load the first page", "load it and search"
    for work, large, small in zip(works, *figures, strict=True):
        row(f"A site of 2,000 clips: {work}", shown(large), f"20 clips: {shown(small)}")
