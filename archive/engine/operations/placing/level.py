"""`level`: the floor made level, at height zero."""

import math
from collections.abc import Sequence

import numpy as np

from archive.engine import limits
from archive.engine.edits.ground import level
from archive.engine.kinematics.motion import Motion
from archive.engine.operations.base import Inputs, NoOptions, Operation, Result, as_asked, in_place
from archive.engine.operations.reporting.reports import centimetres


def levelled(cast: Sequence[Motion]) -> list[Result]:
    motions, floor = level(cast)
    height = np.mean([floor.under(motion.position("pelvis")).mean() for motion in cast])
    report = {
        "floor_was_at_cm": centimetres(height),
        "tilt_was_deg": round(math.degrees(floor.tilt), 2),
    }
    return [Result(motion, in_place(motion, []), report) for motion in motions]


def apply(inputs: Inputs, _: NoOptions) -> Result:
    return levelled([inputs.motion])[0]


OPERATION = Operation(
    NoOptions, NoOptions, as_asked, apply, room=limits.MEASURING, keeps_props=True
)
