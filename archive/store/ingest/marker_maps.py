"""Keeps a marker map with the file that it was given for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from archive.engine.readers.captures import MARKER_FORMATS
from archive.errors import ArchiveError
from archive.store.db.files import file_name, read_file
from archive.store.editing.drafts import File


def with_marker_map(
    file: File, format: str, options: Mapping[str, Any]
) -> tuple[File, dict[str, Any]]:
    """Return the file with the map as its companion, and the options with the map's name.

    An empty option takes a stored map away. A folder's other captures have no use for one.
    """
    if "marker_map" not in options:
        return file, dict(options)
    if format not in MARKER_FORMATS:
        return file, {**options, "marker_map": None}
    if not options["marker_map"]:
        return replace(file, companions=()), {**options, "marker_map": None}
    path = Path(options["marker_map"])
    try:
        name, data = file_name(path), read_file(path)
    except ArchiveError as error:
        raise ArchiveError(
            "companion-unreadable", "It needs {path}. {error}", path=path, error=error
        ).on_field("marker_map") from None
    return replace(file, companions=((name, data),)), {**options, "marker_map": name}
