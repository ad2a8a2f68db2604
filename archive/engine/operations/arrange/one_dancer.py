"""Settles and makes the dance of one dancer, once the cast's sections have their times."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np

from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.splice import SeamResult, Spliced, splice
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import Stretch, composed
from archive.engine.memo import remembered
from archive.engine.operations.arrange import placing
from archive.engine.operations.arrange.clock import pauses_of, waits_s
from archive.engine.operations.arrange.danced_steps import DancedStep, dance_steps
from archive.engine.operations.arrange.placing import STAGE, Run
from archive.engine.operations.arrange.records import DancerCues, DancerParameters, Placement
from archive.engine.operations.arrange.shapes import with_arms_loop
from archive.engine.operations.arrange.timing import ROUNDING, Schedule, paces_of, scheduled
from archive.engine.operations.arrange.windows import cut_steps
from archive.engine.operations.base import Result
from archive.engine.operations.timing.splice import SeamFrames, result_of
from archive.engine.staging.lifting import left_lying
from archive.errors import ArchiveError
from archive.messages import Message

NOTICEABLE_SPEED = 1.5


def _arms_inputs(cues: DancerCues) -> list[int | None]:
    """Return, for each step, the place of its arms' clip. Those follow the steps' own."""
    places = iter(range(len(cues.steps), 2 * len(cues.steps)))
    return [next(places) if step.arms else None for step in cues.steps]


def _clips(
    motions: tuple[Motion, ...], cues: DancerCues
) -> tuple[tuple[Motion, ...], list[Motion | None]]:
    """Return each step's own clip, and that of its arms."""
    if len(cues.steps) + sum(step.arms for step in cues.steps) != len(motions):
        raise ArchiveError("steps-and-clips-differ", "Give one entry in 'steps' for each clip.")
    arms = [None if place is None else motions[place] for place in _arms_inputs(cues)]
    return motions[: len(cues.steps)], arms


def schedule_of(motions: tuple[Motion, ...], cues: DancerCues) -> Schedule:
    return scheduled(cut_steps(_clips(motions, cues)[0], cues), cues)


@remembered
def settled(
    motions: tuple[Motion, ...], cues: DancerCues, starts: tuple[float, ...], until_s: float
) -> DancerParameters:
    """Make every choice for one dancer. `starts` has the second at which each section starts."""
    clips, arms = _clips(motions, cues)
    cut, shapes = cut_steps(clips, cues), []
    timings, spans = paces_of(cut, scheduled(cut, cues), starts, until_s)
    for index, shape in enumerate(cut.shapes):
        with cues.at_step(index):
            shapes.append(with_arms_loop(clips[index], shape, arms[index]))
    steps = dance_steps(clips, arms, cues, shapes, timings)
    mark = (*cues.position, math.radians(cues.facing))
    seams, placements, before = list[Seam](), list[Placement | None](), None
    for places in cues.runs:
        route, within, placement = cues.steps[places.start].route, list[Seam](), None
        if not route:
            within, turn = placing.seams_within(places, steps, cut.seams, timings, cues, mark[2])
            placement = Placement(position=mark[:2], turn=turn)
        if len(cues.runs) > 1:
            # The easing of its seams changes neither of its ends, so it is left out here.
            run = _run(places, clips, steps, cues, within, placement, rough=True)
            if before:
                seams.append(placing.seam_between(before, run))
            has_mark = route and not cues.steps[places.start].shared
            before, mark = run, route[-1] if has_mark else placing.end_of(run)
        seams += within
        placements.append(placement)
    return DancerParameters(
        asked=cues,
        shapes=tuple(shapes),
        timings=timings,
        spans=spans,
        seams=tuple(SeamFrames(**asdict(seam)) for seam in seams),
        placements=tuple(placements),
    )


def _run(
    places: range,
    clips: Sequence[Motion],
    steps: Sequence[DancedStep],
    cues: DancerCues,
    seams: Sequence[Seam],
    placement: Placement | None,
    rough: bool,
) -> Run:
    first = cues.steps[places.start]
    if placement is None or first.outset is None:
        return Run(steps[places.start], first.route[0])
    own = tuple(steps[places.start : places.stop])
    path = first.outset.path
    return placing.joined_run(own, clips[places.start], tuple(seams), placement, path, rough)


