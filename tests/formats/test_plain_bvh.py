"""A plain BVH file plays in three.js as the motion is."""

import json
import os
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from archive import ArchiveError
from archive.engine.kinematics.skeleton import ARM, LEG
from archive.exports.writers.bvh import write_bvh
from archive.exports.writers.plain_bvh import plain, why_not_plain
from tests.conftest import lacking, need
from tests.motions import read
from tests.store.test_closed import CLEAN

FRAMES = [0, 2]


def in_three(motions):
    """Each one's joints in metres, (frames, joints, 3)."""
    if not Path(os.environ.get("NODE_PATH", "/nowhere"), "three").is_dir():
        lacking("npm's three: set NODE_PATH to the folder that holds it")
    for number, motion in enumerate(motions):
        Path(f"{number}.bvh").write_bytes(write_bvh(motion))
    script, files = (
        Path(__file__).with_name("three_plays.mjs"),
        (f"{n}.bvh" for n in range(len(motions))),
    )
    words = [need("node"), script, ",".join(map(str, FRAMES)), *files]
    said = subprocess.run(words, capture_output=True, check=True).stdout
    return [np.array(each) / 100 for each in json.loads(said.splitlines()[-1])]


def test_every_exporters_file_plays_in_three_js(captures):
    motions = {}
    for path in sorted((captures / "exporters").glob("*.bvh")):
        with suppress(ArchiveError):  # one is damaged
            if len(motion := read(path)) > 3 and motion.skeleton.is_body:
                motions[path.name] = motion[:4]
    assert len(motions) >= 20
    plains = [plain(motion) for motion in motions.values()]
    played = in_three([*motions.values(), *(made for made, _ in plains)])
    wrong = set()
    for number, (name, motion) in enumerate(motions.items()):
        (made, lost), truth = plains[number], motion.world.positions[FRAMES]
        if np.abs(played[number] - truth).max() > 1e-3:
            wrong.add(name)
            assert why_not_plain(motion), name
        at = played[len(motions) + number]
        assert np.abs(at - made.world.positions[FRAMES]).max() < 1e-4, name
        if not lost:
            for role, joint in motion.skeleton.roles.items():
                assert np.abs(at[:, made.skeleton[role]] - truth[:, joint]).max() < 0.01, name
        rest = made.skeleton.standing
        for parts, direction in ((ARM, [1, 0, 0]), (LEG, [0, -1, 0])):
            upper, _, end = rest[list(made.skeleton.limb("left", parts))]
            assert (end - upper) @ direction > 0.99 * np.linalg.norm(end - upper), name
        assert why_not_plain(made) == []
    assert wrong >= {"axis-neuron.bvh", "max-biped.bvh", "mixamo.bvh"}


def test_names_become_simple_and_stay_distinct():
    motion = read(CLEAN)
    odd = ("rig:Bip01 Pelvis", "rig2:Bip01 Pelvis", "Đầu gối", "左膝", "12", "_épaule.L")
    names = (*odd, *motion.skeleton.names[len(odd) :])
    made, _ = plain(replace(motion, skeleton=replace(motion.skeleton, names=names)))
    simple = made.skeleton.names
    assert simple[:2] == ("Bip01_Pelvis", "Bip01_Pelvis_1") and simple[5] == "Joint_epaule_L"
    assert len(set(simple)) == len(simple) and all(n.isascii() and n.isidentifier() for n in simple)


def test_an_export_says_when_it_needs_to_be_plain(shell):
    Path("take.bvh").write_bytes(CLEAN.read_bytes().replace(b"Hips", b"rig:Hips"))
    shell("performer", "add", "A", "--agrees-to", "all")
    shell("import", "take.bvh", "--performer", "A")
    assert "--plain" in shell("export", "take", "a.bvh").stderr
    assert shell("export", "take", "b.bvh", "--plain").stderr == ""
    assert "ROOT Hips\n" in Path("b.bvh").read_text()
