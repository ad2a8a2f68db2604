"""`level`: the floor made level, at height zero."""

import math

from archive.engine import limits
from archive.engine.edits.ground import level
from archive.engine.operations.base import Inputs, NoOptions, Operation, Result, as_asked, in_place
from archive.engine.operations.reporting.reports import centimetres


def apply(inputs: Inputs, _: NoOptions) -> Result:
    motion, floor = level(inputs.motion)
    height = floor.under(inputs.motion.position("pelvis")).mean()
    report = {
        "floor_was_at_cm": centimetres(height),
        "tilt_was_deg": round(math.degrees(floor.tilt), 2),
    }
    return Result(motion, in_place(motion, []), report)


OPERATION = Operation(NoOptions, NoOptions, as_asked, apply, room=limits.MEASURING)
