"""Makes a version again from its stored inputs and parameters, and compares."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy.orm import Session

from archive.crashes import Crash
from archive.engine.stored import unpack_motion
from archive.errors import ArchiveError
from archive.messages import Message
from archive.models.versions import MassModelRow, VersionRow
from archive.replay import driver, engines
from archive.replay.comparison import motion_difference, same_time_map
from archive.replay.processes import make_with
from archive.store.db import content
from archive.store.db.database import Database
from archive.store.graph import engine_sources
from archive.store.graph.versions import Derivation, get_derivations, held_motion


@dataclass(frozen=True)
class Passed:
    engine: str
    """The one that made it again."""
    libraries: Mapping[str, str]


def replay(database: Database, id: UUID, trusted: Collection[str] = ()) -> Passed | Crash:
    """Make a version again and compare it. A failure is an `ArchiveError`.

    Today's engine is tried first, as it needs no process.
    """
    with database.read() as session:
        made = get_derivations(session, [id])[id]
        job, stored = _job(session, made), content.get(session, made.version.digest)
    if made.engine is None:
        raise ArchiveError(
            "damaged-record",
            "The record of how it was made is damaged, so it cannot be made again.",
        )
    engine, own = engines.live_digest(), made.engine
    failure = _failure(made, stored, driver.make(job))
    if failure and own != engine:
        try:
            with database.read() as session:
                source = engine_sources.to_run(session, own, trusted)
        except ArchiveError:
            if isinstance(failure, Crash):  # our own mistake, which must not pass for a refusal
                failure.log()
            raise
        engine, failure = own, _failure(made, stored, make_with(own, source, job))
    if isinstance(failure, Message):
        raise ArchiveError(failure)
    return failure or Passed(engine, engines.libraries())


def _job(session: Session, made: Derivation) -> driver.Packet:
    motions = [held_motion(session, session.get_one(VersionRow, id)) for id in made.inputs]
    files = filter(None, [made.file_digest, *(digest for _, digest in made.companions)])
    model = made.mass_model and session.get_one(MassModelRow, made.mass_model).record
    facts = {
        "operation": made.version.operation,
        "parameters": made.parameters,
        "motions": len(motions),
        "mass_model": model and json.loads(content.get(session, model))["segments"],
    }
    return facts, [content.get(session, digest) for digest in (*motions, *files)]


def _failure(made: Derivation, stored: bytes, answer: driver.Packet) -> Message | Crash | None:
    facts, blobs = answer
    if "crash" in facts:
        return Crash(*facts["crash"])
    if not blobs:
        refusal = facts["refusal"]
        if isinstance(refusal, Message):
            return refusal
        return Message("engine-refuses", "{text}", text=refusal)  # from another engine's process
    difference = stored != blobs[0] and motion_difference(*map(unpack_motion, (stored, blobs[0])))
    if difference:
        return Message(
            "comes-out-differently",
            "It comes out {difference} when it is made again.",
            difference=difference,
        )
    if not same_time_map(made.time_map, facts["time_map"]):
        return Message(
            "comes-out-differently", "It comes out with another time map when it is made again."
        )
    return None
