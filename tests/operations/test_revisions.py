"""An operation whose output changes must raise its revision, or old versions would not replay.

After raising one, run with ARCHIVE_RECORD_RESULTS=1 to add its new result.
"""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from archive.engine.kinematics import quaternions as quat
from archive.operations import OPERATIONS, operation
from tests.motions import DIALECTS, apart, edit, read, sketch_file, stand_in

TILT = np.array([0.04, 0.1, 0])
RESULTS = Path(__file__).parents[1] / "data/results"
EXAMPLES = {
    "import": lambda: edit("import", file=(DIALECTS / "same/z-up.bvh").read_bytes()),
    "keyframes": lambda: edit("keyframes", file=sketch_file("lunge").read_bytes()),
    "splice": lambda: edit("splice", stand_in("lunge")[:200], stand_in("turn")[:150]),
    "arrange": lambda: edit("arrange", stand_in("run"), stand_in("jump"), steps=[{}, {}]),
    "path": lambda: edit("path", stand_in("sway-step"), through="0,0 1,1 1,2"),
    "blend": lambda: edit("blend", stand_in("lunge"), stand_in("greeting"), share=0.3),
    "trim": lambda: edit("trim", stand_in("run"), from_="1s"),
    "repeat": lambda: edit("repeat", stand_in("sway-step")[:200]),
    "retime": lambda: edit("retime", stand_in("run"), key=["1s=0.7s"], fps=24),
    "place": lambda: edit("place", stand_in("run"), position="1,2", facing=30),
    "pose": lambda: edit("pose", stand_in("turn"), at="2s", shift="0,-0.1,0", fade="1s"),
    "drag": lambda: edit(
        "drag", stand_in("lunge"), joint="head", at="2s", by="0,-0.1,0", sigma="1s"
    ),
    "mirror": lambda: edit("mirror", read(DIALECTS / "same/rest-bones-along-x.bvh")),
    "smooth": lambda: edit("smooth", stand_in("sway-step"), gains="1.3,1,0.5,1,0"),
    "retarget": lambda: edit("retarget", stand_in("sway-step"), read(DIALECTS / "clean.bvh")),
    "revert": lambda: edit("revert", stand_in("run")),
    "prop": lambda: edit("correct", edit("prop", stand_in("carry"), mass=40, size=1)),
    "level": lambda: edit("level", stand_in("run").moved(quat.from_vector(TILT), TILT)),
    "plant": lambda: edit("plant", edit("smooth", stand_in("run"), gains="1,1,0,0,0")),
    "correct": lambda: edit("correct", stand_in("jump")),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_output_is_that_of_its_revision(name):
    at = EXAMPLES[name]().world.positions
    sample = at[np.linspace(0, len(at) - 1, 16).astype(int)][:, ::5]
    path = RESULTS / f"{name}-{operation(name).revision}.json"
    if os.environ.get("ARCHIVE_RECORD_RESULTS") and not path.exists():
        path.write_text(
            json.dumps({"frames": len(at), "positions": sample.round(6).tolist()}) + "\n"
        )
    stored = json.loads(path.read_text())
    assert len(at) == stored["frames"]
    assert np.abs(sample - stored["positions"]).max() < 1e-4


def rounded_otherwise(motion):
    """As another machine might have worked it out, and a good deal worse."""
    noise = np.random.default_rng(0).normal
    return replace(
        motion,
        rotations=motion.rotations + noise(0, 1e-14, motion.rotations.shape),
        translations={j: t + noise(0, 1e-14, t.shape) for j, t in motion.translations.items()},
    )


@pytest.mark.parametrize("name", sorted({*EXAMPLES, "turn"} - {"import", "keyframes", "mirror"}))
def test_rounding_decides_nothing_so_a_version_replays_on_any_machine(name, monkeypatch):
    make = EXAMPLES.get(name, lambda: edit("correct", edit("path", stand_in("run"), arc=-3)))
    here, exact = make(), stand_in
    monkeypatch.setitem(globals(), "stand_in", lambda name: rounded_otherwise(exact(name)))
    assert 0 < apart(make(), here).max() < 1e-6
