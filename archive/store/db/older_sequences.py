"""Reads a sequence as the logs and the bags of releases 411f2c8 and cfe746b hold it.

Those kept each dancer's steps in rows of their own, with a delay and a path by dancer.
"""

from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]


def _is_older(value: Mapping[str, Any]) -> bool:
    return any("steps" in dancer for dancer in value.get("dancers", ()))


def _in_sections(dancers: list[Json]) -> tuple[list[Json], Json]:
    """Return the dancers without their steps, and the `sections` that hold those, if any do."""
    cast, parts = [], []
    for dancer in dancers:
        options = dict(dancer["options"])
        own = {key: options.pop(key, None) for key in ("delay", "path")}
        own["steps"] = [{**step["options"], "ref": step["version_id"]} for step in dancer["steps"]]
        if stated := {key: value for key, value in own.items() if value}:
            parts.append({"who": [dancer["name"]], **stated})
        cast.append({k: v for k, v in dancer.items() if k != "steps"} | {"options": options})
    section = {"name": "", "counts": None, "parts": parts, "formation": None}
    return cast, {"sections": [section]} if parts else {}


def snapshot_as_today(snapshot: Mapping[str, Any]) -> Json:
    """Return an entry's snapshot as it would be stored now. Only a sequence's may change."""
    if not _is_older(snapshot):
        return dict(snapshot)
    cast, sections = _in_sections(snapshot["dancers"])
    return {**snapshot, "dancers": cast, "options": snapshot["options"] | sections}


def history_as_today(history: Mapping[str, Any]) -> Json:
    """Return the history of an entry's fields, with any `arrangement` in it as it would be now."""
    edits = dict(history)
    for id, edit in history.items():
        if _is_older(arrangement := edit["fields"].get("arrangement", {})):
            cast, sections = _in_sections(arrangement["dancers"])
            fields = edit["fields"] | {"arrangement": arrangement | sections | {"dancers": cast}}
            edits[id] = edit | {"fields": fields}
    return edits
