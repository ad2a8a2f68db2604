"""Turns a BVH file into a motion, still in the file's own unit and axes."""

import re

import numpy as np

from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.kinematics.vectors import Array
from archive.engine.readers.bvh.frames import read_frames
from archive.engine.readers.bvh.hierarchy import BvhNode, read_hierarchy
from archive.engine.readers.take import Take, distinct, pick
from archive.engine.readers.text import decode
from archive.errors import ArchiveError
from archive.messages import Message

MOTION = re.compile(r"^[ \t]*MOTION[ \t]*$", re.I | re.M)
START = re.compile(r"^[ \t]*(HIERARCHY|ROOT)\b", re.I | re.M)


def read_bvh(data: bytes, encoding: str = "utf-8", root: str | None = None) -> Take:
    """Read a file. `root` picks one skeleton where it holds several."""
    text = decode(data, encoding)
    if not text or text.isspace():
        raise ArchiveError("empty-file", "The file is empty. Copy it again from its source.")
    if not START.search(text, 0, 4096):
        raise ArchiveError(
            "not-bvh", "Line 1: this is not a BVH file, which starts with HIERARCHY."
        )
    if not (section := MOTION.search(text)):
        raise ArchiveError(
            "no-motion-section",
            "Line {line}: the file ends with no MOTION section, so it holds at most a skeleton. "
            "Export the take again with its animation.",
            line=text.count("\n") + 1,
        )
    nodes = read_hierarchy(text[: section.start()])
    line = text.count("\n", 0, section.start()) + 1
    rows, frame_time, warnings = read_frames(text, section.end(), line, nodes)

    first, stop, root = _chosen(nodes, root)
    column = sum(len(node.channels) for node in nodes[:first])
    nodes = nodes[first:stop]
    skeleton = Skeleton(
        names=_distinct_names(nodes, warnings),
        parents=tuple(max(node.parent - first, -1) for node in nodes),
        offsets=np.array([node.offset for node in nodes]),
        end_sites=frozenset(j for j, node in enumerate(nodes) if node.is_end),
    )
    # Joint, then component, then frame, so that each column is copied only once.
    turns = np.zeros((len(nodes), 4, len(rows)))
    columns = rows.T
    turns[:, 3] = 1
    translations: dict[int, Array] = {}
    positioned: dict[int, Array] = {}
    for joint, node in enumerate(nodes):
        order = ""
        angles = []
        for axis, kind in node.channels:
            values = columns[column]
            column = column + 1
            if kind == "rotation":
                order += axis
                angles.append(values)
            elif kind == "position":
                shift = translations.setdefault(
                    joint, np.tile(skeleton.offsets[joint], (len(rows), 1))
                )
                shift[:, "XYZ".index(axis)] = values
                positioned.setdefault(joint, np.zeros(3))["XYZ".index(axis)] = 1
            elif not np.allclose(values, 1, atol=1e-3):
                raise ArchiveError(
                    "scaled-bone",
                    "Line {line}: '{name}' is scaled by its {axis}scale channel, and a body's "
                    "bones keep their size. Export the take again with the scale applied.",
                    line=node.line,
                    name=node.name,
                    axis=axis,
                )
        if order:
            turns[joint] = quat.from_euler(order, np.array(angles).T * (np.pi / 180)).T
    motion = Motion(skeleton, frame_time, turns.transpose(2, 0, 1), translations)
    return Take(motion, tuple(warnings), positioned, root=root)


def _chosen(nodes: list[BvhNode], root: str | None) -> tuple[int, int, str | None]:
    """Return where the wanted skeleton starts and stops among the nodes, and its name.

    The name is None if the file has only one.
    """
    starts = [j for j, node in enumerate(nodes) if node.parent < 0]
    names = distinct([nodes[j].name for j in starts])
    index = pick(names, root, "root")
    return starts[index], [*starts, len(nodes)][index + 1], names[index] if starts[1:] else None


def _distinct_names(nodes: list[BvhNode], warnings: list[Message]) -> tuple[str, ...]:
    names = distinct([node.name for node in nodes])
    warnings += [
        Message(
            "joint-renamed",
            "Two joints are named '{name}'. The one on line {line} is '{new_name}'.",
            name=node.name,
            line=node.line,
            new_name=name,
        )
        for node, name in zip(nodes, names, strict=True)
        if name != node.name and not node.is_end
    ]
    return tuple(names)
