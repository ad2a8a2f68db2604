"""Files of one synthetic take with several dancers."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.conventions import converted
from archive.exports.writers.bvh import write_bvh
from tests.motions import placed, stand_in

FRAMES = 40
STICK = b"HIERARCHY\nROOT staff\n{\nOFFSET 0 0 0\nCHANNELS 1 Xrotation\n}\nMOTION\n"
STICK += b"Frames: %d\nFrame Time: 0.033333\n" % FRAMES + b"0\n" * FRAMES


@cache
def dancer(number, size=1.0):
    """They stand a metre apart, and never touch."""
    motion = stand_in(("sway-step", "turn", "greeting")[number - 1])
    motion = motion[:: motion.frames_in(1 / 30)][:FRAMES]
    return placed(converted(motion, size, "y"), 40 * number, number, 0)


def raised(motion, metres):
    return motion.moved(quat.IDENTITY, np.array([0, metres, 0]))


def bvh(motion, scale=1.0):
    """In centimetres, times `scale`."""
    return write_bvh(converted(motion, scale, "y"))


def written(name, motion, scale=1.0):
    Path(name).write_bytes(bvh(motion, scale))
    return name


def with_calibration(motion):
    """The first frame is a pose far from the second."""
    pelvis = motion.position("pelvis").copy()
    pelvis[0, 2] += 2
    return replace(motion).with_pelvis(pelvis)


def in_one_bvh(*files):
    """Several skeletons in one file. Their roots are told apart by a suffix."""
    parts = [data.decode().split("MOTION\n") for data in files]
    trees = "".join(tree.removeprefix("HIERARCHY\n") for tree, _ in parts)
    tables = [table.strip().splitlines() for _, table in parts]
    rows = map(" ".join, zip(*(table[2:] for table in tables), strict=True))
    return "\n".join([f"HIERARCHY\n{trees}MOTION", *tables[0][:2], *rows, ""]).encode()
