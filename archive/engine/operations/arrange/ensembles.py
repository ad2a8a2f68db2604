"""Steps that dancers take together, from an ensemble.

Each is made for all its dancers at once, and placed on the stage. From there on, it is a dancer's
own clip like any other, which only has to be danced from end to end in its counts.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from archive.engine.edits.partners.keeping import keep_relation
from archive.engine.edits.partners.mirroring import mirror_together
from archive.engine.edits.partners.relation import with_relation
from archive.engine.edits.path import middle_of
from archive.engine.edits.seams.repeat import repeated
from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.shared import find_shared_loop
from archive.engine.kinematics import quaternions as quat
from archive.engine.kinematics.motion import Motion
from archive.engine.kinematics.timeline import Stretch, composed, up_to
from archive.engine.kinematics.vectors import Array, length
from archive.engine.memo import remembered
from archive.engine.operations.arrange.clock import Clock
from archive.engine.operations.arrange.placing import STAGE
from archive.engine.operations.arrange.records import ArrangedStep, DancerCues, SharedShape
from archive.engine.operations.base import Result
from archive.engine.operations.options.values import Frames, SpanRequest, resolve_span
from archive.engine.operations.timing.splice import SeamFrames
from archive.engine.staging import couples
from archive.engine.staging.filling import FASTEST, SLOWEST, restful_stop
from archive.engine.staging.formations import turned
from archive.engine.staging.resting import unrest
from archive.errors import ArchiveError

Cast = tuple[Motion, ...]
Routes = tuple[tuple[tuple[float, float], ...], ...]
STEP_IN_M = 0.6  # how far a seam can take a dancer from their mark to their first place


@dataclass(frozen=True)
class AsSolo:
    """A dancer's motions and cues, with each shared step as a clip of their own."""

    motions: tuple[Motion, ...]
    cues: DancerCues
    time_maps: Mapping[int, Sequence[Stretch]]
    """By step: from the frames of that clip to those of the dancer's in the ensemble."""

    def traced(self, result: Result, shapes: Mapping[int, SharedShape]) -> Result:
        """Return a dance of these motions with the time map and the report of the true ones."""
        if not shapes:
            return result
        inner = [
            [replace(each, input=place, changed=True) for each in self.time_maps[place]]
            if place in shapes
            else [Stretch(place, 0, len(motion) - 1, 0, len(motion) - 1, changed=False)]
            for place, motion in enumerate(self.motions)
        ]
        steps = [
            step | {"rounds": shapes[index].times} if index in shapes else step
            for index, step in enumerate(result.report["steps"])
        ]
        report = {**result.report, "steps": steps}
        return replace(result, time_map=composed(result.time_map, inner), report=report)


def _casts(motions: tuple[Motion, ...], cues: DancerCues) -> tuple[Cast, dict[int, Cast]]:
    """Return a dancer's own motions, and by step all those of an ensemble, which come after."""
    sizes = {i: len(step.shared.routes) for i, step in enumerate(cues.steps) if step.shared}
    own = place = len(motions) - sum(sizes.values())
    casts = {}
    for index, size in sizes.items():
        casts[index] = motions[place : place + size]
        place += size
    return motions[:own], casts


def shapes_of(motions: tuple[Motion, ...], cues: DancerCues) -> dict[int, SharedShape]:
    """Choose, for each shared step, the frames that fill its counts."""
    shapes = {}
    for index, cast in _casts(motions, cues)[1].items():
        step, clock = cues.steps[index], Clock(cues.tempo_of(index), cast[0].frame_time)
        with cues.at_step(index):
            span = resolve_span(cast[0], SpanRequest(from_=step.from_, to=step.to))
            frames = round(clock.lasts(step.dances or step.counts))
            shapes[index] = _filling(cast, span, frames, step.fill, bool(step.to))
    return shapes


@remembered
def _cut(cast: Cast, span: Frames) -> Cast:
    return tuple(motion[span.slice] for motion in cast)


