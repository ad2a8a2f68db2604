"""Stores a sequence as a version for each dancer, and finds those versions again."""

import math
from dataclasses import replace
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.engine.memo import Memo
from archive.engine.operations.arrange.records import ArrangeRequest
from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.models.catalogue import ClipRow
from archive.models.sequences import SequenceRow
from archive.models.versions import DerivationRow, VersionRow
from archive.piece.cueing import cues_of
from archive.piece.sequence import Sequence
from archive.store.catalog.entry.snapshots import log_edit, snapshot
from archive.store.catalog.kinds.sequence_rows import SequenceRepository
from archive.store.catalog.kinds.sequence_states import saved_states
from archive.store.db.database import Database
from archive.store.db.lookup import ref_of
from archive.store.editing import drafts, planner
from archive.store.editing.casting import Casting, Danced
from archive.store.graph.lineage import ancestry
from archive.store.graph.links import IN_CLIP
from archive.store.graph.versions import (
    CONVERSIONS,
    Derivation,
    Progress,
    get_derivations,
    version_row,
)


def render(
    database: Database,
    sequence: Sequence | str,
    correct: bool,
    note: str,
    dry_run: bool,
    progress: Progress,
) -> tuple[Derivation, ...]:
    with database.read() as session:
        row = SequenceRepository.current(session, sequence)
        saved, states = SequenceRepository.value(session, row), saved_states(session, row)
        clips, cast = [_live(session, dancer.clip_id) for dancer in row.dancers], cues_of(saved)
        if idle := [cues.dancer for cues in cast if not cues.refs]:
            who = Phrase("dancer '{idle}'", idle=idle[0]) if len(clips) > 1 else f"'{saved.name}'"
            raise ArchiveError(
                "nothing-to-render",
                "There is nothing to render: {who} has no steps. Add a clip.",
                who=who,
            )
        targets = []
        for cues, clip in zip(cast, clips, strict=True):
            name = saved.name if len(clips) == 1 else f"{saved.name}-{cues.dancer}"
            clip = clip or _rendered_into(session, name, saved.name)
            targets.append(
                clip
                or drafts.NewClip(planner.new_clip_fields(session, cues.refs, name), renamable=True)
            )
    state = f"{saved.name}, state {len(states)}" + "".join(
        f" ({s[2]})" for s in states[-1:] if s[2]
    )
    casting, plans = Casting(database, saved), list[list[drafts.Draft]]()
    conversions: dict[UUID, drafts.Draft] = {}
    with Memo().run():
        casting.check_size(cast)
        for cues, target in zip(cast, targets, strict=True):
            progress(len(plans), len(clips))
            try:
                cues.check()
                danced = casting.danced(cues, correct, state)
            except ArchiveError as error:
                who = f"Dancer {cues.dancer}: " if len(cast) > 1 else ""
                raise type(error)(who + cues.in_its_words(str(error))) from None
            conversions |= {made.id: made for made in danced.conversions}
            plans.append([*drafts.ready(_filed(danced, target, note))])
    drafts.ready([*conversions.values()])
    progress(len(plans), len(clips))
    with database.write(keep=not dry_run) as writer:
        row = SequenceRepository.current(writer.session, saved)
        old, converted = snapshot(row), drafts.commit(writer, [*conversions.values()])
        stored = [drafts.commit(writer, plan) for plan in plans]
        for dancer_row, target in zip(row.dancers, targets, strict=True):
            dancer_row.clip_id = target.id if isinstance(target, drafts.NewClip) else target
        log_edit(writer, "sequence", row, old)
    on_the_way = (made for own in stored for made in reversed(own[:-1]))
    return (*(own[-1] for own in stored), *on_the_way, *reversed(converted))


def _filed(danced: Danced, clip: UUID | drafts.NewClip, note: str) -> list[drafts.Draft]:
    """Dancers who dance the very same still get versions of their own."""
    filed: list[drafts.Draft] = []
    for made in danced.drafts:
        sources = (filed[-1].as_source,) if filed else made.sources
        filed.append(replace(made, id=uuid4(), sources=sources).filed(clip, "" if filed else note))
    return filed


def _live(session: Session, clip: UUID | None) -> UUID | None:
    return session.scalar(select(ClipRow.id).filter_by(id=clip, withdrawn=False))


def _rendered_into(session: Session, name: str, sequence: str) -> UUID | None:
    """The clip of a dancer who was taken out of the sequence, and has been restored."""
    first = (
        select(VersionRow).join(ClipRow, IN_CLIP).where(ClipRow.name == name, ~ClipRow.withdrawn)
    )
    if (row := session.scalar(first.where(VersionRow.number == 1))) is None:
        return None
    state = get_derivations(session, [row.id])[row.id].parameters.get("asked", {}).get("state")
    return row.clip_id if str(state).startswith(f"{sequence}, state ") else None


def later_edits(session: Session, row: SequenceRow) -> tuple[str, ...]:
    """Versions in the dancers' clips that came after their last render, each with its operation."""
    found = []
    for dancer in (dancer for dancer in row.dancers if _live(session, dancer.clip_id)):
        own = select(VersionRow.id, DerivationRow.operation, DerivationRow.created_at)
        own = own.join(DerivationRow).where(VersionRow.clip_id == dancer.clip_id)
        versions = session.execute(own.order_by(VersionRow.number)).all()
        rendered_at = max(
            (at for _, operation, at in versions if operation == "arrange"), default=None
        )
        found += [
            f"{ref_of(session, id)} ({operation})"
            for id, operation, at in versions
            if rendered_at and at > rendered_at
        ]
    return tuple(found)


def rendered(session: Session, name: str) -> tuple[Sequence, list[UUID]]:
    """A sequence, and the latest version of each dancer's clip, if that is still its render."""
    row = SequenceRepository.find(session, name)
    sequence, ids = SequenceRepository.value(session, row), []
    for cues, dancer_row in zip(cues_of(sequence), row.dancers, strict=True):
        own = select(VersionRow.id).filter_by(clip_id=dancer_row.clip_id).join(DerivationRow)
        own = own.order_by(VersionRow.number.desc()).limit(1)
        latest, arranged = map(session.scalar, (own, own.filter_by(operation="arrange")))
        above = ancestry(session, latest) if latest else {}
        made = above.get(arranged) if arranged else None
        pinned = [version_row(session, ref).id for ref in cues.refs]

        def unconverted(id: UUID, wanted: UUID, above: dict[UUID, Derivation] = above) -> UUID:
            while id != wanted and above[id].version.operation in CONVERSIONS:
                id = above[id].inputs[0]
            return id

        asked = made and ArrangeRequest.of(
            {**made.parameters.get("asked", {"steps": []}), "state": None}
        )
        same = made and asked == cues.request and _has_body(session, sequence, made)
        if not (latest and made and same and [*map(unconverted, made.inputs, pinned)] == pinned):
            raise ArchiveError(
                "not-rendered",
                "'{name}' has not been rendered as it is now. Render it first: only stored "
                "versions leave the archive.",
                name=sequence.name,
            )
        ids.append(latest)
    return sequence, ids


def _has_body(session: Session, sequence: Sequence, made: Derivation) -> bool:
    if not sequence.body:
        return True
    body, danced = (
        source.motion
        for source in planner.gather(session, [sequence.body, made.inputs[0].hex]).sources
    )
    return danced.skeleton.matches(body.skeleton) and math.isclose(
        danced.frame_time, body.frame_time, rel_tol=1e-3
    )
