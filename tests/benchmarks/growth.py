"""Ten times the length, and many steps."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from archive import Archive
from archive.engine.operations import OPERATIONS, operation
from archive.engine.operations.base import Inputs
from archive.engine.operations.intake.read import _read
from archive.engine.readers.landmarks import pack_landmarks
from archive.engine.stored import pack_motion
from archive.exports.writers.bvh import write_bvh
from tests.benchmarks.measuring import beside, capture, dance, fresh, row, running_in_circles, shown
from tests.engine.filming import filmed, on_template
from tests.motions import edit, gripping, joined, placed, sketch_file

REQUESTS = {
    "arrange": {"steps": [{}, {"mirror": True}]},
    "trim": {"from_": "1s"},
    "retime": {"speed": 1.2},
    "place": {"position": "1,1"},
    "path": {"arc": 5},
    "pose": {"joint": "left-knee", "at": "5s", "rotate": "5,0,0"},
    "drag": {"joint": "left-hand", "at": "5s", "by": "0,0.02,0"},
    "prop": {"mass": 1, "size": 0.3},
    "toss": {"at": "5s"},
    "spin": {"from_": "5s", "to": "9s"},
    "swing": {"from_": "5s", "to": "9s"},
}
PEAK = """
import sys
from archive.engine.stored import unpack_motion
from tests.motions import edit
edit("correct", unpack_motion(open(sys.argv[1], "rb").read()))
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def work(name, seconds):
    if name == "import":
        data = write_bvh(dance(seconds))
        return lambda: (_read.cache_clear(), edit(name, file=data))
    if name == "join":
        return lambda: joined(placed(dance(seconds), 0, 0, 0), placed(dance(seconds), 0, 2, 0))
    if name == "estimate":
        seen = pack_landmarks(filmed(on_template(dance(seconds))), "synthetic")
        inputs, entry = Inputs(companions=(seen,)), operation(name)
        return lambda: entry.run(inputs, entry.resolve(inputs, entry.request(height=1.7)))
    if name == "keyframes":
        sketch = re.sub(r"times = \d+", f"times = {seconds * 2}", sketch_file("run").read_text())
        return lambda: edit(name, file=sketch.encode())
    clip = {"path": lambda s: capture("16_35", s), "correct": running_in_circles}.get(name, dance)(
        seconds
    )
    if name in ("toss", "spin", "swing"):
        clip = gripping(clip)
    entry = operation(name)
    count = 2 if name == "arrange" else len(entry.sources) - entry.optional_sources
    return lambda: edit(name, *(fresh(clip) for _ in range(count)), **REQUESTS.get(name, {}))


def main(names=OPERATIONS):
    for name in names:
        short, long = beside(work(name, 60), work(name, 600), runs=1 if name == "correct" else 3)
        row(
            f"`{name}`, 10 minutes",
            f"{shown(long)}, {long / short:.1f}×",
            f"1 minute {shown(short)}",
        )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "long").write_bytes(pack_motion(running_in_circles(600)))
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, f"{folder}/long"])) / 1024
        row("`correct`, 10 minutes, peak memory", f"{peak:.0f} MiB", "")
        steps(Path(folder))


def steps(folder):
    with Archive(path := folder / "a.db", create=True) as archive:
        for n in range(27):
            (file := folder / f"{n}.bvh").write_bytes(write_bvh(dance(60)[200 * n :][:1200]))
            archive.versions.import_file(file, name=f"step-{n}")
        costs = []
        for count in (9, 27):
            name = archive.sequences.add(
                f"of-{count}", dancers=[{"steps": [f"step-{n}" for n in range(count)]}]
            ).name
            before = path.stat().st_size
            (seconds,) = beside(lambda name=name: archive.sequences.render(name), runs=3)
            costs.append((seconds / count, (path.stat().st_size - before) / count / 2**20))
    ours, few = (f"{shown(seconds)} and {size:.2f} MiB a step" for seconds, size in costs[::-1])
    row("Render 27 steps of 10 s", ours, f"9 steps: {few}")
