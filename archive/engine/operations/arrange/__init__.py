"""`arrange`: all of one dancer's steps in a sequence, as one derivation."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.splice import splice
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.ground.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import composed
from archive.engine.kinematics.vectors import FLAT, UP
from archive.engine.operations.arrange import placing
from archive.engine.operations.arrange.danced_steps import dance_steps
from archive.engine.operations.arrange.records import ArrangeParameters, ArrangeRequest, about_step
from archive.engine.operations.arrange.shapes import with_arms_loop
from archive.engine.operations.arrange.timing import ROUNDING, Clock, pauses_of, timed
from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.operations.timing.splice import SeamFrames, result_of
from archive.engine.staging.lifting import left_lying
from archive.errors import ArchiveError
from archive.messages import Message

NOTICEABLE_SPEED = 1.5


def _arms_inputs(request: ArrangeRequest) -> list[int | None]:
    places = iter(range(len(request.steps), 2 * len(request.steps)))
    return [next(places) if step.arms else None for step in request.steps]


def _clips(inputs: Inputs, request: ArrangeRequest) -> tuple[list[Motion], list[Motion | None]]:
    """Each step's own, and that of its arms."""
    steps, motions = request.steps, list(inputs.motions)
    if len(steps) + sum(step.arms for step in steps) != len(motions):
        raise ArchiveError("steps-and-clips-differ", "Give one entry in 'steps' for each clip.")
    if request.on_marks and not all(step.route and step.counts for step in steps):
        raise ArchiveError(
            "route-missing", "If one step has a route, each needs a route and its counts."
        )
    return motions[: len(steps)], [None if i is None else motions[i] for i in _arms_inputs(request)]


def resolve(inputs: Inputs, request: ArrangeRequest) -> ArrangeParameters:
    motions, arms = _clips(inputs, request)
    shapes, timings, found = timed(motions, request)
    for i, shape in enumerate(shapes):
        with about_step(i):
            shapes[i] = with_arms_loop(motions[i], shape, arms[i])
    danced_steps = dance_steps(motions, arms, request, shapes, timings)
    if request.on_marks:
        seams, turn = placing.seams_on_marks(danced_steps, request), request.steps[0].route[0][2]
    else:
        seams, turn = placing.seams_going_on(danced_steps, found, timings, request)
    return ArrangeParameters(
        asked=request,
        shapes=tuple(shapes),
        seams=tuple(SeamFrames(**asdict(seam)) for seam in seams),
        timings=tuple(timings),
        turn=turn,
    )


def apply(inputs: Inputs, parameters: ArrangeParameters) -> Result:
    asked, turn = parameters.asked, quat.yaw(parameters.turn)
    danced_steps = dance_steps(*_clips(inputs, asked), asked, parameters.shapes, parameters.timings)
    seams = [Seam(**dict(seam)) for seam in parameters.seams]
    joined = result_of(splice([danced.motion for danced in danced_steps], seams, asked.rough))
    maps = [
        [replace(s, input=arms if s.input and arms else i) for s in danced.time_map]
        for i, (danced, arms) in enumerate(zip(danced_steps, _arms_inputs(asked), strict=True))
    ]
    time_map, warnings = composed(joined.time_map, maps), [*joined.warnings]
    if asked.on_marks:
        shift = np.insert(asked.steps[0].route[0][:2], 1, 0)
    else:
        start = danced_steps[0].motion.position("pelvis")[0]
        floor = UP * find_contacts(inputs.motion).floor.under(start)
        shift = np.insert(asked.position, 1, 0) - quat.rotate(turn, start) * FLAT - floor
    motion = left_lying(joined.motion.moved(turn, shift))
    if asked.path:
        try:
            motion = placing.on_path(motion, asked, warnings)
            time_map = [replace(stretch, changed=True) for stretch in time_map]
        except ArchiveError as error:
            warnings.append(
                Message("path-not-followed", "The path is not followed. {error}", error=error)
            )
    steps = _steps(parameters, motion)
    for number, step in enumerate(steps, 1):
        if not 1 / NOTICEABLE_SPEED <= step["speed"] <= NOTICEABLE_SPEED:
            warnings.append(
                Message(
                    "speed-changed",
                    "Step {number} runs at {speed} times its own speed.",
                    number=number,
                    speed=step["speed"],
                )
            )
    return Result(motion, time_map, {"steps": steps, **joined.report}, warnings)


def _steps(parameters: ArrangeParameters, motion: Motion) -> list[dict[str, Any]]:
    """On marks, a step's time is its counts. Else it lasts from its start until the next one's."""
    steps, now, asked = [], 0, parameters.asked
    clock = Clock(asked, motion.frame_time)
    for i, (each, step, shape) in enumerate(
        zip(parameters.timings, asked.steps, parameters.shapes, strict=True)
    ):
        start, now = now + each.wait, now + each.wait + each.dance + each.hold
        stop, danced = now, start + each.dance + pauses_of(asked, i, motion)[1]
        if step.route and step.on:
            start = round(clock.at(step.on))
            stop = min(stop, round(clock.at(step.on) + clock.lasts(step.counts)))
        frames = {
            "from_s": start,
            "to_s": stop,
            "hold_s": stop - danced if stop > danced + ROUNDING else 0,
        }
        times = {key: round(count * motion.frame_time, 3) for key, count in frames.items()}
        steps.append(times | {"speed": round(each.speed, 2), "rounds": shape.times})
    return steps


OPERATION = Operation(
    ArrangeRequest,
    ArrangeParameters,
    resolve,
    apply,
    sources=("step",),
    more_sources=True,
    starts_clip=True,
    room=None,
    converts_sources=True,
)
