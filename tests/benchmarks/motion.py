"""Files, kinematics, splicing and correction."""

import io
import tempfile
from pathlib import Path

import numpy as np
import pybvh
from pymotion.ops.skeleton import fk

from archive import Archive
from archive.engine.readers.bvh.read import read_bvh
from archive.exports.writers.bvh import write_bvh
from tests.benchmarks.measuring import (
    beside,
    best,
    capture,
    dance,
    fresh,
    row,
    running_in_circles,
    shown,
)
from tests.motions import edit


def main():
    with tempfile.TemporaryDirectory() as folder, Archive(f"{folder}/a.db", create=True) as archive:
        motion, other = dance(30), capture("16_35", 30)
        files = [Path(folder, name) for name in ("a.bvh", "b.bvh")]
        for file, own in zip(files, (motion, other), strict=True):
            file.write_bytes(write_bvh(own))
        lines = files[0].read_text().splitlines()
        numbers = np.loadtxt(files[0], skiprows=(head := len(lines) - len(motion)))

        ours, floor, parse = beside(
            lambda: read_bvh(files[0].read_bytes()),
            lambda: np.loadtxt(files[0], skiprows=head),
            lambda: pybvh.read_bvh_file(files[0]),
            runs=25,
        )
        peers = f"`loadtxt` {shown(floor)}, pybvh {shown(parse)}"
        row("Read a BVH of 3,600 frames", f"{shown(ours)}, {ours / floor:.2f}×", peers)
        ours, floor = beside(
            lambda: write_bvh(motion), lambda: np.savetxt(io.BytesIO(), numbers, "%.6f")
        )
        row("Write it", f"{shown(ours)}, {ours / floor:.2f}×", f"`savetxt` {shown(floor)}")

        skeleton, wxyz = motion.skeleton, np.roll(motion.rotations, 1, -1)
        parents, root = np.maximum(skeleton.parents, 0), motion.translations[0]
        assert np.allclose(
            fk(wxyz, root, skeleton.offsets, parents)[0], motion.world.positions, atol=1e-6
        )
        ours, peer = beside(
            lambda: fresh(motion).world, lambda: fk(wxyz, root, skeleton.offsets, parents)
        )
        rates = [f"{len(motion) / seconds / 1000:.0f},000 frames/s" for seconds in (ours, peer)]
        row("Forward kinematics", f"{rates[0]}, {peer / ours:.1f}×", f"pymotion {rates[1]}")

        version = archive.versions.import_file(files[0]).derivation.version
        ours = best(lambda: archive.versions.motion(version), 25)
        row(
            "Load a stored version",
            f"{shown(ours)}, {parse / ours:.1f}× faster",
            f"pybvh {shown(parse)}",
        )

        second = edit("retarget", other, motion)
        ours, peer = beside(
            lambda: edit("splice", fresh(motion), fresh(second)),
            lambda: [*map(pybvh.read_bvh_file, files)],
        )
        row("Splice two 30 s clips", shown(ours), f"pybvh reads them in {shown(peer)}")

    for name, clip in (
        ("a dance in balance", dance(60)),
        ("a run bent into circles", running_in_circles(60)),
    ):
        ours = best(lambda clip=clip: edit("correct", fresh(clip)), 2)
        speed = clip.duration / ours
        row(f"`correct` {name}", f"{shown(ours)}, {speed:.3g}× faster", "it plays for 60 s")
