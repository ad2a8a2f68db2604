"""The terminal UI at 160×48, with no terminal attached."""

import asyncio
import gc
import statistics
import tempfile
import time
from pathlib import Path

from archive import Archive
from archive.cli.main import GC_THRESHOLDS
from archive.exports.writers.bvh import write_bvh
from archive.tui.widgets.player import Player
from tests.benchmarks.measuring import dance, row, shown
from tests.tui.pilots import drive


def main():
    gc.set_threshold(*GC_THRESHOLDS)  # as the program does
    with tempfile.TemporaryDirectory() as folder, Archive(f"{folder}/a.db", create=True) as archive:
        Path(folder, "dance.bvh").write_bytes(write_bvh(dance(30)))
        archive.versions.import_file(f"{folder}/dance.bvh")
        plan = archive.sequences.add("eight", dancers=[{"steps": ["dance"]}])
        archive.sequences.save(plan.spread(dancers=8, shape="circle", delay="0.3s"))
        painted, paint = [], Player.render_lines

        def watched(player, crop):
            painted.append((time.perf_counter(), player.show, player.seconds))
            return paint(player, crop)

        Player.render_lines = watched
        drive(archive, lambda user: script(user, painted), (160, 48), frames_a_second=30)
        Player.render_lines = paint


async def script(user, painted):
    await user.press("s", "enter", "5", "6", "8")
    painted.clear()
    start = time.process_time()
    await asyncio.sleep(10)
    rate, load = len({seconds for *_, seconds in painted}) / 10, (time.process_time() - start) / 10
    row("Play eight dancers", f"{rate:.1f} frames/s, on {load:.0%} of a core", "")

    for mode, joint in (("d", "left-hand"), ("p", "left-knee")):
        await user.press("b", "e", *["}"] * 20, mode, *joint, "enter")
        waits = []
        for key in ["up", "right", "up", "left", "up", "down"] * 3:
            before, start = user.screen.player.show, time.perf_counter()
            await user.press(key, wait=False)
            while not (
                seen := [at for at, show, _ in painted[-3:] if at > start and show is not before]
            ):
                await asyncio.sleep(0.002)
            waits.append(seen[0] - start)
            await user.settle()
        ours = f"{shown(statistics.median(waits))}, at worst {shown(max(waits))}"
        name = {"d": "Drag a hand", "p": "Pose a knee"}[mode]
        row(f"{name} on a 30 s clip, key to picture", ours, "")
        await user.press("u")
