import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from archive import ArchiveError
from archive.engine.stored import pack_motion, unpack_motion
from tests.motions import stand_in


def test_a_motion_comes_back_bit_for_bit():
    motion = stand_in("turn")
    motion = replace(motion, tracks={"a/b": -0.0 * motion.times[:, None]})
    again = unpack_motion(pack_motion(motion))
    assert pack_motion(again) == pack_motion(motion)
    assert np.array_equal(again.rotations, motion.rotations) and list(again.tracks) == ["a/b"]
    assert dict(again.skeleton.roles) == dict(motion.skeleton.roles)


def test_the_manual_s_reader_needs_only_numpy():
    manual = (Path(__file__).parents[2] / "docs/storage.md").read_text("utf-8")
    manual = manual.split("## The motion layout")[1]
    names = {"data": pack_motion(stand_in("run"))}
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], names)
    assert np.array_equal(names["arrays"]["rotations"], stand_in("run").rotations)


def test_a_newer_layout_is_refused():
    with pytest.raises(ArchiveError, match="newer release"):
        unpack_motion(b"dance-motion 2\n{}\n")
