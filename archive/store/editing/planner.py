"""Plans an edit as a list of drafts: any conversions, the edit itself, then any correction."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy.orm import Session

from archive.engine.kinematics.motion import Motion
from archive.engine.operations import operation
from archive.engine.physics.margins import EditedSpan
from archive.engine.physics.mass import MassModel
from archive.engine.records import Record
from archive.errors import InvalidError
from archive.models.catalogue import ClipRow, PerformerRow
from archive.models.versions import VersionRow
from archive.store.catalog.kinds.clips import Clips
from archive.store.db.database import Database
from archive.store.editing.drafts import Draft, NewClip, Source, draft, load_source
from archive.store.graph.lineage import ancestry
from archive.store.graph.mass_models import load_model, model_of
from archive.store.graph.time_maps import Node, follow, nodes_of
from archive.store.graph.versions import Ref, version_row

INHERITED = ("set", "performer")
"""What a new clip takes over from its sources, where they all agree."""


@dataclass(frozen=True)
class EditInputs:
    """All that an edit needs from the archive, read in one go."""

    sources: list[Source]
    clip_ids: list[UUID]
    clip_fields: list[dict[str, Any]]
    mass_model: tuple[UUID, MassModel]

    def new_clip(self, name: str | None) -> NewClip:
        joined = "+".join(fields["name"] for fields in self.clip_fields)
        fields = {**_shared(self.clip_fields), "name": joined if name is None else name}
        return NewClip(fields, renamable=name is None)

    def target(self, operation_name: str, name: str | None) -> UUID | NewClip:
        """Return the clip that an operation's result goes into."""
        starts_clip = name is not None or operation(operation_name).starts_clip
        return self.new_clip(name) if starts_clip else self.clip_ids[0]


def gather(
    session: Session, refs: Sequence[Ref], at_hand: Mapping[UUID, Motion] | None = None
) -> EditInputs:
    """Load an edit's inputs. `at_hand` has motions that need not be loaded again, by version."""
    if not refs:
        raise InvalidError("clip-needed", "Name at least one clip to work on.")
    rows = [version_row(session, ref) for ref in refs]
    loaded = {row.id: load_source(session, row, (at_hand or {}).get(row.id)) for row in set(rows)}
    performer = session.get_one(ClipRow, rows[0].clip_id).performer_id
    model_id = model_of(session, session.get(PerformerRow, performer) if performer else None)
    return EditInputs(
        sources=[loaded[row.id] for row in rows],
        clip_ids=[row.clip_id for row in rows],
        clip_fields=[Clips.read(session, session.get_one(ClipRow, row.clip_id)) for row in rows],
        mass_model=(model_id, load_model(session, model_id)),
    )


def _shared(clips: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {key: clips[0][key] for key in INHERITED if all(c[key] == clips[0][key] for c in clips)}


def new_clip_fields(session: Session, refs: Sequence[Ref], name: str) -> dict[str, Any]:
    """Return the fields of a new clip that is made from these versions."""
    ids = {version_row(session, ref).clip_id for ref in set(refs)}
    return _shared([Clips.read(session, session.get_one(ClipRow, id)) for id in ids]) | {
        "name": name
    }


def edited_spans_of(database: Database, id: UUID, drafts: Sequence[Draft] = ()) -> list[EditedSpan]:
    """Return the edited frames of a version or a draft, by the import that each comes from."""
    nodes = {
        d.id: Node(len(d.result.motion), [s.id for s in d.sources], d.result.time_map)
        for d in drafts
    }
    stored = {id, *(source for node in nodes.values() for source in node.inputs)} - nodes.keys()
    with database.read() as session:
        nodes |= nodes_of(ancestry(session, *stored))
        source, frames, untouched = follow(nodes, id)
        edited_spans = []
        for place in np.unique(source[~untouched]):
            own = np.flatnonzero((source == place) & ~untouched)
            row = session.get_one(VersionRow, [*nodes][place])
            edited_spans.append(EditedSpan(own, load_source(session, row).motion, frames[own]))
    return edited_spans


def plan(
    database: Database,
    name: str,
    request: Mapping[str, Any],
    inputs: EditInputs,
    clip: UUID | NewClip,
    note: str = "",
    correct: bool = False,
) -> list[Draft]:
    if operation(name).takes_file:
        raise InvalidError(
            "operation-takes-file",
            "'{name}' makes a clip from a file, not from other clips.",
            name=name,
        )
    model = inputs.mass_model
    drafts: list[Draft] = []
    sources = inputs.sources
    if operation(name).converts_sources:
        asked = operation(name).request.of(request)
        drafts, sources = _converted(inputs, asked)
    edited_spans = (
        edited_spans_of(database, sources[0].id) if operation(name).takes_edited_spans else ()
    )
    drafts.append(
        draft(name, request, sources, clip, note=note, mass_model=model, edited_spans=edited_spans)
    )
    if correct and name != "correct":
        last = drafts[-1].as_source
        edited_spans = edited_spans_of(database, drafts[-1].id, drafts)
        drafts.append(
            draft("correct", {}, [last], clip, mass_model=model, edited_spans=edited_spans)
        )
    return drafts


def conversions(source: Source, fields: Mapping[str, Any], like: EditInputs) -> list[Draft]:
    """Return drafts that give a source the skeleton and frame rate of the first of `like`.

    They go into a clip of their own, so that they never become the latest version of a capture.
    """
    first = like.sources[0]
    name = f"{fields['name']}-as-{like.clip_fields[0]['name']}"
    drafts = []
    clip = NewClip({**{key: fields[key] for key in INHERITED}, "name": name}, renamable=True)
    if not source.motion.skeleton.matches(first.motion.skeleton):
        drafts.append(draft("retarget", {}, [source, first], clip))
        source = drafts[-1].as_source
    if not math.isclose(source.motion.frame_time, first.motion.frame_time, rel_tol=1e-3):
        drafts.append(draft("retime", {"fps": 1 / first.motion.frame_time}, [source], clip))
    return drafts


def refuse_frame_numbers(request: Record) -> None:
    if re.search(r'"\d+f"', request.model_dump_json()):
        raise InvalidError(
            "frame-rates-differ", "These clips' frame rates differ. Give the times in seconds."
        )


def _converted(inputs: EditInputs, request: Record) -> tuple[list[Draft], list[Source]]:
    distinct = {
        s.id: (s, fields) for s, fields in zip(inputs.sources, inputs.clip_fields, strict=True)
    }
    made = {id: conversions(*each, inputs) for id, each in distinct.items()}
    drafts = [each for own in made.values() for each in own]
    if any(each.operation == "retime" for each in drafts):
        refuse_frame_numbers(request)
    return drafts, [made[s.id][-1].as_source if made[s.id] else s for s in inputs.sources]
