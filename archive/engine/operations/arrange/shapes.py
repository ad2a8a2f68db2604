"""A step's clip cut, mirrored, looped and given its arms."""

from dataclasses import asdict, dataclass, replace

from archive.engine.edits.blend import with_part
from archive.engine.edits.mirror import mirror
from archive.engine.edits.seams.repeat import find_loop, repeated
from archive.engine.edits.seams.search import Seam
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import Stretch, composed, up_to
from archive.engine.memo import remembered
from archive.engine.operations.arrange.records import Shape
from archive.engine.operations.options.steps import StepOptions
from archive.engine.operations.options.values import Frames, SpanRequest, resolve_span
from archive.engine.operations.timing.splice import SeamFrames
from archive.engine.staging.filling import FillRequest, Fit, fit


@dataclass(frozen=True, eq=False)
class Shaped:
    motion: Motion
    time_map: list[Stretch]
    """Input 0 is the step's clip, and 1 that of its arms."""


def asked_shape(motion: Motion, step: StepOptions) -> Shape:
    span = resolve_span(motion, SpanRequest(from_=step.from_, to=step.to))
    shape = Shape(span=span, mirror=step.mirror)
    if step.repeat == 1:
        return shape
    loop = SeamFrames(**asdict(find_loop(shaped(motion, shape).motion)))
    return shape.model_copy(update={"times": step.repeat, "loop": loop})


def asked_frames(motion: Motion, step: StepOptions) -> int:
    shape = asked_shape(motion, step)
    cycle = shape.loop.leave - shape.loop.enter if shape.loop else 0
    return shape.span.last - shape.span.first + 1 + (shape.times - 1) * cycle


@remembered
def filling(motion: Motion, shape: Shape, asked: FillRequest) -> tuple[Shape, Fit]:
    """Find the shape that fills a step's counts, in place of any repeat that was asked for."""
    found = fit(unmirrored(motion, shape), asked)
    span = Frames(first=shape.span.first + found.first, last=shape.span.first + found.last)
    loop = found.loop and SeamFrames(**asdict(found.loop))
    if shape.mirror:
        swings = tuple((1 - side, lift, stop) for side, lift, stop in found.swings)
        found = replace(found, swings=swings)
    return Shape(
        span=span, mirror=shape.mirror, times=found.times, loop=loop, step_counts=found.step_counts
    ), found


def unmirrored(motion: Motion, shape: Shape) -> Motion:
    """Return the clip that decides a step's timing, so that two mirrored halves keep one time."""
    return shaped(motion, Shape(span=shape.span, mirror=False)).motion


@remembered
def shaped(motion: Motion, shape: Shape) -> Shaped:
    first, last = shape.span.first, shape.span.last
    once = motion if last - first + 1 == len(motion) else motion[shape.span.slice]
    once = mirror(once).motion if shape.mirror else once
    time_map = [Stretch(0, 0, last - first, first, last, shape.mirror)]
    if shape.loop is None:
        return Shaped(once, time_map)
    looped = repeated(once, Seam(**dict(shape.loop)), shape.times)
    return Shaped(looped.motion, composed(looped.time_map, [time_map]))


def with_arms_loop(motion: Motion, shape: Shape, arms: Motion | None) -> Shape:
    if arms is None or len(arms) >= len(shaped(motion, shape).motion):
        return shape
    return shape.model_copy(update={"arms_loop": SeamFrames(**asdict(find_loop(arms)))})


@remembered
def with_arms(motion: Motion, shape: Shape, arms: Motion | None) -> Shaped:
    legs = shaped(motion, shape.model_copy(update={"arms_loop": None}))
    if arms is None:
        return legs
    size, loop = len(legs.motion), shape.arms_loop
    times = 1 - (len(arms) - size) // (loop.leave - loop.enter) if loop else 1
    whole = Frames(first=0, last=len(arms) - 1)
    upper = shaped(arms, Shape(span=whole, mirror=shape.mirror, times=times, loop=loop))
    maps = legs.time_map, up_to(upper.time_map, size - 1)
    time_map = [replace(s, input=i, changed=True) for i, own in enumerate(maps) for s in own]
    return Shaped(with_part(legs.motion, upper.motion[:size], "arms", 1), time_map)
