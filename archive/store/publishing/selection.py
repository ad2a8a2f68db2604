"""Which entries may go on the public site, and why the others may not.

An entry goes out if it is open today and not retired. A version also needs the recorded consent
of every performer of every clip that it comes from.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload, undefer_group

from archive.errors import ArchiveError
from archive.models.attachments import AttachmentRow
from archive.models.catalogue import ClipRow, DanceSetRow, MovementRow, PerformerRow
from archive.models.sequences import DancerRow, SequenceRow
from archive.models.versions import DerivationRow, InputRow, VersionRow
from archive.store.access.restrictions import in_force
from archive.store.catalog.attachments import Attachments
from archive.store.catalog.dates import bounds
from archive.store.catalog.media import medium_of
from archive.store.catalog.sequence import Sequence as Plan
from archive.store.editing.sequence_render import rendered
from archive.store.graph.versions import CONVERSIONS, Version, select_versions, version_from


@dataclass(frozen=True)
class LeftOut:
    kind: str
    name: str
    reason: str


class Source(NamedTuple):
    """A version, with what it was made from."""

    version: Version
    clip: UUID
    file: str | None
    inputs: list[UUID]


class Rendered(NamedTuple):
    row: SequenceRow
    plan: Plan
    versions: list[UUID]
    music: AttachmentRow | None


def has_consent(row: PerformerRow) -> bool:
    return bool(row.consent_scope or row.consent_evidence or any(bounds(row.consent_date)))


class Selection:
    """Its dictionaries hold what goes out, by id and in the order of the names."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.left_out: list[LeftOut] = []
        whole = undefer_group("personal"), selectinload(PerformerRow.teacher_links)
        self.all_performers = self._rows(PerformerRow, *whole)
        self.all_clips = self._rows(ClipRow, selectinload(ClipRow.performer_links))
        self.all_movements = self._rows(MovementRow)
        sets, sequences, files = map(self._rows, (DanceSetRow, SequenceRow, AttachmentRow))
        self.sources = _sources(session)
        self._access = in_force(
            session, [*self.all_performers, *self.all_clips, *sets, *sequences, *files]
        )
        self._barred = self._barred_versions()
        self.latest = {s.clip: id for id, s in self.sources.items() if not s.version.withdrawn}
        self._closed_files = {
            row.sha256 for row in files.values() if row.performer_id or self._closed(row)
        }

        self.performers = self._kept("performer", self.all_performers, self._against_performer)
        self.sets = self._kept("set", sets, self._closed)
        self.movements = self._kept("movement", self.all_movements, self._against_movement)
        self.references = {
            id: row.reference_id
            for id, row in self.movements.items()
            if row.reference_id and self._may_be_reference(row.reference_id)
        }
        self._rendered: dict[UUID, tuple[Plan, list[UUID]]] = {}
        kept = self._kept("sequence", sequences, self._against_sequence)
        of_pieces = self._made_by_rendering()
        clips = {id: row for id, row in self.all_clips.items() if id not in of_pieces or row.set_id}
        self.clips = self._kept("clip", clips, self._against_clip)
        self.pieces = {id: self._piece(row) for id, row in kept.items()}
        music = {piece.music.id for piece in self.pieces.values() if piece.music}
        others = {id: row for id, row in files.items() if id not in music}
        self.media = self._kept("attachment", others, self._against_medium)
        self.ids = frozenset[UUID]().union(
            *(self.performers, self.sets, self.movements, self.clips, self.pieces, self.media),
            *(piece.versions for piece in self.pieces.values()),
            (self.latest[id] for id in self.clips if id in self.latest),
            self.references.values(),
            music,
        )

    def _rows(self, table: Any, *options: Any) -> dict[UUID, Any]:
        query = select(table).options(*options).order_by(table.sort_key, table.name, table.id)
        return {row.id: row for row in self._session.scalars(query)}

    def _made_by_rendering(self) -> set[UUID | None]:
        """The dancers' clips, and steps that were fitted to their body. The piece shows these."""
        clips = set(self._session.scalars(select(DancerRow.clip_id)))
        arranged = (s for s in self.sources.values() if s.version.operation == "arrange")
        steps = (self.sources[id] for source in arranged for id in source.inputs)
        by_users = {
            source.clip
            for source in self.sources.values()
            if source.version.number == 1 and source.version.operation not in CONVERSIONS
        }
        return clips | {step.clip for step in steps} - by_users

    def _kept(self, kind: str, rows: dict[UUID, Any], against: Any) -> dict[UUID, Any]:
        kept = {}
        for id, row in rows.items():
            if row.withdrawn or getattr(row, "merged_into", None):
                continue
            if reason := "It is retired." if row.retired else against(row):
                self.left_out.append(LeftOut(kind, row.name, reason))
            else:
                kept[id] = row
        return kept

    def _closed(self, row: Any) -> str | None:
        reasons = {"internal": "It is internal.", "restricted": "It is restricted."}
        return reasons.get(self._access[row.id])

    def _against_performer(self, row: PerformerRow) -> str | None:
        return self._closed(row) or (None if has_consent(row) else "No consent is recorded.")

    def _against_movement(self, row: MovementRow) -> str | None:
        return None if row.set_id in self.sets else "Its dance is left out."

    def _without_consent(self, clip: ClipRow, needs_a_performer: bool) -> str | None:
        if needs_a_performer and not clip.performer_ids:
            return f"'{clip.name}' names no performer, so no consent is recorded."
        people = (self.all_performers[id] for id in clip.performer_ids)
        return _first(
            f"No consent of '{row.name}' is recorded." for row in people if not has_consent(row)
        )

    def _barred_versions(self) -> dict[UUID, str | None]:
        """Why each may not go out. Its page names every clip that it comes from."""
        barred: dict[UUID, str | None] = {}
        inputs = {id: source.inputs for id, source in self.sources.items()}
        for id in TopologicalSorter(inputs).static_order():
            source = self.sources[id]
            clip = self.all_clips[source.clip]
            shows_a_person = not source.inputs and source.version.origin != "synthetic"
            is_closed = self._closed(clip) or source.version.withdrawn
            barred[id] = (
                f"It comes from '{clip.name}', which is not open."
                if is_closed
                else self._without_consent(clip, shows_a_person)
                or _first(barred[each] for each in source.inputs)
            )
        return barred

    def _may_be_reference(self, id: UUID) -> bool:
        return not (self._barred[id] or self.all_clips[self.sources[id].clip].retired)

    def _against_clip(self, row: ClipRow) -> str | None:
        if reason := self._closed(row):
            return reason
        if row.set_id and row.set_id not in self.sets:
            return "Its dance is left out."
        if row.id in self.latest:
            return self._barred[self.latest[row.id]]
        return self._without_consent(row, needs_a_performer=True)

    def _against_sequence(self, row: SequenceRow) -> str | None:
        if reason := self._closed(row):
            return reason
        try:
            _, versions = self._rendered[row.id] = rendered(self._session, row.name)
        except ArchiveError:
            versions = []
        if not versions:
            return "It has not been rendered as it is now."
        return _first(self._barred[id] for id in versions)

    def _piece(self, row: SequenceRow) -> Rendered:
        plan, versions = self._rendered[row.id]
        music = Attachments.find(self._session, plan.music) if plan.music else None
        if music and (music.retired or music.withdrawn or self._against_file(music)):
            music = None
        return Rendered(row, plan, versions, music)

    def _against_file(self, row: AttachmentRow) -> str | None:
        if row.performer_id:
            return "A performer's attachments are personal."
        if reason := self._closed(row):
            return reason
        if row.sha256 in self._closed_files:
            return "The same file is attached elsewhere, where it is not open."
        return None if row.stored else "It is too large to be stored. Attach a smaller copy."

    def _against_medium(self, row: AttachmentRow) -> str | None:
        owner = row.clip_id or row.movement_id or row.set_id or row.sequence_id
        if reason := self._against_file(row):
            return reason
        if not any(owner in kept for kept in (self.clips, self.movements, self.sets, self.pieces)):
            return "What it belongs to is left out."
        if medium_of(row.name) not in ("video", "photo"):
            return "Only video, photographs and a piece's music are published."
        return None


def _first(reasons: Iterable[str | None]) -> str | None:
    return next(filter(None, reasons), None)


def _sources(session: Session) -> dict[UUID, Source]:
    """Every version, each clip's in the order of their numbers."""
    inputs = defaultdict[UUID, list[UUID]](list)
    links = select(InputRow.derivation_id, InputRow.version_id).order_by(InputRow.position)
    for derivation, source in session.execute(links):
        inputs[derivation].append(source)
    query = select_versions().add_columns(DerivationRow.file, VersionRow.derivation_id)
    return {
        row[0]: Source(version_from(row), row.clip_id, row.file, inputs[row.derivation_id])
        for row in session.execute(query.order_by(VersionRow.number))
    }
