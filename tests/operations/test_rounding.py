"""Rounding must decide nothing, or a version would not replay on another machine."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.engine.operations import OPERATIONS, operation
from archive.replay.comparison import motion_difference, same_time_map
from tests.motions import DIALECTS, apart, edit, gripping, joined, placed, read, run, stand_in

TILT = np.array([0.04, 0.1, 0])
EXAMPLES = {
    "splice": lambda: run("splice", stand_in("lunge")[:200], stand_in("turn")[:150]),
    "arrange": lambda: run("arrange", stand_in("run"), stand_in("jump"), steps=[{}, {}]),
    "path": lambda: run("path", stand_in("sway-step"), through="0,0 1,1 1,2"),
    "blend": lambda: run("blend", stand_in("lunge"), stand_in("greeting"), share=0.3),
    "trim": lambda: run("trim", stand_in("run"), from_="1s"),
    "repeat": lambda: run("repeat", stand_in("sway-step")[:200]),
    "retime": lambda: run("retime", stand_in("run"), key=["1s=0.7s"], fps=24),
    "place": lambda: run("place", stand_in("run"), position="1,2", facing=30),
    "pose": lambda: run("pose", stand_in("turn"), at="2s", shift="0,-0.1,0", fade="1s"),
    "drag": lambda: run(
        "drag", stand_in("lunge"), joint="head", at="2s", by="0,-0.1,0", sigma="1s"
    ),
    "push": lambda: run("push", stand_in("greeting"), joint="chest", at="1s", impulse="0,0,55"),
    "mirror": lambda: run("mirror", stand_in("turn")),
    "smooth": lambda: run("smooth", stand_in("sway-step"), gains="1.3,1,0.5,1,0"),
    "retarget": lambda: run("retarget", stand_in("sway-step"), read(DIALECTS / "clean.bvh")),
    "revert": lambda: run("revert", stand_in("run")),
    "prop": lambda: run("correct", edit("prop", stand_in("carry"), mass=40, size=1)),
    "toss": lambda: run("toss", gripping(stand_in("turn"), mass=20), at="1.5s", spin=1),
    "roll": lambda: run("roll", gripping(stand_in("turn"), mass=20), round="neck"),
    "knees": lambda: run("roll", gripping(stand_in("sway-step")), round="knees"),
    "arms": lambda: run("roll", gripping(stand_in("sway-step")), along="arms"),
    "floor": lambda: run("roll", gripping(stand_in("run"), size=0.6), through="0,0 0,2 1,4"),
    "spin": lambda: run("spin", gripping(stand_in("turn"), on="left-hand"), hand="right"),
    "swing": lambda: run("swing", gripping(stand_in("sway-step")), hand="left"),
    "level": lambda: run("level", stand_in("run").moved(quat.from_vector(TILT), TILT)),
    "plant": lambda: run("plant", edit("smooth", stand_in("run"), gains="1,1,0,0,0")),
    "turn": lambda: run("correct", edit("path", stand_in("run"), arc=-3)),
    "handover": lambda: run("prop", gripping(stand_in("sway-step")), on="floor", from_="2.5s"),
    "kept": lambda: run("retime", edit("toss", gripping(stand_in("turn")), at="1.5s"), speed=0.8),
    "mended": lambda: run("correct", edit("prop", stand_in("sway-step"), mass=2, size=0.7)),
    "correct": lambda: run("correct", stand_in("jump")),
    "join": lambda: joined(stand_in("turn"), placed(stand_in("turn"), 90, 1, 0))[1],
}


def rounded_otherwise(motion):
    """As another machine might have worked it out, and a good deal worse."""
    noise = np.random.default_rng(0).normal
    return replace(
        motion,
        rotations=motion.rotations + noise(0, 1e-14, motion.rotations.shape),
        translations={j: t + noise(0, 1e-14, t.shape) for j, t in motion.translations.items()},
    )


@pytest.mark.parametrize(
    "name", sorted({*(n for n in OPERATIONS if not operation(n).takes_file), *EXAMPLES})
)
@pytest.mark.slow
def test_rounding_decides_nothing_so_a_version_replays_on_any_machine(name, monkeypatch):
    make = EXAMPLES[name]
    here, exact = make(), stand_in
    monkeypatch.setitem(globals(), "stand_in", lambda name: rounded_otherwise(exact(name)))
    there = make()
    assert 0 < apart(there.motion, here.motion).max() < 1e-6
    assert motion_difference(here.motion, there.motion) is None
    assert same_time_map(*([*map(asdict, result.time_map)] for result in (here, there)))
