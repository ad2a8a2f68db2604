"""The skin of a GLB, posed by the glTF specification's rule alone, is the one that we draw."""

import json
import struct

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from archive.formats.gltf.write import write_glb
from archive.render.actor import Actor
from archive.render.bundle import Bundle, Performance
from tests.motions import MODEL, edit, read, stand_in


def skinned(data, frame):
    (size,) = struct.unpack_from("<I", data, 12)
    tree = json.loads(data[20 : 20 + size])

    def values(index):
        accessor = tree["accessors"][index]
        view = tree["bufferViews"][accessor["bufferView"]]
        raw = data[28 + size + view["byteOffset"] :][: view["byteLength"]]
        kind = {5126: "<f4", 5123: "<u2"}[accessor["componentType"]]
        return np.frombuffer(raw, kind).reshape(accessor["count"], -1)

    nodes, (animation,), (skin,) = tree["nodes"], tree["animations"], tree["skins"]
    for channel in animation["channels"]:
        curve = values(animation["samplers"][channel["sampler"]]["output"])
        nodes[channel["target"]["node"]][channel["target"]["path"]] = curve[frame].astype(float)
    parents = {child: n for n, node in enumerate(nodes) for child in node.get("children", [])}

    def world(index):
        node, own = nodes[index], np.eye(4)
        own[:3, :3] = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix()
        own[:3, 3] = node.get("translation", 0)
        return world(parents[index]) @ own if index in parents else own

    unbind = values(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
    bones, points = np.array([*map(world, skin["joints"])]) @ unbind, []
    for primitive in tree["meshes"][0]["primitives"]:
        at, joints, weights = (
            values(primitive["attributes"][key]) for key in ("POSITION", "JOINTS_0", "WEIGHTS_0")
        )
        points += [np.einsum("vk,vkij,vj->vi", weights, bones[joints], np.insert(at, 3, 1, 1))]
    return np.concatenate(points)[:, :3]


def assert_survives(motion):
    dancer = Performance("a", "a@1", "0", "synthetic", motion, MODEL, ())
    data = write_glb(Bundle("a", (dancer,), {"origin": "synthetic", "access": "open"}))
    frame = len(motion) // 2
    ours, theirs = Actor(motion).solids(motion.times[frame])[0].mesh.vertices, skinned(data, frame)
    assert len(ours) == len(theirs) and KDTree(theirs).query(ours)[0].max() < 1e-4
    back = edit("import", file=data, format="gltf")
    assert not any(" roll " in name for name in back.skeleton.names)
    joints = [back.skeleton.names.index(name) for name in motion.skeleton.names]
    assert np.abs(back.world.positions[:, joints] - motion.world.positions).max() < 1e-4


def test_a_stand_in():
    assert_survives(stand_in("turn"))


@pytest.mark.parametrize("name", ["exporters/mixamo", "exporters/max-biped", "cmu/09_01"])
def test_captures(captures, name):
    assert_survives(read(captures / f"{name}.bvh")[:40])
