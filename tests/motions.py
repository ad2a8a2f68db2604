"""Synthetic motions for the tests, and ways to run operations with no archive."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from archive.bundled import bundled
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ik import reach
from archive.engine.kinematics.skeleton import ARM
from archive.engine.kinematics.vectors import FLAT, length
from archive.engine.operations import operation
from archive.engine.operations.base import Inputs
from archive.engine.physics.check import Check, check_of
from archive.engine.physics.faults import find_faults
from archive.engine.physics.margins import EditedSpan
from archive.engine.physics.mass import fit_body
from archive.engine.physics.torques import joint_torques
from archive.office.mass_table import starter_tables

DIALECTS = Path(__file__).parent / "data/bvh-dialects"
CLEAN = DIALECTS / "clean.bvh"
MODEL = starter_tables()["de-leva"][0]
STAND_INS = ("greeting", "jump", "lunge", "run", "sway-step", "turn")


def sketch_file(name):
    return bundled("seeds") / "demo" / f"stand-in-{name}.toml"


def run(name, *motions, file=b"", model=MODEL, source=None, **request):
    """An operation's result. Its parameters go through JSON, as they do when stored.

    `source` is the motion that the first one was edited from, frame for frame.
    """
    entry, inputs = operation(name), Inputs(motions, model, file)
    if name == "arrange":
        request = solo(len(motions), **request)
    frames = np.arange(len(source or ()))
    edited_spans = [EditedSpan(frames, source, frames.astype(float))] if source else []
    parameters = entry.resolve(
        replace(inputs, edited_spans=edited_spans), entry.request.of(request)
    )
    return entry.run(inputs, entry.parameters.of(parameters.model_dump(mode="json")))


def joined(*motions, histories=(), **request):
    """Each dancer's result of `join`."""
    entry, inputs = operation("join"), Inputs(motions)
    parameters = entry.resolve(replace(inputs, histories=histories), entry.request.of(request))
    stored = entry.parameters.of(parameters.model_dump(mode="json"))
    return [*entry.outputs(inputs, stored).values()]


def solo(clips, steps, delay=None, path=(), counts=None, **cues):
    """A request to arrange one dancer, in one section. Steps with no route go on from the first."""
    if steps and not steps[0].get("route"):
        steps = [steps[0] | {"outset": {"delay": delay, "path": path}}, *steps[1:]]
    dancer = {"name": "solo", "cues": {"steps": steps, **cues}, "inputs": range(clips)}
    return {"dancers": [dancer], "sections": [counts]}


def edit(name, *motions, **request):
    return run(name, *motions, **request).motion


@cache
def stand_in(name):
    return edit("keyframes", file=sketch_file(name).read_bytes())


def gripping(motion, **more):
    return edit("prop", motion, **{"mass": 2, "size": 0.4, "grip": True} | more)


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


@cache
def hand_in_the_trunk():
    """The greeting, with both wrists drawn into the belly for a moment."""
    motion = stand_in("greeting")
    middle = (motion.position("pelvis") + motion.position("chest")) / 2
    share = np.exp(-(((motion.times - motion.duration / 2) / 0.5) ** 2))[:, None]
    for side, way in (("left", 1), ("right", -1)):
        wrist = motion.position(f"{side}-hand")
        inside = middle + np.array([0.03 * way, 0, 0.04])
        motion = reach(motion, side, ARM, wrist + share * (inside - wrist))
    return motion


def effort(transition, motion):
    """The root mean square of the joint torques in N·m, for a motion that fills a seam."""
    found = Check(motion, fit_body(motion.skeleton, MODEL), transition.contacts(motion))
    return np.sqrt(np.mean(length(np.array([*joint_torques(found).values()])) ** 2))
