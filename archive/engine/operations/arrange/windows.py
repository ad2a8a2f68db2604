"""Which frames of each step are danced, and the seams between the steps of a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from archive.engine.edits.seams.choice import SeamOptions, find_seams
from archive.engine.edits.seams.search import Seam
from archive.engine.kinematics.motion import Motion
from archive.engine.memo import remembered
from archive.engine.operations.arrange.clock import crouches
from archive.engine.operations.arrange.on_counts import asked_of, too_far, would_arrive
from archive.engine.operations.arrange.records import DancerCues, Shape
from archive.engine.operations.arrange.shapes import asked_shape, filling, shaped
from archive.engine.operations.options.values import frame, seconds
from archive.engine.staging.filling import Fit
from archive.errors import ArchiveError


class Window(NamedTuple):
    """The frames of a shaped step that are danced in its own time."""

    enter: int
    leave: int
    speed: float = 0
    """If it was chosen to fill the step's counts. Otherwise the timing sets it."""
    fit: Fit | None = None


@dataclass(frozen=True, eq=False)
class CutSteps:
    """One dancer's steps, each with its shape and its window."""

    shapes: tuple[Shape, ...]
    motions: tuple[Motion, ...]
    windows: tuple[Window, ...]
    seams: dict[int, Seam]
    """Those within runs, by the step that they follow. The others depend on the places."""


@remembered
def cut_steps(clips: tuple[Motion, ...], cues: DancerCues) -> CutSteps:
    shapes, filled = list[Shape](), dict[int, Window]()
    for index, (clip, step) in enumerate(zip(clips, cues.steps, strict=True)):
        with cues.at_step(index):
            shape = asked_shape(clip, step)
            on_counts = step.step_counts or step.first_foot
            if on_counts and not step.counts:
                raise ArchiveError(
                    "counts-needed",
                    "Its footfalls can be put on the counts only if it has `counts`.",
                )
            if step.counts and (step.route or on_counts or step.fill not in (None, "speed")):
                shape, filled[index] = _filling_its_counts(clip, shape, cues, index)
            shapes.append(shape)
    motions = [shaped(clip, shape).motion for clip, shape in zip(clips, shapes, strict=True)]

    def frame_of(index: int, time: str | None, last_round: bool) -> int | None:
        """Find a time of the whole clip in the step's first round, or in its last."""
        if index in filled:
            return filled[index].leave if last_round else filled[index].enter
        if time is None:
            return None
        with cues.at_step(index):
            span, at = shapes[index].span, frame(clips[index], time)
            if not span.first <= at <= span.last:
                raise ArchiveError(
                    "time-outside-step",
                    "{time} is outside the part of the clip that is used.",
                    time=time,
                )
        return len(motions[index]) - 1 - (span.last - at) if last_round else at - span.first

    seams: dict[int, Seam] = {}
    for run in cues.runs:
        options = []
        for index, later in pairwise(run):
            leave = frame_of(index, cues.steps[index].leave, last_round=True)
            enter = frame_of(later, cues.steps[later].enter, last_round=False)
            options.append(_seam_options(motions, cues, index, leave, enter))
        seams |= zip(run, find_seams(motions[run.start : run.stop], options), strict=False)
    windows = []
    for index, motion in enumerate(motions):
        enter = seams[index - 1].enter if index - 1 in seams else 0
        leave = seams[index].leave if index in seams else len(motion) - 1
        windows.append(filled.get(index, Window(enter, leave)))
    return CutSteps(tuple(shapes), tuple(motions), tuple(windows), seams)


def _filling_its_counts(
    clip: Motion, shape: Shape, cues: DancerCues, index: int
) -> tuple[Shape, Window]:
    step, asked = cues.steps[index], asked_of(clip, cues, index)
    if len(step.route) > 1 and not would_arrive(clip, cues, index):
        raise too_far(clip, cues, index)
    if step.shared:  # its frames are chosen already, alike for all who dance it
        size = len(clip) - 1
        speed = size / asked.grid.frames if step.fill == "speed" else 1
        return shape, Window(0, size, speed)
    shape, fit = filling(clip, shape, asked)
    return shape, Window(fit.enter, fit.leave, fit.speed, fit)


def _is_counted(cues: DancerCues, index: int) -> bool:
    """Whether a step's length is set, by its own counts or by the count of what follows."""
    step, later = cues.steps[index], cues.steps[index + 1 : index + 2]
    return bool(step.counts or step.until or any(then.goes_on and then.on for then in later))


def _seam_options(
    motions: Sequence[Motion], cues: DancerCues, index: int, leave: int | None, enter: int | None
) -> SeamOptions:
    """Return what is asked of the seam after a step. A counted or held step is danced whole."""
    step, then = cues.steps[index : index + 2]
    to_its_end = _is_counted(cues, index) or bool(step.hold) or crouches(cues, index)[1]
    from_its_start = _is_counted(cues, index + 1) or bool(then.on) or crouches(cues, index + 1)[0]
    if to_its_end and leave is None:
        leave = len(motions[index]) - 1
    if from_its_start and enter is None:
        enter = 0
    blend_s = seconds(motions[index], then.blend) / 2 if then.blend else None
    return SeamOptions(leave, enter, then.exact, blend_s, (to_its_end, from_its_start))
