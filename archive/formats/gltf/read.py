"""Reads one animation of one skeleton from a glTF file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.signals import interpolate
from archive.engine.kinematics.vectors import Array, length, unit
from archive.errors import ArchiveError
from archive.formats.gltf.document import SKIN_HELPER, Document, well_formed
from archive.formats.node_tree import Node, Transform, sample_times, take_of
from archive.formats.take import Take, distinct, pick

RESTING = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
ON_A_KEY = 2e-3  # of a frame; times are stored in single precision


def read_gltf(data: bytes, buffers: Sequence[bytes], root: str | None, take: str | None) -> Take:
    with well_formed():
        document = Document(data, buffers)
        tree = document.json
        if not (animations := tree.get("animations")):
            raise ArchiveError("The file holds no animation. Export it again with one.")
        names = distinct([str(a.get("name") or i + 1) for i, a in enumerate(animations)])
        animation = animations[which := pick(names, take, "takes", "--take")]
        curves = {
            (target["node"], target["path"]): animation["samplers"][channel["sampler"]]
            for channel in animation["channels"]
            if (target := channel["target"])["path"] in RESTING and "node" in target
        }
        bones = {joint for skin in tree.get("skins", []) for joint in skin["joints"]}
        bones -= {
            i for i, node in enumerate(tree["nodes"]) if node.get("extras") == {SKIN_HELPER: True}
        }
        bones = bones or {node for node, _ in curves}
        parents = {c: i for i, node in enumerate(tree["nodes"]) for c in node.get("children", [])}
        weights = _skin_weights(document)
        nodes = [
            Node(str(node.get("name", f"node{i}")), parents.get(i, -1), _rest(node), weights[i])
            for i, node in enumerate(tree["nodes"])
        ]
        keys = {s["input"]: document.array(s["input"])[:, 0] for s in curves.values()}
        if not keys or any((np.diff(times) <= 0).any() for times in keys.values()):
            raise ArchiveError(f"The take '{names[which]}' moves no joint, or its times go back.")
        times, frame_time = sample_times([*keys.values()], 1)

        @cache
        def animated(node: int) -> Transform:
            parts = list(nodes[node].rest)
            for index, path in enumerate(RESTING):
                if sampler := curves.get((node, path)):
                    values = document.array(sampler["output"]).reshape(-1, len(RESTING[path]))
                    mode = sampler.get("interpolation", "LINEAR")
                    parts[index] = _sampled(keys[sampler["input"]], values, mode, times)
            return Transform(*parts)

        read = take_of(nodes, bones, animated, len(times), frame_time, root)
        ours = tree["asset"].get("extras")
        origin = ours.get("origin") if isinstance(ours, dict) else None
    name = names[which] if len(names) > 1 else None
    return replace(read, unit_m=1.0, name=name, origin=origin and str(origin))


def _skin_weights(document: Document) -> Array:
    """(nodes,): the sum of the weights of every skinned vertex on each node."""
    tree = document.json
    sums = np.zeros(len(tree["nodes"]))
    for node in (node for node in tree["nodes"] if "skin" in node and "mesh" in node):
        joints = np.array(tree["skins"][node["skin"]]["joints"])
        for primitive in tree["meshes"][node["mesh"]]["primitives"]:
            for name, index in (attributes := primitive["attributes"]).items():
                if name.startswith("JOINTS_"):
                    with suppress(ArchiveError, LookupError):  # a packed mesh stops no motion
                        weights = document.array(attributes[name.replace("JOINTS", "WEIGHTS")])
                        np.add.at(sums, joints[document.array(index, True).astype(int)], weights)
    return sums


def _rest(node: dict[str, Any]) -> Transform:
    if "matrix" not in node:
        parts = (np.reshape(node.get(k, v), (1, len(v))).astype(float) for k, v in RESTING.items())
        return Transform(*parts)
    columns = np.array(node["matrix"], float).reshape(4, 4)
    scale = length(columns[:3, :3]) * np.sign(np.linalg.det(columns[:3, :3]))
    axes = columns[:3, :3].T / scale if scale.all() else np.eye(3)
    return Transform(columns[3:, :3], Rotation.from_matrix(axes).as_quat()[None], scale[None])


def _sampled(keys: Array, values: Array, mode: str, times: Array) -> Array:
    if mode == "CUBICSPLINE":
        before, values, after = values.reshape(len(keys), 3, -1).swapaxes(0, 1)
        if len(keys) > 1:  # a key has two tangents, so each interval is a spline of its own
            ends = np.stack([keys[:-1], np.nextafter(keys[1:], -np.inf)], 1).ravel()
            points, slopes = (
                np.stack(pair, 1).reshape(len(ends), -1)
                for pair in ((values[:-1], values[1:]), (after[:-1], before[1:]))
            )
            return CubicHermiteSpline(ends, points, slopes)(
                np.clip(times, ends[0], ends[-2:].max())
            )
    if len(values) != len(keys):
        raise ValueError("a curve has more or fewer values than times")
    at = np.interp(times, keys, np.arange(len(keys)))
    at = np.where(np.abs(at - at.round()) < ON_A_KEY, at.round(), at)
    if mode == "STEP":
        return np.asarray(values[at.astype(int)])
    if values.shape[1] == 3:
        return interpolate(values, at)
    below, turns = at.astype(int), unit(values)
    return quat.slerp(turns[below], turns[np.minimum(below + 1, len(keys) - 1)], at - below)
