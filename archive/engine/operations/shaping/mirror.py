"""`mirror`: left for right."""

from archive.engine.edits.mirror import mirror
from archive.engine.operations.base import Inputs, NoOptions, Operation, Result, as_asked, in_place
from archive.engine.operations.reporting.reports import footing_report


def apply(inputs: Inputs, _: NoOptions) -> Result:
    footing = mirror(inputs.motion)
    return Result(footing.motion, in_place(inputs.motion), *footing_report(footing))


OPERATION = Operation(NoOptions, NoOptions, as_asked, apply, keeps_props=True)
