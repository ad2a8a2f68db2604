"""Reads from the lineage how versions came from their files, which is what `join` judges by."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy.orm import Session

from archive.engine.operations.readings import History, Reading
from archive.models.versions import VersionRow
from archive.store.editing.drafts import Draft
from archive.store.graph.lineage import ancestry
from archive.store.graph.time_maps import follow, nodes_of
from archive.store.graph.versions import JOIN


def histories_of(session: Session, ids: Sequence[UUID]) -> list[History]:
    """Return each version's history. Those that one derivation made are together already."""
    histories = [history_of(session, id) for id in ids]
    derivations = {session.get_one(VersionRow, id).derivation_id for id in ids}
    if len(derivations) == 1 and len(set(ids)) == len(ids):
        return [History(each.name) for each in histories]
    return histories


def history_of(session: Session, id: UUID) -> History:
    above = ancestry(session, id)
    name, later = above[id].version.ref, []
    made = above[id]
    while made.inputs and not made.file_digest:
        later.append(made)
        made = above[made.inputs[made.time_map[0]["input"] if made.time_map else 0]]
    version = made.version
    if version.operation not in ("import", "estimate"):
        return History(name)
    take = f"{made.file_digest} {session.get_one(VersionRow, version.id).derivation.take}"
    reading = _reading(take, made.parameters, made.warnings, version.frames, version.frame_time)
    scaled = (each.parameters["unit_m"] for each in later if each.version.operation == JOIN)
    reading = replace(
        reading,
        unit_m=next(filter(None, scaled), reading.unit_m),
        source_frames=follow(nodes_of(above), id, [version.id]).frame,
        edits=tuple(each.version.operation for each in (made, *later[::-1])),
    )
    return History(name, reading)


def history_of_import(name: str, made: Draft) -> History:
    """Return the history of a capture that has been read, and is not stored yet."""
    assert made.file
    motion, parameters = made.result.motion, made.parameters.model_dump()
    take = f"{made.file.digest} {made.take}"
    return History(
        name, _reading(take, parameters, made.result.warnings, len(motion), motion.frame_time)
    )


def _reading(
    take: str,
    parameters: Mapping[str, Any],
    warnings: Sequence[str],
    frames: int,
    frame_time: float,
) -> Reading:
    """An estimate has none of these parameters, and the first release kept no codes of warnings."""
    stated = parameters.get("stated", {})
    return Reading(
        take=take,
        unit_m=parameters.get("unit_m", 1.0),
        unit_is_stated=bool(stated.get("unit")),
        height_m=stated.get("height"),
        up=parameters.get("up", "y"),
        up_is_sure=all(getattr(each, "code", "") != "up-guessed" for each in warnings),
        first_frame=parameters.get("first_frame", 0),
        frames=frames,
        frame_time=frame_time,
        source_frames=np.arange(frames, dtype=float),
    )