@remembered
def danced(motions: tuple[Motion, ...], parameters: DancerParameters) -> Result:
    """Make one dancer's motion. Its time map counts these motions."""
    cues = parameters.asked
    clips, arms = _clips(motions, cues)
    steps = dance_steps(clips, arms, cues, parameters.shapes, parameters.timings)
    seams = [Seam(**dict(seam)) for seam in parameters.seams]
    runs = [
        _run(own, clips, steps, cues, seams[own.start : own.stop - 1], placement, cues.rough)
        for own, placement in zip(cues.runs, parameters.placements, strict=True)
    ]
    between = [seams[own.stop - 1] for own in cues.runs[:-1]]
    spliced = splice([run.danced.motion for run in runs], between, cues.rough)
    motion = spliced.motion
    if (origin := runs[0].origin) is not STAGE:
        motion = motion.moved(quat.yaw(origin[2]), np.insert(origin[:2], 1, 0))
    maps = [_in_inputs(run, own, cues) for run, own in zip(runs, cues.runs, strict=True)]
    time_map = composed(spliced.time_map, maps)
    joined = result_of(Spliced(left_lying(motion), time_map, _all_seams(runs, spliced)))
    reports = _step_reports(parameters, joined.motion)
    warnings = [*joined.warnings, *_warnings(cues, runs, reports)]
    return Result(joined.motion, time_map, {"steps": reports, **joined.report}, warnings)


def _in_inputs(run: Run, places: range, cues: DancerCues) -> list[Stretch]:
    """Return a run's time map, with the dancer's motions as its inputs."""
    arms, found = _arms_inputs(cues), []
    for stretch in run.danced.time_map:
        step, is_arms = divmod(stretch.input, 2)
        source = arms[places[step]] if is_arms else places[step]
        assert source is not None
        found.append(replace(stretch, input=source))
    return found


def _all_seams(runs: Sequence[Run], spliced: Spliced) -> list[SeamResult]:
    """Return the seams within the runs and between them, in order and in the whole's frames."""
    found, offset = [*runs[0].seams_made], 0
    for (before, run), between in zip(pairwise(runs), spliced.seams_made, strict=True):
        offset += before.danced.leave - run.danced.enter
        found.append(between)
        for seam in run.seams_made:
            frames = slice(seam.frames.start + offset, seam.frames.stop + offset)
            found.append(replace(seam, frames=frames))
    return found


def _step_reports(parameters: DancerParameters, motion: Motion) -> list[dict[str, Any]]:
    reports, first = [], 0
    for index, (pace, (start, stop)) in enumerate(
        zip(parameters.timings, parameters.spans, strict=True)
    ):
        done = first + pace.wait + pace.dance + pauses_of(parameters.asked, index, motion)[1]
        held = stop - done if stop > done + ROUNDING else 0
        frames = {"from_s": start, "to_s": stop, "hold_s": held}
        times = {key: round(count * motion.frame_time, 3) for key, count in frames.items()}
        shape = parameters.shapes[index]
        rhythm = {"step_counts": shape.step_counts} if shape.step_counts else {}
        speed = pace.stepping_speed if shape.step_counts else pace.speed
        if waits := waits_s(parameters.asked, index)[0]:
            times["lifting_s"] = round(waits, 3)
        reports.append(times | {"speed": round(speed, 2), "rounds": shape.times} | rhythm)
        first += pace.wait + pace.dance + pace.hold
    return reports


def _warnings(
    cues: DancerCues, runs: Sequence[Run], reports: Sequence[dict[str, Any]]
) -> list[Message]:
    warnings = []
    for run, places in zip(runs, cues.runs, strict=True):
        span = reports[places[0]]["from_s"], reports[places[-1]]["to_s"]
        warnings += [warning.during(*span) for warning in run.warnings]
    for index, step in enumerate(reports):
        if not 1 / NOTICEABLE_SPEED <= step["speed"] <= NOTICEABLE_SPEED:
            speed = step["speed"]
            warning = Message(
                "speed-changed", "It runs at {speed} times its own speed.", speed=speed
            )
            warnings.append(cues.about_step(index, warning).during(step["from_s"], step["to_s"]))
    return warnings
