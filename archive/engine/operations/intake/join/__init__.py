"""`join`: the clips of one take become an ensemble, with one unit, one floor and one clock."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from archive.engine import limits
from archive.engine.kinematics.motion import STAGE, Motion
from archive.engine.kinematics.props import is_axis_track
from archive.engine.kinematics.timeline import Stretch
from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.operations.intake.join import clock, company, histories
from archive.engine.operations.intake.join.props import with_props_shared
from archive.engine.operations.intake.join.units import scales_to_one_unit
from archive.engine.operations.intake.read import Unit
from archive.engine.operations.readings import History
from archive.engine.records import KeptMessage, Record
from archive.errors import InvalidError
from archive.messages import Message


class JoinRequest(Record):
    unit: Unit | None = None
    """The files' one unit, such as cm, or its length in metres. From the imports if not given."""


class JoinedDancer(Record):
    unit_m: float | None
    """The unit of their file, as the ensemble has it."""
    scale: float
    first: int
    """The frame of their own clip at which the ensemble starts."""
    assumptions: tuple[KeptMessage, ...]


class JoinParameters(Record):
    frames: int
    frame_time: float
    outputs: tuple[JoinedDancer, ...]


def resolve(inputs: Inputs, request: JoinRequest) -> JoinParameters:
    motions = inputs.motions
    if len(motions) < 2:
        raise InvalidError("ensemble-of-one", "An ensemble needs two dancers or more.")
    known = inputs.histories or [History(str(place + 1)) for place in range(len(motions))]
    histories.refuse_unless_one_take(motions, known)
    firsts, frames = clock.common_frames(motions, known)
    scales = scales_to_one_unit(motions, known, request.unit)
    frame_time = motions[0].frame_time
    joined = [
        _as_joined(motion, scale, first, frames, frame_time)
        for motion, scale, first in zip(motions, scales, firsts, strict=True)
    ]
    doubts = company.judge(joined, [each.name for each in known])
    dancers = (
        JoinedDancer(
            unit_m=history.reading.unit_m * scale if history.reading else None,
            scale=scale,
            first=first,
            assumptions=(*histories.doubts_about(history, known), *own),
        )
        for history, scale, first, own in zip(known, scales, firsts, doubts, strict=True)
    )
    return JoinParameters(frames=frames, frame_time=frame_time, outputs=tuple(dancers))


def _as_joined(motion: Motion, scale: float, first: int, frames: int, frame_time: float) -> Motion:
    motion = replace(motion[first : first + frames], frame_time=frame_time)
    if scale == 1:
        return motion
    on_stage = {
        name: rows * [1, scale, scale, scale]
        for name, rows in motion.tracks.items()
        if name.endswith(STAGE) and not is_axis_track(name)
    }
    return replace(
        motion,
        skeleton=replace(motion.skeleton, offsets=motion.skeleton.offsets * scale),
        translations={joint: rows * scale for joint, rows in motion.translations.items()},
        tracks={**motion.tracks, **on_stage},
    )


def apply(inputs: Inputs, p: JoinParameters) -> dict[str, Result]:
    results = {}
    dancers = [*zip(inputs.motions, p.outputs, strict=True)]
    cast = [_as_joined(m, own.scale, own.first, p.frames, p.frame_time) for m, own in dancers]
    for place, made in enumerate(with_props_shared(cast)):
        name, (motion, own) = str(place + 1), dancers[place]
        last = p.frames - 1
        time_map = [Stretch(place, 0, last, own.first, own.first + last, changed=False)]
        report: dict[str, float] = {"height_m": round(made.skeleton.height, 2)}
        if own.scale != 1:
            report["size_percent"] = round(100 * own.scale, 1)
        if len(motion) > p.frames:
            report["frames_left_out"] = len(motion) - p.frames
        warnings: Sequence[Message] = [*_changes(motion, own), *own.assumptions]
        results[name] = Result(made, time_map, report, [each.about([name]) for each in warnings])
    return results


def _changes(motion: Motion, own: JoinedDancer) -> Iterator[Message]:
    if own.scale != 1 and own.unit_m:
        yield Message(
            "unit-made-one",
            "Their own clip was read at a unit of {was_m:.4g} m. The ensemble has one unit for "
            "all, {unit_m:.4g} m, which makes them {height_m:.2f} m tall.",
            was_m=own.unit_m / own.scale,
            unit_m=own.unit_m,
            height_m=motion.skeleton.height * own.scale,
        )
    if own.first:
        yield Message(
            "start-left-out",
            "Their own clip starts earlier than a partner's, as when only one has lost a "
            "calibration pose. To keep them in time, it is taken from frame {frame}.",
            frame=own.first,
        )


OPERATION = Operation(
    JoinRequest,
    JoinParameters,
    resolve,
    apply,
    sources=("dancer", "partner"),
    more_sources=True,
    starts_clip=True,
    origin=None,
    room=limits.MEASURING,
)
