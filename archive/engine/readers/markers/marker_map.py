"""Reads a marker map: a TOML file that says where on the body each label sits."""

from typing import Annotated, Any

from pydantic import Field

from archive.engine.fitting.body import NAMES, BodySite
from archive.engine.fitting.markers.labels import key_of, known_site
from archive.engine.readers.toml_text import read_toml
from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages import listed

JOINTS = {key_of(name): name for name in NAMES if not name.endswith(".end")}
CENTRE_SLACK_M = 0.01
Metres = Annotated[float, Field(ge=-0.6, le=0.6)]


class _Place(Record):
    at: str
    offset: tuple[Metres, Metres, Metres] = (0, 0, 0)
    slack: Annotated[float, Field(ge=0.001, le=0.3)] = 0.03
    on_parent: bool = False


def read_marker_map(data: bytes) -> dict[str, BodySite | None]:
    """Read the site of each label. None stands for a marker that is to be left out."""
    try:
        document = read_toml(data)
        if document.keys() != {"markers"} or not isinstance(document["markers"], dict):
            raise ArchiveError(
                "no-markers-table", "It needs one table, [markers], with a line for each label."
            )
        return {label: _site(label, value) for label, value in document["markers"].items()}
    except ArchiveError as error:
        raise ArchiveError(
            "unreadable-marker-map", "The marker map cannot be read. {error}", error=error
        ).on_field("marker_map") from None


def _site(label: str, value: Any) -> BodySite | None:
    if value == "":
        return None
    if isinstance(value, str):
        if key_of(value) in JOINTS:
            return BodySite(JOINTS[key_of(value)], slack_m=CENTRE_SLACK_M)
        if site := known_site(value):
            return site
        raise ArchiveError(
            "unknown-marker-place",
            "'{value}' is neither a joint nor a label of a known marker set, such as LKNE.",
            value=value,
        )
    if not isinstance(value, dict) or "at" not in value:
        raise ArchiveError(
            "bad-marker-entry",
            "'{label}' needs a known label, a joint, or a table with 'at'. Put a label with a "
            "full stop in quotes.",
            label=label,
        )
    try:
        place = _Place.of(value)
    except ArchiveError as error:
        raise ArchiveError(error.message.within(label)) from None
    if not (joint := JOINTS.get(key_of(place.at))):
        raise ArchiveError(
            "no-such-joint",
            "'{at}' is no joint. Use: {joints}.",
            at=place.at,
            joints=listed(JOINTS.values()),
        )
    return BodySite(joint, place.offset, place.slack, place.on_parent and joint != NAMES[0])
