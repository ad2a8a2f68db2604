"""The piece for six as a page, in headless Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from archive import Archive
from tests.benchmarks.measuring import row, shown
from tests.benchmarks.staging import add_piece

SCREENS = {"a desktop": (1280, 720), "a phone": (390, 800)}
SECONDS, RUNS = 4, 3
FRAMES = """(seconds) => new Promise((done) => {
  let frames = 0;
  const end = performance.now() + 1000 * seconds;
  const count = () => {
    if (performance.now() > end) return done(frames);
    frames++;
    requestAnimationFrame(count);
  };
  requestAnimationFrame(count);
})"""


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        with Archive(f"{folder}/a.db", create=True) as archive:
            add_piece(archive)
            archive.sequences.render("piece")
            archive.versions.export("piece", path := Path(folder, "piece.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        processes = browser.new_browser_cdp_session()

        def worked():
            found = processes.send("SystemInfo.getProcessInfo")["processInfo"]
            return sum(process["cpuTime"] for process in found)

        def played(page):
            """Frames a second in the canon, and the processor's time for each."""
            page.evaluate("go(33, true)")
            start, frames = worked(), page.evaluate(FRAMES, SECONDS)
            return frames / SECONDS, (worked() - start) / frames

        for screen, (width, height) in SCREENS.items():
            page = browser.new_page(viewport={"width": width, "height": height})
            page.goto(path.as_uri())
            page.evaluate("started")
            page.evaluate(FRAMES, SECONDS)  # the shaders compile, and the page finds its pace
            rate, cost = max(played(page) for _ in range(RUNS))
            page.select_option("#view", "plan")
            row(
                f"Six dancers on {screen}, {width}×{height}",
                f"{rate:.1f} frames/s, {shown(cost)} of processor each",
                f"the floor plan {(plan := played(page))[0]:.1f} frames/s, {shown(plan[1])}",
            )
            page.close()
