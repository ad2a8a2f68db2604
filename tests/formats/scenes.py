"""Synthetic glTF scenes, and a player for them that follows the specification and nothing else."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from tests.motions import stand_in

TYPES = {"i1": 5120, "u1": 5121, "<i2": 5122, "<u2": 5123, "<f4": 5126}
SHAPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
HEEL_M = 0.16  # from the character's ankles down to its soles


class Scene:
    def __init__(self, nodes=None):
        nodes = nodes or [
            {"name": "a", "children": [1]},
            {"name": "b", "translation": [0, 1, 0], "children": [2]},
            {"name": "c", "translation": [0, 1, 0]},
        ]
        self.buffer = b""
        self.tree = {"asset": {"version": "2.0"}, "nodes": nodes, "accessors": []}
        self.tree |= {"bufferViews": [], "skins": [{"joints": [*range(len(nodes))]}]}

    def view(self, data, **more):
        place = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.buffer += data + bytes(-len(data) % 4)
        self.tree["bufferViews"].append(place | more)
        return len(self.tree["bufferViews"]) - 1

    def array(self, values, kind="<f4", **more):
        rows = np.asarray(values).astype(kind).reshape(len(values), -1)
        own = {"componentType": TYPES[kind], "count": len(rows), "type": SHAPES[rows.shape[1]]}
        own |= {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        own |= {"bufferView": self.view(rows.tobytes())} | more
        self.tree["accessors"].append({k: v for k, v in own.items() if v is not None})
        return len(self.tree["accessors"]) - 1

    def curve(self, node, path, times, values, mode="LINEAR"):
        (take,) = self.tree.setdefault("animations", [{"channels": [], "samplers": []}])
        output = values if isinstance(values, int) else self.array(values)
        target = {"node": node, "path": path}
        take["channels"].append({"sampler": len(take["samplers"]), "target": target})
        sampler = {"input": self.array(times), "output": output, "interpolation": mode}
        take["samplers"].append(sampler)
        return self

    @property
    def data(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.buffer).decode()
        buffers = [{"uri": uri, "byteLength": len(self.buffer)}]
        return json.dumps(self.tree | {"buffers": buffers}).encode()


def matrix_of(node):
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    own = np.eye(4)
    own[:3, :3] = Rotation.from_quat(node.get("rotation", [0, 0, 0, 1])).as_matrix()
    own[:3, :3] *= node.get("scale", 1)
    own[:3, 3] = node.get("translation", 0)
    return own


def worlds(nodes):
    parents = {child: n for n, node in enumerate(nodes) for child in node.get("children", [])}

    def world(index):
        own = matrix_of(nodes[index])
        return world(parents[index]) @ own if index in parents else own

    return np.array([*map(world, range(len(nodes)))])


def played(data, frame):
    """A GLB's JSON, its nodes' world matrices, and each skinned mesh's vertices at one key."""
    (size,) = struct.unpack_from("<I", data, 12)
    tree = json.loads(data[20 : 20 + size])

    def values(index):
        accessor = tree["accessors"][index]
        view = tree["bufferViews"][accessor["bufferView"]]
        raw = data[28 + size + view["byteOffset"] :][: view["byteLength"]]
        (kind,) = (kind for kind, code in TYPES.items() if code == accessor["componentType"])
        return np.frombuffer(raw, kind).reshape(accessor["count"], -1)

    nodes, (animation,), meshes = tree["nodes"], tree["animations"], []
    for channel in animation["channels"]:
        curve = values(animation["samplers"][channel["sampler"]]["output"])
        nodes[channel["target"]["node"]][channel["target"]["path"]] = curve[frame].astype(float)
    world = worlds(nodes)
    for node in (node for node in nodes if "skin" in node):
        skin, points = tree["skins"][node["skin"]], []
        unbind = values(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        bones = world[skin["joints"]] @ unbind
        for primitive in tree["meshes"][node["mesh"]]["primitives"]:
            at, joints, weights = (
                values(primitive["attributes"][k]) for k in ("POSITION", "JOINTS_0", "WEIGHTS_0")
            )
            points += [np.einsum("vk,vkij,vj->vi", weights, bones[joints], np.insert(at, 3, 1, 1))]
        meshes.append(np.concatenate(points)[:, :3])
    return tree, world, meshes


def texture():
    Image.new("RGB", (2, 2), "red").save(file := io.BytesIO(), "png")
    return file.getvalue()


def character(size=1.0, mirrored=()):
    """The stand-in's body as a game rig: in centimetres under a turned armature, every bone with
    axes of its own, saved in a twisted pose, and with a triangle on each joint.

    Its corners are the joint, a point ahead and a point below, which for an ankle is the sole.
    """
    skeleton, random = stand_in("turn").skeleton, np.random.default_rng(1)
    count, at = len(skeleton), (skeleton.standing + np.array([0, 1, 0])) * size
    armature = {"name": "armature", "rotation": [0.5**0.5, 0, 0, 0.5**0.5], "scale": [0.01] * 3}
    bind = np.tile(np.eye(4), (count, 1, 1))
    bind[:, :3, :3] = Rotation.random(count, random).as_matrix() * 0.01
    signs = [-1 if name in mirrored else 1 for name in skeleton.names]
    bind[:, :3, :3] *= np.reshape(signs, (-1, 1, 1))
    bind[:, :3, 3], nodes = at, []
    for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        local = np.linalg.inv(bind[parent] if joint else matrix_of(armature)) @ bind[joint]
        sign = float(np.sign(np.linalg.det(local)))
        saved = Rotation.from_matrix(local[:3, :3] * sign) * Rotation.from_rotvec([0.2, 0.3, 0.1])
        node = {"name": name, "translation": local[:3, 3].tolist(), "scale": [sign] * 3}
        children = [j for j, p in enumerate(skeleton.parents) if p == joint]
        nodes.append(node | {"rotation": saved.as_quat().tolist()})
        nodes[-1] |= {"children": children} if children else {}
    scene = Scene(nodes)
    nodes += [{"name": "skin", "mesh": 0, "skin": 0}, armature | {"children": [0, count]}]
    scene.tree["skins"][0]["inverseBindMatrices"] = scene.array(np.linalg.inv(bind).swapaxes(1, 2))
    corners = at[:, None] + np.array([[0, 0, 0], [0, 0, 0.05], [0, -0.01, 0]])
    corners[[skeleton["left-foot"], skeleton["right-foot"]], 2, 1] -= HEEL_M - 0.01
    attributes = {
        "POSITION": scene.array(corners.reshape(-1, 3)),
        "TEXCOORD_0": scene.array(np.zeros((3 * count, 2))),
        "JOINTS_0": scene.array(np.outer(np.arange(count).repeat(3), [1, 0, 0, 0]), "u1"),
        "WEIGHTS_0": scene.array(np.tile([1, 0, 0, 0], (3 * count, 1))),
    }
    scene.tree |= {
        "meshes": [{"primitives": [{"attributes": attributes, "material": 0}]}],
        "materials": [{"name": "silk", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": scene.view(texture()), "mimeType": "image/png"}],
        "scenes": [{"nodes": [count + 1]}],
    }
    scene.tree["asset"]["copyright"] = "A synthetic character"
    return scene
