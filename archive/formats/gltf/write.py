"""Writes dancers as skinned figures in one binary glTF file."""

import json
import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.props import prop_positions, prop_rotations
from archive.engine.kinematics.vectors import Array, unit
from archive.formats.gltf.document import SKIN_HELPER
from archive.render.bundle import Bundle
from archive.render.figure import Figure, Material, Mesh, figure_of, lantern_mesh, palette_for

COMPONENTS = {"<f4": 5126, "<u2": 5123}
SHAPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
VERTICES, INDICES = 34962, 34963
SAME_POSE = 1e-7


class _File:
    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = defaultdict(list)
        self.data, self.roots = bytearray(), list[int]()
        self.animation: dict[str, Any] = {"channels": [], "samplers": []}
        self._materials: dict[tuple[str, str], int] = {}

    def add(self, kind: str, **item: Any) -> int:
        self.lists[kind].append(item)
        return len(self.lists[kind]) - 1

    def array(self, values: Any, kind: str = "<f4", target: int | None = None) -> int:
        rows = np.asarray(values).astype(kind).reshape(len(values), -1)
        place = {"byteOffset": len(self.data), "byteLength": rows.nbytes}
        view = self.add("bufferViews", buffer=0, **place, **({"target": target} if target else {}))
        self.data += rows.tobytes() + bytes(-rows.nbytes % 4)
        bounds = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        shape = {
            "componentType": COMPONENTS[kind],
            "count": len(rows),
            "type": SHAPES[rows.shape[1]],
        }
        return self.add("accessors", bufferView=view, **shape, **bounds)

    def mesh(self, mesh: Mesh, palette: Sequence[str], figure: Figure | None = None) -> int:
        """A primitive for each material, skinned if it is a figure's."""
        primitives, paints = [], mesh.materials[mesh.triangles[:, 0]]
        for paint in np.unique(paints):
            used, indices = np.unique(mesh.triangles[paints == paint], return_inverse=True)
            attributes = {
                "POSITION": self.array(mesh.vertices[used], target=VERTICES),
                "NORMAL": self.array(mesh.normals[used], target=VERTICES),
            }
            if figure:
                attributes["JOINTS_0"] = self.array(figure.bones[used], "<u2", VERTICES)
                attributes["WEIGHTS_0"] = self.array(figure.weights[used], target=VERTICES)
            primitives.append(
                {
                    "attributes": attributes,
                    "indices": self.array(indices.ravel(), "<u2", INDICES),
                    "material": self.material(Material(paint).name.lower(), palette[paint]),
                }
            )
        return self.add("meshes", primitives=primitives)

    def material(self, name: str, colour: str) -> int:
        if (name, colour) not in self._materials:
            linear = [(part / 255) ** 2.2 for part in bytes.fromhex(colour[1:])]
            look = {"baseColorFactor": [*linear, 1], "metallicFactor": 0, "roughnessFactor": 0.8}
            self._materials[name, colour] = self.add(
                "materials", name=name, pbrMetallicRoughness=look
            )
        return self._materials[name, colour]

    def animate(self, node: int, path: str, times: int, values: Array, how: str = "LINEAR") -> None:
        samplers = self.animation["samplers"]
        self.animation["channels"].append(
            {"sampler": len(samplers), "target": {"node": node, "path": path}}
        )
        samplers.append({"input": times, "output": self.array(values), "interpolation": how})