@remembered
def _filling(cast: Cast, span: Frames, frames: int, fill: str | None, ends: bool) -> SharedShape:
    """Fill some frames by a modest change of speed, a cut or a loop. `ends` forbids the cut."""
    cast, size = _cut(cast, span), span.last - span.first
    is_near = SLOWEST <= size / frames <= FASTEST
    rests = size < frames and fill in ("rest", "freeze")
    if fill == "speed" or is_near or rests or (size > frames and ends):
        return SharedShape(span=span, frames=size)
    if size > frames:
        return SharedShape(span=span, frames=restful_stop(_unrest(cast), frames))
    seam = find_shared_loop(cast)
    cycle, loop = seam.leave - seam.enter, SeamFrames(**asdict(seam))
    times = 1 + round((frames - size) / cycle)
    if SLOWEST <= (whole := size + (times - 1) * cycle) / frames <= FASTEST:
        return SharedShape(span=span, times=times, loop=loop, frames=whole)
    times = 1 + math.ceil((frames - size) / cycle)
    looped = tuple(repeated(motion, seam, times).motion for motion in cast)
    return SharedShape(
        span=span, times=times, loop=loop, frames=restful_stop(_unrest(looped), frames)
    )


def _unrest(cast: Cast) -> Array:
    return np.asarray(np.mean([unrest(motion) for motion in cast], 0))


@remembered
def _shaped(cast: Cast, shape: SharedShape, mirror: bool) -> tuple[Cast, list[Stretch]]:
    """Cut, loop and mirror an ensemble. Its time map is returned too."""
    first, last = shape.span.first, shape.span.last
    time_map = [Stretch(0, 0, last - first, first, last, changed=False)]
    dancers = with_relation(_cut(cast, shape.span))
    if shape.loop:
        loops = [repeated(motion, Seam(**dict(shape.loop)), shape.times) for motion in dancers]
        dancers, time_map = [loop.motion for loop in loops], composed(loops[0].time_map, [time_map])
    dancers = [motion[: shape.frames + 1] for motion in dancers]
    if mirror:
        dancers = [footing.motion for footing in mirror_together(dancers, middle_of(dancers))]
    return tuple(keep_relation(dancers).motions), up_to(time_map, shape.frames)


@remembered
def _on_routes(cast: Cast, routes: Routes) -> list[Motion]:
    return couples.on_routes(cast, np.array(routes))


@remembered
def _placed(motion: Motion, x: float, z: float, turn: float) -> Motion:
    return motion.moved(quat.yaw(turn), np.array([x, 0, z]))


def _on_stage(cast: Cast, step: ArrangedStep, is_first: bool) -> Motion:
    """Return this dancer's motion of an ensemble, round the marks of all who dance it."""
    assert step.shared and step.counts
    routes = np.array(step.shared.routes)
    # Seen from their first marks, the groups of a formation mostly have the same routes.
    middle = routes[:, 0].mean(0)
    turn = round(float(couples.turn_onto(couples.first_places(cast), routes[:, 0])), 4)
    own = turned(routes - middle, -turn).round(3) + 0.0
    try:
        laid = _on_routes(cast, tuple(tuple(map(tuple, route)) for route in own.tolist()))
    except couples.WayMisfitError as misfit:
        raise ArchiveError(
            "way-does-not-fit",
            "The way does not fit this ensemble's steps in {counts:g} counts. It needs {needed}.",
            counts=step.counts,
            needed=math.ceil(step.counts * misfit.times),
        ) from None
    places = couples.first_places(laid)
    if not is_first and length(places - own[:, 0]).max() > STEP_IN_M:
        raise ArchiveError(
            "marks-do-not-suit-ensemble",
            "This ensemble starts with its dancers {apart_m:.2f} m apart, too far from where these "
            "stand. Bring them there in the section before, with a `spacing` of {apart_m:.2f}, or "
            "start it at another moment with `from`.",
            apart_m=length(places[1] - places[0]),
        )
    x, z = middle.tolist()
    return _placed(laid[step.shared.dancer], x, z, turn)


def as_solo(
    motions: tuple[Motion, ...], cues: DancerCues, shapes: Mapping[int, SharedShape]
) -> AsSolo:
    """Make a dancer's shared steps."""
    if not shapes:
        return AsSolo(motions, cues, {})
    own, casts = _casts(motions, cues)
    clips, steps, time_maps = [*own], [*cues.steps], {}
    for index, shape in shapes.items():
        step, clock = steps[index], Clock(cues.tempo_of(index), clips[index].frame_time)
        with cues.at_step(index):
            cast, time_maps[index] = _shaped(casts[index], shape, step.mirror)
            clips[index] = _on_stage(cast, step, is_first=index == 0)
        whole = {"from_": "0f", "to": f"{shape.frames}f", "mirror": False, "route": (STAGE,)}
        rests = step.fill in ("rest", "freeze") and shape.frames < clock.lasts(step.dances)
        steps[index] = step.model_copy(update=whole | {"fill": step.fill if rests else "speed"})
    return AsSolo(tuple(clips), cues.model_copy(update={"steps": tuple(steps)}), time_maps)
