"""Finds a prop's markers among those that are no dancer's."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from archive.engine.fitting.markers.cluster import FEWEST, fit_cluster, is_enough
from archive.engine.fitting.markers.labels import key_of
from archive.engine.kinematics.vectors import length
from archive.engine.readers.markers.points import Markers
from archive.engine.readers.take import RigidTrack, find_prop
from archive.errors import ArchiveError
from archive.messages import listed

RIGID_M, MOVED_M = 0.02, 0.1
_NUMBERED = re.compile(r"(.+?)[ _.-]*\d+")


def _groups(file: Markers, taken: Collection[int]) -> dict[str, list[int]]:
    """Group the other markers by their subject, as in Ball:top, or their stem, as in Ball1."""
    groups = defaultdict[str, list[int]](list)
    for column, label in enumerate(file.labels):
        subject, _, rest = label.rpartition(":")
        numbered = _NUMBERED.fullmatch(rest)
        is_a_dancers = any(file.labels[own].startswith(f"{subject}:") for own in taken)
        stem = numbered[1] if numbered else rest.rpartition("_")[0]
        if column not in taken and (name := subject if subject and not is_a_dancers else stem):
            groups[name].append(column)
    return {name: own for name, own in groups.items() if is_enough(file.points[:, own]).any()}


def columns_of(file: Markers, taken: Collection[int], wanted: str) -> tuple[str, list[int]]:
    """Return the name and the markers of the prop: a group, or labels with commas between."""
    labels = [label.strip() for label in re.split("[,，]", wanted) if label.strip()]
    if len(labels) == 1:
        groups = _groups(file, taken)
        return [*groups.items()][find_prop([*groups], wanted)]
    known = {key_of(label.rpartition(":")[2]): place for place, label in enumerate(file.labels)}
    known |= {key_of(label): place for place, label in enumerate(file.labels)}
    if absent := [label for label in labels if key_of(label) not in known]:
        raise ArchiveError(
            "labels-absent", "The file has no markers {labels}.", labels=listed(absent)
        ).on_field("prop")
    columns = [*dict.fromkeys(known[key_of(label)] for label in labels)]
    if not is_enough(file.points[:, columns]).any():
        raise ArchiveError(
            "too-few-prop-markers",
            "A prop needs {fewest} markers that are seen at one time.",
            fewest=FEWEST,
        ).on_field("prop")
    return "lantern", columns


def cluster_track(file: Markers, name: str, columns: list[int], unit_m: float) -> RigidTrack:
    cluster = fit_cluster(file.points[:, columns])
    if cluster.residual * unit_m > RIGID_M:
        raise ArchiveError(
            "prop-not-rigid",
            "The markers of '{name}' move against each other by {residual_cm:.0f} cm, so they are "
            "not on one rigid thing. Give `prop` the labels that are, with commas between.",
            name=name,
            residual_cm=cluster.residual * unit_m * 100,
        ).on_field("prop")
    size = 2 * cluster.radius if cluster.radius else None
    return RigidTrack(name, cluster.centres, cluster.rotations, size)


def moving_clusters(file: Markers, taken: Collection[int], unit_m: float) -> Iterator[str]:
    """Name the groups of other markers that move as one rigid thing."""
    for name, columns in _groups(file, taken).items():
        cluster = fit_cluster(file.points[:, columns])
        way = length(np.nanmax(cluster.centres, 0) - np.nanmin(cluster.centres, 0))
        if cluster.residual * unit_m < RIGID_M and way * unit_m > MOVED_M:
            yield name
