"""`splice`: clips end to end."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from archive.engine.edits.seams.choice import SeamOptions, find_seams
from archive.engine.edits.seams.grade import GOOD
from archive.engine.edits.seams.search import Seam
from archive.engine.edits.seams.splice import SeamResult, Spliced, splice
from archive.engine.kinematics.motion import Motion
from archive.engine.operations.base import Inputs, Operation, Result
from archive.engine.operations.options.spellings import Time, Times
from archive.engine.operations.options.values import frame, seconds
from archive.engine.records import Record
from archive.errors import ArchiveError
from archive.messages import Message, Phrase

FAR_APART_DEG = 45
FLAWS = {  # each one's unit, and what to say of it
    "snap": (1, "m/s²", Phrase("a joint snaps at")),
    "drag": (100, "cm", Phrase("a foot is dragged by")),
    "collision": (100, "cm", Phrase("a limb is inside the body by")),
    "sinking": (100, "cm", Phrase("the body is under the floor by")),
    "floating": (100, "cm", Phrase("the body floats by")),
    "slowing": (1, "m/s", Phrase("the dancer slows to")),
    "slower spin": (180 / math.pi, "°/s", Phrase("the spin slows to")),
}


class SpliceRequest(Record):
    leave: Times = ()
    """Where to start looking for the frame to leave each clip at. One time a seam."""
    enter: Times = ()
    """Where to start looking, backwards, for the frame to enter each next clip at."""
    exact: bool = False
    """Join at exactly those times, or at the clips' ends, with no search."""
    blend: Time | None = None
    """The blend's whole length. It follows the poses' difference if not given."""


class SeamFrames(Record):
    leave: int
    enter: int
    reach: int
    turn: float | None
    shift: tuple[float, float, float] | None = None


class SpliceParameters(Record):
    seams: tuple[SeamFrames, ...]


def seam_options(motions: Sequence[Motion], request: SpliceRequest) -> list[SeamOptions]:
    count = len(motions) - 1
    if {len(request.leave), len(request.enter)} - {0, count}:
        raise ArchiveError(
            "seam-times-needed",
            "Give `leave` and `enter` one time for each of the {count} seams.",
            count=count,
        )
    return [
        SeamOptions(
            frame(motions[i], request.leave[i]) if request.leave else None,
            frame(motions[i + 1], request.enter[i]) if request.enter else None,
            request.exact,
            seconds(motions[0], request.blend) / 2 if request.blend else None,
        )
        for i in range(count)
    ]


def resolve(inputs: Inputs, request: SpliceRequest) -> SpliceParameters:
    seams = find_seams(inputs.motions, seam_options(inputs.motions, request))
    return SpliceParameters(seams=tuple(SeamFrames(**asdict(seam)) for seam in seams))


def _grade(made: SeamResult) -> str:
    return "good" if made.flaw.severity <= GOOD else "fair" if made.flaw.severity <= 1 else "poor"


def _flaw(made: SeamResult, frame_time: float) -> dict[str, Any] | None:
    flaw, (scale, unit, _) = made.flaw, FLAWS[made.flaw.kind]
    if flaw.severity <= GOOD:
        return None
    return {
        "kind": flaw.kind,
        "at_s": round((made.frames.start + flaw.frame) * frame_time, 2),
        "size": round(flaw.size * scale, 1),
        "usual": round(flaw.usual * scale, 1),
        "unit": unit,
    }


def _flaw_warning(flaw: dict[str, Any]) -> Message:
    return Message(
        "poor-seam",
        "In the seam at {at_s} s, {flaw} {size} {unit}, where the clips have {usual}. Try other "
        "times, or a step between the two.",
        at_s=flaw["at_s"],
        flaw=FLAWS[flaw["kind"]][2],
        size=flaw["size"],
        unit=flaw["unit"],
        usual=flaw["usual"],
    ).during(flaw["at_s"])


def result_of(spliced: Spliced) -> Result:
    dt = spliced.motion.frame_time
    seams: list[dict[str, Any]] = [
        {
            "from_s": round(made.frames.start * dt, 2),
            "to_s": round(made.frames.stop * dt, 2),
            "poses_apart_deg": round(math.degrees(made.pose_distance), 1),
            "steps_added": made.steps,
            "turned_deg": round(math.degrees(made.turn), 1),
            "swivel_deg": round(math.degrees(made.swivel)),
            "grade": _grade(made),
            "flaw": _flaw(made, dt),
        }
        for made in spliced.seams_made
    ]
    warnings = [_flaw_warning(seam["flaw"]) for seam in seams if seam["grade"] == "poor"]
    warnings += [
        Message(
            "seam-invented",
            "The poses at the seam from {from_s} s are {poses_apart_deg}° apart, so most of "
            "that passage is invented. Look at it, or try other times.",
            from_s=seam["from_s"],
            poses_apart_deg=seam["poses_apart_deg"],
        ).during(seam["from_s"], seam["to_s"])
        for seam in seams
        if seam["poses_apart_deg"] > FAR_APART_DEG
    ]
    return Result(spliced.motion, spliced.time_map, {"seams": seams}, warnings)


def apply(inputs: Inputs, parameters: SpliceParameters) -> Result:
    return result_of(splice(inputs.motions, [Seam(**dict(seam)) for seam in parameters.seams]))


OPERATION = Operation(
    SpliceRequest,
    SpliceParameters,
    resolve,
    apply,
    sources=("first", "next"),
    more_sources=True,
    starts_clip=True,
    room=None,
    converts_sources=True,
    keeps_props=True,
)
