"""Joins the dancers of a piece by their holds, once each has been danced alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import Stretch, sample
from archive.engine.kinematics.vectors import length
from archive.engine.memo import remembered
from archive.engine.operations.arrange.hold_checks import (
    Checked,
    HoldsRefusedError,
    Refused,
    Steps,
    marks_of,
)
from archive.engine.operations.arrange.hold_times import links_of, unbroken
from archive.engine.operations.arrange.records import (
    ArrangeParameters,
    TimedArms,
)
from archive.engine.operations.base import Result
from archive.engine.staging.holds.joining import joined
from archive.messages import Message

NOTICEABLE_M = 0.25
Changed = tuple[Motion, list[slice]]
"""A dancer's motion, and the frames of it that the holds changed."""


def with_holds(results: Mapping[str, Result], parameters: ArrangeParameters) -> dict[str, Result]:
    """Return the cast's results with their holds. A dancer in no hold keeps theirs as it is."""
    found, refused = dict(results), list[Refused]()
    own = {output.dancer: output for output in parameters.outputs}
    for names in _groups([*results], parameters.holds):
        holds = tuple(arms for arms in parameters.holds if arms.dancers[0] in names)
        motions = tuple(results[name].motion for name in names)
        cast = tuple(Steps(own[n].asked, own[n].timings, own[n].placements) for n in names)
        changed, refusals = _held(names, motions, cast, holds, parameters.section_starts_s)
        refused += refusals
        for name, (motion, frames) in zip(names, changed, strict=False):
            time_map = marked_as_changed(results[name].time_map, frames)
            report = {**results[name].report, "holds": _reports(name, holds)}
            warnings = [
                *results[name].warnings,
                *_if_led_astray(name, results[name].motion, motion),
            ]
            found[name] = Result(motion, time_map, report, warnings)
    if refused:
        raise HoldsRefusedError.of(refused, [*results])
    return found


def marked_as_changed(time_map: Sequence[Stretch], frames: Sequence[slice]) -> list[Stretch]:
    return [
        replace(stretch, changed=True)
        if any(each.start <= stretch.last and stretch.first < each.stop for each in frames)
        else stretch
        for stretch in time_map
    ]


def _groups(cast: Sequence[str], holds: Sequence[TimedArms]) -> list[tuple[str, ...]]:
    """Return the dancers who are ever joined, in groups that have nothing to do with each other."""
    groups: list[set[str]] = []
    for arms in holds:
        touched = [group for group in groups if group.intersection(arms.dancers)]
        groups = [group for group in groups if group not in touched]
        groups.append(set(arms.dancers).union(*touched))
    return [tuple(name for name in cast if name in group) for group in groups]


@remembered
def _held(
    names: tuple[str, ...],
    own: tuple[Motion, ...],
    cast: tuple[Steps, ...],
    holds: tuple[TimedArms, ...],
    starts: tuple[float, ...],
) -> tuple[list[Changed], list[Refused]]:
    """Join one group, or say which of its holds are refused."""
    frame_time = min(motion.frame_time for motion in own)
    count = round(max(motion.duration for motion in own) / frame_time) + 1
    motions = [on_the_clock(motion, frame_time, count) for motion in own]
    runs = unbroken(holds)
    links = links_of(runs, names, starts[-1])
    checked = {
        link: Checked(link, run, motions, starts) for link, run in zip(links, runs, strict=True)
    }
    marks = [
        marks_of(each, m.frame_time, motions[0].times) for each, m in zip(cast, own, strict=True)
    ]
    if refused := [found for each in checked.values() for found in each.by_the_plan(marks)]:
        return [], refused
    made = joined(motions, {link: each.asked_m(marks) for link, each in checked.items()})
    if made.tears:
        return [], [checked[tear.link].torn(tear) for tear in made.tears]
    changed = []
    for dancer, (before, motion) in enumerate(zip(own, made.motions, strict=True)):
        frames = [link.frames(before) for link in links if dancer in link.dancers]
        if made.moved[dancer] or before.frame_time != frame_time:
            frames = [slice(0, len(before))]
        changed.append((on_the_clock(motion, before.frame_time, len(before)), frames))
    return changed, []


def on_the_clock(motion: Motion, frame_time: float, count: int) -> Motion:
    """Return so many frames at this rate. A dancer who has finished stays as they are."""
    if motion.frame_time == frame_time and count <= len(motion):
        return motion if count == len(motion) else motion[:count]
    frames = np.arange(count) * (frame_time / motion.frame_time)
    return replace(sample(motion, frames), frame_time=frame_time)


def _if_led_astray(name: str, alone: Motion, held: Motion) -> list[Message]:
    """Warn if the holds keep a dancer far from where their steps would take them."""
    aside = length(held.position("pelvis") - alone.position("pelvis"))
    if aside.max() < NOTICEABLE_M:
        return []
    message = Message(
        "steps-held-back",
        "To keep hold, the steps are moved by up to {aside_m:.1f} m from where they lead.",
        aside_m=float(aside.max()),
    )
    times = alone.times[aside >= NOTICEABLE_M].round(1)
    return [message.during(times[0], times[-1]).about([name])]


def _reports(name: str, holds: Sequence[TimedArms]) -> list[dict[str, Any]]:
    """List the holds of one dancer's arms. A hand that only lies on the dancer is not theirs."""
    reports: list[dict[str, Any]] = []
    for run in unbroken(holds):
        kind = None
        for arms in run:
            if name not in arms.dancers[: 1 if arms.one_way else 2]:
                continue
            own = arms.dancers.index(name)
            if arms.by != kind:
                report = {"by": arms.by, "side": arms.sides[own], "with": arms.dancers[1 - own]}
                reports.append(report | {"their_side": arms.sides[1 - own], "from_s": arms.from_s})
            reports[-1]["to_s"], kind = arms.to_s, arms.by
    return reports
