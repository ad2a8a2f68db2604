"""Replays many versions, and logs which passed, so that a run that is cut off can go on."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.crashes import Crash
from archive.errors import ArchiveError
from archive.messages import Message
from archive.models.versions import VersionRow
from archive.replay import processes
from archive.store.audit import chain
from archive.store.audit.seals import Seal
from archive.store.db import content
from archive.store.db.batching import SOME, rows_for
from archive.store.db.clearance import ClosedError
from archive.store.db.database import Database, UnavailableError
from archive.store.db.workers import Workers, run_all
from archive.store.graph.versions import Version

NOTED_EVERY = 100  # versions; so that a long replay that is cut off can be taken up again
MADE_WITH_WITHDRAWN = Message(
    "made-with-withdrawn", "It was made with something that has been withdrawn."
)
MADE_WITH_CLOSED = Message(
    "made-with-closed", "It was made with something that is closed to this login."
)


@dataclass(frozen=True)
class NotReplayed:
    ref: str
    id: UUID
    reason: Message
    withdrawn: bool
    """Whether something that it was made with has been withdrawn."""
    closed: bool = False
    """Whether something that it was made with is closed to this login."""

    @property
    def is_fault(self) -> bool:
        return not (self.withdrawn or self.closed)


def replay_all(
    database: Database,
    versions: list[Version],
    workers: Workers,
    trusted: Collection[str],
    progress: Callable[[int], None],
) -> tuple[list[NotReplayed], dict[str, Any]]:
    """Replay versions. Returns those that failed, and what is left to log of those that passed."""
    missed, passes = list[NotReplayed](), dict[str, Any]()
    try:
        for done, (v, outcome) in enumerate(_outcomes(database, versions, workers, trusted), 1):
            if isinstance(outcome, content.WithdrawnError):
                missed.append(NotReplayed(v.ref, v.id, MADE_WITH_WITHDRAWN, withdrawn=True))
            elif isinstance(outcome, ClosedError):
                missed.append(NotReplayed(v.ref, v.id, MADE_WITH_CLOSED, False, closed=True))
            elif isinstance(outcome, ArchiveError):
                missed.append(NotReplayed(v.ref, v.id, outcome.message, withdrawn=False))
            else:
                if passes and passes["libraries"] != outcome.libraries:  # a cluster's may differ
                    log_run(database, None, passes, None)
                    passes = {}
                passes = passes or {"passed": [], "engines": {}, "libraries": outcome.libraries}
                passes["passed"].append(str(v.id))
                passes["engines"].setdefault(outcome.engine, []).append(str(v.id))
                if len(passes["passed"]) == NOTED_EVERY:
                    log_run(database, None, passes, None)
                    passes = {}
            progress(done)
    finally:
        processes.stop_idle()
    return missed, passes


def _outcomes(
    database: Database, versions: list[Version], workers: Workers, trusted: Collection[str]
) -> Iterator[tuple[Version, Any]]:
    """Run each derivation once, and yield what became of each of its versions."""
    links = select(VersionRow.id, VersionRow.derivation_id).where(VersionRow.id.in_(SOME))
    with database.read() as session:
        made_by = dict(rows_for(session, links, [version.id for version in versions]))
    together: dict[UUID, list[Version]] = {}
    for version in versions:
        together.setdefault(made_by[version.id], []).append(version)
    tasks = (
        (own, partial(_replay, database, [version.id for version in own], trusted))
        for own in together.values()
    )
    for own, found in run_all(database, tasks, len(together), workers):
        each_ones = found if isinstance(found, list) else [found] * len(own)
        for version, outcome in zip(own, each_ones, strict=True):
            if isinstance(outcome, Crash):
                yield version, outcome.reported()
            else:
                yield version, ArchiveError(outcome) if isinstance(outcome, Message) else outcome


def passed_before(session: Session, log: Mapping[str, chain.Logged]) -> set[str]:
    """Return the versions that were made again since the last run that came to its end."""
    passed = set()
    for event in reversed([e for e in log.values() if e.kind == "verify" and e.position]):
        details = content.get_records(session, [event.details]).get(event.details, {})
        if details.get("replayed") or "not_replayed" in details:
            break
        passed.update(details.get("passed", ()))
    return passed


def _replay(database: Database, ids: list[UUID], trusted: Collection[str]) -> object:
    from archive.store.audit.replaying import replay  # late, as it needs the numerics

    return replay(database, ids, trusted)


def log_run(
    database: Database, subject: UUID | None, details: dict[str, Any], seal: Seal | None
) -> bool:
    try:
        with database.write() as writer:
            writer.log("verify", subject, details, seal.digest if seal else None)
    except UnavailableError:
        return False
    return True
