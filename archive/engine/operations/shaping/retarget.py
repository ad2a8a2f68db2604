"""`retarget`: a clip on another clip's skeleton."""

from archive.engine.edits.retarget import retarget
from archive.engine.operations.base import Inputs, NoOptions, Operation, Result, as_asked, in_place
from archive.engine.operations.reporting.reports import (
    collision_warnings,
    finger_warnings,
    footing_report,
    limb_error_deg,
)


def apply(inputs: Inputs, _: NoOptions) -> Result:
    motion = inputs.motion
    skeleton = inputs.motions[1].skeleton
    footing = retarget(motion, skeleton)
    report, warnings = footing_report(footing)
    warnings += collision_warnings(footing.motion, motion) + finger_warnings(motion, skeleton)
    report |= {
        "travel_scaled_by": round(skeleton.leg_length / motion.skeleton.leg_length, 3),
        "limbs_differ_deg": limb_error_deg(motion, footing.motion),
    }
    return Result(footing.motion, in_place(motion), report, warnings)


OPERATION = Operation(
    NoOptions, NoOptions, as_asked, apply, sources=("clip", "skeleton"), keeps_props=True
)
