"""Files of one synthetic take with several dancers."""

from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.body.conventions import converted
from archive.exports.writers.bvh import write_bvh
from tests.formats.samples import FBX
from tests.motions import placed, stand_in

FRAMES = 40
FBX_SECOND = 46186158000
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
    return motion.with_pelvis(pelvis)


def in_one_bvh(*files):
    """Several skeletons in one file."""
    parts = [data.decode().split("MOTION\n") for data in files]
    trees = "".join(tree.removeprefix("HIERARCHY\n") for tree, _ in parts)
    tables = [table.strip().splitlines() for _, table in parts]
    rows = map(" ".join, zip(*(table[2:] for table in tables), strict=True))
    return "\n".join([f"HIERARCHY\n{trees}MOTION", *tables[0][:2], *rows, ""]).encode()


def in_one_fbx(*motions):
    """Skeletons that stand in their rest pose, and move only their roots, in centimetres."""
    ids, objects, links = count(3), [], ['C: "OO",2,1']
    last = round(motions[0].duration * FBX_SECOND)
    span = f'P: "LocalStart", "KTime", "Time", "",0\nP: "LocalStop", "KTime", "Time", "",{last}'
    objects += [f'AnimationStack: 1, "AnimStack::take", "" {{\nProperties70: {{\n{span}\n}}\n}}']
    objects += ['AnimationLayer: 2, "AnimLayer::base", "" {\n}']
    for number, motion in enumerate(motions, 1):
        skeleton, nodes = motion.skeleton, {-1: 0}
        for joint, name in enumerate(skeleton.names):
            nodes[joint], bone = next(ids), next(ids)
            offset = ",".join(map(str, 100 * skeleton.offsets[joint]))
            rest = (
                f'Properties70: {{\nP: "Lcl Translation", "Lcl Translation", "", "A",{offset}\n}}'
            )
            objects += [
                f'Model: {nodes[joint]}, "Model::d{number}:{name}", "LimbNode" {{\n{rest}\n}}'
            ]
            objects += [f'NodeAttribute: {bone}, "NodeAttribute::", "LimbNode" {{\n}}']
            links += [f'C: "OO",{nodes[joint]},{nodes[skeleton.parents[joint]]}']
            links += [f'C: "OO",{bone},{nodes[joint]}']
        moves = next(ids)
        objects += [f'AnimationCurveNode: {moves}, "AnimCurveNode::T", "" {{\n}}']
        links += [f'C: "OO",{moves},2', f'C: "OP",{moves},{nodes[0]},"Lcl Translation"']
        for axis, values in zip("XYZ", 100 * motion.translation(0).T, strict=True):
            curve = next(ids)
            objects += [f'AnimationCurve: {curve}, "AnimCurve::", "" {{\n{_keys(motion, values)}}}']
            links += [f'C: "OP",{curve},{moves},"d|{axis}"']
    head = FBX.decode().partition("Objects:")[0]
    return "\n".join([head, "Objects: {", *objects, "}", "Connections: {", *links, "}\n"]).encode()


def _keys(motion, values):
    arrays = {
        "KeyTime": (motion.times * FBX_SECOND).round().astype(int),
        "KeyValueFloat": values,
        "KeyAttrFlags": [4],
        "KeyAttrDataFloat": [0] * 4,
        "KeyAttrRefCount": [len(values)],
    }
    return "".join(
        f"{name}: *{len(row)} {{\na: {','.join(map(str, row))}\n}}\n"
        for name, row in arrays.items()
    )


def add_couple(archive):
    """The ensemble `couple`, of the clips `a` and `b`, each with its own performer and credit."""
    for number, name in enumerate("ab", 1):
        performer = f"performer-{name}"
        archive.performers.add(performer, mass_kg=40 + 20 * number, agrees_to="web,partners")
        archive.masses.add(performer)
        entry = {"set": "pairs", "movement": "basic", "credit": f"Credit {name.upper()}"}
        file = written(f"{name}.bvh", dancer(number))
        archive.versions.import_file(file, {"unit": "cm"}, performer=performer, **entry)
    archive.versions.derive("join", ["a", "b"], name="couple")
