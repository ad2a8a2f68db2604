"""What a version adds to a SQLite archive, beside the whole motion that release 411f2c8 stored."""

import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from archive import Archive
from archive.engine.stored import pack_motion
from archive.exports.writers.bvh import write_bvh
from tests.benchmarks.measuring import beside, dance, shown
from tests.motions import edit

DEPTH = 1000


def nudge(archive, clip, at_s):
    request = {"joint": "left-elbow", "at": f"{at_s:.3f}s", "rotate": "0,0,3", "fade": "0.2s"}
    return archive.versions.derive("pose", clip, request)


def main():
    with TemporaryDirectory() as name, Archive(file := Path(name, "a.db"), create=True) as archive:

        def added(work):
            before = file.stat().st_size
            work()
            return (file.stat().st_size - before) / 1e6

        def take(clip, motion):
            (path := Path(name, f"{clip}.bvh")).write_bytes(write_bvh(motion))
            size = added(lambda: archive.versions.import_file(path))
            whole = len(pack_motion(archive.versions.motion(clip))) / 1e6
            return size, whole, len(zlib.compress(path.read_bytes(), 3)) / 1e6

        # A loop would share pieces with itself, so its speed is changed until no frame repeats.
        size, whole, original = take("minute", edit("retime", dance(61), speed=1.0137)[:7200])
        print(f"| Import a minute | {size:.1f} MB | {whole + original:.1f} MB |")
        sizes = [added(lambda s=s: nudge(archive, "minute", s)) for s in range(5, 55, 5)]
        print(f"| Nudge an elbow, the most of ten | {max(sizes):.2f} MB | {whole:.1f} MB |")
        for operation, request in (("trim", {"from": "1.234s"}), ("place", {"facing": 40})):
            size = added(lambda o=operation, r=request: archive.versions.derive(o, "minute@1", r))
            print(f"| `{operation}` it | {size:.2f} MB | {whole:.1f} MB |")
        take("deep", dance(4))
        for number in range(DEPTH):
            nudge(archive, "deep", 0.3 + number * 0.37 % 3.4)
        loads = (lambda ref=ref: archive.versions.motion(ref) for ref in ("deep", "deep@1"))
        deep, first = map(shown, beside(*loads, runs=30))
        print(f"| Load 4 s, {DEPTH:,} edits deep | {deep} | its first version {first} |")
