"""Peak memory of long work. Each runs in a process of its own, which is held to 4 GB."""

import asyncio
import gc
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from archive import Archive
from archive.cli.main import GC_THRESHOLDS
from archive.engine import limits

JOINT_FRAMES_A_ROUND = 31 * 1010  # a little over one loop of 05_02


def splice(archive):
    archive.versions.derive("splice", ["long", "long"])


def editor(archive):
    from tests.tui.pilots import drive

    async def script(user):
        await user.press("/", *"long", "enter")
        assert user.screen.shown.clip == "long"
        start = time.process_time()
        await user.press("e", wait=False)
        while not (getattr(user.screen, "original", None) and user.screen.player.show):
            await asyncio.sleep(0.01)
        seconds.append(time.process_time() - start)
        await user.settle()
        seconds.append(time.process_time() - start)

    seconds = []
    drive(archive, script, (160, 48))
    return "{:.1f} s, and {:.1f} s with its physics".format(*seconds)


def repeat(archive):
    archive.versions.derive("repeat", "05_02", {"times": 640}, name="longest")


def replay(archive):
    repeat(archive)
    assert archive.audit.verify("longest", replay=True).ok


def looped(archive, room):
    """A take that is just inside this room."""
    archive.versions.derive("repeat", "05_02", {"times": room // JOINT_FRAMES_A_ROUND}, name="full")
    return "full"


def bvh_and_back(archive):
    with tempfile.TemporaryDirectory() as folder:
        archive.versions.export(looped(archive, limits.MEASURING), f"{folder}/full.bvh")
        archive.versions.import_file(f"{folder}/full.bvh", name="again")


def check(archive):
    archive.versions.check(looped(archive, limits.MEASURING))


def blend(archive):
    archive.versions.derive("retime", looped(archive, limits.RESHAPING), {"speed": 1.02})
    archive.versions.derive("blend", ["full@1", "full@2"])


def plant(archive):
    archive.versions.derive("plant", looped(archive, limits.RESHAPING))


def correct(archive):
    """Every stride is at fault."""
    from tests.benchmarks.measuring import capture_file

    archive.versions.import_file(capture_file("16_35"), name="run")
    once, twice = (archive.versions.derive("repeat", "run@1", {"times": n}) for n in (2, 3))
    stride = twice[0].version.frames - once[0].version.frames
    archive.versions.derive("repeat", "run@1", {"times": limits.RESHAPING // (62 * stride) - 2})
    archive.versions.derive("splice", ["run", "run"])
    archive.versions.derive("path", "run", {"arc": 5}, correct=True)


def page(archive, ref=None):
    with tempfile.TemporaryDirectory() as folder:
        archive.versions.export(ref or looped(archive, limits.RESHAPING), f"{folder}/full.html")


def piece(archive):
    plan = cast(archive, 6, 2 * limits.RESHAPING // (7 * JOINT_FRAMES_A_ROUND))
    archive.sequences.render(plan)
    page(archive, plan)


def cast(archive, dancers, times):
    """Each leaves out a different number of frames, so no two share their motion."""
    places = [
        {
            "name": f"d{n}",
            "position": (n % 10, n // 10),
            "steps": [
                {"ref": "05_02", "from_": f"{n // 50}f", "to": f"{1122 - n % 50}f", "repeat": times}
            ],
        }
        for n in range(dancers)
    ]
    return archive.sequences.add("cast", dancers=places)


def too_large(archive):
    (warning,) = archive.sequences.preview(cast(archive, 100, 600)).warnings
    assert "over the limit" in warning


def largest(archive):
    return cast(archive, 100, limits.SEQUENCE_JOINT_FRAMES // (100 * JOINT_FRAMES_A_ROUND))


def preview(archive):
    from archive.tui.widgets.show import show_of

    show_of([part.figure for part in archive.sequences.preview(largest(archive)).parts])


def render(archive):
    archive.sequences.render(largest(archive))


WORK = {
    splice: "Splice a ten-minute take to itself",
    editor: "Open the editor on it, from the library",
    repeat: "`repeat 05_02 --times 640`",
    replay: "The same, and replay it",
    bvh_and_back: "Export 10 million frames times joints as BVH, and import that",
    check: "`check` 10 million",
    blend: "`blend` two takes of 5 million",
    plant: "`plant` 5 million",
    correct: "`path --correct` on 5 million, running in circles",
    page: "Export 5 million as a page",
    piece: "Render six dancers for six minutes, and export them as a page",
    too_large: "Refuse a preview of 100 dancers with `repeat = 600`",
    preview: "Preview and show 100 dancers, near the limit for a sequence",
    render: "Render them",
}


def main():
    from archive.exports.writers.bvh import write_bvh
    from tests.benchmarks.measuring import capture_file, dance, row

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "long.bvh").write_bytes(write_bvh(dance(600)))
        with Archive(f"{folder}/first.db", create=True) as archive:
            archive.versions.import_file(f"{folder}/long.bvh")
            archive.versions.import_file(capture_file("05_02"))
        env = os.environ | {"XDG_STATE_HOME": folder}  # with an error log of its own
        for work, title in WORK.items():
            copy = shutil.copy(f"{folder}/first.db", f"{folder}/{work.__name__}.db")
            command = [sys.executable, "-m", __name__, work.__name__, copy]
            peak, took = subprocess.check_output(command, text=True, env=env).strip().split(" ", 1)
            row(title, f"{peak} MB", took)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
    gc.set_threshold(*GC_THRESHOLDS)  # as the program does
    with Archive(sys.argv[2]) as opened:
        said = globals()[sys.argv[1]](opened) or f"{time.process_time():.1f} s"
    peak_kib = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(round(int(peak_kib) * 1024 / 1e6), said)
