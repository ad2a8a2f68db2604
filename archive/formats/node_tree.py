"""Turns a scene's animated nodes, as glTF and FBX have them, into a motion."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from archive import limits
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.skeleton import Skeleton
from archive.engine.kinematics.vectors import Array, length, unit
from archive.errors import ArchiveError
from archive.formats.take import Take, distinct, pick
from archive.formats.text import LARGEST_VALUE

EVEN_SCALE = 0.01


class Transform(NamedTuple):
    """Shaped (frames, ...), with one frame where it never changes."""

    translation: Array
    rotation: Array
    scale: Array


@dataclass(frozen=True)
class Node:
    name: str
    parent: int
    rest: Transform
    skin_weight: float = 0.0


def sample_times(keys: Sequence[Array], joints: int, least_fps: float = 1.0) -> tuple[Array, float]:
    """Even times over all the keys, as close as those of the densest curve, and their spacing.

    Keys that are few or uneven are a drawn curve and no capture. They get 30 frames a second.
    """
    first, last = min(times[0] for times in keys), max(times[-1] for times in keys)
    gaps, fps = np.diff(max(keys, key=len)), 30.0
    if len(gaps) and (usual := float(np.median(gaps))) > 1e-4 and usual <= 0.1:
        fps = 1 / float(gaps[np.abs(gaps / usual - 1) < 0.5].mean())
    # Even keys are trusted: rounding 59.999 to 60 would slide a long take off its own frames.
    slack = 0.005 if not len(gaps) or np.ptp(gaps) > 2e-4 else 0.002 / max(last - first, 0.4)
    fps = max(round(fps) if abs(fps - round(fps)) < slack else fps, least_fps)
    limits.check_motion_size((last - first) * fps, joints)
    return first + np.arange(round((last - first) * fps) + 1) / fps, 1 / fps


def take_of(
    nodes: Sequence[Node],
    bones: Collection[int],
    animated: Callable[[int], Transform],
    frames: int,
    frame_time: float,
    root: str | None,
) -> Take:
    """The motion of one skeleton, with no rotation in its rest pose.

    What carries the skeleton is folded into its root, and scale into the bones' lengths.
    """
    chains = {bone: _chain(nodes, bone) for bone in sorted(bones)}
    tops = [bone for bone, chain in chains.items() if sum(n in bones for n in chain) == 1]
    # Rigs keep lone helper bones beside the skeleton.
    carrying = {node for chain in chains.values() for node in chain[:-1]}
    tops = [top for top in tops if top in carrying] or tops
    names = distinct([nodes[top].name for top in tops])
    top = tops[which := pick(names, root, "skeletons", "--root")]
    below = {n: tuple(c[: i + 1]) for c in chains.values() if top in c for i, n in enumerate(c)}
    order = sorted((n for n, chain in below.items() if top in chain), key=below.__getitem__)
    limits.check_motion_size(frames, len(order))

    def local(node: int, of: Callable[[int], Transform]) -> tuple[Array, Array, float]:
        place, turn, size = np.zeros(3), quat.IDENTITY, 1.0
        for step in chains[top] if node == top else [node]:
            translation, rotation, scale = parts = of(step)
            usable = all((np.abs(part) < LARGEST_VALUE).all() for part in parts)
            if not (usable and length(rotation).min() > 0.1):
                raise ArchiveError(f"'{nodes[step].name}' has values that are not usable numbers.")
            even = float(np.median(scale))
            if step in carriers and not np.abs(scale - even).max() < EVEN_SCALE * even:
                raise ArchiveError(
                    f"'{nodes[step].name}' is stretched, mirrored or changes its size, and a "
                    "body's bones do not. Export the take again with the scale applied."
                )
            place = place + quat.rotate(turn, translation * size)
            turn, size = quat.multiply(turn, unit(rotation)), size * even
        return place, turn, size

    carriers = {nodes[node].parent for node in order} | set(chains[top][:-1])
    joints: list[tuple[str, int, Array, Array]] = []
    above, ends, translations = {nodes[top].parent: (-1, quat.IDENTITY, 1.0)}, set(), {}
    for node in order:
        parent, outer, size = above[nodes[node].parent]
        resting = local(node, lambda n: nodes[n].rest)
        (place, turn, own_size) = local(node, animated)
        inner, joint = quat.multiply(outer, resting[1][0]), len(joints)
        above[node] = (joint, inner, size * own_size)
        translations[joint] = np.broadcast_to(quat.rotate(outer, place * size), (frames, 3))
        rotation = quat.multiply(outer, turn, quat.inverse(inner))
        name = " ".join(nodes[node].name.replace("{", "(").replace("}", ")").split()) or "joint"
        joints.append((name, parent, np.median(translations[joint], axis=0), rotation))
        if node not in carriers:
            ends.add(joint + 1)
            joints.append((f"{name}.end", joint, np.zeros(3), quat.IDENTITY))
    own_names, parents, offsets, turns = zip(*joints, strict=True)
    skeleton = Skeleton(tuple(distinct(own_names)), parents, np.array(offsets), frozenset(ends))
    rotations = np.stack([np.broadcast_to(turn, (frames, 4)) for turn in turns], 1)
    motion = Motion(skeleton, frame_time, rotations, translations)
    weights = np.zeros(len(skeleton))
    weights[[above[node][0] for node in order]] = [nodes[node].skin_weight for node in order]
    root = names[which] if len(names) > 1 else None
    return Take(motion, root=root, skin_weights=weights if weights.any() else None)


def _chain(nodes: Sequence[Node], node: int) -> list[int]:
    """From the top of the scene down to a node. The limit also ends a loop of parents."""
    chain = [node]
    while nodes[chain[-1]].parent >= 0:
        chain.append(nodes[chain[-1]].parent)
        limits.check_motion_size(0, len(chain))
    return chain[::-1]
