import gc
import os
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

from tests.motions import edit, read


def best(work, runs=7):
    """The least of some runs, in seconds."""
    return beside(work, runs=runs)[0]


def beside(*works, runs=7):
    """The runs take turns, so that a busy moment of the machine hits all alike."""
    times = [[] for _ in works]
    for _ in range(runs):
        for own, work in zip(times, works, strict=True):
            gc.collect()
            start = time.perf_counter()
            work()
            own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def shown(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def row(work, ours, peer):
    print(f"| {work} | {ours} | {peer} |", flush=True)


def fresh(motion):
    """With nothing cached."""
    return replace(motion)


def capture_file(name):
    return Path(os.environ["ARCHIVE_TEST_DATA"], f"cmu/{name}.bvh")


@cache
def capture(name, seconds):
    """A CMU take (31 joints, 120 fps), looped to this length."""
    take = read(capture_file(name))
    cycle = edit("repeat", take).duration - take.duration
    return fresh(edit("repeat", take, times=2 + int(seconds / cycle))[: 120 * seconds])


def dance(seconds):
    return capture("05_02", seconds)


@cache
def running_in_circles(seconds):
    """The solver's worst case: every stride is at fault."""
    return fresh(edit("path", capture("16_35", seconds), arc=5))
