"""Synthetic motions for the tests, and ways to run operations with no archive."""

from functools import cache
from pathlib import Path

import numpy as np

from archive.bundled import bundled
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.vectors import FLAT, length
from archive.engine.physics.check import check_of
from archive.engine.physics.faults import find_faults
from archive.formats.mass_table import starter_tables
from archive.operations import operation
from archive.operations.base import Inputs

DIALECTS = Path(__file__).parent / "data/bvh-dialects"
CLEAN = DIALECTS / "clean.bvh"
MODEL = starter_tables()["de-leva"][0]
STAND_INS = ("greeting", "jump", "lunge", "run", "sway-step", "turn")


def sketch_file(name):
    return bundled("seeds") / "demo" / f"stand-in-{name}.toml"


def run(name, *motions, file=b"", model=MODEL, **request):
    """An operation's result. Its parameters go through JSON, as they do when stored."""
    entry, inputs = operation(name), Inputs(motions, model, file)
    parameters = entry.resolve(inputs, entry.request.of(request))
    return entry.run(inputs, entry.parameters.of(parameters.model_dump(mode="json")))


def edit(name, *motions, **request):
    return run(name, *motions, **request).motion


@cache
def stand_in(name):
    return edit("keyframes", file=sketch_file(name).read_bytes())


@cache
def read(path):
    return edit("import", file=Path(path).read_bytes())


def check(motion, model=MODEL):
    return check_of(motion, model)


def apart(a, b):
    """(frames, joints) in metres."""
    return length(a.world.positions - b.world.positions)


def placed(motion, degrees, x, z):
    return motion.moved(quat.yaw(np.radians(degrees)), np.array([x, 0, z], float))


def bone_lengths(motion):
    at, skeleton = motion.world.positions, motion.skeleton
    return length(at - at[:, list(skeleton.parents)])[:, skeleton["pelvis"] + 1 :]


def dragged(motion, frames=slice(None), floor=0.0):
    """How far a stand-in's foot moves over the floor without leaving it, by plain geometry."""
    worst = 0.0
    for side in ("left", "right"):
        ball = motion.position(f"{side}-toe")[frames]
        low = ball[:, 1] < floor + 0.015 + 0.005
        worst = max(worst, length(np.diff(ball * FLAT, axis=0))[low[1:] & low[:-1]].sum())
    return worst


def sharpest(motion, frames=slice(None)):
    """The largest acceleration of any joint, seen at 30 frames a second."""
    gap, at = motion.frames_in(1 / 30), motion.world.positions[frames]
    second = at[2 * gap :] - 2 * at[gap:-gap] + at[: -2 * gap]
    return length(second).max() / (gap * motion.frame_time) ** 2


def faults(motion):
    return [fault.kind for fault in find_faults(check(motion))]
