"""Follows every frame of a version back through the time maps. It loads no motion."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from archive.engine.kinematics.signals import interpolate
from archive.engine.kinematics.timeline import Stretch
from archive.engine.kinematics.vectors import Array, Mask
from archive.store.graph.versions import Derivation

SOURCE_FRAMES = "source_frames"  # in the report of an import that was recognised by its motion
A_CUT = 2  # frames; half way to a neighbour that is further off than this lies across a cut
Ancestry = Mapping[UUID, Derivation]


class Node(NamedTuple):
    """A version or a draft, as far as following its frames goes."""

    frames: int
    inputs: Sequence[UUID]
    links: Sequence[Stretch]


class Followed(NamedTuple):
    """For each frame of a version: where it comes from, and whether it is still the same."""

    source: NDArray[np.intp]
    """A place in the nodes' order."""
    frame: Array
    untouched: Mask


def links_of(made: Derivation, ancestry: Ancestry) -> list[Stretch]:
    """Return a version's time map onto other versions. An import's stored one is onto its file."""
    if made.file_digest is None:
        return [Stretch(**stretch) for stretch in made.time_map]
    if made.version.operation == "estimate":  # even of our own film, no pose is that version's
        return []
    # The file is one of our own exports, which may have another frame rate.
    wholes = [(0, ancestry[id].version.frames - 1) for id in made.inputs]
    return [
        Stretch(i, 0, made.version.frames - 1, first, last, False)
        for i, (first, last) in enumerate(made.report.get(SOURCE_FRAMES, wholes))
    ]


def nodes_of(ancestry: Ancestry) -> dict[UUID, Node]:
    return {
        id: Node(d.version.frames, d.inputs, links_of(d, ancestry)) for id, d in ancestry.items()
    }


def _runs(links: Sequence[Stretch]) -> list[list[int]]:
    """Return, for each stretch, the first and last frame of the unbroken use of its input."""
    runs, open_ends = [], dict[tuple[int, int], tuple[list[int], float]]()
    for link in links:
        run, left_at = open_ends.pop((link.input, link.first - 1), (None, 0))
        if run is None or abs(link.source_first - left_at) > 2 * A_CUT:
            run = [link.first, link.last]
        run[1], open_ends[link.input, link.last] = link.last, (run, link.source_last)
        runs.append(run)
    return runs


def follow(nodes: Mapping[UUID, Node], start: UUID, stops: Collection[UUID] = ()) -> Followed:
    """Trace every frame of a version back to the files, or to the versions in `stops`.

    Where two inputs are mixed, it follows the nearer.
    """
    places, found = {id: place for place, id in enumerate(nodes)}, dict[UUID, Followed]()
    needed = Counter(id for made in nodes.values() for id in made.inputs)
    for id in TopologicalSorter({id: d.inputs for id, d in nodes.items()}).static_order():
        made, count = nodes[id], nodes[id].frames
        links = [] if id in stops else made.links
        own = np.full(count, not links)
        now = Followed(np.full(count, places[id]), np.arange(count, dtype=float), own)
        depth, covered = np.full(count, -1), np.zeros(count, int)
        for link, (first, last) in zip(links, _runs(links), strict=True):
            frames, before = np.arange(link.first, link.last + 1), found[made.inputs[link.input]]
            covered[frames] += 1
            there = np.linspace(link.source_first, link.source_last, len(frames))
            inside = np.minimum(frames - first, last - frames)
            nearer = inside > depth[frames]
            frames, there = frames[nearer], np.clip(there[nearer], 0, len(before.frame) - 1)
            rows, depth[frames] = there.round().astype(int), inside[nearer]
            between, nearest = interpolate(before.frame, there), before.frame[rows]
            now.frame[frames] = np.where(np.abs(between - nearest) < A_CUT, between, nearest)
            now.source[frames] = before.source[rows]
            now.untouched[frames] = before.untouched[rows] & (not link.changed)
        now.untouched[covered > 1] = False
        if id == start:
            return now
        found[id] = now
        for source in made.inputs:  # a long chain holds only a few of these at a time
            needed[source] -= 1
            if not needed[source]:
                del found[source]
    raise KeyError(start)