def _bones(file: _File, figure: Figure, motion: Motion, first: int, times: int) -> list[int]:
    """A node for each bone: its joint's, or where it moves otherwise a helper below that joint."""
    rig, pose, nodes = figure.rig, figure.pose(motion), []
    for index, bone in enumerate(rig.bones):
        at, turn = (part[:, bone.joint] for part in motion.world)
        undo, resting = quat.inverse(turn), rig.skeleton.t_pose[bone.joint]
        places = quat.rotate(undo, pose.positions[:, index] - at)
        turns = quat.continuous(unit(quat.multiply(undo, pose.rotations[:, index], resting)))
        moves, node = np.abs(places).max() > SAME_POSE, first + bone.joint
        if moves or quat.angle(turns).max() > SAME_POSE or node in nodes:
            offset = quat.rotate(quat.inverse(resting), bone.bind - rig.at[bone.joint])
            joint = file.lists["nodes"][node]
            node = file.add(
                "nodes", name=bone.name, translation=offset.tolist(), extras={SKIN_HELPER: True}
            )
            joint.setdefault("children", []).append(node)
            file.animate(node, "rotation", times, turns)
            if moves:
                file.animate(node, "translation", times, places)
        nodes.append(node)
    return nodes


def _skin(file: _File, name: str, figure: Figure, bones: list[int], first: int) -> int:
    """The figure's bones, then the skeleton's other joints, all bound in the T-pose."""
    rig = figure.rig
    others = [joint for joint in range(len(rig.skeleton)) if first + joint not in bones]
    turns = quat.to_matrix(rig.skeleton.t_pose[[*(bone.joint for bone in rig.bones), *others]])
    unbind = np.tile(np.eye(4), (len(turns), 1, 1))
    unbind[:, :3, :3] = turns  # glTF stores a matrix by columns, so this is each turn's inverse
    unbind[:, 3, :3] = -np.einsum("bi,bij->bj", np.vstack([figure.bind, rig.at[others]]), turns)
    joints = [*bones, *(first + joint for joint in others)]
    return file.add("skins", name=name, joints=joints, inverseBindMatrices=file.array(unbind))


def _dancer(
    file: _File, name: str, motion: Motion, palette: Sequence[str], extras: dict[str, str]
) -> None:
    skeleton, first, times = motion.skeleton, len(file.lists["nodes"]), file.array(motion.times)
    rotations = quat.continuous(unit(motion.rotations))
    for joint, own_name in enumerate(skeleton.names):
        children = [first + j for j, parent in enumerate(skeleton.parents) if parent == joint]
        below = {"children": children} if children else {}
        node = file.add(
            "nodes", name=own_name, translation=skeleton.offsets[joint].tolist(), **below
        )
        if joint not in skeleton.end_sites:
            file.animate(node, "rotation", times, rotations[:, joint])
        if joint in motion.translations:
            file.animate(node, "translation", times, motion.translations[joint])
    file.roots.append(file.add("nodes", name=name, children=[first], extras=extras))

    figure = figure_of(skeleton)
    skin = _skin(file, name, figure, _bones(file, figure, motion, first, times), first)
    body = file.mesh(figure.mesh, palette, figure)
    file.roots.append(file.add("nodes", name=f"{name} body", mesh=body, skin=skin))

    for prop in motion.props:
        lantern = file.mesh(lantern_mesh(prop.radius_m), palette)
        file.roots.append(node := file.add("nodes", name=prop.name, mesh=lantern))
        places = prop_positions(motion, prop)
        file.animate(node, "translation", times, np.nan_to_num(places))
        file.animate(node, "rotation", times, quat.continuous(prop_rotations(motion, prop)))
        file.animate(node, "scale", times, np.isfinite(places) * 1.0, "STEP")


def write_glb(bundle: Bundle) -> bytes:
    file = _File()
    for index, each in enumerate(bundle.performances):
        extras = {"ref": each.ref, "id": each.id, "origin": each.origin}
        _dancer(file, each.name, each.motion, palette_for(index), extras)
    asset = {"version": "2.0", "generator": "dance-motion-archive", "copyright": bundle.terms}
    tree = {
        "asset": asset | {"extras": bundle.label},
        "scene": 0,
        "scenes": [{"name": bundle.title, "nodes": file.roots}],
        "animations": [{"name": bundle.title, **file.animation}],
        "buffers": [{"byteLength": len(file.data)}],
        **file.lists,
    }
    text = json.dumps(tree, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON"),
        text,
        struct.pack("<I4s", len(file.data), b"BIN\0"),
    )
    body = b"".join([*chunks, file.data])
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
