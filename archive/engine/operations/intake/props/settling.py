"""Settles which thing in a file is the prop, and its mass and size."""

from collections.abc import Sequence
from typing import NamedTuple

from archive.engine.operations.intake.markers.records import MarkerFit
from archive.engine.operations.intake.props.clusters import (
    cluster_track,
    columns_of,
    moving_clusters,
)
from archive.engine.readers.markers.points import Markers
from archive.engine.readers.take import RigidTrack, Take, find_prop
from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages import Message, listed

USUAL_KG, LARGEST_M = 1.5, 5


class AskedProp(NamedTuple):
    name: str | None
    mass_kg: float | None
    size_m: float | None


class CapturedProp(Record):
    name: str
    """As the file has it."""
    columns: tuple[int, ...] = ()
    """Its markers, among the file's."""
    mass_kg: float
    size_m: float


def prop_in_scene(
    take: Take, asked: AskedProp, unit_m: float, assumed: list[Message]
) -> CapturedProp | None:
    """Settle the object that was asked for. What has to be guessed is added to `assumed`."""
    if take.prop:
        return _measured(take.prop, asked, unit_m, assumed)
    if asked.name:  # the format has no objects
        find_prop([], asked.name)
    assumed += _left_out(asked, take.moving_objects)
    return None


def prop_among_markers(
    file: Markers, fit: MarkerFit, asked: AskedProp, unit_m: float, assumed: list[Message]
) -> CapturedProp | None:
    """Settle the markers that were asked for. What has to be guessed is added to `assumed`."""
    unused = [label.rpartition(":")[2] in fit.unused for label in file.labels]
    taken = {column for column, is_unused in enumerate(unused) if not is_unused}
    taken |= {marker.column for marker in fit.placed}
    if not asked.name:
        assumed += _left_out(asked, [*moving_clusters(file, taken, unit_m)])
        return None
    name, columns = columns_of(file, taken, asked.name)
    prop = _measured(cluster_track(file, name, columns, unit_m), asked, unit_m, assumed)
    return prop.model_copy(update={"columns": tuple(columns)})


def _measured(
    track: RigidTrack, asked: AskedProp, unit_m: float, assumed: list[Message]
) -> CapturedProp:
    size = asked.size_m or (track.size and round(track.size * unit_m, 4))
    if not size or size > LARGEST_M:
        raise ArchiveError(
            "prop-size-needed",
            "The file does not show how large '{name}' is. Give `prop-size`.",
            name=track.name,
        ).on_field("prop_size")
    if not asked.mass_kg:
        assumed.append(
            Message(
                "prop-mass-guessed",
                "No capture tells a prop's mass, so it was taken as {mass_kg:g} kg. Set "
                "`prop-mass`.",
                mass_kg=USUAL_KG,
            )
        )
    return CapturedProp(name=track.name, mass_kg=asked.mass_kg or USUAL_KG, size_m=size)


def _left_out(asked: AskedProp, moving: Sequence[str]) -> list[Message]:
    """Say what could have been taken as a prop, where none was asked for."""
    if asked.mass_kg or asked.size_m:
        raise ArchiveError("option-needs-another", "`prop-mass` and `prop-size` need `prop`.")
    if not moving:
        return []
    warning = Message(
        "prop-left-out",
        "The file also has something that moves, which was left out: {names}. To take it as the "
        "dancer's prop, use `prop='{name}'`.",
        names=listed(moving),
        name=moving[0],
    )
    return [warning]
