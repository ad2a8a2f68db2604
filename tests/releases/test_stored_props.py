"""A prop that a release stored opens, plays as that release played it, and replays."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from archive import Archive
from archive.engine.kinematics.props import has_orientation, prop_positions, prop_rotations
from archive.engine.stored import pack_motion
from tests.releases.test_engines import FROZEN, each_engine, unpacked

pytestmark = pytest.mark.slow

AS_THE_RELEASE_PLAYS_IT = """
import numpy as np
from archive.engine.kinematics import props
from archive.formats.stored import unpack_motion

motion = unpack_motion(open("../laden", "rb").read())
names = [name for name in ("prop_positions", "prop_rotations") if hasattr(props, name)]
np.savez("../played", **{name: getattr(props, name)(motion, motion.props[0]) for name in names})
"""


@each_engine
def test_a_release_s_prop_plays_as_it_did_and_replays(digest):
    unpacked(digest)
    with Archive("kept/archive.db") as archive:
        motion = archive.versions.motion("laden")
        found = archive.audit.verify("laden", replay=True)
        assert (found.faults, found.not_replayed) == ((), ())
        archive.versions.derive("mirror", "laden")
        assert archive.versions.motion("laden").props == motion.props
    (prop,) = motion.props
    assert not has_orientation(motion, prop)

    Path("laden").write_bytes(pack_motion(motion))
    shutil.unpack_archive(FROZEN[digest], "source")
    command = [sys.executable, "-c", AS_THE_RELEASE_PLAYS_IT]
    subprocess.run(command, cwd="source", env=os.environ | {"PYTHONPATH": "."}, check=True)
    now = {"prop_positions": prop_positions, "prop_rotations": prop_rotations}
    played = np.load("played.npz")
    assert np.ptp(played["prop_positions"], axis=0).max() > 0.3
    for name in played:  # the first release did not turn a prop
        assert np.allclose(now[name](motion, prop), played[name], rtol=0, atol=1e-12)
