"""A piece of 65 seconds for six, from captures."""

import os
import tempfile
import time
from pathlib import Path

from archive import Archive
from archive.engine.staging.formations import circle
from tests.benchmarks.measuring import row, shown

FOLK = ("Bay", "HoaSenNo", "ChanNuLech", "DangHoa", "GatLua", "DangRuou", "QuaySoi")
WINGS = [(-5.5, -2), (-5.5, -1), (-5.5, 0), (5.5, 0), (5.5, -1), (5.5, -2)]
RING = [(-2, 0), (-1, 1.73), (-1, -1.73), (1, -1.73), (1, 1.73), (2, 0)]
CROSSED = [(3, 1.5), (2, 0.3), (1, -0.9), (-1, -0.9), (-2, 0.3), (-3, 1.5)]
FILMED_S = 20
PIECE = {
    "tempo": 96,
    "body": "Bay",
    "groups": {"left": "1,2,3", "right": "4,5,6"},
    "dancers": [
        {"name": str(n), "position": at, "facing": 90 if at[0] < 0 else -90}
        for n, at in enumerate(WINGS, 1)
    ],
    "sections": [
        {
            "counts": 12,
            "parts": ["02_01"],
            "formation": {"shape": "line", "spacing": 1.4, "centre": (0, -1)},
        },
        {"counts": 16, "parts": ["HoaSenNo"]},
        {
            "counts": 24,
            "parts": [{"ref": "ChanNuLech", "arms": "Bay"}],
            "formation": {"marks": RING},
        },
        {"counts": 24, "parts": [{"ref": "DangHoa", "canon": 1}]},
        {"counts": 12, "parts": ["02_01"], "formation": {"marks": CROSSED}},
        {
            "counts": 16,
            "parts": [
                {"ref": "GatLua", "who": "left"},
                {"ref": "GatLua", "who": "right", "mirror": True},
            ],
        },
    ],
}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def add_piece(archive):
    captures = Path(os.environ["ARCHIVE_TEST_DATA"])
    for name in ("cmu/02_01", *(f"vietnamese-dance/{name}" for name in FOLK)):
        archive.versions.import_file(captures / f"{name}.bvh")
    return archive.sequences.add("piece", **PIECE)


def ring_of_twelve(archive):
    """It wheels hand in hand, keeps hold through a step that wanders, and lets go."""
    captures = Path(os.environ["ARCHIVE_TEST_DATA"])
    archive.versions.import_file(captures / "vietnamese-dance/ChanQuaTram.bvh")
    marks = circle(12, 0.9, 180)
    dancers = [
        {"name": str(number), "position": (x, z), "facing": facing}
        for number, (x, z, facing) in enumerate(marks, 1)
    ]
    holds, wheel = [{"ring": True}], {"wheel": 90, "facing": "centre", "travel": "sideways"}
    sections = [
        {"counts": 24, "parts": ["02_01"], "formation": wheel, "holds": holds},
        {"counts": 16, "parts": ["ChanQuaTram"], "holds": holds},
        {"counts": 8, "parts": ["HoaSenNo"]},
    ]
    plan = archive.sequences.add("ring", tempo=96, body="Bay", dancers=dancers, sections=sections)
    start = time.process_time()
    archive.sequences.render(plan)
    took, plays = time.process_time() - start, archive.sequences.layout(plan).starts_s[-1]
    row(
        "Render twelve in a ring, hand in hand",
        f"{shown(took)} of processor time, {took / plays:.2f} of its time",
        f"it plays for {plays:.0f} s",
    )


def main():
    with tempfile.TemporaryDirectory() as folder, Archive(f"{folder}/a.db", create=True) as archive:
        sequences, plan = archive.sequences, add_piece(archive)
        first = seconds(lambda: sequences.preview(plan))
        changes = {
            "a swap in the last section": plan.with_part(5, ["left"], ref="QuaySoi"),
            "a swap between two journeys": plan.with_part(1, ref="DangRuou"),
            "eight more counts of canon": plan.with_section(3, counts=32),
            "a moved formation": sequences.with_marks_moved(plan, 2, [], 0.25, 0),
        }
        for name, changed in changes.items():
            sequences.preview(plan)
            took = seconds(lambda changed=changed: sequences.preview(changed))
            row(f"Preview after {name}", shown(took), f"the first {shown(first)}")
        took, plays = (
            seconds(lambda: sequences.render("piece")),
            sequences.layout(plan).starts_s[-1],
        )
        row(
            "Render",
            f"{shown(took)}, {took / plays:.2f} of its time",
            f"it plays for {plays:.0f} s",
        )
        ring_of_twelve(archive)
        for name, follow in (("the whole stage", None), ("following one dancer", "3")):
            start = sum(os.times()[:4])  # with ffmpeg's
            options = {"follow": follow, "to": f"{FILMED_S}s"}
            archive.versions.export("piece", f"{folder}/a.mp4", options, force=True)
            took = sum(os.times()[:4]) - start
            row(
                f"An MP4 at 1280 pixels, {name}",
                f"{shown(took)} of processor time, {30 * FILMED_S / took:.0f} frames/s",
                f"it plays for {FILMED_S} s",
            )
