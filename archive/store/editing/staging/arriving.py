"""Which steps would reach the marks of a section in its counts. It makes no motion."""

import math
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from uuid import UUID

from sqlalchemy.orm import Session

from archive.engine.kinematics.motion import Motion
from archive.engine.memo import remembered
from archive.engine.operations.arrange.on_counts import too_far, would_arrive
from archive.engine.operations.arrange.records import DancerCues
from archive.errors import ArchiveError
from archive.messages import Phrase, listed
from archive.piece.cueing import Cues, cues_of
from archive.piece.layout import Reached
from archive.piece.sequence import Sequence
from archive.piece.steps import steps_of, with_step
from archive.store.db.database import Database
from archive.store.editing.drafts import load_source
from archive.store.editing.staging.bodies import OnBody, body_of
from archive.store.editing.staging.suggesting import others_of_its_dance
from archive.store.graph.versions import get_version, held_motion, version_row

MOST_TRIED, MOST_NAMED = 60, 6
CANNOT_ARRIVE = ("way-too-far", "movement-cannot-travel")


def arrives(
    database: Database, plan: Sequence, section: int, who: Iterable[str], id: UUID, reached: Reached
) -> bool | None:
    """Whether some dancers would reach their marks with this version. None if they stay put."""
    dancers = plan.chosen(who)
    trial = plan
    for name in dancers:
        instead = {"ref": id.hex, "from_": None, "to": None}
        if own := steps_of(plan, name, section):  # of several steps, it is the last that travels
            trial = with_step(trial, section, [name], len(own) - 1, **instead)
        else:
            trial = trial.with_part(section, [name], **instead)
    cast = cues_of(trial, reached)
    journeys = [
        (cues.refs, cues.asked, index)
        for cues in cast
        if cues.asked and cues.dancer in dancers
        for index, step in enumerate(cues.asked.steps)
        if step.section == section and len(step.route) > 1
    ]
    if not journeys:
        return None
    try:
        with database.read() as session:
            rows = {ref: version_row(session, ref) for cues in cast for ref in cues.refs}
            lengths = {ref: row.frames * row.frame_time for ref, row in rows.items()}
            bodies = [body_of(trial, refs, lengths) for refs, _, _ in journeys]
            ids = {ref: _held(session, ref) for ref in {id.hex, *bodies}}
        # On SQLite, a read within another would wait for a writer who waits for the outer one.
        motions = {ref: _loaded(database, each) for ref, each in ids.items()}
        clip = motions[id.hex]
        clip.skeleton.need_body()
        return all(
            would_arrive(clip, _to_scale(asked, index, clip, motions[body]), index)
            for (_, asked, index), body in zip(journeys, bodies, strict=True)
        )
    except ArchiveError:
        return False


def _held(session: Session, ref: str) -> UUID:
    row = version_row(session, ref)
    held_motion(session, row)  # what is remembered may have been withdrawn since
    return row.id


@remembered
def _loaded(database: Database, id: UUID) -> Motion:
    with database.read() as session:
        return load_source(session, version_row(session, id.hex)).motion


def _to_scale(cues: DancerCues, index: int, clip: Motion, body: Motion) -> DancerCues:
    """Scale a step's route to the legs of its own clip, which spares converting the clip."""
    scale, step = clip.skeleton.leg_length / body.skeleton.leg_length, cues.steps[index]
    route = tuple((x * scale, z * scale, facing) for x, z, facing in step.route)
    scaled = step.model_copy(update={"route": route, "farthest": step.farthest * scale})
    steps = (*cues.steps[:index], scaled, *cues.steps[index + 1 :])
    return cues.model_copy(update={"steps": steps})


def _out_of_reach(cues: Cues, on_body: OnBody) -> dict[int, ArchiveError]:
    """Return a dancer's refusal for each section whose mark they cannot reach."""
    found = {}
    for index, step in enumerate(cues.asked.steps if cues.asked else ()):
        clip = on_body.sources[cues.refs[index]].motion
        with suppress(ArchiveError):  # a step may be refused for another cause too
            if cues.asked and len(step.route) > 1 and not would_arrive(clip, cues.asked, index):
                found[step.section] = too_far(clip, cues.asked, index)
    return found


def _counts_needed(refusal: ArchiveError) -> float:
    needed = refusal.message.values.get("needed")
    return needed if isinstance(needed, int | float) else math.inf


def _in_place_of(error: ArchiveError, other: ArchiveError) -> ArchiveError:
    """Return another refusal, with the places and the time of the first."""
    message = other.message
    for place in reversed(error.message.places):
        message = message.within(place)
    return error.saying(message.during(*error.message.span) if error.message.span else message)


def with_steps_that_arrive(
    database: Database,
    plan: Sequence,
    reached: Reached,
    cast: list[Cues],
    on_bodies: dict[str, OnBody],
    dancer: str,
    error: ArchiveError,
) -> ArchiveError:
    """If a dancer's step cannot reach its mark, name those of the same dance that would.

    The counts and the steps are enough for all who travel with it, as they are changed together.
    """
    if error.code not in CANNOT_ARRIVE:
        return error
    refused = {
        c.dancer: _out_of_reach(c, on_bodies[c.dancer]) for c in cast if c.dancer in on_bodies
    }
    if not refused[dancer]:
        return error
    section = min(refused[dancer])
    parts = plan.parts_in(plan.sections[section])
    ref = parts[dancer].as_steps[-1].ref
    alike = [name for name, part in parts.items() if part.as_steps[-1].ref == ref]
    own = (refused[name][section] for name in alike if section in refused.get(name, {}))
    error = _in_place_of(error, max(own, key=_counts_needed))
    with database.read() as session:
        others = others_of_its_dance(session, [version_row(session, ref).clip_id], ["retarget"])
    tried = (id for id, _ in others[:MOST_TRIED])
    found = (id for id in tried if arrives(database, plan, section, alike, id, reached))
    if arriving := [*islice(found, MOST_NAMED)]:
        with database.read() as session:
            names = [get_version(session, id).clip for id in arriving]
        advice = Phrase("These would arrive: {steps}.", steps=listed(names))
        return error.saying(error.message.followed_by(advice))
    return error
