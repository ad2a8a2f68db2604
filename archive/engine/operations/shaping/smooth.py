"""`smooth`: gains by frequency band."""

from typing import Annotated

from pydantic import Field

from archive.engine.edits.smooth import smooth
from archive.engine.operations.base import Inputs, Operation, Result, as_asked, in_place
from archive.engine.operations.options.spellings import numbers
from archive.engine.operations.reporting.reports import footing_report, moved
from archive.engine.records import Record

Gain = Annotated[float, Field(ge=0, le=3)]


class Smooth(Record):
    gains: Annotated[tuple[Gain, ...], numbers(5, "1,1,1,1,0")] = (1, 1, 1, 1, 0)
    """Five gains, for 0.5-1, 1-2, 2-4, 4-8 and over 8 Hz. Below 1 softens and above 1
    exaggerates. The default, 1,1,1,1,0, removes jitter."""


def apply(inputs: Inputs, parameters: Smooth) -> Result:
    footing = smooth(inputs.motion, parameters.gains)
    report, warnings = footing_report(footing)
    report["moved"] = moved(inputs.motion, footing.motion)
    return Result(footing.motion, in_place(inputs.motion), report, warnings)


OPERATION = Operation(Smooth, Smooth, as_asked, apply, keeps_props=True)
