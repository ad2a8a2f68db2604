"""`correct`: the whole-clip physics solver."""

from archive.engine.kinematics.contacts import find_contacts
from archive.engine.kinematics.motion import Motion
from archive.engine.physics.check import Check
from archive.engine.physics.correct import correct
from archive.engine.physics.mass import MassModel, fit_body
from archive.operations import reports
from archive.operations.base import Inputs, Operation, Result, as_asked, in_place
from archive.records import Record


class Correct(Record):
    pass


def check(motion: Motion, model: MassModel) -> Check:
    return Check(motion, fit_body(motion.skeleton, model), find_contacts(motion))


def apply(inputs: Inputs, parameters: Correct) -> Result:
    assert inputs.mass_model is not None
    before = check(inputs.motion, inputs.mass_model)
    correction = correct(before)
    motion = correction.after.motion
    after = check(motion, inputs.mass_model) if correction.changed else before
    left = [reports.fault_report(fault, motion) for fault in after.faults]
    report = {
        "before": reports.figures(before),
        "after": reports.figures(after),
        "moved": reports.moved(inputs.motion, motion),
        "not_mended": left,
    }
    warnings = [
        f"Not mended: {fault['kind']} from {fault['from_s']} s to {fault['to_s']} s, "
        f"{fault['size']} {fault['unit']}."
        for fault in left
    ]
    return Result(motion, in_place(motion, correction.changed), report, warnings)


OPERATION = Operation(1, Correct, Correct, as_asked, apply, takes_mass_model=True)
