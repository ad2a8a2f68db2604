"""Reads FBX through ufbx, in a process of its own, because that library can crash."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from archive.errors import ArchiveError
from archive.formats.node_tree import Node, Transform, sample_times, take_of
from archive.formats.stored import pack_motion, unpack_motion
from archive.formats.take import Take, distinct, pick

LONGEST_WAIT_S = 900


def read_fbx(data: bytes, root: str | None, take: str | None) -> Take:
    if not find_spec("ufbx"):
        raise ArchiveError("FBX needs an extra. In the project's folder, run: pip install '.[fbx]'")
    command = [sys.executable, "-P", "-m", __name__, json.dumps([root, take])]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=LONGEST_WAIT_S)
    except subprocess.TimeoutExpired:
        raise ArchiveError("Reading this FBX file takes too long. Export it as BVH.") from None
    if done.returncode:
        raise ArchiveError("The FBX reader crashed on this file. Export it again, or as BVH.")
    line, _, motion = done.stdout.partition(b"\n")
    if "error" in (facts := json.loads(line)):
        raise ArchiveError(facts["error"])
    weights = facts.pop("skin_weights")
    return Take(unpack_motion(motion), **facts, skin_weights=weights and np.array(weights))


def _read(data: bytes, root: str | None, take: str | None, keep: list[object]) -> Take:
    """All that ufbx hands out goes into `keep`: it crashes once an element is let go of."""
    import ufbx

    try:
        scene = ufbx.load_memory(data, ignore_embedded=True)
    except ufbx.UfbxError as error:
        raise ArchiveError(f"This is not a whole FBX file ({error}). Export it again.") from None
    found, stacks, curves = list(scene.nodes), list(scene.anim_stacks), list(scene.anim_curves)
    keep += [scene, found, stacks, curves]
    keys = [np.array([key.time for key in curve.keyframes]) for curve in curves]
    bones = {i for i, node in enumerate(found) if node.attrib_type == ufbx.ElementType.BONE}
    if not (stacks and bones and any(map(len, keys))):
        raise ArchiveError("The file holds no animated skeleton. Export it again with one.")
    names = distinct([stack.name for stack in stacks])
    stack = stacks[which := pick(names, take, "takes", "--take")]
    keep.append(animation := stack.anim)
    span = np.array([stack.time_begin, stack.time_end])
    inside = [k for times in keys if len(k := times[(times >= span[0]) & (times <= span[1])])]
    times, frame_time = sample_times([*inside, span], 1, scene.settings.frames_per_second)

    def transform(poses: list[ufbx.Transform]) -> Transform:
        parts = zip(*((p.translation, p.rotation, p.scale) for p in poses), strict=True)
        return Transform(*map(np.array, parts))

    keep.append(clusters := list(scene.skin_clusters))
    weights = np.zeros(len(found))
    for cluster in clusters:
        if cluster.bone_node:
            weights[cluster.bone_node.typed_id] += sum(cluster.weights)
    nodes = [
        Node(n.name, n.parent.typed_id if n.parent else -1, transform([n.local_transform]), weight)
        for n, weight in zip(found, weights, strict=True)
    ]

    def animated(node: int) -> Transform:
        return transform([ufbx.evaluate_transform(animation, found[node], t) for t in times])

    read = take_of(nodes, bones, animated, len(times), frame_time, root)
    read = replace(read, unit_m=scene.settings.unit_meters)
    return replace(read, name=names[which]) if len(names) > 1 else read


if __name__ == "__main__":
    held: list[object] = []
    try:
        wanted_root, wanted_take = json.loads(sys.argv[1])
        result = _read(sys.stdin.buffer.read(), wanted_root, wanted_take, held)
        about: dict[str, object] = {
            "unit_m": result.unit_m,
            "root": result.root,
            "name": result.name,
        }
        about["skin_weights"] = None if (sums := result.skin_weights) is None else sums.tolist()
        answer = json.dumps(about).encode() + b"\n" + pack_motion(result.motion)
    except ArchiveError as refusal:
        answer = json.dumps({"error": str(refusal)}).encode()
    sys.stdout.buffer.write(answer)
    sys.stdout.flush()
    os._exit(0)  # ufbx also crashes while Python shuts down
