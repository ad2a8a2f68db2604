"""Keeps an ensemble's relation through an edit of each dancer, and reports on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from archive.engine.edits.partners.keeping import Kept, Leader, keep_relation
from archive.engine.edits.partners.relation import with_relation
from archive.engine.kinematics.timeline import marked
from archive.engine.operations.base import Inputs, Result
from archive.engine.operations.reporting.reports import centimetres
from archive.engine.operations.together.base import Together, sources_of
from archive.messages import Message

Apply = Callable[[Inputs, Together[Any]], Sequence[Result]]
LET_GO_M = 0.04  # hands that are this much further apart no longer seem to hold
NOTICEABLE_DEPTH_M = 0.02


def related(inputs: Inputs, cast: Sequence[int], sources: int | None = 1) -> Inputs:
    """Write the relation into the tracks of the first sources, or with None of them all."""
    groups = sources_of(inputs, cast)
    noted = {tuple(group): with_relation(group) for group in groups[:sources]}
    motions = [motion for group in groups for motion in noted.get(tuple(group), group)]
    return replace(inputs, motions=motions)


def keeping_relation(apply: Apply) -> Apply:
    """Return an `apply` after which the hands that met meet again."""
    return lambda inputs, p: kept(apply(related(inputs, p.cast), p))


def kept(results: Sequence[Result], leader: Leader | None = None) -> list[Result]:
    """Restore the relation in the tracks of these results."""
    done = keep_relation([result.motion for result in results], leader)
    finished = []
    for dancer, (result, motion) in enumerate(zip(results, done.motions, strict=True)):
        report = {**result.report, "hands_parted_cm": centimetres(done.parted[dancer].max())}
        warnings = [*result.warnings, *(_warnings(done) if dancer == 0 else ())]
        finished.append(Result(motion, marked(result.time_map, done.changed), report, warnings))
    return finished


def _warnings(done: Kept) -> Iterator[Message]:
    everyone = [str(number) for number in range(1, len(done.motions) + 1)]
    parted, dt = done.parted.max(0), done.motions[0].frame_time
    if parted.max() > LET_GO_M:
        at_s = int(parted.argmax()) * dt
        warning = Message(
            "hands-parted",
            "At {at_s:.2f} s hands that held each other are out of reach, by {parted_cm} cm.",
            at_s=at_s,
            parted_cm=centimetres(parted.max()),
        )
        yield warning.during(at_s).about(everyone)
    if done.inside.max() > NOTICEABLE_DEPTH_M:
        at_s = int(done.inside.argmax()) * dt
        warning = Message(
            "inside-a-partner",
            "At {at_s:.2f} s one dancer is {depth_cm} cm further inside another than before.",
            at_s=at_s,
            depth_cm=centimetres(done.inside.max()),
        )
        yield warning.during(at_s).about(everyone)
