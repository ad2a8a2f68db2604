"""Recognises one of our exports by its motion, once another program has saved it again.

Few stored motions can be read for each file, so the features that `similar` uses pick those.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session, aliased

from archive.engine.kinematics.comparing.same_motion import Copied, FeatureSieve, copied_from
from archive.engine.kinematics.motion import Motion
from archive.engine.readers.captures import MARKER_FORMATS, SUFFIXES
from archive.errors import ArchiveError
from archive.exports.writers.plain_bvh import plain
from archive.messages import Message
from archive.models.history import EventRow
from archive.models.indexes import FeatureRow
from archive.models.versions import VersionRow
from archive.store.db.clearance import clearance
from archive.store.db.files import file_name, read_file
from archive.store.editing.drafting import draft
from archive.store.editing.drafts import Draft, File, NewClip, Source, load_source
from archive.store.graph.similar import features_for
from archive.store.graph.time_maps import SOURCE_FRAMES

MOST_ALIKE = 200  # versions that are read because their clip's features fit
MOST_OF_ONE_LENGTH = 20  # those that are read for their length alone
MOST_SUPERSEDED = 100  # those whose features are worked out, as a later edit has replaced them
EXTRA_FRAMES = 2  # a rest pose that was added or dropped, and a last frame
EQUALLY_NEAR = 1.5  # times the least error, with the floor below
EXACT = 1e-6
RECOGNISED = Message(
    "recognised",
    "Its motion is that of one of our exports, which another program has saved again. It is "
    "linked to that version, and has its origin and its terms.",
)


class Recognised(NamedTuple):
    source: Source
    copied: Copied


class _Index(NamedTuple):
    clips: list[UUID]
    sieve: FeatureSieve


_last_index: dict[Any, _Index] = {}
"""Kept until the next export, so that a folder of files needs one pass over the features."""


def recognise(session: Session, motion: Motion) -> list[Recognised]:
    """Return the exported version that this is a copy of, or all that fit equally well."""
    newest = select(EventRow.digest).where(EventRow.kind.in_(("export", "unpack")))
    newest = newest.where(EventRow.position.is_not(None)).order_by(EventRow.position.desc())
    if not (last_export := session.scalar(newest.limit(1))):
        return []
    key = last_export, clearance(session)
    if not (index := _last_index.get(key)):
        _last_index.clear()
        index = _last_index[key] = _index(session)
    found = []
    for row in _candidates(session, index, motion):
        if (source := _readable(session, row)) and (copied := _copied(motion, source.motion)):
            found.append(Recognised(source, copied))
    return _nearest(found)


def _copied(motion: Motion, source: Motion) -> Copied | None:
    """Compare with a version as it is stored, and as `--plain` writes it if its bones stretch."""
    if copied := copied_from(motion, source):
        return copied
    stretches = any(joint > source.skeleton.roles.get("pelvis", 0) for joint in source.translations)
    if stretches and len(motion.translations) == 1:
        return copied_from(motion, plain(source)[0])
    return None


def _nearest(found: Sequence[Recognised]) -> list[Recognised]:
    """Choose among versions that share poses, as an edit does with its source."""
    least = min((each.copied.error for each in found), default=0.0)
    near = [each for each in found if each.copied.error <= EQUALLY_NEAR * least + EXACT]
    near = [each for each in near if each.copied.is_whole] or near
    return [each for each in near if each.copied.is_in_place] or near


def _has_left() -> ColumnElement[bool]:
    return exists().where(EventRow.subject_id == VersionRow.id, EventRow.kind == "export")


def _readable(session: Session, row: VersionRow) -> Source | None:
    """Load a version, unless it was withdrawn or is closed to this login."""
    with suppress(ArchiveError):
        return load_source(session, row)
    return None


def _index(session: Session) -> _Index:
    left = exists().where(VersionRow.clip_id == FeatureRow.clip_id, _has_left())
    stored = session.execute(select(FeatureRow.clip_id, FeatureRow.features).where(left)).all()
    clips, features = [clip for clip, _ in stored], [each for _, each in stored]
    indexed = exists().where(
        FeatureRow.clip_id == VersionRow.clip_id, FeatureRow.version_id == VersionRow.id
    )
    # A bag has every version, and would crowd out those that someone took to work on.
    bag = aliased(EventRow)
    bag_times = select(bag.at).where(bag.kind.in_(("pack", "unpack")))
    alone = select(VersionRow).join(EventRow, EventRow.subject_id == VersionRow.id)
    alone = alone.where(EventRow.kind == "export", EventRow.at.not_in(bag_times), ~indexed)
    latest_first = alone.order_by(EventRow.at.desc()).limit(MOST_SUPERSEDED)
    for row in session.scalars(latest_first).unique().all():
        if source := _readable(session, row):
            clips.append(row.clip_id)
            features.append(features_for(source.motion))
    return _Index(clips, FeatureSieve(features))


def _candidates(session: Session, index: _Index, motion: Motion) -> list[VersionRow]:
    """List the exported versions of the clips that move so, and those of the same length."""
    clips = dict.fromkeys(index.clips[place] for place in index.sieve.possible_sources(motion))
    of_clips = select(VersionRow).where(VersionRow.clip_id.in_([*clips][:MOST_ALIKE]), _has_left())
    alike = [*session.scalars(of_clips)]
    alike.sort(key=lambda row: abs(row.frames * row.frame_time - motion.duration))
    as_long = VersionRow.frames.between(len(motion) - EXTRA_FRAMES, len(motion) + EXTRA_FRAMES)
    left_at = select(func.max(EventRow.at)).filter_by(subject_id=VersionRow.id, kind="export")
    of_its_length = select(VersionRow).where(as_long, _has_left())
    latest_first = of_its_length.order_by(left_at.scalar_subquery().desc())
    others = session.scalars(latest_first.limit(MOST_OF_ONE_LENGTH))
    return [*dict.fromkeys([*alike[:MOST_ALIKE], *others])]


def linked(made: Draft, found: Sequence[Recognised]) -> Draft:
    """Make an import derive from the versions that it was recognised as, at their own frames."""
    if not found:
        return made
    frames = [[round(each.copied.first, 2), round(each.copied.last, 2)] for each in found]
    report = {**made.result.report, SOURCE_FRAMES: frames}
    result = replace(made.result, report=report, warnings=[*made.result.warnings, RECOGNISED])
    return replace(made, sources=tuple(each.source for each in found), result=result)


def linked_again(made: Draft) -> Draft:
    """Find the frames of its sources in a new reading of a file that was recognised."""
    copies = [_copied(made.result.motion, source.motion) for source in made.sources]
    pairs = zip(made.sources, copies, strict=True)
    found = [Recognised(source, copied) for source, copied in pairs if copied]
    return linked(made, found) if len(found) == len(made.sources) else made


def motion_in(path: Path) -> Motion | None:
    """Read a file as an import would, if it is a capture that holds its own skeleton."""
    format = SUFFIXES.get(path.suffix.lower())
    if format in (None, "amc", *MARKER_FORMATS):
        return None
    with suppress(ArchiveError):
        file = File(file_name(path), read_file(path))
        return draft("import", {"format": format}, [], NewClip({}, True), file=file).result.motion
    return None
